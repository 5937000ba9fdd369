// The fills that several files of cases use.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace bench {

inline float between_plus_and_minus_one(std::uint32_t random) {
  return static_cast<float>(static_cast<std::int32_t>(random)) * 0x1p-31f;
}
inline std::uint32_t signed_float(std::uint32_t random, std::size_t) {
  return std::bit_cast<std::uint32_t>(between_plus_and_minus_one(random));
}
inline std::uint32_t unit_float(std::uint32_t random, std::size_t) {
  return std::bit_cast<std::uint32_t>(static_cast<float>(random) * 0x1p-32f);
}
template <std::uint32_t Mask>
std::uint32_t bytes(std::uint32_t random, std::size_t) {
  return random & (Mask * 0x01010101);
}

}  // namespace bench
