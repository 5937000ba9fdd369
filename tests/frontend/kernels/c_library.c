// The functions that the front end expands itself. tests/language has libm's.
#include <complex.h>
#include <immintrin.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "digest.h"

uint64_t case_float_functions(int k) {
  static const float kValues[] = {0.0f, -0.0f, 1e-40f, -2.75f, 96.5f, INFINITY, -INFINITY, NAN};
  uint64_t h = 0;
  const float x = kValues[k % 8];
  mix(&h, !!isnan(x) + 2 * !!isfinite(x) + 4 * !!isnormal(x) + 8 * !!signbit(x) + 16 * isinf(x));
  mix(&h, fpclassify(x));
  mix(&h,
      isless(x, 0) + 2 * isgreaterequal(x, 0) + 4 * islessgreater(x, 0) + 8 * isunordered(x, 0));
  float whole;
  int exponent;
  mix_float(&h, modff(x, &whole));
  mix_float(&h, whole);
  mix_float(&h, frexpf(x, &exponent));
  mix(&h, exponent);
  mix(&h, islessequal(x, 0) + 2 * isgreater(x, 0) + 4 * !!isnanf(x) + 8 * !!__builtin_signbitf(x) +
              16 * __builtin_isinf(x));
  mix(&h, (isinf)(x));
  double wide_whole;
  mix_float(&h, modf(x * 0.3, &wide_whole));
  mix_float(&h, wide_whole);
  mix_float(&h, frexp(x * 1e-280, &exponent));
  mix(&h, exponent);
  mix_float(&h, cimag(conj(__builtin_complex(1.0, (double)x))));
  return h;
}

uint64_t case_integer_functions(int k) {
  uint64_t h = 0;
  const uint64_t bits = 0x8e3779b97f4a7c15u >> k << 9 * k;
  const int64_t large = (k - 4) * 0x123456789;
  mix(&h, abs(-2.5f * k) + labs(large) + 2 * llabs(large) + 4 * imaxabs(large));
  mix(&h, __builtin_ffs(k << 3) + 64 * ffsl(bits) + 4096 * __builtin_ffsll(large));
  mix(&h, __builtin_parity(bits) + 2 * __builtin_parityl(bits));
  mix(&h, __builtin_popcount(bits) + 64 * __builtin_popcountll(bits));
  mix(&h, __builtin_clzs(k + 1) + 64 * __builtin_clz(k + 1) + 4096 * __builtin_clzll(k + 1));
  mix(&h, __builtin_ctzs(8 << k) + 64 * __builtin_ctz(k + 1) + 4096 * __builtin_ctzl(bits));
  mix(&h, __builtin_bswap16(bits) ^ __builtin_bswap32(bits) ^ __builtin_bswap64(bits));
  mix(&h, __builtin_bitreverse8(bits) + __builtin_bitreverse16(bits));
  mix(&h, __builtin_bitreverse32(bits) ^ __builtin_bitreverse64(bits));
  mix(&h, __builtin_rotateleft8(0x93, k) + __builtin_rotateright16(0x9301, 5 * k));
  mix(&h, __builtin_rotateleft32(0x93000001, 9 * k) ^ __builtin_rotateright64(0x93, k));
  return h;
}

__attribute__((target("sse4.2,bmi,bmi2,lzcnt"))) uint64_t case_intrinsics_by_other_names(int k) {
  uint64_t h = 0;
  const uint64_t bits = 0x8e3779b97f4a7c15u >> k << 9 * k, mask = 0xf0f0ff00330000ffu;
  mix(&h, __builtin_ia32_crc32qi(k, bits) ^ __builtin_ia32_crc32hi(k, bits));
  mix(&h, __builtin_ia32_crc32si(k, bits) ^ __builtin_ia32_crc32di(k + 1, bits));
  mix(&h, __builtin_ia32_lzcnt_u16(bits) + 64 * __builtin_ia32_lzcnt_u32(bits) +
              4096 * __builtin_ia32_lzcnt_u64(bits));
  mix(&h, __builtin_ia32_tzcnt_u16(bits) + 64 * __builtin_ia32_tzcnt_u32(bits) +
              4096 * __builtin_ia32_tzcnt_u64(bits));
  mix(&h, __builtin_ia32_bextr_u32(bits, 0x1404) + __builtin_ia32_bextr_u64(bits, 0x2810));
  mix(&h, __builtin_ia32_bzhi_si(bits, 20) + __builtin_ia32_bzhi_di(bits, 50));
  mix(&h, __builtin_ia32_pdep_si(bits, mask) + __builtin_ia32_pdep_di(bits, mask));
  mix(&h, __builtin_ia32_pext_si(bits, mask) + __builtin_ia32_pext_di(bits, mask));
  __builtin_ia32_pause();
  float third;
  _MM_EXTRACT_FLOAT(third, _mm_setr_ps(1, 2, k, 4), 2);
  mix_float(&h, third);
  return h;
}

#define MIX_AFTER(Vector, text)                                            \
  {                                                                        \
    const Vector a = *(Vector*)cells, b = *(Vector*)(cells + 8);           \
    Vector c = *(Vector*)(cells + 16);                                     \
    __asm__(text : [c] "+x"(c) : [a] "x"(a), [b] "xm"(b));                 \
    for (size_t i = 0; i < sizeof c / 8; ++i) mix(&h, ((uint64_t*)&c)[i]); \
  }

uint64_t case_single_instructions(int k) {
  uint64_t h = 0;
  _Alignas(32) float cells[24];
  for (int i = 0; i < 24; ++i) cells[i] = (i * 7 + k) % 11 / 3.0f - 1.5f;
  MIX_AFTER(__m128, "subps %[b], %[c]")
  MIX_AFTER(__m128d, "divpd %[b],%[c]\n\t")
  MIX_AFTER(__m256, "vsubps %[b], %[a], %[c]")
  MIX_AFTER(__m256d, "VDIVPD %1, %0, %0;")
  MIX_AFTER(__m256i, "vxorps %[b], %[a], %[c]")
  MIX_AFTER(__m256, "vfmadd231ps %[b], %[a], %[c]")
  MIX_AFTER(__m128d, "vfmsub132pd %[b], %[a], %[c]")
  MIX_AFTER(__m256, "vfnmadd213ps %[b], %[a], %[c]")
  MIX_AFTER(__m128, "mulps %[a], %[c]")
  MIX_AFTER(__m256d, "vandpd %[b], %[a], %[c]")
  MIX_AFTER(__m128i, "orps %[b], %[c]")
  MIX_AFTER(__m256d, "vfnmsub231pd %[b], %[a], %[c]")
  MIX_AFTER(__m256, "vfmaddsub132ps %[b], %[a], %[c]")
  MIX_AFTER(__m128, "vfmsubadd213ps %[b], %[a], %[c]")
  // The second source wins at a NaN and at a tie.
  cells[k] = NAN, cells[8 + (k + 1) % 8] = NAN;
  cells[(k + 2) % 8] = 0.0f, cells[8 + (k + 2) % 8] = -0.0f;
  MIX_AFTER(__m256, "vminps %[b], %[a], %[c]")
  MIX_AFTER(__m128, "maxps %[a], %[c]")
  __m128 sums[2];
  __asm__("vaddps %1, %1, %0" : "=x"(sums[k % 2]) : "x"(*(__m128*)(cells + 16)));
  mix_float(&h, sums[k % 2][1]);
  return h;
}

uint64_t case_vector_built_in_functions(int k) {
  uint64_t h = 0;
  const float cells[8] = {1, -2, k, -k, 2.5f, k - 3.5f, 7, -8};
  const __v8sf x = _mm256_loadu_ps(cells);
  const __v8sf chosen = __builtin_ia32_blendvps256(x, __builtin_ia32_roundps256(x * x, 1), x);
  mix_float(&h, __builtin_ia32_haddps256(chosen, x)[k]);
  mix(&h, __builtin_ia32_movmskps256(__builtin_ia32_cmpps256(x, chosen, _CMP_LT_OS)));
  const __v8si whole = __builtin_ia32_cvttps2dq256(x);
  const __v16hi packed = __builtin_ia32_packssdw256(whole, whole * 9000);
  mix(&h, packed[k] + __builtin_ia32_vec_ext_v16hi(packed, 5));
  mix(&h, __builtin_ia32_vec_set_v16hi(__builtin_ia32_psrawi256(packed, k), -k, 3)[k]);
  const __v4sf low = __builtin_ia32_maskloadps((const __v4sf*)cells, (__v4si){-1, 0, -k, -1});
  mix_float(&h, __builtin_ia32_shufps(low, -low, 0x4e)[k % 4]);
  mix(&h, __builtin_ia32_comilt(low, low * (float)k));
  _mm_empty();
  return h;
}

uint64_t case_last_words(int k) {
  if (k < 0) {
    fprintf(stderr, "%s: %d\n", __func__, k);
    fflush(stderr);
    abort();
  }
  switch (k / 4) {
    case 0:
      return k + 1;
    case 1:
      break;
    default:
      perror("k");
      exit(1);
  }
  (void)(k < 8 || (puts("too large"), abort(), 0));
  return 3 * k;
}

uint64_t case_hints(int k) {
  uint64_t h = 0;
  _Alignas(16) int cells[5] = {1, 2, 3, 4, 5};
  int* next = cells;
  (void)&mix;
  (void)&*next++;
  __builtin_assume(k < 8);
  if (k < 0) __builtin_unreachable();
  __builtin_prefetch(next++, 1);
  __builtin_nontemporal_store(k, next++);
  __builtin_memcpy_inline(cells, cells + 1, sizeof(int));
  mix(&h, __builtin_nontemporal_load(next) + *(int*)__builtin_assume_aligned(cells, 16));
  mix(&h, __builtin_expect(k, *next++) + __builtin_expect_with_probability(k, 1, 0.5));
  mix(&h, __builtin_unpredictable(k) + __builtin_constant_p(7) + 2 * __builtin_constant_p(k));
  mix(&h, next - cells);
  return h;
}

uint64_t case_overflow_checks(int k) {
  static const int64_t kEdges[] = {0, 1, -1, 3, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN};
  uint64_t h = 0;
  for (int i = 0; i < 8; ++i) {
    const int64_t a = kEdges[k % 8], b = kEdges[i];
    int narrow;
    int64_t wide;
    uint64_t positive;
    mix(&h, __builtin_add_overflow((int)a, (unsigned)b, &narrow) + 2 * (int64_t)narrow);
    mix(&h, __builtin_mul_overflow((unsigned)a, (unsigned)b, &narrow) + 2 * (int64_t)narrow);
    mix(&h, __builtin_sub_overflow(a, b, &wide));
    mix(&h, wide);
    mix(&h, __builtin_mul_overflow(a, b, &wide));
    mix(&h, wide);
    mix(&h, __builtin_umull_overflow(a, b, &positive));
    mix(&h, __builtin_mul_overflow((uint64_t)a, b, &positive));
    mix(&h, __builtin_add_overflow(a, b, &positive));
    mix(&h, positive);
  }
  return h;
}
