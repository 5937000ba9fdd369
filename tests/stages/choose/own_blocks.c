#include <immintrin.h>
#include <stdlib.h>

// CHECK-LABEL: call mirrored_rows:
// CHECK-NEXT: loop at line [[@LINE+6]]: own blocks
// CHECK: write 4 bytes of avx2cuda_slots
// CHECK: else:
// CHECK: allocate
// CHECK: release
void mirrored_rows(float* out, const float* in, long height, long width) {
  for (long y = 0; y < height; ++y) {
    float* row = malloc(sizeof(float) * width);
    for (long x = 0; x < width; ++x) row[x] = _mm_popcnt_u32(in[y * width + x]);
    for (long x = 0; x < width; ++x) out[y * width + x] = row[width - 1 - x];
    free(row);
  }
}

// CHECK-LABEL: call kept_rows:
// CHECK: not own blocks
void kept_rows(float** rows, long height, long width) {
  for (long y = 0; y < height; ++y) {
    rows[y] = malloc(sizeof(float) * width);
    for (long x = 0; x < width; ++x) rows[y][x] = _mm_popcnt_u32(x);
  }
}
