// What scalars.c and its test agree on.
#pragma once

enum { kColumns = 32 };

// clang-format off
#define EXACT_FUNCTIONS(ONE, TWO, f)                                                      \
  ONE(ceil, f) ONE(fabs, f) ONE(floor, f) ONE(logb, f) ONE(nearbyint, f) ONE(rint, f)     \
  ONE(round, f) ONE(roundeven, f) ONE(sqrt, f) ONE(trunc, f)                              \
  TWO(copysign, f) TWO(fdim, f) TWO(fmod, f) TWO(nextafter, f) TWO(remainder, f)

#define APPROXIMATE_FUNCTIONS(ONE, TWO, COMPLEX, f)                                       \
  ONE(acos, f) ONE(acosh, f) ONE(asin, f) ONE(asinh, f) ONE(atan, f) ONE(atanh, f)        \
  ONE(cbrt, f) ONE(cos, f) ONE(cosh, f) ONE(erf, f) ONE(erfc, f) ONE(exp, f)              \
  ONE(exp10, f) ONE(exp2, f) ONE(expm1, f) ONE(log, f) ONE(log10, f) ONE(log1p, f)        \
  ONE(log2, f) ONE(sin, f) ONE(sinh, f) ONE(tan, f) ONE(tanh, f) ONE(tgamma, f)           \
  TWO(atan2, f) TWO(hypot, f) TWO(pow, f) COMPLEX(cabs, f) COMPLEX(carg, f)
// clang-format on
