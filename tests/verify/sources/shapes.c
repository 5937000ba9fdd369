/* Signatures and preconditions that verify must make sense of with no --arg. */
#define _GNU_SOURCE  // For sincosf.
#include <assert.h>
#include <complex.h>
#include <immintrin.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

void add_bytes(const uint8_t* a, const uint8_t* b, uint8_t* out, size_t q) {
  size_t i = 0;
  for (; i + 32 <= q; i += 32) {
    const __m256i x = _mm256_loadu_si256((const __m256i*)(a + i));
    const __m256i y = _mm256_loadu_si256((const __m256i*)(b + i));
    _mm256_storeu_si256((__m256i*)(out + i), _mm256_add_epi8(x, y));
  }
  for (; i < q; ++i) out[i] = a[i] + b[i];
}

static inline void scale8(const float* in, float* out, float gain) {
  _mm256_storeu_ps(out, _mm256_mul_ps(_mm256_loadu_ps(in), _mm256_set1_ps(gain)));
}

void aligned_scale(float* x, int n, float gain) {
  assert(n % 8 == 0);
  for (int i = 0; i < n; i += 8) {
    _mm256_store_ps(x + i, _mm256_mul_ps(_mm256_load_ps(x + i), _mm256_set1_ps(gain)));
  }
}

void pad(char* x, int n) {
  _mm_storeu_si128((__m128i*)x, _mm_set1_epi8(1));
  memset(x + 16, 0, n - 16);
}

void copy_and_mark(float* restrict x, const float* restrict y, int n) {
  memcpy(x, y, n * sizeof *x);
  for (int i = 0; i + 4 <= n; i += 8) _mm_storeu_ps(x + i, _mm_set1_ps(i));
}

void unnamed_pitch(const float* in, float* out, int a, int b, int c) {
  for (int y = 0; y < b; ++y) {
    for (int x = 0; x + 8 <= a; x += 8) scale8(in + y * c + x, out + y * c + x, 3);
  }
}

void promised_rows(float* image, int width, int height) {
#pragma avx2cuda parallel
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; x += 8) scale8(image + y * width + x, image + y * width + x, 2);
  }
}

// Only the promise keeps these rows apart, and it is false for a ragged width.
void promised_fields(float* image, const float* choices, int width, int height) {
#pragma avx2cuda parallel
  for (int y = 0; y < height; ++y) {
    float* row = image + (2 * y + (int)(choices[y] > 0 ? 1.5F : 0.5F * (choices[y] < -1))) * width;
    for (int x = 0; x < width; x += 8) _mm256_storeu_ps(row + x, _mm256_set1_ps(y));
  }
}

const float* up_to(const float* p, const float* e, float* out) {
  for (; p + 8 <= e; p += 8, out += 8) scale8(p, out, 2);
  return p;
}

/* Which bytes it touches depends on the order of two addresses. */
void safe_move(float* to, const float* from, int n) {
  if (to < from) {
    for (int i = 0; i + 8 <= n; i += 8) scale8(from + i, to + i, 2);
  } else {
    for (int i = n - 8; i >= 0; i -= 8) scale8(from + i, to + i, 2);
  }
}

struct Image {
  float* pixels;
  int width, height;
  ptrdiff_t stride;
};

void scale_image(const struct Image* in, struct Image out, float gain) {
  for (int y = 0; y < in->height; ++y) {
    for (int x = 0; x + 8 <= in->width; x += 8) {
      scale8(in->pixels + y * in->stride + x, out.pixels + y * out.stride + x, gain);
    }
  }
}

void scale_channels(float** rows, int channels, int frames) {
  for (int c = 0; c < channels; ++c) {
    for (int i = 0; i + 8 <= frames; i += 8) scale8(rows[c] + i, rows[c] + i, 5);
  }
}

float opaque_sum(const void* data, const void* shape) {
  const float* x = (const float*)data;
  __m128 sum = _mm_setzero_ps();
  for (size_t i = 0; i + 4 <= *(const size_t*)shape; i += 4) {
    sum = _mm_add_ps(sum, _mm_loadu_ps(x + i));
  }
  return _mm_cvtss_f32(sum);
}

float complex rotate(float complex* z, float complex by, unsigned n) {
  for (unsigned i = 0; i + 4 <= n; i += 4) scale8((float*)(z + i), (float*)(z + i), crealf(by));
  return by * by;
}

void gather(const float* table, const int* which, float* out, int n) {
  for (int i = 0; i + 8 <= n; i += 8) {
    const __m256i at = _mm256_loadu_si256((const __m256i*)(which + i));
    _mm256_storeu_ps(out + i, _mm256_i32gather_ps(table, at, 4));
  }
}

static const float kWeights[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};

void constant_table(const uint8_t* codes, float* x, int n) {
  for (int i = 0; i + 8 <= n; i += 8) scale8(x + i, x + i, kWeights[codes[i]]);
}

void local_buffer(float* x, int n) {
  float copy[96];
  for (int i = 0; i + 8 <= n; i += 8) scale8(x + i, copy + i, 2);
  for (int i = 0; i + 8 <= n; i += 8) scale8(copy + i, x + i, 3);
}

void rare_mode(float* x, int mode) {
  if (mode == 4242) {
    scale8(x, x, 2);
  } else {
    x[0] = 1;
  }
}

/* It ends only if halving reaches 8. */
void halves(float* x, int n) {
  for (int m = n; m != 8; m /= 2) {
    for (int i = 0; i + 8 <= m / 2; i += 8) scale8(x + m / 2 + i, x + i, 2);
  }
}

int nan_signs(const float* x) { return _mm256_movemask_ps(_mm256_sqrt_ps(_mm256_loadu_ps(x))); }

/* The subtraction turns the estimate's error into nearly all of the result. */
void estimate(const float* in, float* out, int* whole, int n) {
  for (int i = 0; i + 8 <= n; i += 8) {
    const __m256 x = _mm256_loadu_ps(in + i);
    const __m256 inverse = _mm256_rcp_ps(x);
    _mm256_storeu_ps(out + i, _mm256_sub_ps(_mm256_mul_ps(x, inverse), _mm256_set1_ps(1)));
    _mm256_storeu_si256((__m256i*)(whole + i), _mm256_cvttps_epi32(inverse));
  }
}

void library(float* x, int n) {
  for (int i = 0; i < n; ++i) x[i] = _mm_cvtss_f32(_mm_set_ss(powf(x[i], 1.5F) - tanhf(x[i])));
}

// The linter reads this file after others, when it is too late for _GNU_SOURCE.
void sincosf(float angle, float* sine, float* cosine);

void library_pair(const float* angles, float* sines, float* cosines, int n) {
  for (int i = 0; i < n; ++i) sincosf(angles[i], sines + i, cosines + i);
}

float item_sum(const float* item, int words) {
  return _mm_cvtss_f32(_mm_hadd_ps(_mm_loadu_ps(item), _mm_setzero_ps())) + (float)words;
}

void masked_dots(const float* x, const double* y, float* out, double* wide_out, int n) {
  for (int i = 0; i + 8 <= n; i += 8) {
    const __m256 v = _mm256_loadu_ps(x + i);
    _mm256_storeu_ps(out + i, _mm256_dp_ps(v, _mm256_permute_ps(v, 0x1b), 0xdb));
    _mm_storeu_pd(wide_out + i, _mm_dp_pd(_mm_loadu_pd(y + i), _mm_loadu_pd(y + i + 2), 0x32));
  }
}

__m256 in_registers(__m256 x) { return _mm256_add_ps(x, x); }
