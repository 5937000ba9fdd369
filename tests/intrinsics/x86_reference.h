// What the generated C needs to call every row of the suite on the host CPU.
#pragma once

#include <x86intrin.h>

// The runtime's saturating byte multiply, by its definition.
static inline unsigned char saturated_product(unsigned char a, unsigned char b) {
  return a * b < 255 ? a * b : 255;
}

#define DEFINE_MULS(name, Type)                                                   \
  static inline Type name(Type a, Type b) {                                       \
    unsigned char* x = (unsigned char*)&a;                                        \
    const unsigned char* y = (const unsigned char*)&b;                            \
    for (unsigned i = 0; i < sizeof a; ++i) x[i] = saturated_product(x[i], y[i]); \
    return a;                                                                     \
  }

DEFINE_MULS(_mm_muls_epu8, __m128i)
DEFINE_MULS(_mm256_muls_epu8, __m256i)
DEFINE_MULS(_muls_u8x4, unsigned)

// The reference is Clang's. For a machine that has only GCC, these give its meaning where GCC has
// another or lacks the name.
#ifndef __clang__
// clang-format off
// NOLINTBEGIN(readability-identifier-naming)
#define _mm_comieq_ss(a, b) ((a)[0] == (b)[0])
#define _mm_comilt_ss(a, b) ((a)[0] < (b)[0])
#define _mm_comile_ss(a, b) ((a)[0] <= (b)[0])
#define _mm_comineq_ss(a, b) ((a)[0] != (b)[0])
#define _mm_comieq_sd(a, b) ((a)[0] == (b)[0])
#define _mm_comilt_sd(a, b) ((a)[0] < (b)[0])
#define _mm_comile_sd(a, b) ((a)[0] <= (b)[0])
#define _mm_comineq_sd(a, b) ((a)[0] != (b)[0])
#define _mm_ucomieq_ss(a, b) ((a)[0] == (b)[0])
#define _mm_ucomilt_ss(a, b) ((a)[0] < (b)[0])
#define _mm_ucomile_ss(a, b) ((a)[0] <= (b)[0])
#define _mm_ucomineq_ss(a, b) ((a)[0] != (b)[0])
#define _mm_ucomieq_sd(a, b) ((a)[0] == (b)[0])
#define _mm_ucomilt_sd(a, b) ((a)[0] < (b)[0])
#define _mm_ucomile_sd(a, b) ((a)[0] <= (b)[0])
#define _mm_ucomineq_sd(a, b) ((a)[0] != (b)[0])
#define _mm_stream_load_si128(p) _mm_stream_load_si128((__m128i*)(p))
#define _mulx_u32(a, b, high) (*(high) = (unsigned long long)(a) * (b) >> 32, (a) * (b))
#define BITS_AS(To, From, x) (((union { From from; To to; }){x}).to)
#define _castf32_u32(x) BITS_AS(unsigned, float, x)
#define _castu32_f32(x) BITS_AS(float, unsigned, x)
#define _castf64_u64(x) BITS_AS(unsigned long long, double, x)
#define _castu64_f64(x) BITS_AS(double, unsigned long long, x)
#define _mm_tzcnt_32 _tzcnt_u32
#define _mm_tzcnt_64 _tzcnt_u64
#define _bextr2_u32 __bextr_u32
#define _bextr2_u64 __bextr_u64
// NOLINTEND(readability-identifier-naming)
// clang-format on
#endif
