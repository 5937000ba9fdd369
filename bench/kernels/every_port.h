// Binds a sample of all_samples.h, with those of its eight ports that this program holds.
#pragma once

#include "all_samples.h"
#include "bind.h"

#define BENCH_MATH_PORTS(f, arguments) \
  BENCH_PORT(Strict, f##_strict_lauto, arguments), BENCH_PORT(Precise, f##_precise_lauto, arguments)

#if defined(BENCH_MATH_ONLY)
#include "all_samples_precise_lauto_cuda.h"
#include "all_samples_strict_lauto_cuda.h"
#define BENCH_PORTS BENCH_MATH_PORTS
#elif defined(BENCH_DEFAULT_ONLY)
#include "arithmetic_samples_lauto_cuda.h"
#define BENCH_PORTS(f, arguments) BENCH_PORT(Auto, f##_lauto, arguments)
#else
#include "ports.h"
#define BENCH_PORTS(f, arguments)                                                   \
  BENCH_PORT(Lanes8, f##_l8, arguments), BENCH_PORT(Lanes4, f##_l4, arguments),     \
      BENCH_PORT(Lanes2, f##_l2, arguments), BENCH_PORT(Lanes1, f##_l1, arguments), \
      BENCH_PORT(Auto, f##_lauto, arguments), BENCH_MATH_PORTS(f, arguments),       \
      BENCH_PORT(Fast, f##_fast_lauto, arguments)
#endif

#define BENCH_IMPLEMENTATIONS(f, highway, arguments)                       \
  (Implementations{bind_call(f, arguments), bind_call(highway, arguments), \
                   by_variant({BENCH_PORTS(f, arguments)})})
