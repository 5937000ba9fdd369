// Makes the kernels that follow report each access, so that the test knows where a buffer may end.
#pragma once

#include <immintrin.h>

#include <cstddef>
#include <cstdint>

#include "random_kernels/kernel.h"

namespace avx2cuda::random_kernels::trace {

template <class T>
T* whole(T* address, int bytes) {
  note_access(address, bytes);
  return address;
}

template <class T, class Mask>
T* masked(T* address, Mask mask) {
  const auto* signs = reinterpret_cast<const int*>(&mask);
  for (std::size_t i = 0; i < sizeof mask / 4; ++i) {
    if (signs[i] < 0) note_access(address + i, 4);
  }
  return address;
}

template <class Indices>
Indices gathered(const int* base, Indices indices) {
  Indices result;
  for (std::size_t i = 0; i < sizeof indices / 4; ++i) {
    reinterpret_cast<int*>(&result)[i] =
        *whole(base + reinterpret_cast<const int*>(&indices)[i], 4);
  }
  return result;
}

}  // namespace avx2cuda::random_kernels::trace

// clang-format off
// NOLINTBEGIN(readability-identifier-naming)
#define TRACE avx2cuda::random_kernels::trace
#define AT(element) (*TRACE::whole(&(element), sizeof(element)))
#define _mm_loadu_ps(p) _mm_loadu_ps(TRACE::whole(p, 16))
#define _mm_storeu_ps(p, v) _mm_storeu_ps(TRACE::whole(p, 16), v)
#define _mm_loadu_si128(p) _mm_loadu_si128(TRACE::whole(p, 16))
#define _mm_storeu_si128(p, v) _mm_storeu_si128(TRACE::whole(p, 16), v)
#define _mm_maskload_ps(p, m) _mm_maskload_ps(TRACE::masked(p, m), m)
#define _mm_maskstore_ps(p, m, v) _mm_maskstore_ps(TRACE::masked(p, m), m, v)
#define _mm_maskload_epi32(p, m) _mm_maskload_epi32(TRACE::masked(p, m), m)
#define _mm_maskstore_epi32(p, m, v) _mm_maskstore_epi32(TRACE::masked(p, m), m, v)
#undef _mm_i32gather_epi32
#define _mm_i32gather_epi32(p, indices, scale) TRACE::gathered(p, indices)
#define _mm256_loadu_ps(p) _mm256_loadu_ps(TRACE::whole(p, 32))
#define _mm256_storeu_ps(p, v) _mm256_storeu_ps(TRACE::whole(p, 32), v)
#define _mm256_loadu_si256(p) _mm256_loadu_si256(TRACE::whole(p, 32))
#define _mm256_storeu_si256(p, v) _mm256_storeu_si256(TRACE::whole(p, 32), v)
#define _mm256_maskload_ps(p, m) _mm256_maskload_ps(TRACE::masked(p, m), m)
#define _mm256_maskstore_ps(p, m, v) _mm256_maskstore_ps(TRACE::masked(p, m), m, v)
#define _mm256_maskload_epi32(p, m) _mm256_maskload_epi32(TRACE::masked(p, m), m)
#define _mm256_maskstore_epi32(p, m, v) _mm256_maskstore_epi32(TRACE::masked(p, m), m, v)
#undef _mm256_i32gather_epi32
#define _mm256_i32gather_epi32(p, indices, scale) TRACE::gathered(p, indices)
// NOLINTEND(readability-identifier-naming)
// clang-format on
