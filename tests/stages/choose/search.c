#include <immintrin.h>

static int signs_at(const float* at) { return _mm_movemask_ps(_mm_loadu_ps(at)); }

// The host need not wait for a search that only looks.
// CHECK-LABEL: call first_negative:
// CHECK-NEXT: loop at line [[@LINE+4]]: search
// CHECK-NOT: fetch
long first_negative(const float* x, long n) {
  long i = 0;
  while (i < n && signs_at(x + i) == 0) i += 4;
  return i;
}

// CHECK-LABEL: call copy_positive:
// CHECK-NEXT: loop at line [[@LINE+4]]: search
// CHECK: fetch
// CHECK: write 16 bytes of out at 16 * #0
void copy_positive(const float* x, float* out, long n) {
  for (long i = 0; i < n && signs_at(x + i) == 0; i += 4)
    _mm_storeu_ps(out + i, _mm_loadu_ps(x + i));
}

// CHECK-LABEL: call chain:
// CHECK: not search: its test reads what earlier iterations store
void chain(float* x, long n) {
  for (long i = 0; i < n && signs_at(x + i) == 0; i += 4)
    _mm_storeu_ps(x + i + 4, _mm_sub_ps(_mm_loadu_ps(x + i), _mm_set1_ps(1)));
}

// CHECK-LABEL: call through_indices:
// CHECK: not search: only the data shows where its test reads
long through_indices(const float* x, const int* places, long n) {
  for (long i = 0; i < n; ++i) {
    if (signs_at(x + places[i]) != 0) return i;
  }
  return -1;
}
