#include "host/channel.h"

#include "host/failure.h"

namespace avx2cuda::detail {
namespace {

constexpr std::int64_t kBounceBytes = 4 * kLargestBouncedTransfer;

}  // namespace

void Channel::reserve() { bounce_.reserve(kBounceBytes); }

std::byte* Channel::take(const Transfer& transfer) {
  reserve();
  // Copies are fastest when both ends are aligned alike.
  const std::int64_t lead = transfer.offset % kDeviceAlignment;
  const std::int64_t bytes = round_up(lead + transfer.host.size(), kDeviceAlignment);
  if (used_ + bytes > kBounceBytes) finish();
  used_ += bytes;
  return bounce_.data() + (used_ - bytes) + lead;
}

void Channel::upload(const Stage& stage, const Transfer& transfer) {
  std::byte* from = bytes_at(transfer.host.begin);
  if (!transfer.direct) {
    from = take(transfer);
    stage.gather(transfer, from);
  }
  backend_.copy(stage.on_device(transfer), from, transfer.host.size());
}

void Channel::download(const Stage& stage, const Transfer& transfer) {
  std::byte* to = bytes_at(transfer.host.begin);
  if (!transfer.direct) {
    // The stream has sent the uploads by then, and their part of the buffer is still in the cache.
    if (arrivals_.empty()) used_ = 0;
    to = take(transfer);
    arrivals_.push_back({&stage, transfer, to});
  }
  backend_.copy(to, stage.on_device(transfer), transfer.host.size());
}

void Channel::finish() {
  backend_.wait();
  for (const Arrival& arrival : arrivals_) arrival.stage->scatter(arrival.transfer, arrival.bounce);
  arrivals_.clear();
  used_ = 0;
}

void Channel::abandon() noexcept {
  arrivals_.clear();
  used_ = 0;
  attempt([&] { backend_.wait(); });
}

void Station::run(const Call& call, LaunchRequest request, Turns* turns) {
  stage.prepare(call);
  for (const Transfer& transfer : stage.layout().uploads()) channel.upload(stage, transfer);
  request.addresses = stage.addresses();
  request.stream = call.backend.thread_stream();
  if (turns != nullptr && !turns->wait_for(request.iterations.begin)) return channel.abandon();
  call.backend.launch(call.port, call.arguments, call.queue, request);
  if (turns != nullptr) {
    call.backend.wait();
    turns->pass_to(request.iterations.end);
  }
  for (const Transfer& transfer : stage.layout().downloads()) channel.download(stage, transfer);
  channel.finish();
}

void Station::release() {
  stage.release();
  channel.release();
}

}  // namespace avx2cuda::detail
