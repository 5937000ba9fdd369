// Immediates by name, for code that does not include <immintrin.h>. Its macros work as well.
#pragma once

#include <avx2cuda/config.h>

namespace avx2cuda {

// The predicates of mm256_cmp_ps and its kin. Those with an N, and the two with Unord, hold for a
// NaN. x86 has each a second time, 16 higher, which differs only in the exceptions it raises.
inline constexpr int kCmpEq = 0;
inline constexpr int kCmpLt = 1;
inline constexpr int kCmpLe = 2;
inline constexpr int kCmpUnord = 3;
inline constexpr int kCmpNeq = 4;
inline constexpr int kCmpNlt = 5;
inline constexpr int kCmpNle = 6;
inline constexpr int kCmpOrd = 7;
inline constexpr int kCmpEqOrUnord = 8;
inline constexpr int kCmpNge = 9;
inline constexpr int kCmpNgt = 10;
inline constexpr int kCmpFalse = 11;
inline constexpr int kCmpLtOrGt = 12;
inline constexpr int kCmpGe = 13;
inline constexpr int kCmpGt = 14;
inline constexpr int kCmpTrue = 15;

// _MM_SHUFFLE, _MM_SHUFFLE2 and _MM_MK_INSERTPS_NDX.
AVX2CUDA_HOST_DEVICE constexpr int mm_shuffle(int e3, int e2, int e1, int e0) {
  return e3 << 6 | e2 << 4 | e1 << 2 | e0;
}

AVX2CUDA_HOST_DEVICE constexpr int mm_shuffle2(int e1, int e0) { return e1 << 1 | e0; }

AVX2CUDA_HOST_DEVICE constexpr int mm_mk_insertps_ndx(int from, int to, int zeroed) {
  return from << 6 | to << 4 | zeroed;
}

}  // namespace avx2cuda
