#include "host/mirror_placement.h"

#include <map>
#include <string>

#include "host/argument_checks.h"
#include "host/failure.h"
#include "host/mirrors.h"

namespace avx2cuda::detail {
namespace {

void check_edges(const Root& root, const RootPlacement& place) {
  const Range mirror = first_mirror_in(place.exact).host;
  if (mirror.empty() || mirror.holds(place.exact)) return;
  throw Failure{AVX2CUDA_ERROR_INVALID_ARGUMENT, root.name,
                overrun(place.exact, mirror, place.exact.end > mirror.end, "a mirror") +
                    "; mirror all that it touches"};
}

// Which of two neighbours a bound belongs to shows in the pointers that it is compared with.
Mirror mirror_of_unused(const Queue& queue, const Placement& placement, const Root& root,
                        const std::map<int, int>& used_of_object) {
  if (root.address == 0) return {};
  if (const auto mate = used_of_object.find(root.object); mate != used_of_object.end())
    return placement.roots[mate->second].mirror;
  if (const Mirror inside = mirror_at(address_of(root)); !inside.host.empty()) return inside;
  const auto is_used_there = [&](const Root& other) {
    return other.address == root.address && placement.roots[&other - queue.roots.data()].used;
  };
  const Mirror before = mirror_at(address_of(root) - 1);
  return before.host.empty() || std::ranges::any_of(queue.roots, is_used_there) ? Mirror{} : before;
}

// A masked tail may reach a vector beyond its buffer.
bool may_leave_mirror(const RootPlacement& place) {
  constexpr std::int64_t kVectorBytes = 64;
  const Range host = place.mirror.host;
  return !Range{host.begin - kVectorBytes, host.end + kVectorBytes}.holds(place.maybe);
}

class MirrorStager {
 public:
  MirrorStager(const Queue& queue, Placement& placement)
      : queue_(queue), roots_(placement.roots), writes_(roots_.size()) {
    for (const Piece& piece : queue.pieces)
      writes_[piece.root] = writes_[piece.root] || piece.write;
  }

  void run() {
    for (std::size_t root = 0; root < roots_.size(); ++root) {
      if (may_leave_mirror(roots_[root])) stage(root);
    }
    do {
      has_grown_ = false;
      stage_holders_of_pointers();
      keep_together([](const Root& root) { return static_cast<std::uintptr_t>(root.object); });
      keep_together([](const Root& root) { return root.address; });
      stage_overlaps();
    } while (has_grown_);
  }

 private:
  bool is_in_place(std::size_t root) const { return roots_[root].used && roots_[root].is_mirror(); }

  void stage(std::size_t root) {
    if (!is_in_place(root)) return;
    RootPlacement& place = roots_[root];
    place.staged = has_grown_ = true;
    if (queue_.roots[root].unknown_extent()) place.maybe = covering(place.maybe, place.mirror.host);
  }

  void stage_holders_of_pointers() {
    for (const Peek& peek : queue_.peeks) {
      if (peek.new_root >= 0 && (roots_[peek.new_root].staged || roots_[peek.new_root].is_mirror()))
        stage(peek.root);
    }
  }

  // Roots with one key must move by one distance.
  template <class Key>
  void keep_together(const Key& key_of) {
    struct Seen {
      Address distance;
      bool differs;
    };
    std::map<std::uintptr_t, Seen> seen;
    for (std::size_t root = 0; root < roots_.size(); ++root) {
      if (!roots_[root].used) continue;
      const Address distance = roots_[root].distance();
      Seen& first = seen.try_emplace(key_of(queue_.roots[root]), distance, false).first->second;
      first.differs |= first.distance != distance;
    }
    for (std::size_t root = 0; root < roots_.size(); ++root) {
      if (is_in_place(root) && seen[key_of(queue_.roots[root])].differs) stage(root);
    }
  }

  // A copy must be the only way to bytes that are written.
  void stage_overlaps() {
    for (std::size_t copied = 0; copied < roots_.size(); ++copied) {
      const Range bytes = roots_[copied].touched();
      if (!roots_[copied].staged || first_mirror_in(bytes).host.empty()) continue;
      for (std::size_t root = 0; root < roots_.size(); ++root) {
        const RootPlacement& place = roots_[root];
        const Range reach =
            queue_.roots[root].unknown_extent() ? place.mirror.host : place.touched();
        if (reach.overlaps(bytes) && (writes(copied) || writes(root))) stage(root);
      }
    }
  }

  bool writes(std::size_t root) const {
    return writes_[root] || queue_.roots[root].writes_anywhere;
  }

  const Queue& queue_;
  std::vector<RootPlacement>& roots_;
  std::vector<bool> writes_;
  bool has_grown_ = false;
};

}  // namespace

void find_mirrors(const Queue& queue, Placement& placement) {
  placement.has_mirrors = false;
  if (!has_mirrors()) return;
  std::map<int, int> used_of_object;
  for (int index = 0; index < std::ssize(queue.roots); ++index) {
    const RootPlacement& place = placement.roots[index];
    if (!place.used) continue;
    if (queue.verdict != Verdict::Untrusted) check_edges(queue.roots[index], place);
    used_of_object.emplace(queue.roots[index].object, index);
  }
  for (int index = 0; const Root& root : queue.roots) {
    RootPlacement& place = placement.roots[index++];
    if (!place.used) place.mirror = mirror_of_unused(queue, placement, root, used_of_object);
    placement.has_mirrors |= !place.mirror.host.empty();
  }
}

void choose_staged_mirrors(const Queue& queue, Placement& placement) {
  if (placement.has_mirrors) MirrorStager(queue, placement).run();
}

void require_mirrors_in_place(const ErasedPort& port, const Queue& queue, Placement& placement) {
  choose_staged_mirrors(queue, placement);
  const bool keeps_addresses = port.result_is_pointer || queue.stores_addresses ||
                               queue.unknown_pointers || queue.verdict == Verdict::Untrusted;
  for (int index = 0; const Root& root : queue.roots) {
    const RootPlacement& place = placement.roots[index++];
    if (place.mirror.host.empty() || !(keeps_addresses || place.staged || root.needs_address))
      continue;
    throw Failure{AVX2CUDA_ERROR_HOST_MEMORY, root.name,
                  "it lies in a mirror, which this _async function cannot use, since it works with "
                  "addresses or finds its sizes in memory; pass device memory"};
  }
}

void note_mirror_writes(const Queue& queue, const Placement& placement, bool may_repeat) {
  if (!placement.has_mirrors) return;
  const auto note = [&](int root, Range bytes) {
    const RootPlacement& place = placement.roots[root];
    if (place.is_mirror())
      process().mirrors().note_write(common(bytes, place.mirror.host), may_repeat);
  };
  for (const Piece& piece : queue.pieces) {
    if (piece.write) note(piece.root, shifted(hull(piece), address_of(queue.roots[piece.root])));
  }
  for (int root = 0; root < std::ssize(queue.roots); ++root) {
    if (queue.roots[root].writes_anywhere) note(root, placement.roots[root].mirror.host);
  }
}

std::span<const std::uintptr_t> addresses_in_mirrors(const Queue& queue, Placement& placement) {
  placement.addresses.clear();
  if (!placement.has_mirrors) return {};
  for (int index = 0; const Root& root : queue.roots)
    placement.addresses.push_back(root.address + placement.roots[index++].distance());
  return placement.addresses;
}

std::optional<Address> mirrored_by(const Placement& placement, Address on_device) {
  for (const RootPlacement& place : placement.roots) {
    const Range copy = shifted(place.mirror.host, place.mirror.distance);
    if (place.is_mirror() && on_device >= copy.begin - Mirror::kMargin &&
        on_device < copy.end + Mirror::kMargin)
      return on_device - place.mirror.distance;
  }
  return std::nullopt;
}

}  // namespace avx2cuda::detail
