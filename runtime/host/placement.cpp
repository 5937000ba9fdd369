#include "host/placement.h"

#include <numeric>
#include <string>

#include "host/argument_checks.h"
#include "host/failure.h"
#include "host/mirror_placement.h"
#include "host/mirrors.h"
#include "host/safe_read.h"

namespace avx2cuda::detail {
namespace {

// No root from this one on shares an object. Those of a table, which can be many, come last.
int related_roots(const Queue& queue) {
  int end = static_cast<int>(queue.roots.size());
  while (end > 0 && queue.roots[end - 1].object == end - 1) --end;
  return end;
}

bool shares_object(const Queue& queue, const Root& root) {
  return std::ranges::count(queue.roots, root.object, &Root::object) > 1;
}

void measure(const Queue& queue, Placement& placement) {
  placement.roots.assign(queue.roots.size(), {});
  placement.stages = placement.stages_pinned = placement.stages_plain = placement.clipped = false;
  for (const Piece& piece : queue.pieces) {
    const Root& root = queue.roots[piece.root];
    if (is_in_frame(root.address)) continue;
    if (!is_plausible(address_of(root))) {
      // The original can only have survived such a pointer by leaving it alone.
      if (piece.maybe || queue.verdict == Verdict::Untrusted) continue;
      throw Failure{AVX2CUDA_ERROR_INVALID_ARGUMENT, root.name,
                    std::string(root.address == 0 ? "it is null" : "it is no valid address") +
                        ", but the function " + (piece.write ? "writes" : "reads") + " through it"};
    }
    RootPlacement& place = placement.roots[piece.root];
    Range& range = piece.maybe ? place.maybe : place.exact;
    range = covering(range, shifted(hull(piece), address_of(root)));
  }
  for (const Peek& peek : queue.peeks) {
    Range& range = placement.roots[peek.root].exact;
    if (peek.readable) range = covering(range, bytes_of(peek, queue));
  }
}

// An address that belongs to the root's buffer if any does; the root itself may lie at its end.
Address anchor(const Root& root, const RootPlacement& place) {
  const Range range = place.exact.empty() ? place.maybe : place.exact;
  return range.empty() ? address_of(root)
                       : std::clamp(address_of(root), range.begin, range.end - 1);
}

// The anchor can still miss the buffer, as a pointer to its end does. Device memory is unreadable,
// so it must not be taken for a gap in plain memory, which would be staged as garbage.
void look_around(Backend& backend, const Queue& queue, const Root& root, RootPlacement& place) {
  const Address address = anchor(root, place);
  const Range maybe = place.maybe;
  if (maybe.empty()) {
    const bool may_be_end = !is_readable(address) || shares_object(queue, root);
    if (may_be_end) place.kind = backend.kind_of(address - 1);
    return;
  }
  if (is_readable(address)) return;
  for (const Address other : {address - 1, address + kPageBytes, maybe.begin,
                              std::midpoint(maybe.begin, maybe.end), maybe.end - 1}) {
    if (other < maybe.begin || other >= maybe.end || !is_plausible(other)) continue;
    place.kind = backend.kind_of(other);
    if (place.kind != MemoryKind::Plain || is_readable(other)) return;
  }
  // Left in place, a pointer to nothing faults if a kernel does follow it.
  place.used = root.unknown_extent();
}

void classify(Backend& backend, const Queue& queue, Placement& placement) {
  measure(queue, placement);
  for (int index = 0; const Root& root : queue.roots) {
    RootPlacement& place = placement.roots[index];
    place.leader = index++;
    place.used =
        is_plausible(address_of(root)) && (root.unknown_extent() || !place.touched().empty());
    if (!place.used) continue;
    // Bytes that are only perhaps touched may lie outside the buffer, and say less than the root.
    const bool is_unsure =
        queue.verdict == Verdict::Untrusted || (root.unknown_extent() && place.exact.empty());
    const Address address = is_unsure ? address_of(root) : anchor(root, place);
    place.kind = backend.kind_of(address);
    if (place.kind == MemoryKind::Plain && place.exact.empty()) {
      look_around(backend, queue, root, place);
    }
    if (place.kind == MemoryKind::Foreign) require_accessible(place.kind, root.name);
    if (place.kind == MemoryKind::Mirrored) {
      place.mirror = mirror_at(address);
      // Only a look around has found it, and a copy serves both sides of its edge.
      if (place.mirror.host.empty()) place.kind = MemoryKind::Plain;
    } else if (queue.verdict != Verdict::Untrusted) {
      check_bounds(backend, root, place, address);
    }
  }
  find_mirrors(queue, placement);
}

// Pinned memory is faster copied than used in place, but a copy must be the only way to its bytes.
bool pinned_stays_in_place(const Queue& queue, const Placement& placement) {
  if (queue.unknown_pointers || queue.keeps_pinned_in_place) return true;
  for (std::size_t index = 0; index < queue.roots.size(); ++index) {
    const RootPlacement& place = placement.roots[index];
    if (place.kind == MemoryKind::Pinned && queue.roots[index].unknown_extent()) return true;
  }
  return std::ranges::any_of(queue.peeks, [&](const Peek& peek) {
    return peek.new_root >= 0 && placement.roots[peek.root].kind == MemoryKind::Device;
  });
}

// Two objects may lie terabytes apart, and each end of a guess may happen to be in one.
bool can_be_one_object(Range gap) {
  constexpr std::int64_t kSamples = 32;
  if (gap.size() <= kMiB) return true;
  for (std::int64_t sample = 1; sample < kSamples; ++sample) {
    if (!is_readable(gap.begin + (gap.size() / kSamples * sample))) return false;
  }
  return true;
}

// A loop that leaves early may be given a bound far beyond its buffer.
bool clip(const Root& root, RootPlacement& place) {
  constexpr std::int64_t kCheapBytes = 64 * kMiB;
  constexpr std::int64_t kAbsurdBytes = std::int64_t{1} << 36;
  const Range maybe = place.maybe;
  if (maybe.size() <= kCheapBytes || (maybe.size() < kAbsurdBytes && is_readable(maybe.begin) &&
                                      is_readable(maybe.end - 1) && can_be_one_object(maybe))) {
    return false;
  }
  const Range readable = readable_around(anchor(root, place), place.touched());
  if (readable.empty()) {
    throw Failure{AVX2CUDA_ERROR_UNKNOWN_EXTENT, root.name,
                  "it points outside its buffer, and the function may touch any of " +
                      std::to_string(maybe.size()) +
                      " bytes through it; pass device memory or memory from avx2cuda_alloc"};
  }
  place.maybe = common(maybe, covering(readable, place.exact));
  return true;
}

Range gap_between(Range a, Range b) { return {std::min(a.end, b.end), std::max(a.begin, b.begin)}; }

int leader_of(Placement& placement, int root) {
  int& leader = placement.roots[root].leader;
  return leader == root ? root : leader = leader_of(placement, leader);
}

void tie(Placement& placement, int a, int b) {
  const auto [kept, joined] = std::minmax({leader_of(placement, a), leader_of(placement, b)});
  placement.roots[joined].leader = kept;
}

bool can_move(const Root& root, const RootPlacement& place) {
  return root.address != 0 && (!place.used || place.staged);
}

void tie_equal_roots(const Queue& queue, Placement& placement) {
  std::vector<int>& sorted = placement.sorted_roots;
  sorted.resize(queue.roots.size());
  std::iota(sorted.begin(), sorted.end(), 0);
  std::ranges::sort(sorted, {}, [&](int root) {
    return std::pair(queue.roots[root].address, !placement.roots[root].staged);
  });
  for (int first = sorted.front(); const int root : sorted) {
    if (queue.roots[root].address != queue.roots[first].address) first = root;
    if (placement.roots[first].staged && can_move(queue.roots[root], placement.roots[root]))
      tie(placement, root, first);
  }
}

// Makes pointers that the code subtracts or orders move together.
void tie_related_roots(const Queue& queue, Placement& placement) {
  const int related = related_roots(queue);
  for (int index = 0; index < related; ++index) {
    const Root& root = queue.roots[index];
    const RootPlacement& place = placement.roots[index];
    if (!can_move(root, place)) continue;
    const Address address = std::clamp(address_of(root), -kAddressLimit, kAddressLimit);
    const Range here = place.used ? place.touched() : Range{address, address};
    int nearest = kNoRoot;
    std::int64_t nearest_gap = INT64_MAX;
    for (int other = 0; other < related; ++other) {
      const RootPlacement& mate = placement.roots[other];
      if (other == index || !mate.used || queue.roots[other].object != root.object) continue;
      const Range gap = gap_between(here, mate.touched());
      if (mate.staged && leader_of(placement, other) != leader_of(placement, index) &&
          can_be_one_object(gap)) {
        tie(placement, index, other);
      }
      if (gap.size() < nearest_gap) {
        nearest_gap = gap.size();
        nearest = other;
      }
    }
    // A pointer that is only a bound costs nothing to move, however far out it lies.
    const auto is_tied = [&](int other) {
      return other != index && leader_of(placement, other) == leader_of(placement, index);
    };
    if (!place.used && nearest != kNoRoot && placement.roots[nearest].staged &&
        std::ranges::none_of(placement.sorted_roots, is_tied)) {
      tie(placement, index, nearest);
    }
  }
}

}  // namespace

void place_enqueued_call(Backend& backend, avx2cuda_stream stream, const ErasedPort& port,
                         const Queue& queue, Placement& placement) {
  classify(backend, queue, placement);
  for (std::size_t index = 0; index < queue.roots.size(); ++index) {
    const RootPlacement& place = placement.roots[index];
    const Root& root = queue.roots[index];
    if (place.used)
      require_accessible_in(backend, stream, place.kind, anchor(root, place), root.name);
  }
  if (!placement.has_mirrors) return;
  require_mirrors_in_place(port, queue, placement);
  note_mirror_writes(queue, placement, backend.is_capturing(stream));
}

void place_call(Backend& backend, const Queue& queue, Placement& placement) {
  classify(backend, queue, placement);
  check_extents(queue, placement);
  if (queue.unknown_pointers) {
    backend.wait_for_earlier_work();
    check_pointer_tables(backend, queue, placement);
    // Where a stray pointer to a staged buffer would not fault, it would silently miss the copy.
    if (backend.reaches_plain_memory()) return note_mirror_writes(queue, placement, false);
  }

  const bool stage_pinned = !pinned_stays_in_place(queue, placement);
  for (RootPlacement& place : placement.roots) {
    const bool pinned = place.kind == MemoryKind::Pinned;
    place.staged = place.used && (pinned ? stage_pinned : place.kind == MemoryKind::Plain);
  }
  choose_staged_mirrors(queue, placement);
  note_mirror_writes(queue, placement, false);
  for (std::size_t index = 0; index < queue.roots.size(); ++index) {
    RootPlacement& place = placement.roots[index];
    const bool pinned = place.kind == MemoryKind::Pinned;
    if (!place.staged) continue;
    placement.stages = true;
    (pinned ? placement.stages_pinned : placement.stages_plain) = true;
    if (pinned) place.pinned = backend.allocation(anchor(queue.roots[index], place));
    if (clip(queue.roots[index], place)) placement.clipped = true;
  }
  if (placement.stages || placement.has_mirrors) check_peeked_pointers(queue, placement);
  if (!placement.stages) return;
  tie_equal_roots(queue, placement);
  tie_related_roots(queue, placement);
  for (const int root : placement.sorted_roots) leader_of(placement, root);
}

}  // namespace avx2cuda::detail
