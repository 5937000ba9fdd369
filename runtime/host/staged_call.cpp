#include "host/staged_call.h"

#include <cmath>
#include <string>

#include "host/process.h"

namespace avx2cuda::detail {
namespace {

// Plain memory moves fastest in chunks that stay in a core's cache between the two copies, on every
// core. Pinned memory needs only enough threads to keep both directions of the bus busy.
constexpr std::int64_t kPlainChunkBytes = 2 * kMiB;
constexpr std::int64_t kPinnedChunkBytes = 8 * kMiB;
constexpr int kPinnedMembers = 4;

// Below this, waking the crew costs more than it saves.
constexpr std::int64_t kCrewBytes = 4 * kMiB;

Failure does_not_fit(std::int64_t bytes, std::int64_t limit) {
  const std::string room =
      bytes > limit ? "the limit is " + std::to_string(limit) : "the device has less to spare";
  return {AVX2CUDA_ERROR_OUT_OF_MEMORY, "",
          "out of memory: " + std::to_string(bytes) +
              " bytes of host data must be on the device at once, and " + room};
}

// Throws unless the stage has room for its layout.
void make_room(Stage& stage, std::int64_t limit) {
  const Layout& layout = stage.layout();
  if (layout.data_bytes() > limit || !stage.try_reserve(layout.buffer_bytes())) {
    throw does_not_fit(layout.data_bytes(), limit);
  }
}

// Moves the transfers of one stage in one direction.
class TransferJob final : public Crew::Job {
 public:
  using Move = void (Channel::*)(const Stage&, const Transfer&);

  TransferJob(const Stage& stage, std::span<const Transfer> transfers, Move move)
      : stage_(stage), transfers_(transfers), move_(move) {}

  void begin(Station& station) override { station.channel.reserve(); }
  void run(Station& station, std::int64_t task) override {
    (station.channel.*move_)(stage_, transfers_[task]);
    station.channel.finish();
  }

 private:
  const Stage& stage_;
  std::span<const Transfer> transfers_;
  Move move_;
};

// How a step is cut up.
struct Chunking {
  std::int64_t iterations = 0;  // of each chunk but the last
  std::int64_t chunks = 1;
  std::int64_t bytes = 0;  // of a typical chunk
  int members = 1;
  std::int64_t step_bytes = 0;
};

// Runs each chunk of a step on a stage of its own, so that the members' copies and kernels overlap.
class ChunkJob final : public Crew::Job {
 public:
  ChunkJob(const Call& call, const LaunchRequest& request, const Chunking& chunking,
           std::int64_t limit)
      : call_(call),
        request_(request),
        step_(call.survey.steps[request.step]),
        chunking_(chunking),
        share_(limit / chunking.members) {}

  // Reserving here, not with a member's first chunk, makes the first call do all the allocating.
  void begin(Station& station) override {
    if (call_.placement.stages_plain) station.channel.reserve();
    station.stage.try_reserve(chunking_.bytes + (chunking_.bytes / 8) + (16 * kPageBytes));
  }

  void run(Station& station, std::int64_t task) override {
    const std::int64_t first = task * chunking_.iterations;
    run_range(station, {first, first + std::min(chunking_.iterations, step_.count - first)});
  }

 private:
  // Iterations differ in what they touch, so a chunk can turn out too large.
  void run_range(Station& station, Range iterations) {
    LaunchRequest request = request_;
    request.part = Part::Chunk;
    request.iterations = iterations;
    Layout& layout = station.stage.layout();
    layout.arrange(call_, request);
    if (iterations.size() > step_.granule &&
        (layout.data_bytes() > share_ || !station.stage.try_reserve(layout.buffer_bytes()))) {
      const std::int64_t granules =
          std::max<std::int64_t>(iterations.size() / step_.granule / 2, 1);
      const std::int64_t middle = iterations.begin + (granules * step_.granule);
      run_range(station, {iterations.begin, middle});
      run_range(station, {middle, iterations.end});
      return;
    }
    make_room(station.stage, share_ * chunking_.members);
    station.run(call_, request);
  }

  const Call& call_;
  const LaunchRequest& request_;
  const Step& step_;
  const Chunking& chunking_;
  std::int64_t share_;  // of the limit, for each member
};

class StagedCall {
 public:
  StagedCall(const Call& call, const LaunchRequest& request, Station& own, Crew& crew)
      : call_(call), request_(request), own_(own), crew_(crew) {
    const std::size_t limit = process().memory_limit();
    if (limit != 0 && limit < INT64_MAX) limit_ = static_cast<std::int64_t>(limit);
  }

  void run() {
    Layout& layout = own_.stage.layout();
    const std::int64_t bytes = measure(request_);
    if (can_stream() && bytes >= kCrewBytes) {
      if (bytes > limit_ || streaming_pays(bytes)) {
        stream();
        return;
      }
      measure(request_);
    }
    if (can_stream() && (bytes > limit_ || !own_.stage.try_reserve(layout.buffer_bytes()))) {
      stream();
    } else {
      run_in_one_piece(request_);
    }
  }

 private:
  std::int64_t measure(const LaunchRequest& request) {
    own_.stage.layout().arrange(call_, request);
    return own_.stage.layout().data_bytes();
  }

  // Steps that run apart see the same data at different addresses, so no pointer may outlive one.
  bool can_stream() const {
    return call_.survey.verdict == Verdict::Parallel && !call_.port.result_is_pointer &&
           !call_.placement.clipped;
  }

  // It does not if steps share data, which would cross the bus for each of them.
  bool streaming_pays(std::int64_t bytes) {
    constexpr std::size_t kMostSteps = 32;
    if (call_.survey.steps.size() > kMostSteps) return false;
    std::int64_t moved = 0;
    std::int64_t chunked = 0;
    for (int step = 0; step < std::ssize(call_.survey.steps); ++step) {
      if (!call_.survey.steps[step].launches) continue;
      const Chunking chunking = cut(step);
      moved += chunking.step_bytes;
      if (moved > bytes + (bytes / 4)) return false;
      if (chunking.chunks > 1) chunked += chunking.step_bytes;
    }
    return chunked > bytes / 2;
  }

  LaunchRequest request_for(Part part, int step, Range iterations = {}) const {
    LaunchRequest request = request_;
    request.part = part;
    request.step = step;
    request.iterations = iterations;
    return request;
  }

  // Takes a chunk's bytes to be what one granule needs, plus so much for each further iteration.
  Chunking cut(int index) {
    const Step& step = call_.survey.steps[index];
    Chunking chunking;
    chunking.step_bytes = measure(request_for(Part::Step, index));
    if (!step.chunkable || step.count <= step.granule) return chunking;

    const auto bytes_of = [&](std::int64_t granules) {
      const std::int64_t first = step.count / 2 / step.granule * step.granule;
      const Range iterations{first, std::min(first + (granules * step.granule), step.count)};
      return measure(request_for(Part::Chunk, index, iterations));
    };
    const std::int64_t least = bytes_of(1);
    // What every chunk needs again, such as a table or a halo, should be a small part of it.
    const std::int64_t repeated =
        std::clamp((2 * least) - bytes_of(2), std::int64_t{0}, INT64_MAX / 8);
    const bool plain = call_.placement.stages_plain;
    const std::int64_t wanted =
        std::max({plain ? kPlainChunkBytes : kPinnedChunkBytes, 8 * repeated, least});
    const int members = plain ? Crew::largest() : std::min(Crew::largest(), kPinnedMembers);
    chunking.bytes = std::min(wanted, std::max(limit_ / members, std::min(8 * repeated, limit_)));
    chunking.bytes = std::max(chunking.bytes, least);
    if (chunking.bytes >= chunking.step_bytes) return chunking;

    const double fraction = static_cast<double>(chunking.bytes - least) /
                            static_cast<double>(chunking.step_bytes - least);
    const std::int64_t more_granules = (step.count - 1) / step.granule;
    chunking.iterations =
        (1 + std::llround(std::floor(fraction * static_cast<double>(more_granules)))) *
        step.granule;
    chunking.chunks = ((step.count - 1) / chunking.iterations) + 1;
    // Many large stages could exhaust a device that one of them would fit.
    const std::int64_t room = std::min(limit_, 512 * kMiB);
    chunking.members = static_cast<int>(
        std::clamp<std::int64_t>(room / std::max<std::int64_t>(chunking.bytes, 1), 1, members));
    return chunking;
  }

  void stream() {
    call_.backend.wait_for_earlier_work();
    for (int index = 0; index < std::ssize(call_.survey.steps); ++index) {
      const Step& step = call_.survey.steps[index];
      if (!step.launches) continue;
      Chunking chunking = cut(index);
      const LaunchRequest request = request_for(Part::Step, index);
      if (chunking.chunks == 1) {
        const bool fits = measure(request) <= limit_ &&
                          own_.stage.try_reserve(own_.stage.layout().buffer_bytes());
        if (fits || !step.chunkable) {
          run_in_one_piece(request);
          continue;
        }
        chunking.iterations = step.count;  // the job halves it until it fits
        chunking.bytes = 0;
      }
      ChunkJob job(call_, request, chunking, limit_);
      crew_.run(job, chunking.chunks, chunking.members, own_);
      if (step.reduces) {
        call_.backend.launch(call_.port, call_.arguments, call_.survey,
                             request_for(Part::Finish, index));
        call_.backend.wait();
      }
    }
  }

  // The stage's layout is arranged for the request.
  void run_in_one_piece(LaunchRequest request) {
    Stage& stage = own_.stage;
    make_room(stage, limit_);
    const bool large = stage.layout().data_bytes() >= kCrewBytes;
    if (large || call_.placement.stages_pinned) call_.backend.wait_for_earlier_work();
    if (!large) {
      own_.run(call_, request);
      return;
    }
    stage.prepare(call_);
    move_together(stage.layout().uploads(), &Channel::upload);
    request.addresses = stage.addresses();
    call_.backend.launch(call_.port, call_.arguments, call_.survey, request);
    call_.backend.wait();
    move_together(stage.layout().downloads(), &Channel::download);
  }

  void move_together(std::span<const Transfer> transfers, TransferJob::Move move) {
    TransferJob job(own_.stage, transfers, move);
    crew_.run(job, std::ssize(transfers), Crew::largest(), own_);
  }

  const Call& call_;
  const LaunchRequest& request_;
  Station& own_;
  Crew& crew_;
  std::int64_t limit_ = INT64_MAX;
};

}  // namespace

void run_staged(const Call& call, const LaunchRequest& request, Station& own, Crew& crew) {
  StagedCall(call, request, own, crew).run();
}

}  // namespace avx2cuda::detail
