#include <xmmintrin.h>

#define SWAP_BYTES(x) __asm__("bswap %0" : "+r"(x))

static unsigned swapped(unsigned x) {
  SWAP_BYTES(x);  // error: inline-assembly
  return x;
}

unsigned check_in_helper(unsigned x) { return swapped(x); }

unsigned check_empty_with_result(unsigned x) {
  unsigned y;
  __asm__("" : "=r"(y) : "0"(x));  // error: inline-assembly
  return y;
}

void check_barriers_port(float* p) {
  __m128 v = _mm_loadu_ps(p);
  __asm__ volatile("" : "+x"(v) : : "memory");
  __asm__ volatile("# a marker for a profiler");
  if (sizeof(void*) == 4) __asm__("emms");
  _mm_storeu_ps(p, v);
}
