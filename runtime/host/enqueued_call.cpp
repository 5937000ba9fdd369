// Puts a port into a stream.
#include <avx2cuda/port/stream_memory.h>

#include <optional>

#include "host/argument_checks.h"
#include "host/mirror_placement.h"
#include "host/running_call.h"

namespace avx2cuda::detail {
namespace {

class EnqueuedCall final : public RunningCall {
 public:
  EnqueuedCall(Backend& backend, const ErasedPort& port, const void* arguments, void* result,
               avx2cuda_stream stream)
      : RunningCall(backend, port, arguments), stream_(stream) {
    request_.stream = stream;
    request_.result = result;
  }

  void run() {
    record();
    launch_early(queue_, true);
  }

  bool can_wait() const override { return false; }
  bool peek(std::uintptr_t /*address*/, void* /*out*/, std::size_t /*bytes*/) override {
    return false;
  }

  bool launch_early(Queue& /*queue*/, bool /*is_needed*/) override {
    Backend& backend = call_.backend;
    place_enqueued_call(backend, stream_, call_.port, queue_, workspace_.placement);
    KnownAllocations allocations;
    if (queue_.runs_on_device) prepare_schedule(allocations);
    if (!memory_) reserve();
    std::optional<StreamMemory> more;
    if (queue_.partial_bytes > partial_bytes_)
      more.emplace(backend, stream_, static_cast<std::int64_t>(queue_.partial_bytes));
    LaunchRequest request = request_;
    request.allocations = &allocations;
    request.addresses = addresses_in_mirrors(queue_, workspace_.placement);
    if (more) request.partials = more->data();
    backend.launch(call_.port, call_.arguments, queue_, request);
    return true;
  }

 private:
  void prepare_schedule(KnownAllocations& allocations) {
    LaunchSite site;
    call_.port.enqueue_schedule(site, allocations);
    queue_.partial_bytes = site.partial_bytes;
    for (int root = 0;
         root < std::min<std::ptrdiff_t>(std::ssize(queue_.roots), KnownAllocations::kMost);
         ++root) {
      if (!workspace_.placement.roots[root].used) continue;
      const Range bytes = allocation(queue_.roots[root].address);
      allocations.begin[root] = bytes.begin;
      allocations.end[root] = bytes.end;
      const Range safe = site.searches ? mapped(queue_.roots[root].address, bytes) : Range{};
      allocations.mapped_begin[root] = safe.begin;
      allocations.mapped_end[root] = safe.end;
    }
  }

  // One block holds the frame, the partial results so far, a result that nobody wants and the gate.
  void reserve() {
    Backend& backend = call_.backend;
    if (const Address address = address_of(request_.result)) {
      require_accessible_in(backend, stream_, backend.kind_of(address), address, "result");
      if (const Mirror mirror = mirror_at(address); !mirror.host.empty()) {
        const Range bytes{address, address + static_cast<Address>(call_.port.result_bytes)};
        process().mirrors().note_write(common(bytes, mirror.host), backend.is_capturing(stream_));
        request_.result = mirror.on_device(address);
      }
    }
    const auto padded = [](std::size_t bytes) {
      return round_up(static_cast<std::int64_t>(bytes), kDeviceAlignment);
    };
    partial_bytes_ = queue_.partial_bytes;
    const std::int64_t scratch_bytes = padded(queue_.frame_bytes) + padded(partial_bytes_);
    const std::int64_t unwanted_bytes =
        request_.result == nullptr ? padded(call_.port.result_bytes) : 0;
    const std::int64_t gate_bytes = queue_.runs_on_device ? sizeof(int) : 0;
    std::byte* memory =
        memory_.emplace(backend, stream_, scratch_bytes + unwanted_bytes + gate_bytes).data();
    if (memory == nullptr) return;
    if (gate_bytes > 0)
      request_.gate = reinterpret_cast<int*>(memory + scratch_bytes + unwanted_bytes);
    request_.frame = memory;
    request_.partials = memory + padded(queue_.frame_bytes);
    if (unwanted_bytes > 0) request_.result = memory + scratch_bytes;
  }

  avx2cuda_stream stream_;
  std::optional<StreamMemory> memory_;
  std::size_t partial_bytes_ = 0;
};

}  // namespace

StreamMemory::StreamMemory(Backend& backend, avx2cuda_stream stream, std::int64_t bytes)
    : backend_(backend),
      stream_(stream),
      data_(bytes > 0 ? backend.allocate_in(stream, bytes) : nullptr) {}

StreamMemory::~StreamMemory() {
  if (data_ != nullptr) backend_.release_in(stream_, data_);
}

avx2cuda_status enqueue_port(Backend& backend, const ErasedPort& port, const void* arguments,
                             void* result, avx2cuda_stream stream) {
  return attempt_and_report(port.name,
                            [&] { EnqueuedCall(backend, port, arguments, result, stream).run(); });
}

}  // namespace avx2cuda::detail
