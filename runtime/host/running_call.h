// What a call that waits and one that only enqueues share.
#pragma once

#include <avx2cuda/port/erased_port.h>

#include "host/failure.h"
#include "host/mirrors.h"
#include "host/trace.h"
#include "host/workspace.h"
#include "schedule/machine.h"

namespace avx2cuda::detail {

class RunningCall : public Machine {
 public:
  RunningCall(Backend& backend, const ErasedPort& port, const void* arguments)
      : trace_(backend, port.name),
        lease_(backend),
        workspace_(lease_.workspace()),
        decision_(workspace_.decisions.of(port)),
        queue_(decision_.queue),
        call_{backend, port, arguments, queue_, workspace_.placement, trace_.tally()} {
    request_.tally = trace_.tally();
  }

  bool is_survey() const override { return false; }
  Range allocation(std::uintptr_t address) override {
    return call_.backend.allocation(static_cast<Address>(address));
  }

  Range mapped(std::uintptr_t address, Range wanted) override {
    return call_.backend.mapped(static_cast<Address>(address), wanted);
  }

  Range mirror(std::uintptr_t address) override {
    return mirror_at(static_cast<Address>(address)).host;
  }
  bool has_any_mirror() override { return has_mirrors(); }

  void refuse(const FallenLoop& loop) override {
    trace_.note_fallbacks(queue_);
    throw Failure{AVX2CUDA_ERROR_NOT_PARALLEL, "",
                  describe(loop) + ", and --require-parallel forbids that"};
  }

 protected:
  ~RunningCall() = default;

  void record() {
    if (!decision_.recall(call_.port, call_.arguments))
      record_call(call_.port, call_.arguments, *this, queue_);
    trace_.note_fallbacks(queue_);
    if (queue_.verdict == Verdict::Parallel || queue_.whole.fallback == Fallback::Allowed) return;
    if (const std::vector<FallenLoop> loops = fallbacks_in(queue_); !loops.empty())
      refuse(loops.front());
  }

  Trace trace_;
  Lease lease_;
  Workspace& workspace_;
  Decision& decision_;
  Queue& queue_;
  Call call_;
  LaunchRequest request_;
};

}  // namespace avx2cuda::detail
