// Makes the kernels that follow the reference for their ports. This is C.
#pragma once

#include <immintrin.h>

void register_kernel(const char* name, int element, int follows_pointers, void (*original)(),
                     void (*port)(), void (*async_port)());

// Each access is reported, so that the test knows where a buffer may end.
void* note_access(const void* address, int bytes);
void* note_masked(const void* address, const void* mask, int mask_bytes);
void note_gathered(const int* base, const void* indices, int index_bytes);

// Which of two NaNs survives a sum or a product is the compiler's choice. A port keeps the first in
// the source, so the reference is held to that.
#define IN_ORDER(instruction, T, first, second)            \
  ({                                                       \
    T outcome;                                             \
    __asm__ volatile(instruction " %2, %1, %0"             \
                     : "=x"(outcome)                       \
                     : "x"((T)(first)), "x"((T)(second))); \
    outcome;                                               \
  })

#define WITH_MASK(operation, T, address, mask, ...)                             \
  ({                                                                            \
    const T chosen = mask;                                                      \
    operation(note_masked(address, &chosen, sizeof(T)), chosen, ##__VA_ARGS__); \
  })

static inline __m128i gather_128(const int* base, __m128i indices) {
  note_gathered(base, &indices, sizeof indices);
  return _mm_i32gather_epi32(base, indices, 4);
}

static inline __m256i gather_256(const int* base, __m256i indices) {
  note_gathered(base, &indices, sizeof indices);
  return _mm256_i32gather_epi32(base, indices, 4);
}

// clang-format off
// NOLINTBEGIN(readability-identifier-naming)
#define AT(element) (*(__typeof__(element)*)note_access(&(element), sizeof(element)))
#define SUM(x, y) IN_ORDER("vaddss", float, x, y)
#define PRODUCT(x, y) IN_ORDER("vmulss", float, x, y)
#define _mm_add_ps(x, y) IN_ORDER("vaddps", __m128, x, y)
#define _mm_mul_ps(x, y) IN_ORDER("vmulps", __m128, x, y)
#define _mm_loadu_ps(p) _mm_loadu_ps(note_access(p, 16))
#define _mm_storeu_ps(p, v) _mm_storeu_ps(note_access(p, 16), v)
#define _mm_loadu_si128(p) _mm_loadu_si128(note_access(p, 16))
#define _mm_storeu_si128(p, v) _mm_storeu_si128(note_access(p, 16), v)
#define _mm_maskload_ps(p, m) WITH_MASK(_mm_maskload_ps, __m128i, p, m)
#define _mm_maskstore_ps(p, m, v) WITH_MASK(_mm_maskstore_ps, __m128i, p, m, v)
#define _mm_maskload_epi32(p, m) WITH_MASK(_mm_maskload_epi32, __m128i, p, m)
#define _mm_maskstore_epi32(p, m, v) WITH_MASK(_mm_maskstore_epi32, __m128i, p, m, v)
#undef _mm_i32gather_epi32
#define _mm_i32gather_epi32(p, indices, scale) gather_128(p, indices)
#define _mm256_add_ps(x, y) IN_ORDER("vaddps", __m256, x, y)
#define _mm256_mul_ps(x, y) IN_ORDER("vmulps", __m256, x, y)
#define _mm256_loadu_ps(p) _mm256_loadu_ps(note_access(p, 32))
#define _mm256_storeu_ps(p, v) _mm256_storeu_ps(note_access(p, 32), v)
#define _mm256_loadu_si256(p) _mm256_loadu_si256(note_access(p, 32))
#define _mm256_storeu_si256(p, v) _mm256_storeu_si256(note_access(p, 32), v)
#define _mm256_maskload_ps(p, m) WITH_MASK(_mm256_maskload_ps, __m256i, p, m)
#define _mm256_maskstore_ps(p, m, v) WITH_MASK(_mm256_maskstore_ps, __m256i, p, m, v)
#define _mm256_maskload_epi32(p, m) WITH_MASK(_mm256_maskload_epi32, __m256i, p, m)
#define _mm256_maskstore_epi32(p, m, v) WITH_MASK(_mm256_maskstore_epi32, __m256i, p, m, v)
#undef _mm256_i32gather_epi32
#define _mm256_i32gather_epi32(p, indices, scale) gather_256(p, indices)
// NOLINTEND(readability-identifier-naming)
// clang-format on
