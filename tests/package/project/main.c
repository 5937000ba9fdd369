#include <avx2cuda/host.h>
#include <stdio.h>

#ifdef USE_PORT_HEADER
#include "gain_cuda.h"
#define GAIN gain_cuda
#else
void gain(float* p, int n);
#define GAIN gain
#endif

int main(void) {
  float* values = avx2cuda_alloc(8 * sizeof(float));
  for (int i = 0; i < 8; ++i) values[i] = (float)(1 + i % 5);
  GAIN(values, 8);
  printf("%g %g\n", values[0], values[7]);
  avx2cuda_free(values);
  return 0;
}
