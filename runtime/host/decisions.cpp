#include "host/decisions.h"

#include <avx2cuda/port/callers_mxcsr.h>

#include <cfenv>
#include <cstring>
#include <utility>

#include "host/placement.h"

namespace avx2cuda::detail {

bool Decision::recall(const ErasedPort& port, const void* arguments) {
  const std::span now(static_cast<const std::byte*>(arguments), port.argument_bytes);
  const std::uint64_t modes =
      (callers_mxcsr() & ~mxcsr::kFlags) | (static_cast<std::uint64_t>(std::fegetround()) << 32);
  const bool may_hold = std::exchange(modes_, modes) == modes && queue.follows_from_arguments;
  const auto is_same = [&] { return std::memcmp(arguments_.data(), now.data(), now.size()) == 0; };
  if (may_hold && (is_same() || (queue.ignores_addresses && move_roots(now.data()) && is_same())))
    return true;
  arguments_.assign(now.begin(), now.end());
  queue.follows_from_arguments = false;
  return false;
}

// Each root must keep its low bits, and each two their distance unless they lie apart both times.
bool Decision::move_roots(const std::byte* arguments) {
  constexpr std::size_t kMostRoots = 16;
  std::vector<Root>& roots = queue.roots;
  if (roots.size() > kMostRoots) return false;
  touched_.assign(roots.size(), {});
  for (const Piece& piece : queue.pieces)
    touched_[piece.root] = covering(touched_[piece.root], hull(piece));
  std::vector<std::uintptr_t>& moved = queue.moved_roots;
  moved.clear();
  for (const Root& root : roots) {
    std::uintptr_t& address = moved.emplace_back(root.address);
    if (root.slot >= 0) std::memcpy(&address, arguments + root.slot, sizeof address);
    if (address == root.address) continue;
    if ((address - root.address) % kDeviceAlignment != 0 || !is_plausible(address_of(root)) ||
        !is_plausible(static_cast<Address>(address)))
      return false;
  }
  for (std::size_t a = 0; a < roots.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      const auto overlap_at = [&](std::uintptr_t distance) {
        return shifted(touched_[a], static_cast<std::int64_t>(distance)).overlaps(touched_[b]);
      };
      const std::uintptr_t before = roots[a].address - roots[b].address;
      const std::uintptr_t now = moved[a] - moved[b];
      if (now != before && (overlap_at(before) || overlap_at(now))) return false;
    }
  }
  for (std::size_t index = 0; index < roots.size(); ++index) {
    Root& root = roots[index];
    root.address = moved[index];
    if (root.slot >= 0) std::memcpy(&arguments_[root.slot], &root.address, sizeof root.address);
  }
  return true;
}

Decision& Decisions::of(const ErasedPort& port) {
  constexpr std::size_t kMostPorts = 32;
  const auto known = std::ranges::find(all_, port.schedule, &Decision::schedule_);
  if (known != all_.end()) return *known;
  Decision& decision =
      all_.size() < kMostPorts ? all_.emplace_back() : all_[next_replaced_++ % kMostPorts];
  decision.schedule_ = port.schedule;
  decision.queue.follows_from_arguments = false;
  return decision;
}

}  // namespace avx2cuda::detail
