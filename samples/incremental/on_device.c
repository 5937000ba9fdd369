/* The floats between the stages stay on the GPU. Only the 16-bit samples are copied. */
#include <avx2cuda/host.h>

#include "stages.h"
#include "stages_cuda.h"

void process(const int16_t* in, int16_t* out, size_t n, float gain) {
  float* decoded = avx2cuda_device_alloc(n * sizeof(float));
  float* smoothed = avx2cuda_device_alloc(n * sizeof(float));
  decode_cuda(in, decoded, n);
  smooth_cuda(decoded, smoothed, n);
  encode_cuda(smoothed, out, n, gain);
  avx2cuda_device_free(smoothed);
  avx2cuda_device_free(decoded);
}
