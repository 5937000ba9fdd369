// What a kernel that fetches host memory on demand shares with the host, which serves it.
#pragma once

#include <avx2cuda/detail/host_requests.h>

#include <cstdint>

namespace avx2cuda::detail {

// In pinned memory.
struct PageMailbox {
  static constexpr std::uint64_t kPageBytes = 4096;
  static constexpr std::uint32_t kMostWrites = 2048;

  // A page that is watched lies on the device too, but the host is told of writes to it.
  enum class Answer : std::uint32_t { Unreadable, Copied, OnDevice, Watched };

  struct alignas(16) Write {
    std::uint64_t address;
    std::uint64_t size;
    std::uint8_t bytes[16];
  };

  // A request is open while these two differ.
  std::uint32_t asked;
  std::uint32_t answered;
  // The host first makes so many of the writes, and then copies the page if one is wanted.
  std::uint32_t write_count;
  std::uint32_t wants_page;
  std::uint64_t address;
  Answer answer;

  alignas(16) std::uint8_t page[kPageBytes];
  Write writes[kMostWrites];
  HostRequest request;  // It comes after the writes.
};

// Addresses whose bytes lie on the device, so far away.
struct PagedMirror {
  std::uint64_t begin;
  std::uint64_t end;
  std::uint64_t distance;
};

// Each page has one slot that it can take. Writes go through to the host, so none is ever dirty.
struct PageCache {
  PageMailbox* mailbox = nullptr;  // Null if the kernel can address all its memory.
  std::uint64_t* tags = nullptr;   // They start as zero.
  std::uint8_t* frames = nullptr;
  std::uint64_t slots = 0;               // A power of two.
  const PagedMirror* mirrors = nullptr;  // Ascending. The host is told of writes to them.
  std::uint64_t mirror_count = 0;

  // The emulator has no second thread.
  void (*serve)(void* server) = nullptr;
  void* server = nullptr;
};

}  // namespace avx2cuda::detail
