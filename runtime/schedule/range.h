// Ranges of bytes or of iterations.
#pragma once

#include <algorithm>
#include <cstdint>

namespace avx2cuda::detail {

// Half-open: [begin, end).
struct Range {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  bool empty() const { return end <= begin; }
  std::int64_t size() const { return empty() ? 0 : end - begin; }
  bool holds(const Range& part) const {
    return part.empty() || (begin <= part.begin && part.end <= end);
  }
  bool overlaps(const Range& other) const {
    return !empty() && !other.empty() && begin < other.end && other.begin < end;
  }
};

inline Range shifted(Range range, std::int64_t by) { return {range.begin + by, range.end + by}; }

inline Range common(Range a, Range b) {
  return {std::max(a.begin, b.begin), std::min(a.end, b.end)};
}

// The smallest range that holds both.
inline Range covering(Range a, Range b) {
  if (a.empty()) return b;
  if (b.empty()) return a;
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

}  // namespace avx2cuda::detail
