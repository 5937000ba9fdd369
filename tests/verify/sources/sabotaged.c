/* The test's compiler changes each marked number in the port, but not in the original. */
#include <immintrin.h>

void off_by_one_ulp(float* x, int n) {
  for (int i = 0; i < n; ++i) x[i] = _mm_cvtss_f32(_mm_set_ss(x[i] * 1.25F));
}

int wrong_result(int x) { return _mm_popcnt_u32(x) + 1001; }

struct Tagged {
  unsigned char tag;
  unsigned value : 24;
};

struct Tagged wrong_bit_field(int x) { return (struct Tagged){1, _mm_popcnt_u32(x) + 1001}; }

/* The estimate excuses neither an error of a percent, nor any in an output that it cannot reach. */
void beyond_tolerance(float* x) {
  _mm_storeu_ps(x, _mm_mul_ps(_mm_rcp_ps(_mm_loadu_ps(x)), _mm_set1_ps(100.5F)));
}

void beside_tolerance(float* x, float* exact) {
  _mm_storeu_ps(x, _mm_rcp_ps(_mm_loadu_ps(x)));
  exact[0] *= 1.25F;
}

float loses_a_term(const float* x, int n) {
  float sum = 0;
  for (int i = 0; i < n; ++i) sum += _mm_cvtss_f32(_mm_set_ss(i - n == 1005 ? 0 : x[i]));
  return sum;
}

void port_crashes(int* x) { x[(long)x[0] * (_mm_popcnt_u32(x[0]) / 1002)] = 1; }

void port_hangs(int* x) {
  while (_mm_popcnt_u32(x[0]) > 1003) x[1] = 1;
  x[1] = 2;
}

int port_does_not_compile(int x) { return _mm_popcnt_u32(x) + 1004; }

int untouched(int x) { return _mm_popcnt_u32(x); }
