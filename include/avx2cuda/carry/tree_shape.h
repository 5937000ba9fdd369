// The tree that joins a scan's leaves. The translator computes a matrix for each of its levels.
#pragma once

#include <cstdint>

namespace avx2cuda::detail {

inline constexpr int kFanOut = 32;
inline constexpr int kLevels = 4;
inline constexpr std::int64_t kMostLeaves = std::int64_t{kFanOut} * kFanOut * kFanOut * kFanOut;

}  // namespace avx2cuda::detail
