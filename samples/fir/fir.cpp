#include "fir.h"

#include <immintrin.h>

void fir_filter(const float* in, const float* taps, float* out, std::size_t n, int tap_count) {
  std::size_t i = 0;
  // Four sums share each tap, and hide the latency of the multiply-add.
  for (; i + 32 <= n; i += 32) {
    __m256 sum0 = _mm256_setzero_ps(), sum1 = sum0, sum2 = sum0, sum3 = sum0;
    for (int k = 0; k < tap_count; ++k) {
      const __m256 tap = _mm256_broadcast_ss(taps + k);
      const float* window = in + i + k;
      sum0 = _mm256_fmadd_ps(tap, _mm256_loadu_ps(window), sum0);
      sum1 = _mm256_fmadd_ps(tap, _mm256_loadu_ps(window + 8), sum1);
      sum2 = _mm256_fmadd_ps(tap, _mm256_loadu_ps(window + 16), sum2);
      sum3 = _mm256_fmadd_ps(tap, _mm256_loadu_ps(window + 24), sum3);
    }
    _mm256_storeu_ps(out + i, sum0);
    _mm256_storeu_ps(out + i + 8, sum1);
    _mm256_storeu_ps(out + i + 16, sum2);
    _mm256_storeu_ps(out + i + 24, sum3);
  }
  for (; i < n; ++i) {
    float sum = 0;
    for (int k = 0; k < tap_count; ++k) sum += taps[k] * in[i + k];
    out[i] = sum;
  }
}
