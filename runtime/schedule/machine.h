// What the recorder of a call asks of the caller's memory and of the device.
#pragma once

#include <avx2cuda/port/device_inspection.h>

#include <cstddef>
#include <cstdint>

#include "schedule/fallbacks.h"
#include "schedule/queue.h"

namespace avx2cuda::detail {

// The defaults are those of a survey: a run of the host code that launches nothing.
class Machine {
 public:
  // Bytes that stay where they are until the next launch.
  struct View {
    Range addresses;
    const std::byte* bytes = nullptr;
  };

  // False for an enqueued call, which then cannot peek, fetch or inspect.
  virtual bool can_wait() const = 0;
  // Reads from any kind of memory. False, and no fault, if the address is unreadable.
  virtual bool peek(std::uintptr_t address, void* out, std::size_t bytes) = 0;
  // The addresses of the allocation that holds this one; empty if that cannot be told.
  virtual Range allocation(std::uintptr_t address) = 0;

  virtual bool is_survey() const { return true; }
  virtual bool is_plain(std::uintptr_t /*address*/) { return false; }
  virtual bool can_read(std::uintptr_t /*plain_address*/) { return false; }
  // As much of `wanted` as kernels can read on from the address, within its allocation.
  virtual Range mapped(std::uintptr_t /*address*/, Range /*wanted*/) { return {}; }
  virtual bool is_on_device(std::uintptr_t /*address*/) { return true; }
  // The host's addresses of the mirror that holds this one; empty if there is none.
  virtual Range mirror(std::uintptr_t /*address*/) { return {}; }
  virtual bool has_any_mirror() { return false; }
  // What can be read of the page that holds the address.
  virtual View view(std::uintptr_t /*address*/) { return {}; }
  // Whether the start of this table holds a pointer to plain memory.
  virtual bool leads_to_plain_memory(Range /*table*/) { return false; }
  // Runs the inspector of a step of so many iterations where its tables are. False if it has not.
  virtual bool inspect_on_device(const Inspect& /*inspect*/, std::int64_t /*count*/,
                                 DeviceInspection::Findings& /*findings*/) {
    return false;
  }

  // Launches the queue's steps before the call has ended. False if it would rather not, or cannot.
  virtual bool launch_early(Queue& /*queue*/, bool /*is_needed*/) { return false; }
  // Runs a step that is the first of the queue to launch anything, with windows for its strays. If
  // it cannot, or iterations meet, memory is as it was and this says why.
  virtual std::optional<Setback> launch_guarded(std::size_t /*step*/) { return Setback{}; }
  // Whether a step that was watched has written any of those addresses.
  virtual bool has_hit_watched() const { return false; }
  // Whether all that has been launched, and the queue too, can be undone.
  virtual bool can_take_back() { return false; }
  virtual void take_back() {}
  virtual void read_frame(std::size_t /*offset*/, void* /*out*/, std::size_t /*bytes*/) {}
  // 0 if there is no memory.
  virtual std::uintptr_t allocate(const HeapRequest& /*request*/, bool /*is_temporary*/) {
    return 0;
  }
  // True if so much waits to be freed that the queue should be launched, and `settle_heap` called.
  virtual bool release(const HeapRequest& /*request*/) { return false; }
  virtual void settle_heap() {}
  // A loop runs in order that --require-parallel wants spread.
  virtual void refuse(const FallenLoop& /*loop*/) {}

 protected:
  ~Machine() = default;
};

// Runs a port's host code, and leaves in the queue the steps that the machine has not launched.
// Beyond `max_steps` of them, this throws std::length_error.
void record_call(const ErasedPort& port, const void* arguments, Machine& machine, Queue& queue,
                 std::size_t max_steps = SIZE_MAX);

}  // namespace avx2cuda::detail
