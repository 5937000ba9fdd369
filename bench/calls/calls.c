#include "calls.h"

#include <immintrin.h>

void scale(float* x, int n, float factor) {
  for (int i = 0; i < n; i += 8)
    _mm256_storeu_ps(x + i, _mm256_mul_ps(_mm256_loadu_ps(x + i), _mm256_set1_ps(factor)));
}

void relax(float* x, float* y, int n, int rounds) {
  const __m256 half = _mm256_set1_ps(0.5F);
  for (int round = 0; round < rounds; ++round) {
    for (int i = 0; i < n; i += 8)
      _mm256_storeu_ps(y + i, _mm256_fmadd_ps(_mm256_loadu_ps(x + i), half, half));
    for (int i = 0; i < n; i += 8)
      _mm256_storeu_ps(x + i, _mm256_fmadd_ps(_mm256_loadu_ps(y + n - 8 - i), half, half));
  }
}

void diffuse(float* from, float* to, int side, int steps) {
  for (int step = 0; step < steps; ++step) {
    for (int y = 1; y < side - 1; ++y) {
      for (int x = 8; x < side - 8; x += 8) {
        const float* cell = from + y * side + x;
        const __m256 across = _mm256_add_ps(_mm256_loadu_ps(cell - 1), _mm256_loadu_ps(cell + 1));
        const __m256 down =
            _mm256_add_ps(_mm256_loadu_ps(cell - side), _mm256_loadu_ps(cell + side));
        _mm256_storeu_ps(to + y * side + x,
                         _mm256_mul_ps(_mm256_add_ps(across, down), _mm256_set1_ps(0.25F)));
      }
    }
    float* const old = from;
    from = to;
    to = old;
  }
}

void sparse_product(const float* values, const int* columns, const int* starts, const float* x,
                    float* y, int rows) {
  for (int row = 0; row < rows; ++row) {
    __m256 sums = _mm256_setzero_ps();
    int k = starts[row];
    const int end = starts[row + 1];
    for (; k + 8 <= end; k += 8) {
      const __m256i places = _mm256_loadu_si256((const __m256i*)(columns + k));
      sums = _mm256_fmadd_ps(_mm256_loadu_ps(values + k), _mm256_i32gather_ps(x, places, 4), sums);
    }
    __m128 half = _mm_add_ps(_mm256_castps256_ps128(sums), _mm256_extractf128_ps(sums, 1));
    half = _mm_hadd_ps(half, half);
    float sum = _mm_cvtss_f32(_mm_hadd_ps(half, half));
    for (; k < end; ++k) sum += values[k] * x[columns[k]];
    y[row] = sum;
  }
}
