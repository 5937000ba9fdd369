#include <immintrin.h>

// CHECK-LABEL: call mirrored_rows:
// CHECK-NEXT: loop at line [[@LINE+8]]: reused buffers
// CHECK: try:
// CHECK: repeat:
// CHECK: write 4 bytes of avx2cuda_slots
// CHECK: write 1 bytes of row
// CHECK: else:
// CHECK-NEXT: repeat:
void mirrored_rows(float* out, const float* in, float* row, long height, long width) {
  for (long y = 0; y < height; ++y) {
    for (long x = 0; x < width; ++x) row[x] = _mm_popcnt_u32(in[y * width + x]);
    for (long x = 0; x < width; ++x) out[y * width + x] = row[width - 1 - x];
  }
}

// CHECK-LABEL: call running_rows:
// CHECK: not reused buffers: an iteration may need what is left in 'row'
void running_rows(float* out, const float* in, float* row, long height, long width) {
  for (long y = 0; y < height; ++y) {
    for (long x = 0; x < width; ++x) row[x] += _mm_popcnt_u32(in[y * width + x]);
    for (long x = 0; x < width; ++x) out[y * width + x] = row[width - 1 - x];
  }
}
