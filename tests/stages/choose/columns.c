#include <immintrin.h>

// CHECK-LABEL: call integral:
// CHECK-NEXT: loop at line [[@LINE+5]]: columns
// CHECK: check:
// CHECK: in parallel for #0 < steps(height - 1, 1):
// CHECK: in parallel for #0 < {{.*}}width
void integral(int* image, long width, long height) {
  for (long y = 1; y < height; ++y) {
    int sum = 0;
    for (long x = 0; x < width; ++x) {
      sum += _mm_popcnt_u32(image[y * width + x]);
      image[y * width + x] = image[(y - 1) * width + x] + sum;
    }
  }
}

// CHECK-LABEL: call diffused:
// CHECK: not columns: the row above reaches more than the cell below it
void diffused(int* image, long width, long height) {
  for (long y = 1; y < height; ++y) {
    int sum = 0;
    for (long x = 0; x < width; ++x)
      image[y * width + x] = sum += _mm_popcnt_u32(image[(y - 1) * width + x]);
  }
}
