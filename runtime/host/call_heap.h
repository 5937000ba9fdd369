// The memory that ported code allocates and frees during one call.
#pragma once

#include <avx2cuda/detail/host_requests.h>

#include <list>
#include <map>
#include <vector>

#include "host/buffer.h"

namespace avx2cuda::detail {

// Addresses are 0 where there is no memory.
class CallHeap {
 public:
  explicit CallHeap(Backend& backend) : backend_(backend) {}

  // On the device if there is room. Steps run in order, so it may be a block that queued ones use.
  Address allocate_temporary(const HeapRequest& request);
  // From the program's own allocator.
  Address allocate(const HeapRequest& request);
  Address reallocate(const HeapRequest& request);

  // Host memory is freed by `commit`, since queued steps may still use it.
  void release(const HeapRequest& request);
  std::uint64_t released_bytes() const { return released_bytes_; }
  bool is_temporary(Address address) const;

  // All steps so far have run, and will not be taken back.
  void commit();
  // None of them has left a trace.
  void roll_back();
  // Takes back what cannot outlast the call.
  void end_call();

 private:
  struct Temporary {
    enum class State { Idle, Taken, Released };

    explicit Temporary(Backend& backend) : buffer(backend, Space::Temporary) {}

    Buffer buffer;
    State state = State::Idle;
  };

  Temporary* find_room(std::int64_t bytes);

  Backend& backend_;
  std::list<Temporary> temporaries_;     // kept from call to call
  std::map<Address, HeapRequest> made_;  // and not yet freed
  std::vector<Address> uncommitted_;
  std::vector<HeapRequest> released_;
  std::uint64_t released_bytes_ = 0;
};

}  // namespace avx2cuda::detail
