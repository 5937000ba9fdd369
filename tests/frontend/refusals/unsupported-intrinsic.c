#include <immintrin.h>

__attribute__((target("avx512f,avx512vl"))) void check_wide(float* p) {
  _mm512_storeu_ps(p, _mm512_setzero_ps());  // error: unsupported-intrinsic _mm512_
  const __m256i a = _mm256_loadu_si256((__m256i*)p);
  const __m256i b = _mm256_ternarylogic_epi32(a, a, a, 1);  // error: unsupported-intrinsic '_mm256_ternarylogic_epi32'
  _mm256_storeu_si256((__m256i*)p, b);
}

int check_random(unsigned* out) {
  return _rdrand32_step(out);  // error: unsupported-intrinsic '_rdrand32_step'
}

static __m256 _mm256_twice_ps(__m256 v) { return _mm256_add_ps(v, v); }

void check_namesake_ports(float* p) { _mm256_storeu_ps(p, _mm256_twice_ps(_mm256_loadu_ps(p))); }

// FMA4's form, which clears the upper elements.
void check_built_in_function(__v4sf* p) {
  p[0] = __builtin_ia32_vfmaddss(p[0], p[1], p[2]);  // error: unsupported-intrinsic vfmaddss
}
