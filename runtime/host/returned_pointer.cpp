#include "host/returned_pointer.h"

#include "host/failure.h"
#include "host/mirror_placement.h"

namespace avx2cuda::detail {
namespace {

bool may_come_from_unmoved_root(const Call& call, const Stage* stage, Address result) {
  if (stage != nullptr && stage->holds(result)) return false;
  if (call.queue.unknown_pointers) return true;
  for (int index = 0; const Root& root : call.queue.roots) {
    const bool has_moved = call.placement.roots[index].is_mirror() ||
                           (stage != nullptr && stage->layout().region_of(index) != nullptr);
    ++index;
    if (has_moved || root.address == 0) continue;
    // What lies far outside a mirror's copy could be anywhere on the device.
    const Range own = call.backend.allocation(address_of(root));
    if (!call.placement.has_mirrors || result == address_of(root) ||
        (result >= own.begin && result <= own.end))
      return true;
  }
  return false;
}

}  // namespace

Address pointer_for_caller(const Call& call, const Stage* stage, Address result) {
  if (stage == nullptr && !call.placement.has_mirrors) return result;
  if (const auto host = mirrored_by(call.placement, result)) return *host;
  if (const auto host = stage != nullptr ? stage->to_host(call, result) : std::nullopt)
    return *host;
  const bool is_sentinel = result > -kMiB && result < kMiB;
  if (is_sentinel || may_come_from_unmoved_root(call, stage, result)) return result;
  throw Failure{AVX2CUDA_ERROR_UNKNOWN_EXTENT, "",
                "the function returned a pointer far from any byte that it touched, which cannot "
                "be traced back to plain host memory; pass device memory"};
}

}  // namespace avx2cuda::detail
