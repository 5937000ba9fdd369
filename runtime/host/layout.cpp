#include "host/layout.h"

#include "host/mirrors.h"

namespace avx2cuda::detail {
namespace {

// Reading a gap this short is faster than skipping it, and it shares a page with bytes that are
// read.
constexpr std::int64_t kBridgedGap = 256;

// A direct copy costs some microseconds, so many short runs are better gathered on the host.
constexpr int kMostDirectRuns = 16;

}  // namespace

void Layout::arrange(const Call& call, const LaunchRequest& request) {
  gather_pieces(call, request);
  find_regions(call, call.port.result_is_pointer && request.part == Part::Everything);
  assign_offsets(call);
}

const Region* Layout::region_of(int root) const {
  return root_regions_[root] < 0 ? nullptr : &regions_[root_regions_[root]];
}

void Layout::gather_pieces(const Call& call, const LaunchRequest& request) {
  const Queue& queue = call.queue;
  pieces_.clear();
  const std::span<const Piece> pieces = request.part == Part::Everything
                                            ? std::span(queue.pieces)
                                            : queue.pieces_of(queue.steps[request.step]);
  for (const Piece& piece : pieces) {
    if (!call.placement.roots[piece.root].staged) continue;
    if (request.part != Part::Chunk) {
      pieces_.push_back(piece);
    } else if (const std::optional<Piece> part = restrict_to(piece, request.iterations)) {
      pieces_.push_back(*part);
    }
  }
  for (const Peek& peek : queue.peeks) {
    if (peek.readable && call.placement.roots[peek.root].staged) {
      pieces_.push_back({.root = peek.root, .offset = peek.offset, .width = peek.bytes});
    }
  }
  for (int index = 0; call.placement.has_mirrors && index < std::ssize(queue.roots); ++index) {
    const Root& root = queue.roots[index];
    const RootPlacement& place = call.placement.roots[index];
    if (!place.staged || !root.unknown_extent()) continue;
    pieces_.push_back({.root = index,
                       .write = root.writes_anywhere,
                       .maybe = true,
                       .offset = place.mirror.host.begin - address_of(root),
                       .width = place.mirror.host.size()});
  }
}

void Layout::find_regions(const Call& call, bool returns_pointer) {
  const std::vector<Root>& roots = call.queue.roots;
  // A pointer just outside what it reaches joins its region, and so keeps its order among the rest.
  const std::int64_t reach = returns_pointer ? 1024 * kMiB : kPageBytes;
  leader_hulls_.assign(roots.size(), {});
  for (const Piece& piece : pieces_) {
    const RootPlacement& place = call.placement.roots[piece.root];
    const Address root = address_of(roots[piece.root]);
    Range bytes = common(shifted(hull(piece), root), place.touched());
    if (bytes.empty()) continue;
    if (root < bytes.begin && bytes.begin - root <= reach) bytes.begin = root;
    if (root > bytes.end && root - bytes.end <= reach) bytes.end = root;
    leader_hulls_[place.leader] = covering(leader_hulls_[place.leader], bytes);
  }

  regions_.clear();
  for (const Range& hull : leader_hulls_) {
    if (!hull.empty()) regions_.push_back({hull});
  }
  std::ranges::sort(regions_, {}, [](const Region& region) { return region.host.begin; });
  std::size_t kept = 0;
  for (const Region region : regions_) {
    if (kept > 0 && region.host.begin <= regions_[kept - 1].host.end) {
      regions_[kept - 1].host = covering(regions_[kept - 1].host, region.host);
    } else {
      regions_[kept++] = region;
    }
  }
  regions_.resize(kept);

  root_regions_.assign(roots.size(), -1);
  for (std::size_t root = 0; root < roots.size(); ++root) {
    const RootPlacement& place = call.placement.roots[root];
    if (place.used && !place.staged) continue;
    // A bound goes with the pointers of its object, if those stay in a mirror.
    if (place.is_mirror() && leader_hulls_[place.leader].empty()) continue;
    // An unused pointer into a region moves with it.
    const Range& hull = leader_hulls_[place.leader];
    const Address inside = hull.empty() ? address_of(roots[place.leader]) : hull.begin;
    const auto region = std::ranges::lower_bound(regions_, inside, {},
                                                 [](const Region& each) { return each.host.end; });
    if (inside != 0 && region != regions_.end() && region->host.begin <= inside)
      root_regions_[root] = static_cast<int>(region - regions_.begin());
  }
}

void Layout::assign_offsets(const Call& call) {
  const bool guarded = call.backend.is_hostile();
  const std::int64_t margin = call.port.result_is_pointer ? kResultMargin : 0;
  data_bytes_ = 0;
  buffer_bytes_ = 0;
  for (Region& region : regions_) {
    const std::int64_t lead = region.host.begin - round_down(region.host.begin, kDeviceAlignment);
    const std::int64_t padded = round_up(lead + region.host.size(), kDeviceAlignment);
    // On the emulator a region ends as close to a guard page as its alignment allows.
    const std::int64_t slot = guarded ? round_up(padded, kPageBytes) : padded;
    region.offset = buffer_bytes_ + margin + (slot - padded) + lead;
    buffer_bytes_ += slot + (2 * margin) + (guarded ? kPageBytes : kDeviceAlignment);
    data_bytes_ += region.host.size();
  }
}

void Layout::collect_bytes(const Call& call) {
  const auto sets = {&reads_, &writes_, &maybe_touched_, &maybe_written_};
  for (ByteSet* set : sets) set->clear();
  for (const Piece& piece : pieces_) {
    const Address root = address_of(call.queue.roots[piece.root]);
    if (piece.maybe) {
      maybe_touched_.add(piece, root, kBridgedGap);
      if (piece.write) maybe_written_.add(piece, root, kBridgedGap);
    } else if (piece.write) {
      writes_.add(piece, root, 0);
    } else {
      reads_.add(piece, root, kBridgedGap);
    }
  }
  for (ByteSet* set : sets) set->merge();
}

void Layout::plan_transfers(const Call& call) {
  collect_bytes(call);
  uploads_.clear();
  downloads_.clear();
  for (const Region& region : regions_) {
    const Directions direct = direct_copies(call, region);
    plan_direct(region, direct);
    if (!direct.up || !direct.down) plan_bounced(region, {!direct.up, !direct.down});
  }
}

bool Layout::bounces(const Call& call) {
  collect_bytes(call);
  return std::ranges::any_of(regions_, [&](const Region& region) {
    const Directions direct = direct_copies(call, region);
    return !direct.up || !direct.down;
  });
}

Layout::Directions Layout::direct_copies(const Call& call, const Region& region) const {
  if (!call.placement.stages_pinned) return {};
  const Range host = region.host;
  const auto holds_region = [&](const RootPlacement& place) {
    return place.pinned.begin <= host.begin && host.end <= place.pinned.end;
  };
  const auto needs_patch = [&](const Peek& peek) {
    return peek.new_root >= 0 && host.overlaps(bytes_of(peek, call.queue));
  };
  if (std::ranges::none_of(call.placement.roots, holds_region) ||
      std::ranges::any_of(call.queue.peeks, needs_patch) || !maybe_written_.bounds(host).empty() ||
      !first_mirror_in(host).host.empty()) {
    return {};
  }
  const auto has_few_runs = [&](const ByteSet& set) {
    if (set.has_rows(host)) return false;
    int runs = 0;
    set.for_each_run(host, [&](Range /*run*/) { ++runs; });
    return runs <= kMostDirectRuns;
  };
  return {has_few_runs(reads_) && has_few_runs(maybe_touched_), has_few_runs(writes_)};
}

void Layout::plan_direct(const Region& region, Directions directions) {
  const auto add = [&](std::vector<Transfer>& transfers, const ByteSet& set) {
    set.for_each_run(region.host, [&](Range run) {
      transfers.push_back({run, region.offset + (run.begin - region.host.begin), true});
    });
  };
  if (directions.up) {
    add(uploads_, reads_);
    add(uploads_, maybe_touched_);
  }
  if (directions.down) add(downloads_, writes_);
}

// A bounced transfer carries the gaps between its runs too, though only between buffers of ours.
void Layout::plan_bounced(const Region& region, Directions directions) {
  for (Address begin = region.host.begin; begin < region.host.end;
       begin += kLargestBouncedTransfer) {
    const Range window = common({begin, begin + kLargestBouncedTransfer}, region.host);
    const auto add = [&](std::vector<Transfer>& transfers, Range bytes) {
      if (!bytes.empty()) {
        transfers.push_back({bytes, region.offset + (bytes.begin - region.host.begin)});
      }
    };
    const Range maybe_written = maybe_written_.bounds(window);
    Range in = covering(reads_.bounds(window), maybe_touched_.bounds(window));
    const Range out = covering(writes_.bounds(window), maybe_written);
    // Whatever comes back is then compared with what was sent.
    if (!maybe_written.empty()) in = covering(in, out);
    if (directions.up) add(uploads_, in);
    if (directions.down) add(downloads_, out);
  }
}

}  // namespace avx2cuda::detail
