#pragma once

#include <immintrin.h>
#include <stdint.h>

// Each reads up to n elements of `a` and `b`, and may write as many of `out`, and 256 bytes of
// `totals`.
#define KERNEL(name, Element) \
  void run_##name(const Element* a, const Element* b, Element* out, Element* totals, int n)
