// Launches the steps of a queue.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>

#include "schedule/queue.h"

namespace avx2cuda::detail {

enum class Part {
  Everything,  // all steps in order, or the whole function, as the queue's verdict says
  Step,        // one whole step
  Chunk,       // some iterations of one chunkable step; chunks may run in any order, or at once
  Finish,      // the end of a reducing step, after all its chunks; it needs none of their memory
};

// What a call has done so far, on all its threads.
struct Tally {
  void add_launches(std::int64_t count, std::int64_t in_blocks, std::int64_t groups);

  std::atomic<std::int64_t> launches = 0;
  std::atomic<std::int64_t> launches_in_blocks = 0;
  std::atomic<std::int64_t> max_groups = 0;
  std::atomic<std::int64_t> bytes_to_device = 0;
  std::atomic<std::int64_t> bytes_to_host = 0;
};

struct LaunchRequest {
  // For each root, the address that kernels get for it; empty if nothing is staged. Staging must
  // keep an address's low 6 bits, since the code may test its alignment.
  std::span<const std::uintptr_t> addresses;
  void* stream = nullptr;  // a cudaStream_t; the emulator ignores it
  // Device memory of the sizes that the queue gives; 256-byte aligned, and of any content.
  void* frame = nullptr;
  void* partials = nullptr;
  void* result = nullptr;          // device-accessible; not null unless the port returns void
  Tally* tally = nullptr;          // may be null
  PageCache page_cache{};          // for a queue that is paged
  ReadWindows* windows = nullptr;  // for a guarded step
  int* gate = nullptr;             // device memory, for one that runs on the device
  const KnownAllocations* allocations = nullptr;  // likewise
  Part part = Part::Everything;
  int step = 0;
  Range iterations;  // for Part::Chunk
};

// Launches on the current device and does not wait. A launch that failed shows in
// cudaGetLastError(); on the emulator, kernels run at once and may throw emulator::Fault. Several
// threads may launch from one queue.
void launch_queue(const ErasedPort& port, const void* arguments, const Queue& queue,
                  const LaunchRequest& request);

}  // namespace avx2cuda::detail
