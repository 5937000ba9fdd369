#include "verify/placement.h"

#include <avx2cuda/host.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <new>

namespace avx2cuda::detail::verify {
namespace {

constexpr NumberType kAddress{Kind::Pointer, 8};

// Address space for all regions: for each a window, and so much guard that no 32-bit index gets
// past it. Windows ascend as nominal addresses do, since code may compare pointers.
class Arena {
 public:
  // Under a limit, most of the address space is left to the port and to the copies of its data.
  explicit Arena(std::int64_t regions) : sizes_(regions) {
    constexpr std::int64_t kShare = 4;
    for (; guard_ >= 1 << 20; guard_ /= 2) {
      void* space = mmap(nullptr, kShare * bytes(), PROT_NONE, kFlags, -1, 0);
      if (space == MAP_FAILED) continue;
      munmap(static_cast<std::byte*>(space) + bytes(), (kShare - 1) * bytes());
      start_ = static_cast<std::byte*>(space) + guard_;
      return;
    }
    throw std::bad_alloc();
  }
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() { munmap(start_ - guard_, bytes()); }

  std::int64_t regions() const { return std::ssize(sizes_); }
  bool has_full_guards() const { return guard_ == kFullGuard; }

  std::byte* open(int region, std::int64_t size) {
    if (size > guard_) throw std::bad_alloc();
    std::byte* const window = start_ + 2 * guard_ * region;
    const std::int64_t before = sizes_[region];
    if (size < before &&
        mmap(window + size, before - size, PROT_NONE, kFlags | MAP_FIXED, -1, 0) == MAP_FAILED) {
      throw std::bad_alloc();
    }
    if (size > before && mprotect(window, size, PROT_READ | PROT_WRITE) != 0)
      throw std::bad_alloc();
    sizes_[region] = size;
    return window;
  }

 private:
  static constexpr int kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  static constexpr std::int64_t kFullGuard = std::int64_t{1} << 35;

  std::int64_t bytes() const { return (2 * regions() + 1) * guard_; }

  std::byte* start_ = nullptr;
  std::int64_t guard_ = kFullGuard;
  std::vector<std::int64_t> sizes_;
};

// Functions are examined one at a time.
Arena& arena(const Model& model) {
  static std::optional<Arena> only;
  if (!only || only->regions() != std::ssize(model.regions))
    only.emplace(std::ssize(model.regions));
  return *only;
}

bool compares_pointers(const Call& call) {
  for (int index = 0; const Root& root : call.survey.roots) {
    if (root.object != index++) return true;
  }
  return false;
}

void transfer(Memory memory, void* to, const void* from, std::int64_t size) {
  if (size == 0) return;
  if (memory == Memory::Device) {
    avx2cuda_copy(to, from, size);
  } else {
    std::memcpy(to, from, size);
  }
}

}  // namespace

bool has_full_guards(const Model& model) { return arena(model).has_full_guards(); }

Placement::Placement(const Call& call, Side side) : call_(call), windows_(call.buffers.size()) {
  Arena& plain = arena(call.model());
  try {
    const std::int64_t frame_size = call.model().regions[kFrame].element_size;
    windows_[kFrame] = {plain.open(kFrame, (frame_size / kPage + 1) * kPage), frame_size};
    // Allocations of one size can be dealt out again in ascending order.
    std::int64_t common_size = 0;
    for (const Buffer& buffer : call.buffers) {
      if (compares_pointers(call)) common_size = std::max(common_size, buffer.window.size());
    }
    for (int region = 0; region < std::ssize(windows_); ++region) {
      if (!call.owns_memory(region)) continue;
      Window& window = windows_[region];
      window.size = call.buffers[region].window.size();
      window.memory = side == Side::Original ? Memory::Plain : call.recipe.memory;
      // The extra bytes keep one window's end from being the start of the next.
      const std::int64_t bytes = std::max(window.size, common_size) + 256;
      void* data = window.memory == Memory::Plain    ? plain.open(region, window.size)
                   : window.memory == Memory::Device ? avx2cuda_device_alloc(bytes)
                                                     : avx2cuda_alloc(bytes);
      if (data == nullptr) throw std::bad_alloc();
      window.data = static_cast<std::byte*>(data);
      for (int earlier = kFrame + 1; common_size > 0 && earlier < region; ++earlier) {
        if (std::less()(window.data, windows_[earlier].data)) {
          std::swap(window.data, windows_[earlier].data);
        }
      }
    }
  } catch (...) {
    release();
    throw;
  }
}

Placement::~Placement() { release(); }

void Placement::release() {
  for (const Window& window : windows_) {
    if (window.memory == Memory::Device) avx2cuda_device_free(window.data);
    if (window.memory == Memory::Shared) avx2cuda_free(window.data);
  }
}

std::span<std::byte> Placement::window(int region) const {
  return {windows_[region].data, static_cast<std::size_t>(windows_[region].size)};
}

Placement::Location Placement::locate(std::uintptr_t address) const {
  Location nearest;
  Bits least = Bits{1} << 34;
  for (int region = 0; region < std::ssize(windows_); ++region) {
    if (!call_.owns_memory(region)) continue;
    const auto begin = reinterpret_cast<std::uintptr_t>(windows_[region].data);
    const std::uintptr_t inside = std::clamp(address, begin, begin + windows_[region].size);
    const Bits distance = std::max(address, inside) - std::min(address, inside);
    if (distance >= least) continue;
    least = distance;
    nearest = {region,
               static_cast<std::int64_t>(address - begin) + call_.buffers[region].window.begin};
  }
  return nearest;
}

Bits Placement::to_real(Bits nominal) const {
  const int region = call_.region_at(static_cast<std::int64_t>(nominal));
  if (region < 0 || !call_.owns_memory(region)) return nominal;
  return nominal - call_.address_of(region) - call_.buffers[region].window.begin +
         reinterpret_cast<std::uintptr_t>(windows_[region].data);
}

Bits Placement::to_nominal(Bits real) const {
  const Location location = locate(real);
  return location.region < 0 ? real : call_.address_of(location.region) + location.offset;
}

// From the start of the window.
std::vector<std::int64_t> Placement::pointer_offsets(int index) const {
  std::vector<std::int64_t> offsets;
  const auto add = [&](const Region& region, std::int64_t start) {
    for (const Leaf& leaf : region.leaves) {
      const std::int64_t at = start + leaf.offset;
      if (leaf.type.kind == Kind::Pointer && at >= 0 &&
          at + kAddress.bytes <= windows_[index].size) {
        offsets.push_back(at);
      }
    }
  };
  const Model& model = call_.model();
  const Region& region = model.regions[index];
  if (index == kFrame) add(model.result, model.subject().result_offset);
  if (!region.has_pointers) return offsets;
  const std::int64_t begin = call_.buffers[index].window.begin;
  for (std::int64_t start = region.element_at(begin) * region.element_size - begin;
       start < windows_[index].size; start += region.element_size) {
    add(region, start);
  }
  return offsets;
}

void Placement::load(const Image& image) {
  for (int region = 0; region < std::ssize(windows_); ++region) {
    const Window& window = windows_[region];
    if (window.size == 0) continue;
    std::vector<std::byte> relocated;
    for (const std::int64_t at : pointer_offsets(region)) {
      if (relocated.empty()) relocated = image[region];
      kAddress.store(&relocated[at], to_real(kAddress.load(&relocated[at])));
    }
    const std::vector<std::byte>& bytes = relocated.empty() ? image[region] : relocated;
    transfer(window.memory, window.data, bytes.data(), std::ssize(bytes));
    for (std::int64_t done = std::ssize(bytes); done < window.size; done *= 2) {
      transfer(window.memory, window.data + done, window.data, std::min(done, window.size - done));
    }
  }
}

Image Placement::save(const Image& loaded) const {
  Image image(windows_.size());
  for (int region = 0; region < std::ssize(windows_); ++region) {
    const Window& window = windows_[region];
    image[region].resize(window.size);
    transfer(window.memory, image[region].data(), window.data, window.size);
    for (const std::int64_t at : pointer_offsets(region)) {
      const Bits before = kAddress.load(&loaded[region][at]);
      const Bits real = kAddress.load(&image[region][at]);
      kAddress.store(&image[region][at], real == to_real(before) ? before : to_nominal(real));
    }
  }
  return image;
}

}  // namespace avx2cuda::detail::verify
