// All that differs on the host between the GPU and the emulator.
#pragma once

#include <cstdint>

#include "host/pages.h"
#include "schedule/launch.h"

namespace avx2cuda::detail {

enum class MemoryKind {
  Plain,     // only the CPU can address it
  Pinned,    // both can
  Device,    // only kernels can
  Mirrored,  // it is the host's, and kernels use a copy that lasts
  Foreign,   // neither can: it is another GPU's
};

// Temporary memory is the device's, and `kind_of` knows that.
enum class Space { Device, Temporary, Pinned, Plain };

// A device, as buffers know it. Resetting the device gives it a new id.
struct Context {
  std::uint64_t id = 0;
  void* handle = nullptr;
};

// Functions throw Failure unless they say otherwise.
class Backend {
 public:
  // Makes sure that the thread's current device works, and names it.
  virtual Context enter() = 0;
  // Makes that device current on a helper thread.
  virtual void adopt(Context context) = 0;

  // To these three, a mirror is an allocation at the host's addresses.
  MemoryKind kind_of(Address address);
  Range allocation(Address address);  // empty if it cannot be told
  // The part of that around the address which has memory behind it, at least as far as `wanted`.
  Range mapped(Address address, Range wanted);
  // True if a kernel that is given a plain host address gets the host's bytes, not a fault.
  virtual bool reaches_plain_memory() = 0;

  // Of any but Plain memory. Null if none is left.
  virtual std::byte* allocate(Space space, std::int64_t bytes) = 0;
  virtual void release(Space space, std::byte* memory, std::int64_t bytes) noexcept = 0;
  // Device memory that lives in a stream's order, also in a graph captured from the stream.
  virtual std::byte* allocate_in(avx2cuda_stream stream, std::int64_t bytes) = 0;
  virtual void release_in(avx2cuda_stream stream, std::byte* memory) noexcept = 0;
  virtual bool is_capturing(avx2cuda_stream stream) = 0;

  // Each thread has a stream of its own, which follows earlier work on the default stream.
  virtual avx2cuda_stream thread_stream() = 0;
  virtual void copy(void* to, const void* from, std::int64_t bytes) = 0;  // enqueues there
  virtual void fill(void* to, int byte, std::int64_t bytes) = 0;          // likewise
  virtual void wait() = 0;
  // Also waits for the default stream, before the CPU or another thread touches the user's data.
  virtual void wait_for_earlier_work() = 0;

  virtual void launch(const ErasedPort& port, const void* arguments, const Queue& queue,
                      const LaunchRequest& request) = 0;

  // Marks the calling thread's work for a profiler.
  virtual void begin_range(const char* name) noexcept = 0;
  virtual void end_range() noexcept = 0;

  virtual const char* name() const = 0;
  // True if device memory is the CPU's, and staging should poison it and put guard pages in it.
  virtual bool is_hostile() const = 0;

 protected:
  ~Backend() = default;

  virtual MemoryKind native_kind_of(Address address) = 0;
  virtual Range native_allocation(Address address) = 0;
  virtual Range native_mapped(Address address, Range /*wanted*/) { return allocation(address); }
};

}  // namespace avx2cuda::detail
