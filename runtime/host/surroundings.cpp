#include "host/surroundings.h"

#include "host/placement.h"
#include "host/safe_read.h"

namespace avx2cuda::detail {
namespace {

// Empty if there are none, or too many.
Range readable_bytes_around(Address address) {
  constexpr std::int64_t kMostBytes = 4096 * kMiB;
  const Range bytes = readable_around(address, {address - kMostBytes, address + kMostBytes});
  return bytes.size() < kMostBytes ? bytes : Range{};
}

}  // namespace

void cover_surroundings(Backend& backend, Queue& queue) {
  if (queue.unknown_pointers) return;
  if (queue.verdict == Verdict::Untrusted) {
    for (Piece& piece : queue.pieces) piece.maybe = true;
  }
  for (int index = 0; index < std::ssize(queue.roots); ++index) {
    Root& root = queue.roots[index];
    const Address address = address_of(root);
    if (!root.unknown_extent() || root.needs_address || !is_plausible(address) ||
        backend.kind_of(address) != MemoryKind::Plain ||
        backend.kind_of(address - 1) != MemoryKind::Plain) {
      continue;
    }
    const Range bytes = readable_bytes_around(address);
    if (bytes.empty()) continue;
    queue.pieces.push_back({.root = index,
                            .write = root.writes_anywhere,
                            .maybe = true,
                            .offset = bytes.begin - address,
                            .width = bytes.size()});
    root.reads_anywhere = root.writes_anywhere = false;
    queue.needs_one_copy = true;
  }
}

}  // namespace avx2cuda::detail
