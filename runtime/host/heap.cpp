#include "host/heap.h"

#include <bit>

namespace avx2cuda::detail {
namespace {

constexpr std::int64_t kSharedAlignment = 64;
constexpr std::int64_t kSlabBytes = kMiB;
constexpr std::size_t kLargestBlock = std::size_t{1} << 47;

}  // namespace

Address Heap::map(BlockKind kind, std::int64_t bytes, GpuServices* gpu) {
  std::byte* pages = map_pages(bytes + kPageBytes, kind == BlockKind::Shared ? 0 : MAP_NORESERVE);
  if (pages == nullptr) return 0;
  if (mprotect(pages + bytes, kPageBytes, PROT_NONE) != 0 ||
      (gpu != nullptr && !gpu->pin(pages, bytes))) {
    munmap(pages, bytes + kPageBytes);
    return 0;
  }
  mappings_[address_of(pages)] = {kind, bytes, gpu != nullptr};
  return address_of(pages);
}

Address Heap::take_small(int size_class, GpuServices* gpu) {
  std::vector<Address>& blocks = free_blocks_[size_class];
  if (blocks.empty()) {
    const Address slab = map(BlockKind::Shared, kSlabBytes, gpu);
    if (slab == 0) return 0;
    const std::int64_t size = kSharedAlignment << size_class;
    // Room for every block of the class, so that release() need not allocate.
    blocks.reserve(blocks.capacity() + (kSlabBytes / size));
    for (Address block = slab + kSlabBytes - size; block >= slab; block -= size) {
      blocks.push_back(block);
    }
  }
  const Address block = blocks.back();
  blocks.pop_back();
  return block;
}

void* Heap::allocate(BlockKind kind, std::size_t bytes, GpuServices* gpu) {
  if (bytes > kLargestBlock) return nullptr;
  // A small block has a byte to spare, so that a pointer to its end is not taken for the next one.
  int size_class = static_cast<int>(std::bit_width(bytes / kSharedAlignment));
  auto size = std::max<std::int64_t>(static_cast<std::int64_t>(bytes), 1);
  Address begin = 0;
  const std::lock_guard change(change_mutex_);
  if (kind == BlockKind::Shared && size_class < kSizeClasses) {
    begin = take_small(size_class, gpu);
  } else {
    size_class = -1;
    size = round_up(size, kind == BlockKind::Shared ? kSharedAlignment : kDeviceAlignment);
    const std::int64_t mapped = round_up(size, kPageBytes);
    if (const Address pages = map(kind, mapped, gpu)) {
      if (kind == BlockKind::EmulatedDevice) poison(bytes_at(pages), mapped);
      begin = pages + mapped - size;
    }
  }
  if (begin == 0) return nullptr;
  const std::lock_guard lock(entries_mutex_);
  entries_[begin] = {{kind, {begin, begin + size}}, size_class};
  return bytes_at(begin);
}

bool Heap::release(BlockKind kind, void* memory, GpuServices* gpu) {
  const Address begin = address_of(memory);
  const std::lock_guard change(change_mutex_);
  int size_class = 0;
  {
    const std::lock_guard lock(entries_mutex_);
    const auto entry = entries_.find(begin);
    if (entry == entries_.end() || entry->second.block.kind != kind) return false;
    size_class = entry->second.size_class;
    entries_.erase(entry);
  }
  if (size_class >= 0) {
    free_blocks_[size_class].push_back(begin);
    return true;
  }
  const auto mapping = mappings_.find(round_down(begin, kPageBytes));
  if (mapping->second.pinned) gpu->unpin(bytes_at(mapping->first));
  munmap(bytes_at(mapping->first), mapping->second.bytes + kPageBytes);
  mappings_.erase(mapping);
  return true;
}

Block Heap::find(Address address) {
  const std::lock_guard lock(entries_mutex_);
  const auto after = entries_.upper_bound(address);
  if (after == entries_.begin()) return {};
  const Block& block = std::prev(after)->second.block;
  return address <= block.bytes.end ? block : Block{};
}

bool Heap::pin_all(GpuServices& gpu) {
  const std::lock_guard change(change_mutex_);
  for (auto& [begin, mapping] : mappings_) {
    if (mapping.kind != BlockKind::Shared) continue;
    mapping.pinned = gpu.pin(bytes_at(begin), mapping.bytes);
    if (!mapping.pinned) return false;
  }
  return true;
}

}  // namespace avx2cuda::detail
