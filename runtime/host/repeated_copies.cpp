#include "host/repeated_copies.h"

#include <map>
#include <mutex>
#include <utility>

namespace avx2cuda::detail {

void CopyWatch::note(const Queue& queue, const Placement& placement) {
  roots_.resize(std::max(roots_.size(), queue.roots.size()));
  for (std::size_t root = 0; root < queue.roots.size(); ++root) {
    const RootPlacement& place = placement.roots[root];
    if (place.staged && place.kind != MemoryKind::Mirrored)
      roots_[root] = {queue.roots[root].name, covering(roots_[root].bytes, place.touched())};
  }
}

std::vector<RepeatedCopy> CopyWatch::conclude() const {
  constexpr std::int64_t kFewestBytes = 1024;
  constexpr std::int64_t kFewestCalls = 3;
  constexpr std::size_t kMostBuffers = 1 << 16;
  static auto& calls_by_begin = *new std::map<Address, std::int64_t>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (calls_by_begin.size() > kMostBuffers) calls_by_begin.clear();

  std::map<Address, Copied> buffers;
  for (const Copied& root : roots_) {
    if (!root.bytes.empty()) buffers.emplace(root.bytes.begin, root);
  }
  std::vector<RepeatedCopy> found;
  for (const auto& [begin, buffer] : buffers) {
    const std::int64_t calls = ++calls_by_begin[begin];
    if (calls < kFewestCalls) continue;
    // The rows of a table share its name.
    auto known = std::ranges::find(found, buffer.argument, &RepeatedCopy::argument);
    RepeatedCopy& copy = known != found.end() ? *known : found.emplace_back(buffer.argument);
    copy.bytes += buffer.bytes.size();
    copy.calls = std::max(copy.calls, calls);
  }
  std::erase_if(found, [](const RepeatedCopy& copy) { return copy.bytes < kFewestBytes; });
  return found;
}

}  // namespace avx2cuda::detail
