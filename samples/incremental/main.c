/* Sends noise through the pipeline, and prints a checksum of the result. */
#include <inttypes.h>
#include <stdio.h>

#include "stages.h"

enum { kSamples = 100003 };

int main(void) {
  static int16_t in[kSamples], out[kSamples];
  uint32_t state = 1;
  for (size_t i = 0; i < kSamples; ++i) {
    state = state * 1664525 + 1013904223;
    in[i] = (int16_t)(state >> 16);
  }
  process(in, out, kSamples, 1.7F);

  uint32_t checksum = 0;
  for (size_t i = 0; i < kSamples; ++i) checksum = checksum * 31 + (uint16_t)out[i];
  printf("checksum %08" PRIx32 "\n", checksum);
  return 0;
}
