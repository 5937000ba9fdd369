#pragma once

#include <avx2cuda/detail/mxcsr.h>

namespace avx2cuda::detail {

inline unsigned callers_mxcsr() {
  unsigned value = mxcsr::kDefault;
#ifdef __x86_64__
  __asm__ volatile("stmxcsr %0" : "=m"(value));
#endif
  return value;
}

}  // namespace avx2cuda::detail
