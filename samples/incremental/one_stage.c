/* One call is swapped. Its data goes to the GPU and back. */
#include <stdlib.h>

#include "stages.h"
#include "stages_cuda.h"

void process(const int16_t* in, int16_t* out, size_t n, float gain) {
  float* decoded = malloc(2 * n * sizeof(float));
  if (decoded == NULL) abort();
  float* smoothed = decoded + n;
  decode(in, decoded, n);
  smooth_cuda(decoded, smoothed, n);
  encode(smoothed, out, n, gain);
  free(decoded);
}
