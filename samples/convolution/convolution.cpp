#include "convolution.h"

#include <immintrin.h>

// One row of either pass. The inputs of neighbouring taps are `step` floats apart.
static void filter_row(const float* in, long step, const float* taps, int tap_count, float* out,
                       int width) {
  int x = 0;
  for (; x + 8 <= width; x += 8) {
    __m256 sum = _mm256_setzero_ps();
    for (int k = 0; k < tap_count; ++k) {
      sum = _mm256_fmadd_ps(_mm256_set1_ps(taps[k]), _mm256_loadu_ps(in + k * step + x), sum);
    }
    _mm256_storeu_ps(out + x, sum);
  }
  for (; x < width; ++x) {
    float sum = 0;
    for (int k = 0; k < tap_count; ++k) sum += taps[k] * in[k * step + x];
    out[x] = sum;
  }
}

void convolve_separable(const float* in, const float* taps, float* scratch, float* out, int width,
                        int height, int tap_count) {
  const int margin = tap_count - 1;
  for (long y = 0; y < height + margin; ++y) {
    filter_row(in + y * (width + margin), 1, taps, tap_count, scratch + y * width, width);
  }
  for (long y = 0; y < height; ++y) {
    filter_row(scratch + y * width, width, taps, tap_count, out + y * width, width);
  }
}
