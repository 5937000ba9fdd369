#include <immintrin.h>

// CHECK-LABEL: call hash:
// CHECK-NEXT: loop at line [[@LINE+3]]: residues
unsigned long hash(const unsigned* x, long n) {
  unsigned long h = 0;
  for (long i = 0; i < n; ++i) h = (h * 31 + _mm_popcnt_u32(x[i])) % 1000003;
  return h;
}

// CHECK-LABEL: call squares:
// CHECK: not residues: not all that it carries is linear modulo one constant
unsigned long squares(const unsigned* x, long n) {
  unsigned long h = 0;
  for (long i = 0; i < n; ++i) h = (h * h + _mm_popcnt_u32(x[i])) % 1000003;
  return h;
}
