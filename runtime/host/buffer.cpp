#include "host/buffer.h"

#include <bit>

#include "host/failure.h"
#include "host/process.h"

namespace avx2cuda::detail {
namespace {

// Rounds up by at most an eighth, so that calls of slowly growing size seldom allocate.
std::int64_t capacity_for(std::int64_t bytes) {
  const auto power = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(bytes)));
  return round_up(bytes, std::max(power / 8, 16 * kPageBytes));
}

}  // namespace

std::byte* allocate_or_trim(Backend& backend, Space space, std::int64_t bytes) {
  const auto allocate = [&] {
    return space == Space::Plain ? map_fenced_pages(bytes) : backend.allocate(space, bytes);
  };
  if (std::byte* memory = allocate()) return memory;
  process().trim();
  return allocate();
}

bool Buffer::try_reserve(std::int64_t bytes) {
  if (bytes <= capacity_) return true;
  release();
  for (const std::int64_t size : {capacity_for(bytes), round_up(bytes, kPageBytes)}) {
    data_ = allocate_or_trim(backend_, space_, size);
    if (data_ != nullptr) {
      capacity_ = size;
      return true;
    }
  }
  return false;
}

void Buffer::reserve(std::int64_t bytes) {
  if (!try_reserve(bytes)) throw out_of_memory(space_ == Space::Device ? "device" : "host", bytes);
}

void Buffer::release() {
  if (data_ == nullptr) return;
  if (space_ == Space::Plain) {
    unmap_fenced_pages(data_, capacity_);
  } else {
    backend_.release(space_, data_, capacity_);
  }
  data_ = nullptr;
  capacity_ = 0;
}

}  // namespace avx2cuda::detail
