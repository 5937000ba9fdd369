#include <stdio.h>
#include <string.h>

#include "flags_cuda.h"

void report_flags(int* seen);

int main(void) {
  int original[8], ported[8];
  report_flags(original);
  report_flags_cuda(ported);
  for (int i = 0; i < 8; ++i) printf("%d ", ported[i]);
  puts(memcmp(original, ported, sizeof ported) == 0 ? "as on the CPU" : "unlike the CPU");
  return 0;
}
