// Every kernel takes three buffers of n floats, and one more number, such as a row's width.
// The comment before each says what `scan` must find: a status, then words of its diagnostics.
#pragma once

#include <immintrin.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define PARAMETERS float *out, const float *a, const float *b, long n, long k

static inline __m256 blend_of(const float* a, const float* b) {
  return _mm256_add_ps(_mm256_permute_ps(_mm256_loadu_ps(a), 0x1B), _mm256_loadu_ps(b));
}

static inline __m256i integers_at(const float* a) {
  return _mm256_cvttps_epi32(_mm256_loadu_ps(a));
}

static inline float sum_of(__m256 v) {
  __m128 half = _mm_add_ps(_mm256_castps256_ps128(v), _mm256_extractf128_ps(v, 1));
  half = _mm_hadd_ps(half, half);
  return _mm_cvtss_f32(_mm_hadd_ps(half, half));
}

// Depends on every bit of the vector, and on its place.
static inline uint64_t digest(__m256i v) {
  uint64_t words[4];
  _mm256_storeu_si256((__m256i*)words, v);
  return words[0] + 3 * words[1] + 5 * words[2] + 7 * words[3];
}

static inline uint64_t digest_ps(__m256 v) { return digest(_mm256_castps_si256(v)); }
