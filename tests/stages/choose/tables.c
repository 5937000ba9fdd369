#include <immintrin.h>

// The first iteration stands for all in the table.
// CHECK-LABEL: call cluster_sums:
// CHECK-NEXT: loop at line [[@LINE+3]]: tables
// CHECK: write 4096 bytes of sums at 0
void cluster_sums(const __m128i* points, const unsigned char* labels, __m128i* sums, long n) {
  for (long i = 0; i < n; ++i) sums[labels[i]] = _mm_add_epi32(sums[labels[i]], points[i]);
}
