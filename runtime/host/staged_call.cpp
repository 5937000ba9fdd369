#include "host/staged_call.h"

#include <string>

#include "host/chunking.h"
#include "host/process.h"

namespace avx2cuda::detail {
namespace {

// Below this, waking the crew costs more than it saves.
constexpr std::int64_t kCrewBytes = 2 * kMiB;

Failure does_not_fit(std::int64_t bytes, std::int64_t limit) {
  const std::string room =
      bytes > limit ? "the limit is " + std::to_string(limit) : "the device has less to spare";
  return {AVX2CUDA_ERROR_OUT_OF_MEMORY, "",
          "out of memory: " + std::to_string(bytes) +
              " bytes of host data must be on the device at once, and " + room};
}

// Reserves the memory for the stage's layout if it can.
bool has_room(Stage& stage, std::int64_t limit) {
  return stage.layout().data_bytes() <= limit && stage.try_reserve(stage.layout().buffer_bytes());
}

void make_room(Stage& stage, std::int64_t limit) {
  if (!has_room(stage, limit)) throw does_not_fit(stage.layout().data_bytes(), limit);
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

// Runs each chunk of a step on a stage of its own, so that the members' copies and kernels overlap.
class ChunkJob final : public Crew::Job {
 public:
  ChunkJob(const Call& call, const LaunchRequest& request, const Chunking& chunking,
           std::int64_t limit)
      : call_(call),
        request_(request),
        step_(call.queue.steps[request.step]),
        chunking_(chunking),
        share_(limit / chunking.members) {}

  // Chunks vary, and which of them a member gets is chance; the first call allocates for any.
  void begin(Station& station) override {
    if (call_.placement.stages_plain) station.channel.reserve();
    station.stage.try_reserve(chunking_.bytes + (chunking_.bytes / 8) + (16 * kPageBytes));
  }

  void run(Station& station, std::int64_t task) override {
    const std::int64_t first = task * chunking_.iterations;
    run_range(station, {first, first + std::min(chunking_.iterations, step_.count - first)});
  }

  void give_up() override { turns_.give_up(); }

 private:
  // Iterations differ in what they touch, so a chunk can turn out too large.
  void run_range(Station& station, Range iterations) {
    const LaunchRequest request = part_of_call(request_, Part::Chunk, request_.step, iterations);
    station.stage.layout().arrange(call_, request);
    if (iterations.size() > step_.granule && !has_room(station.stage, share_)) {
      const std::int64_t granules =
          std::max<std::int64_t>(iterations.size() / step_.granule / 2, 1);
      const std::int64_t middle = iterations.begin + (granules * step_.granule);
      run_range(station, {iterations.begin, middle});
      run_range(station, {middle, iterations.end});
      return;
    }
    make_room(station.stage, share_ * chunking_.members);
    station.run(call_, request, step_.carries ? &turns_ : nullptr);
  }

  const Call& call_;
  const LaunchRequest& request_;
  const Step& step_;
  const Chunking& chunking_;
  std::int64_t share_;  // of the limit, for each member
  Turns turns_;
};

class StagedCall {
 public:
  StagedCall(const Call& call, const LaunchRequest& request, Station& own, Crew& crew)
      : call_(call), request_(request), own_(own), crew_(crew) {
    const std::size_t limit = process().memory_limit();
    if (limit != 0 && limit < INT64_MAX) limit_ = static_cast<std::int64_t>(limit);
  }

  void run() {
    const std::int64_t bytes = measure(request_);
    if (can_stream() && bytes >= kCrewBytes) {
      if (streaming_pays(bytes)) {
        stream();
        return;
      }
      measure(request_);
    }
    if (can_stream() && !has_room(own_.stage, limit_)) {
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
    return request_.part == Part::Everything && call_.queue.verdict == Verdict::Parallel &&
           !call_.port.result_is_pointer && !call_.queue.frame_holds_pointers &&
           !call_.placement.clipped;
  }

  // It does not if steps share data, which would cross the bus for each of them.
  bool streaming_pays(std::int64_t bytes) {
    constexpr std::size_t kMostSteps = 32;
    if (call_.queue.steps.size() > kMostSteps) return false;
    std::int64_t moved = 0;
    std::int64_t chunked = 0;
    for (int step = 0; step < std::ssize(call_.queue.steps); ++step) {
      if (!call_.queue.steps[step].launches) continue;
      const Chunking chunking = cut_step(call_, step, limit_, own_.stage.layout());
      moved += chunking.step_bytes;
      if (moved > bytes + (bytes / 4)) return false;
      if (chunking.is_faster) chunked += chunking.step_bytes;
    }
    return chunked > bytes / 2;
  }

  void stream() {
    call_.backend.wait_for_earlier_work();
    for (int index = 0; index < std::ssize(call_.queue.steps); ++index) {
      const Step& step = call_.queue.steps[index];
      if (!step.launches) continue;
      Chunking chunking = cut_step(call_, index, limit_, own_.stage.layout());
      const LaunchRequest request = part_of_call(request_, Part::Step, index);
      if (!chunking.is_faster) {
        measure(request);
        if (!step.chunkable || has_room(own_.stage, limit_)) {
          run_in_one_piece(request);
          continue;
        }
      }
      if (chunking.chunks == 1) {
        chunking.iterations = step.count;  // the job halves it until it fits
        chunking.bytes = 0;
      }
      ChunkJob job(call_, request, chunking, limit_);
      crew_.run(job, chunking.chunks, chunking.members, own_);
      if (step.reduces) {
        call_.backend.launch(call_.port, call_.arguments, call_.queue,
                             part_of_call(request_, Part::Finish, index));
        call_.backend.wait();
      }
    }
  }

  // The stage's layout is arranged for the request.
  void run_in_one_piece(LaunchRequest request) {
    Stage& stage = own_.stage;
    make_room(stage, limit_);
    const bool shared = stage.layout().data_bytes() >= kCrewBytes && stage.layout().bounces(call_);
    // Even a direct copy needs this: the driver reads a small one's source as it is enqueued.
    if (shared || call_.placement.stages_pinned) call_.backend.wait_for_earlier_work();
    if (!shared) {
      own_.run(call_, request);
      return;
    }
    stage.prepare(call_);
    move_together(stage.layout().uploads(), &Channel::upload);
    request.addresses = stage.addresses();
    call_.backend.launch(call_.port, call_.arguments, call_.queue, request);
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
