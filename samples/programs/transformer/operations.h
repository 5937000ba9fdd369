#pragma once

#include <immintrin.h>

#include "transformer.h"

static inline float sum_of_lanes(__m256 v) {
  __m128 sum = _mm_add_ps(_mm256_castps256_ps128(v), _mm256_extractf128_ps(v, 1));
  sum = _mm_add_ps(sum, _mm_movehl_ps(sum, sum));
  return _mm_cvtss_f32(_mm_add_ss(sum, _mm_movehdup_ps(sum)));
}

void quantise(Block* out, const float* in, int n);
void dequantise(float* out, const Block* in, int n);
void multiply(float* out, const Block* weights, const Block* x, int rows, int columns);

float dot(const float* a, const float* b, int n);
void add_scaled(float* sum, const float* x, float factor, int n);
void rms_norm(float* out, const float* x, const float* gain, int n);
void softmax(float* x, int n);
void rotate(float* x, int n, int head_size, int position);
