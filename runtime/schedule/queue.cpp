#include "schedule/queue.h"

#include "schedule/dependence.h"
#include "schedule/machine.h"

namespace avx2cuda::detail {

bool may_stray_into(Machine& machine, const Root& root, Range addresses) {
  if (root.address == 0 || is_in_frame(root.address) != is_in_frame(addresses.begin)) return false;
  if (is_in_frame(root.address)) return true;
  const Range allocation = machine.allocation(root.address);
  if (!allocation.empty()) return allocation.overlaps(addresses);
  return machine.allocation(addresses.begin).empty();
}

bool may_write(const Queue& queue, Machine& machine, Range addresses, const Writers& writers) {
  if (addresses.empty()) return false;
  const auto strays_into = [&](const StrayAccess& stray) {
    if (!stray.write || stray.root == writers.but_root) return false;
    // The translator allows no peek after such a write, but an inspector may follow one.
    return stray.root == kLoadedPointer
               ? writers.but_root == kNoRoot
               : may_stray_into(machine, queue.roots[stray.root], addresses);
  };
  const auto touches = [&](const Piece& piece) {
    const auto base = static_cast<std::int64_t>(queue.roots[piece.root].address);
    return piece.write && piece.root != writers.but_root &&
           addresses.overlaps(shifted(hull(piece), base)) &&
           may_touch({piece, {}, base}, addresses);
  };
  return std::ranges::any_of(std::span(queue.strays).subspan(writers.first_stray), strays_into) ||
         (addresses.overlaps(queue.written) &&
          std::ranges::any_of(std::span(queue.pieces).subspan(writers.first_piece), touches));
}

}  // namespace avx2cuda::detail
