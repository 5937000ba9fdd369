// Compiled with -fwrapv. Without it, a compiler may widen or compare before it wraps.
#include "digest.h"

uint64_t case_signed_overflow(int k) {
  uint64_t h = 0;
  int x = INT32_MAX - k;
  mix(&h, x + 3 > x);
  mix(&h, x * 5);
  mix(&h, -(-x - 1) < 0);
  mix(&h, x * 2 / 2);
  const int before = x++;
  mix(&h, x > before);
  mix(&h, x-- < 0);
  mix(&h, (x += 4) > before);
  const int64_t wide = INT64_MIN + k;
  mix(&h, wide - 3 < wide);
  return h;
}
