// What ported code asks of the host: memory from the program's heap, and calls of host code.
#pragma once

#include <cstddef>
#include <cstdint>

namespace avx2cuda {

enum class Allocator : std::uint32_t {
  Malloc,
  New,
  NewArray,
  Stack,  // For what the source keeps there. None of it outlasts the call.
};

namespace detail {

struct HeapRequest {
  Allocator allocator = Allocator::Malloc;
  std::uint64_t alignment = 0;  // 0 for the allocator's own.
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
};

// Host code takes the place for its result, and its inputs. Each of those begins a new slot.
struct HostCall {
  using Code = void (*)(void* result, void* inputs);

  static constexpr std::size_t kSlotBytes = 16;
  static constexpr std::size_t kMostSlots = 64;
  static constexpr std::size_t kMostBytes = kSlotBytes * kMostSlots;

  std::uint64_t code = 0;    // 0 throws std::bad_alloc.
  bool constructs = false;   // The result goes where the first input points.
  bool writes_afar = false;  // Through pointers other than its inputs.
  // A bit for each slot.
  std::uint64_t pointers = 0;
  std::uint64_t writable_pointers = 0;
};

enum class Service : std::uint32_t { None, Allocate, Reallocate, Release, Call };

// Only a kernel that pages can ask.
struct HostRequest {
  Service service;
  std::uint32_t has_thrown;
  HeapRequest heap;
  HostCall call;
  alignas(64) std::uint8_t inputs[HostCall::kMostBytes];
  alignas(64) std::uint8_t result[HostCall::kMostBytes];
};

}  // namespace detail
}  // namespace avx2cuda
