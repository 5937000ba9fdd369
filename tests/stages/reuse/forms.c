#include <immintrin.h>

// CHECK-LABEL: call stream:
// CHECK: form: plain (its iterations share no loads)
void stream(float* x, int n) {
  for (int i = 0; i < n; i += 8) _mm256_storeu_ps(x + i, _mm256_sqrt_ps(_mm256_loadu_ps(x + i)));
}

// CHECK-LABEL: call rows:
// CHECK: form: rows steps=16
void rows(float* x, long m, long n) {
  for (long i = 0; i < m; ++i, x += n) {
    __m256 sum = _mm256_setzero_ps();
    for (long j = 0; j < n; j += 8) sum = _mm256_add_ps(sum, _mm256_loadu_ps(x + j));
    for (long j = 0; j < n; j += 8)
      _mm256_storeu_ps(x + j, _mm256_div_ps(_mm256_loadu_ps(x + j), sum));
  }
}

static inline __m256i dot(const __m256i* a, const __m256i* b, long n, char mask) {
  __m256i sum = _mm256_setzero_si256();
  for (long k = 0; k < n; ++k) {
    const __m256i pairs =
        _mm256_maddubs_epi16(_mm256_and_si256(a[k], _mm256_set1_epi8(mask)), b[k]);
    sum = _mm256_add_epi32(sum, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
  }
  return sum;
}

// CHECK-LABEL: call seven_bits:
// CHECK: form: tiles
// CHECK: dot_bytes
void seven_bits(const __m256i* a, const __m256i* b, __m256i* c, long m, long n) {
  for (long i = 0; i < m; ++i) c[i] = dot(a + i * n, b, n, 127);
}

// Its pairs can saturate.
// CHECK-LABEL: call eight_bits:
// CHECK-NOT: dot_bytes
void eight_bits(const __m256i* a, const __m256i* b, __m256i* c, long m, long n) {
  for (long i = 0; i < m; ++i) c[i] = dot(a + i * n, b, n, -1);
}

// The inner loop is met twice.
// CHECK-LABEL: call unrolled_around_a_loop:
// CHECK: form: tiles
void unrolled_around_a_loop(const float* x, float* y, long m, long n) {
  for (long i = 0; i < m; i += 8) {
    __m256 sum = _mm256_setzero_ps();
    for (int half = 0; half < 2; ++half) {
      for (long k = 0; k < n; ++k) {
        const __m256 term = _mm256_loadu_ps(x + i + half * m + k);
        sum = _mm256_sub_ps(sum, term);
      }
    }
    _mm256_storeu_ps(y + i, sum);
  }
}
