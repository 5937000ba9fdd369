// Does what a waiting kernel asks of the host, on the thread that made the call.
#pragma once

#include <exception>

#include "host/call_heap.h"
#include "host/failure.h"
#include "host/layout.h"

namespace avx2cuda::detail {

// Lasts as long as a call.
class HostServices {
 public:
  HostServices(const Call& call, CallHeap& heap) : call_(call), heap_(heap) {}

  // Throws a Failure for a request that must not be met.
  void serve(HostRequest& request);
  bool has_served() const { return has_served_; }
  // The first that host code has thrown.
  std::exception_ptr exception() const { return exception_; }
  // To what host code has left there, which the runtime's own calls may have changed since.
  void restore_errno() const;

  // A port that was called from there would wait for a GPU that waits for it.
  static bool is_in_host_code();

 private:
  void run_host_code(HostRequest& request);
  void call_code(HostRequest& request) noexcept;

  const Call& call_;
  CallHeap& heap_;
  std::exception_ptr exception_;
  int errno_ = errno;
  bool has_served_ = false;
};

}  // namespace avx2cuda::detail
