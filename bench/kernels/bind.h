// Binds a sample's functions to a case's arguments.
#pragma once

#include <tuple>
#include <type_traits>

#include "case.h"
#include "ports.h"

namespace bench {

// `arguments` gives a function's argument tuple for some buffers and a slice. A result goes to the
// output buffer.
template <class Result, class... Parameters, class Arguments>
auto bind_call(Result (*function)(Parameters...), Arguments arguments) {
  return [=](Buffers buffers, Slice slice = {}) {
    if constexpr (std::is_void_v<Result>) {
      std::apply(function, arguments(buffers, slice));
    } else {
      *buffers.out.at<Result>(slice.index) = std::apply(function, arguments(buffers, slice));
    }
  };
}

// A failed call never returns: the default error handler aborts.
template <class Result, class Async, class Arguments>
auto bind_enqueue(Async async, Arguments arguments) {
  return [=](Buffers buffers) {
    const auto given = arguments(buffers, Slice{});
    if constexpr (std::is_void_v<Result>) {
      std::apply(async, std::tuple_cat(given, std::tuple(nullptr)));
    } else {
      std::apply(async, std::tuple_cat(given, std::tuple(buffers.out, nullptr)));
    }
  };
}

template <class Result, class... Parameters, class Calls, class Asyncs, class Arguments>
Implementations bind_all(Result (*avx)(Parameters...), Result (*highway)(Parameters...),
                         const Calls& calls, const Asyncs& asyncs, Arguments arguments) {
  Implementations bound{bind_call(avx, arguments), bind_call(highway, arguments), {}};
  for (int variant = 0; variant < VariantCount; ++variant) {
    bound.ports[variant] = {bind_call(calls[variant], arguments),
                            bind_enqueue<Result>(asyncs[variant], arguments)};
  }
  return bound;
}

}  // namespace bench

// In the order of Variant. `ending` is empty or `_async`.
#define EVERY_PORT(f, ending)                                                                    \
  (std::array{f##_l8##ending, f##_l4##ending, f##_l2##ending, f##_l1##ending, f##_lauto##ending, \
              f##_strict_lauto##ending, f##_fast_lauto##ending})

#define BENCH_IMPLEMENTATIONS(function, highway, arguments) \
  bind_all(function, highway, EVERY_PORT(function, ), EVERY_PORT(function, _async), arguments)
