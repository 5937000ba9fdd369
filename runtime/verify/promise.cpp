#include "verify/promise.h"

#include <avx2cuda/host.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>

#include "schedule/launch.h"
#include "verify/placement.h"
#include "verify/text.h"

namespace avx2cuda::detail::verify {
namespace {

// Each iteration costs a comparison of all memory.
constexpr std::int64_t kComparedBytes = std::int64_t{64} << 20;
constexpr std::int64_t kFewestIterations = 16;
constexpr std::int64_t kMostIterations = 300;

class PlacedMemory final : public Machine {
 public:
  explicit PlacedMemory(const Placement& placement) : placement_(placement) {}

  bool can_wait() const override { return true; }

  bool peek(std::uintptr_t address, void* out, std::size_t bytes) override {
    if (allocation(address).empty() || allocation(address + bytes - 1).empty()) return false;
    std::memcpy(out, reinterpret_cast<const void*>(address), bytes);
    return true;
  }

  Range allocation(std::uintptr_t address) override {
    const int region = placement_.locate(address).region;
    if (region < 0) return {};
    const auto begin = reinterpret_cast<std::int64_t>(placement_.window(region).data());
    const Range range{begin, begin + std::ssize(placement_.window(region))};
    const auto at = static_cast<std::int64_t>(address);
    return range.overlaps({at, at + 1}) ? range : Range{};
  }

 private:
  const Placement& placement_;
};

class Replay {
 public:
  Replay(const Call& call, const Image& input)
      : call_(call), input_(input), placement_(call, Side::Port) {
    placement_.load(input);
    PlacedMemory memory(placement_);
    std::size_t result_bytes = 0;
    call.model().with_port(placement_.frame(), [&](const ErasedPort& port, const void* arguments) {
      record_call(port, arguments, memory, survey_);
      result_bytes = port.result_bytes;
    });
    const auto padded = [](std::size_t bytes) { return (bytes + 255) / 256 * 256; };
    const std::size_t partials_offset = padded(survey_.frame_bytes);
    const std::size_t result_offset = partials_offset + padded(survey_.partial_bytes);
    scratch_.reset(
        static_cast<std::byte*>(avx2cuda_device_alloc(result_offset + result_bytes + 1)));
    if (!scratch_) throw std::bad_alloc();
    request_.frame = scratch_.get();
    request_.partials = scratch_.get() + partials_offset;
    request_.result = scratch_.get() + result_offset;
  }

  std::optional<std::string> find_conflict() {
    const std::int64_t affordable =
        std::clamp(kComparedBytes / (call_.total_bytes() + 1), kFewestIterations, kMostIterations);
    std::int64_t watched = 0;
    for (const Step& step : survey_.steps) {
      if (watched >= affordable) break;
      if (!step.rests_on_promise) {
        launch(Part::Step);
      } else {
        const std::int64_t end = std::min(step.count, (affordable - watched) * step.granule);
        if (auto conflict = watch(step, end)) return conflict;
        watched += end / step.granule + 1;
        if (end < step.count) break;
        launch(Part::Finish);
      }
      ++request_.step;
    }
    return std::nullopt;
  }

 private:
  void launch(Part part, Range iterations = {}) {
    request_.part = part;
    request_.iterations = iterations;
    call_.model().with_port(placement_.frame(), [&](const ErasedPort& port, const void* arguments) {
      launch_queue(port, arguments, survey_, request_);
    });
    avx2cuda_synchronize(nullptr);
  }

  std::optional<std::string> watch(const Step& step, std::int64_t end) {
    std::map<std::pair<int, std::int64_t>, std::int64_t> writers;
    Image before = placement_.save(input_);
    for (std::int64_t begin = 0; begin < end; begin += step.granule) {
      launch(Part::Chunk, {begin, std::min(begin + step.granule, step.count)});
      Image after = placement_.save(input_);
      for (const Spot& spot : differences(call_, before, after)) {
        for (std::int64_t at = spot.position; at < spot.position + spot.type.bytes; ++at) {
          if (before[spot.region][at] == after[spot.region][at]) continue;
          const auto [first, is_new] = writers.emplace(std::pair(spot.region, at), begin);
          if (is_new) continue;
          return text("the loop at ", step.where, " is promised to be parallel, but iterations ",
                      step.granule > 1 ? "from " : "", first->second, " and ", begin,
                      " both write ", spot.name(call_));
        }
      }
      before = std::move(after);
    }
    return std::nullopt;
  }

  const Call& call_;
  const Image& input_;
  Placement placement_;
  Queue survey_;
  std::unique_ptr<std::byte, void (*)(void*)> scratch_{nullptr, avx2cuda_device_free};
  LaunchRequest request_;
};

}  // namespace

std::optional<std::string> find_write_conflict(const Trial& trial) {
  Call call = trial.call;
  call.recipe.memory = Memory::Shared;
  return Replay(call, trial.input).find_conflict();
}

std::string promised_loop(const Call& call) {
  return std::ranges::find_if(call.survey.steps, &Step::rests_on_promise)->where;
}

}  // namespace avx2cuda::detail::verify
