// How a record updates its cell. The translator puts these bits above the cell's address.
#pragma once

#include <cstdint>

namespace avx2cuda::detail::update_form {

inline constexpr std::uint64_t kWide = std::uint64_t{1} << 58;  // The cell has eight bytes.
inline constexpr std::uint64_t kInteger = kWide << 1;
inline constexpr std::uint64_t kSubtracts = kWide << 2;
inline constexpr std::uint64_t kFused = kWide << 3;
inline constexpr std::uint64_t kTermFirst = kWide << 4;  // Among the operands.
inline constexpr std::uint64_t kAddress = kWide - 1;

}  // namespace avx2cuda::detail::update_form
