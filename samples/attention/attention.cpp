#include "attention.h"

#include <immintrin.h>

#include "../horizontal.h"

static void score_query(const float* query, const float* k, float* scores, int keys, long depth,
                        float scale) {
  int j = 0;
  // Four keys share each load of the query, and one tree of horizontal sums.
  for (; j + 4 <= keys; j += 4) {
    const float* key = k + j * depth;
    __m256 sum0 = _mm256_setzero_ps(), sum1 = sum0, sum2 = sum0, sum3 = sum0;
    for (long d = 0; d < depth; d += 8) {
      const __m256 part = _mm256_loadu_ps(query + d);
      sum0 = _mm256_fmadd_ps(part, _mm256_loadu_ps(key + d), sum0);
      sum1 = _mm256_fmadd_ps(part, _mm256_loadu_ps(key + depth + d), sum1);
      sum2 = _mm256_fmadd_ps(part, _mm256_loadu_ps(key + 2 * depth + d), sum2);
      sum3 = _mm256_fmadd_ps(part, _mm256_loadu_ps(key + 3 * depth + d), sum3);
    }
    const __m256 halves = _mm256_hadd_ps(_mm256_hadd_ps(sum0, sum1), _mm256_hadd_ps(sum2, sum3));
    const __m128 dots =
        _mm_add_ps(_mm256_castps256_ps128(halves), _mm256_extractf128_ps(halves, 1));
    _mm_storeu_ps(scores + j, _mm_mul_ps(dots, _mm_set1_ps(scale)));
  }
  for (; j < keys; ++j) {
    __m256 sum = _mm256_setzero_ps();
    for (long d = 0; d < depth; d += 8) {
      sum = _mm256_fmadd_ps(_mm256_loadu_ps(query + d), _mm256_loadu_ps(k + j * depth + d), sum);
    }
    scores[j] = sum_of(sum) * scale;
  }
}

void attention_scores(const float* q, const float* k, float* scores, int heads, int queries,
                      int keys, int depth, float scale) {
  for (long h = 0; h < heads; ++h) {
    for (long i = 0; i < queries; ++i) {
      const long row = h * queries + i;
      score_query(q + row * depth, k + h * keys * depth, scores + row * keys, keys, depth, scale);
    }
  }
}
