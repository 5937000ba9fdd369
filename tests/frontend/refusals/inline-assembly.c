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

__m128 check_almost_one_instruction(__m128 a, __m128 b, __m128* more) {
  __m128 c;
  float low = 0;
  __asm__("addps %1, %0; addps %1, %0" : "+x"(a) : "x"(b));       // error: inline-assembly
  __asm__("addps %1, %0\naddps %%xmm7, %%xmm6" : "+x"(a) : "x"(b));  // error: inline-assembly
  __asm__("addps %1, %0" : "=x"(c) : "x"(b));                     // error: inline-assembly
  __asm__("addps %0, %1" : "+x"(a) : "x"(b));                     // error: inline-assembly
  __asm__("vsubps %0, %1, %0" : "+x"(a) : "x"(b));                // error: inline-assembly
  __asm__("vaddps %t1, %t1, %t0" : "=x"(c) : "x"(b));             // error: inline-assembly
  __asm__("addps %1, %0" : "+x"(low) : "x"(b));                   // error: inline-assembly
  __asm__("addps %1, %0" : "+x"(*more++) : "x"(b));               // error: inline-assembly
  __asm__("addss %1, %0" : "+x"(a) : "x"(b));                     // error: inline-assembly
  return a + c;
}

void check_barriers_port(float* p) {
  __m128 v = _mm_loadu_ps(p);
  __asm__ volatile("" : "+x"(v) : : "memory");
  __asm__ volatile("# a marker for a profiler");
  if (sizeof(void*) == 4) __asm__("emms");
  _mm_storeu_ps(p, v);
}
