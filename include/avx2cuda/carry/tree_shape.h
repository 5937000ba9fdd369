// A node of a scan's tree at level k has 2^k leaves. The translator computes a matrix for each
// level.
#pragma once

namespace avx2cuda::detail {

inline constexpr int kScanLevels = 22;

}  // namespace avx2cuda::detail
