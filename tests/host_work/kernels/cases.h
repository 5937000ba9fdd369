// The one signature of the functions in this folder. This is C.
#pragma once

#include <immintrin.h>

// Both arrays have `rows` times `n` floats. `n` is a multiple of 8, or negative to provoke an
// error.
#define CASE(name) int name(float* out, const float* in, int n, int rows)

#ifdef __cplusplus
extern "C" {
#endif

// These have no source, as a library's would not. The first adds to the test's log.
void library_log(const char* format, ...);
void library_reverse(float* values, int count);
void library_swap_firsts(float* const* two_rows);
extern int library_count;
void library_halve_count(void);

#ifdef __cplusplus
}
#endif

static inline void scale(float* out, const float* in, int n, float gain) {
  for (int i = 0; i < n; i += 8)
    _mm256_storeu_ps(out + i, _mm256_mul_ps(_mm256_loadu_ps(in + i), _mm256_set1_ps(gain)));
}

// Each element needs another one, so the loop before it cannot be fused with this.
static inline void add_reversed(float* out, const float* in, int n) {
  for (int i = 0; i < n; ++i) out[i] += in[n - 1 - i];
}
