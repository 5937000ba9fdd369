// The state that all copies of the runtime in a process share.
//
// Each generated library holds its own copy of the runtime. The first to load provides the Process,
// and later ones call it through these interfaces. They therefore pass only plain data and never
// throw, and any change to them needs a new note type in process.cpp.
#pragma once

#include <avx2cuda/host.h>

#include <cstddef>

#include "host/pages.h"

namespace avx2cuda::detail {

// What a copy with the CUDA back end does for the functions of host.h.
class GpuServices {
 public:
  virtual bool available() = 0;
  virtual bool holds(Address address) = 0;                // true of the GPU's own memory
  virtual bool pin(void* memory, std::size_t bytes) = 0;  // true if it is pinned already
  virtual void unpin(void* memory) = 0;
  // Some devices see pinned pages at another address, unless CUDA itself has allocated them.
  virtual bool pins_in_place() = 0;
  virtual void* allocate_pinned(std::size_t bytes) = 0;  // null if there is no memory
  virtual void free_pinned(void* memory) = 0;

  // These report their own errors.
  virtual void* device_alloc(const char* function, std::size_t bytes) = 0;
  virtual void device_free(void* memory) = 0;
  virtual avx2cuda_status copy_and_wait(const char* function, void* to, const void* from,
                                        std::size_t bytes) = 0;
  virtual avx2cuda_status synchronize(avx2cuda_stream stream) = 0;

 protected:
  ~GpuServices() = default;
};

enum class BlockKind { None, Shared, EmulatedDevice };

// An allocation of avx2cuda_alloc or of the emulator's avx2cuda_device_alloc.
struct Block {
  BlockKind kind = BlockKind::None;
  Range bytes;
};

struct Mirror {
  // Its copy has this much room on each side, for masked loads and pointers to its ends.
  static constexpr std::int64_t kMargin = kDeviceAlignment;

  Range host;
  Address distance = 0;   // from a byte to its copy
  void* block = nullptr;  // the allocation that holds the copy

  std::byte* on_device(Address address) const { return bytes_at(address + distance); }
};

class Mirrors {
 public:
  virtual bool add(const Mirror& mirror) = 0;  // false if it overlaps another
  virtual void remove(const Mirror& mirror) = 0;
  virtual Mirror first_ending_after(Address address) = 0;  // empty if there is none

  // A write that a graph may repeat is never forgotten.
  virtual void note_write(Range bytes, bool may_repeat) = 0;
  virtual void note_agreement(Range bytes) = 0;  // of the host and the device
  virtual Range first_written_in(Range window) = 0;

 protected:
  ~Mirrors() = default;
};

struct ErrorHandler {
  avx2cuda_error_handler function = nullptr;
  void* user_data = nullptr;
};

class Process {
 public:
  virtual ErrorHandler handler() = 0;
  virtual void set_handler(ErrorHandler handler) = 0;
  virtual std::size_t memory_limit() = 0;
  virtual void set_memory_limit(std::size_t bytes) = 0;

  virtual void* allocate(BlockKind kind, std::size_t bytes) = 0;  // null if there is no memory
  virtual bool release(BlockKind kind, void* memory) = 0;         // false if it is no such block
  virtual Block find(Address address) = 0;  // one past a block's end counts as in it
  // Pins the Shared blocks that were made before the CUDA back end was loaded or a GPU was reset.
  virtual bool pin_blocks() = 0;
  virtual Mirrors& mirrors() = 0;

  // A back end announces itself when it is loaded. `trim` frees the buffers that it keeps.
  virtual void add_backend(GpuServices* gpu_or_null, void (*trim)()) = 0;
  virtual GpuServices* gpu() = 0;
  virtual bool has_emulator() = 0;
  virtual void trim() = 0;

 protected:
  ~Process() = default;
};

Process& process();

// Each back end defines this weakly, so that a program that uses only host.h still links one.
void link_backend();

}  // namespace avx2cuda::detail
