// Lets an instrumented original err as a port may. Running it with such noise shows how far each
// output can move, through whatever code follows the inexact operation.
#pragma once

#include "verify/number.h"

namespace avx2cuda::detail::verify {

struct Noise {
  enum class Nans { AsOnX86, AsOnGpu, Random };

  unsigned inexact = 0;  // the operations to disturb
  Nans nans = Nans::AsOnX86;
  double scale = 0;     // errors reach this many times their documented bound
  int direction = 0;    // 1 or -1 gives estimates and library calls their full error, all one way
  bool rounds = false;  // any sum or product that had to be rounded may go the other way
  Bits seed = 0;
};

// For the next run of an instrumented original.
void set_noise(const Noise& noise);

}  // namespace avx2cuda::detail::verify
