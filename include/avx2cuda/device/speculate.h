// x86's NaNs at the price of the GPU's.
//
// The two machines agree on whether a result is a NaN, and differ only in its bits. So code that
// stores nothing can run with the GPU's own arithmetic. Only if it
// leaves a NaN behind, or looks at the bits of one, must it run again, with a correction after each
// operation.
//
// The same serves a caller who flushes denormals both ways and rounds to nearest, as the GPU can.
#pragma once

#include <avx2cuda/device/places.h>
#include <avx2cuda/float_ops.h>
#include <avx2cuda/vec.h>

namespace avx2cuda {
namespace detail {

// The upper word of a double's NaN is a NaN as a float.
template <class T>
AVX2CUDA_DEVICE bool holds_nan(bool found, const T& value) {
  const auto top = static_cast<Word>(to_bits(value) >> (8 * sizeof(T) - 32));
  return machine::has_nan(found, top, top);
}

template <class Element, int Bits, class G>
AVX2CUDA_DEVICE bool holds_nan(bool found, const Vec<Element, Bits, G>& v) {
  constexpr int kWords = Vec<Element, Bits, G>::kLaneWords;
  constexpr int kStep = kWords == 1 ? 1 : sizeof(Element) / 4;
  bool own = found;
  AVX2CUDA_UNROLL
  for (int s = kStep - 1; s < kWords; s += 2 * kStep)
    own = machine::has_nan(own, v.w[s], v.w[s + kStep < kWords ? s + kStep : s]);
  const bool has_low_halves = sizeof(Element) == 8 && kWords == 1 && G::lane() % 2 == 0;
  return v.active() && !has_low_halves ? own : found;
}

// Runs `attempt`, and unless that succeeds puts the variables back as they were.
template <class Attempt>
AVX2CUDA_DEVICE bool or_undo(const Attempt& attempt) {
  return attempt();
}

template <class Attempt, class First, class... Rest>
AVX2CUDA_DEVICE bool or_undo(const Attempt& attempt, First& first, Rest&... rest) {
  First before;
  detail::assign_object(before, first);
  if (__builtin_expect(detail::or_undo(attempt, rest...), 1)) return true;
  detail::assign_object(first, before);
  return false;
}

}  // namespace detail

// Whether this lane's share of any of the values has a NaN. A huge double may pass for one.
template <class... Values>
AVX2CUDA_DEVICE bool any_nan(const Values&... values) {
  // Each test waits for the one before it in its line.
  constexpr int kLines = sizeof...(Values) >= 16 ? 4 : 1;
  bool found[kLines] = {};
  [[maybe_unused]] int k = 0;
  ((found[k % kLines] = detail::holds_nan(found[k % kLines], values), ++k), ...);
  for (int line = 1; line < kLines; ++line) found[0] |= found[line];
  return found[0];
}

// For a value whose bits the code looks at. What follows from a NaN is then wrong, but harmless:
// the translator lets it steer no branch and no address.
template <class G, class T>
AVX2CUDA_DEVICE T watch(detail::Quick<G>& fp, T value) {
  fp.saw_nan = detail::holds_nan(fp.saw_nan, value);
  return value;
}

template <class G, class T>
AVX2CUDA_DEVICE T watch(const G& /*careful*/, T value) {
  return value;
}

template <class Reference>
using PassOf = std::remove_reference_t<Reference>;

// For a constant that the source computes once, and a port at each use.
template <class G, class Code>
AVX2CUDA_DEVICE auto in_default_modes(const Code& code) {
  G careful;
  if constexpr (detail::kIsModal<G>) {
    const unsigned modes = detail::machine::mxcsr();
    fp::use_mxcsr(detail::mxcsr::kDefault);
    const auto value = code(careful);
    fp::use_mxcsr(modes);
    return value;
  } else {
    return code(careful);
  }
}

// `code(fp)` does its arithmetic as the type of `fp` says. It returns any_nan of the results that
// later code needs, unless it has none and watches nothing. `changed` are the variables that it
// both needs and changes. If its lanes never hear of each other, each can decide `Alone`.
template <class G, bool Alone = false, class Code, class... Changed>
AVX2CUDA_DEVICE void speculate(const Code& code, [[maybe_unused]] Changed&... changed) {
  using Quick = detail::Quick<G>;
  if constexpr (detail::kHasX86Nans<G>) {
    const auto attempt = [&]() AVX2CUDA_INLINED {
      Quick quick;
      if constexpr (std::is_void_v<decltype(code(quick))>) {
        code(quick);
        return true;
      } else {
        const bool left_nan = code(quick);
        if constexpr (Alone) return !left_nan && !quick.saw_nan;
        return G::ballot(left_nan || quick.saw_nan) == 0;
      }
    };
    const bool can_attempt = !detail::kIsModal<G> || detail::modal::only_flushes();
    if (can_attempt && detail::or_undo(attempt, changed...)) return;
    detail::machine::forget_loads();
  }
  G careful;
  code(careful);
}

}  // namespace avx2cuda
