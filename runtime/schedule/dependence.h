// Decides from actual addresses whether a loop's iterations may run at once.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "schedule/queue.h"

namespace avx2cuda::detail {

// Addresses and offsets beyond this are not described by pieces, so that their sums cannot
// overflow.
inline constexpr std::int64_t kMaxOffset = std::int64_t{1} << 57;

// A piece, with the first value of each of its counters.
struct Access {
  Piece piece;
  std::array<std::int64_t, kMaxRank> first{};
  std::int64_t base = 0;  // the root's address
  // Of the whole second loop, if that is spread. The piece may have only a part.
  std::int64_t loop_count = 0;
  bool is_only_checked = false;  // other accesses say what the kernels do there

  Range addresses() const { return shifted(hull(piece), base); }
};

// The roots of two accesses that may meet.
using Conflict = std::optional<std::array<int, 2>>;

class DependenceTest {
 public:
  // Nothing only if no iteration of the loop at `level` touches a byte that another one writes,
  // while the counters outside it stand still. All accesses lie in one run of that loop.
  Conflict find_conflict(std::span<const Access> accesses, int level, bool trust_each_root);

 private:
  struct Span {
    Range addresses;
    const Access* access;
  };

  Conflict find_conflict(const Span& next, std::vector<Span>& open);
  bool conflicts(const Access& a, Range a_iterations, const Access& b, Range b_iterations);

  std::vector<Span> spans_;
  std::vector<Span> open_reads_;
  std::vector<Span> open_writes_;
  int level_ = 0;
  bool trust_each_root_ = false;
  std::int64_t work_ = 0;
};

// False only if the access leaves these addresses alone.
bool may_touch(const Access& access, Range addresses);

}  // namespace avx2cuda::detail
