#include <fenv.h>
#include <xmmintrin.h>

void check_control_register(void) {
  const unsigned saved = _mm_getcsr();         // error: float-environment '_mm_getcsr'
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);  // error: float-environment
  fesetround(FE_UPWARD);                       // error: float-environment 'fesetround'
  _mm_setcsr(saved);                           // error: float-environment '_mm_setcsr'
}

float check_contraction(float a, float b) {
#pragma STDC FP_CONTRACT ON
  return a + b;  // error: float-environment pragma
}

float check_no_contraction_ports(float a, float b) {
#pragma STDC FP_CONTRACT OFF
  return a * b + a;
}

double _Complex check_limited_range(double _Complex a, double _Complex b) {
#pragma STDC CX_LIMITED_RANGE ON
  return a / b;  // error: float-environment pragma
}
