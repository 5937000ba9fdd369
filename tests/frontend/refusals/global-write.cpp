#include <xmmintrin.h>

#include <cstring>

int calls;
static float scratch[4], copy[4];

void check_writes(const float* in) {
  ++calls;                                   // error: global-write 'calls'
  _mm_storeu_ps(scratch, _mm_loadu_ps(in));  // error: global-write 'scratch'
  std::memcpy(copy + 1, in, 8);              // error: global-write 'copy'
}

float check_static_local(float x) {
  static float last;
  const float before = last;
  last = x;  // error: global-write 'last'
  return before;
}

float check_first_call(float x) {
  static const float first = x;  // error: global-write first call
  return first;
}

void check_constants_port(float* out) {
  static const __m128 kOne = _mm_set1_ps(1);
  _mm_storeu_ps(out, kOne);
}
