// Where the host data of a call, or of a part of one, lies in a staging buffer, and what is copied.
#pragma once

#include <span>
#include <vector>

#include "host/byte_set.h"
#include "host/placement.h"

namespace avx2cuda::detail {

class UndoLog;

// One call of a port.
struct Call {
  Backend& backend;
  const ErasedPort& port;
  const void* arguments;
  const Queue& queue;
  const Placement& placement;
  Tally* tally;  // may be null
  UndoLog* undo_log = nullptr;
};

inline LaunchRequest part_of_call(LaunchRequest whole, Part part, int step, Range iterations = {}) {
  whole.part = part;
  whole.step = step;
  whole.iterations = iterations;
  return whole;
}

// Host addresses that move as one: byte `host.begin` goes to `offset` in the staging buffer.
struct Region {
  Range host;
  std::int64_t offset = 0;
};

// One copy between host and device.
struct Transfer {
  Range host;
  std::int64_t offset = 0;
  bool direct = false;  // from or to the user's own pinned memory, not through a bounce buffer
};

inline constexpr std::int64_t kLargestBouncedTransfer = kMiB;

// Space around each region of a function that returns a pointer, which may lie outside what it
// touched. Such a result belongs to the region whose margin it falls in.
inline constexpr std::int64_t kResultMargin = 16 * kMiB;

// Keeps its memory, so that filling it again allocates nothing.
class Layout {
 public:
  // Finds the regions of the part that the request names, in the order of their host addresses.
  void arrange(const Call& call, const LaunchRequest& request);
  // Finds the transfers. Takes time in proportion to the regions' size.
  void plan_transfers(const Call& call);
  // Whether some transfer would go through a bounce buffer. Cheap at any size.
  bool bounces(const Call& call);

  std::span<const Region> regions() const { return regions_; }
  const Region* region_of(int root) const;
  std::int64_t data_bytes() const { return data_bytes_; }      // of the regions alone
  std::int64_t buffer_bytes() const { return buffer_bytes_; }  // with padding and guard pages

  std::span<const Transfer> uploads() const { return uploads_; }
  std::span<const Transfer> downloads() const { return downloads_; }
  const ByteSet& reads() const { return reads_; }
  const ByteSet& writes() const { return writes_; }
  const ByteSet& maybe_touched() const { return maybe_touched_; }
  const ByteSet& maybe_written() const { return maybe_written_; }

 private:
  struct Directions {
    bool up = false;
    bool down = false;
  };

  void gather_pieces(const Call& call, const LaunchRequest& request);
  void find_regions(const Call& call, bool returns_pointer);
  void assign_offsets(const Call& call);
  void collect_bytes(const Call& call);
  Directions direct_copies(const Call& call, const Region& region) const;
  void plan_direct(const Region& region, Directions directions);
  void plan_bounced(const Region& region, Directions directions);

  std::vector<Piece> pieces_;
  std::vector<Range> leader_hulls_;
  std::vector<Region> regions_;
  std::vector<int> root_regions_;  // -1 for a root that stays where it is
  std::int64_t data_bytes_ = 0;
  std::int64_t buffer_bytes_ = 0;

  ByteSet reads_, writes_, maybe_touched_, maybe_written_;
  std::vector<Transfer> uploads_, downloads_;
};

}  // namespace avx2cuda::detail
