// Binds a sample's functions to a case's arguments.
#pragma once

#include <initializer_list>
#include <tuple>
#include <type_traits>
#include <utility>

#include "case.h"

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

template <class Result, class... Parameters, class Async, class Arguments>
Port bind_port(Result (*call)(Parameters...), Async async, Arguments arguments) {
  return {bind_call(call, arguments), bind_enqueue<Result>(async, arguments)};
}

inline std::array<Port, VariantCount> by_variant(
    std::initializer_list<std::pair<Variant, Port>> held) {
  std::array<Port, VariantCount> ports;
  for (const auto& [variant, port] : held) ports[variant] = port;
  return ports;
}

}  // namespace bench

// An element of by_variant's list.
#define BENCH_PORT(variant, port, arguments) {variant, bind_port(port, port##_async, arguments)}
