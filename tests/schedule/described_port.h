// Lets a test give a port's schedule as a lambda.
#pragma once

#include <avx2cuda/port.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "schedule/launch.h"
#include "schedule/machine.h"

namespace schedule_test {
inline namespace AVX2CUDA_BACKEND {

using namespace avx2cuda::indexing;
using avx2cuda::Launcher;
using avx2cuda::Schedule;
using avx2cuda::detail::Piece;
using avx2cuda::detail::Queue;
using avx2cuda::detail::Range;
using avx2cuda::detail::Verdict;

// Peeks succeed only inside the listed allocations.
struct KnownMemory final : avx2cuda::detail::Machine {
  bool can_wait() const override { return peeks_allowed; }

  bool peek(std::uintptr_t address, void* out, std::size_t bytes) override {
    if (allocation(address).empty()) return false;
    std::memcpy(out, reinterpret_cast<const void*>(address), bytes);
    return true;
  }

  Range allocation(std::uintptr_t address) override {
    const auto at = static_cast<std::int64_t>(address);
    const auto found = std::ranges::find_if(
        allocations, [&](const Range& range) { return range.overlaps({at, at + 1}); });
    return found == allocations.end() ? Range{} : *found;
  }

  std::vector<Range> allocations;
  bool peeks_allowed = true;
};

using Description = avx2cuda::detail::FunctionRef<void(Schedule&)>;

inline constexpr avx2cuda::detail::ErasedPort kDescribedPort{
    "described", 0, false, [](avx2cuda::detail::Recorder& recorder, const void* description) {
      Schedule schedule(recorder);
      (*static_cast<const Description*>(description))(schedule);
    }};

inline Queue survey_of(Description description, KnownMemory memory = {}) {
  Queue survey;
  record_call(kDescribedPort, &description, memory, survey);
  return survey;
}

inline void launch(const Queue& queue, const avx2cuda::detail::LaunchRequest& request = {}) {
  launch_queue(kDescribedPort, nullptr, queue, request);
}

// A survey never touches memory, so any number will do for an address.
inline Pointer root_at(Schedule& s, std::int64_t address) {
  char* slot = reinterpret_cast<char*>(address);
  return s.pointer("root", slot);
}

template <class Body>
auto on_one_group(const Body& body) {
  return [=](Launcher& launcher) { launcher.on_one_group(body); };
}

// A parallel step with nothing to launch.
inline void spread(Schedule& s, const Index& count, Schedule::LoopBody footprint,
                   Promise promise = Promise::None) {
  s.parallel("here", count, footprint, [](Launcher&) {}, promise);
}

}  // namespace AVX2CUDA_BACKEND
}  // namespace schedule_test
