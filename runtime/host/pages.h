// Addresses as numbers, and memory straight from the kernel.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "schedule/queue.h"

namespace avx2cuda::detail {

// Signed, like a Range's ends: bytes that a function only might touch can lie below zero.
using Address = std::int64_t;

inline constexpr std::int64_t kPageBytes = 4096;
inline constexpr std::int64_t kMiB = std::int64_t{1} << 20;
// What cudaMalloc gives, and what staging keeps of a host address.
inline constexpr std::int64_t kDeviceAlignment = 256;

inline constexpr Address kAddressLimit = Address{1} << 57;

// False of null, and of numbers that no allocation has for an address.
inline bool is_plausible(Address address) {
  return address >= 16 * kPageBytes && address < kAddressLimit && !is_in_frame(address);
}

inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }

inline std::byte* bytes_at(Address address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

// `unit` is a power of two.
inline std::int64_t round_down(std::int64_t value, std::int64_t unit) { return value & -unit; }
inline std::int64_t round_up(std::int64_t value, std::int64_t unit) {
  return round_down(value + unit - 1, unit);
}

// Null on failure. Pages cost nothing until they are touched.
inline std::byte* map_pages(std::size_t bytes, int extra_flags = MAP_NORESERVE) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | extra_flags, -1, 0);
  return pages == MAP_FAILED ? nullptr : static_cast<std::byte*>(pages);
}

// With an unreadable page on each side, so that the runtime's own buffers never count as a part of
// the caller's.
inline std::byte* map_fenced_pages(std::int64_t bytes) {
  const std::int64_t size = round_up(bytes, kPageBytes);
  std::byte* pages = map_pages(size + (2 * kPageBytes));
  if (pages == nullptr) return nullptr;
  mprotect(pages, kPageBytes, PROT_NONE);
  mprotect(pages + kPageBytes + size, kPageBytes, PROT_NONE);
  return pages + kPageBytes;
}

inline void unmap_fenced_pages(std::byte* memory, std::int64_t bytes) {
  munmap(memory - kPageBytes, round_up(bytes, kPageBytes) + (2 * kPageBytes));
}

// Fills memory with a pattern that is a NaN as float and as double, and a wild index or pointer.
// Of a large block only the ends are filled, since it may be sparse.
inline void poison(std::byte* memory, std::int64_t bytes) {
  constexpr std::int64_t kEndBytes = 8 * kMiB;
  constexpr std::byte kPoison{0xff};
  const std::int64_t head = std::min(bytes, kEndBytes);
  const std::int64_t tail = std::min(bytes - head, kEndBytes);
  std::fill_n(memory, head, kPoison);
  std::fill_n(memory + bytes - tail, tail, kPoison);
}

}  // namespace avx2cuda::detail
