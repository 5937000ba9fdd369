// One thread's way to the device: transfers go through a pinned buffer, on the thread's stream.
#pragma once

#include <vector>

#include "host/stage.h"
#include "host/turns.h"

namespace avx2cuda::detail {

class Channel {
 public:
  explicit Channel(Backend& backend) : backend_(backend), bounce_(backend, Space::Pinned) {}

  void reserve();
  void release() { bounce_.release(); }

  void upload(const Stage& stage, const Transfer& transfer);
  void download(const Stage& stage, const Transfer& transfer);
  // Waits for the thread's stream, and puts what was downloaded in its place.
  void finish();
  // After a failure: lets the stream drain, and drops what was downloaded.
  void abandon() noexcept;

 private:
  struct Arrival {
    const Stage* stage;
    Transfer transfer;
    std::byte* bounce;
  };

  std::byte* take(const Transfer& transfer);

  Backend& backend_;
  Buffer bounce_;
  std::int64_t used_ = 0;
  std::vector<Arrival> arrivals_;
};

// What a thread needs to run a part of a call by itself.
struct Station {
  explicit Station(Backend& backend) : stage(backend), channel(backend) {}

  // Copies in, launches, copies out and waits. The stage's layout is arranged for the request.
  void run(const Call& call, LaunchRequest request, Turns* turns = nullptr);
  void release();

  Stage stage;
  Channel channel;
};

}  // namespace avx2cuda::detail
