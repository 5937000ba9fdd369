#include "host/cuda_graphs.h"

#include <avx2cuda/port/callers_mxcsr.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "host/cuda_errors.h"

namespace avx2cuda::detail {
namespace {

constexpr std::size_t kFewestSteps = 16;
constexpr std::size_t kMostRuns = 32;
// Making a graph costs as much as launching its kernels several times.
constexpr int kSightingsWorthAGraph = 3;

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

}  // namespace

bool Graphs::could_serve(const Queue& queue, const LaunchRequest& request) {
  return queue.steps.size() >= kFewestSteps && queue.verdict == Verdict::Parallel &&
         request.part == Part::Everything && request.page_cache.mailbox == nullptr &&
         queue.argument_store == nullptr && std::ranges::all_of(queue.steps, [](const Step& step) {
           return step.order.kind == Order::Kind::AtOnce;
         });
}

void Graphs::describe(const ErasedPort& port, const void* arguments, const Queue& queue,
                      const LaunchRequest& request) {
  const auto word = [](auto pointer) { return reinterpret_cast<std::uint64_t>(pointer); };
  key_ = {word(port.schedule),  callers_mxcsr() & mxcsr::kModes,
          word(request.frame),  word(request.partials),
          word(request.result), request.addresses.size()};
  key_.insert(key_.end(), request.addresses.begin(), request.addresses.end());
  const std::size_t first = key_.size();
  key_.resize(first + (port.argument_bytes / sizeof(std::uint64_t)) + 1);
  std::memcpy(&key_[first], arguments, port.argument_bytes);
  for (const Step& step : queue.steps)
    key_.insert(key_.end(),
                {word(step.run), step.launches ? static_cast<std::uint64_t>(step.count) : 0});
  key_.insert(key_.end(), queue.closures.begin(), queue.closures.end());
}

bool Graphs::launch(const ErasedPort& port, const void* arguments, const Queue& queue,
                    const LaunchRequest& request) {
  const std::lock_guard lock(mutex_);
  describe(port, arguments, queue, request);
  auto found = std::ranges::find(runs_, key_, &Run::key);
  if (found == runs_.end()) {
    if (runs_.size() < kMostRuns) runs_.emplace_back();
    found = std::prev(runs_.end());
    if (found->graph != nullptr) check(cudaGraphExecDestroy(found->graph));
    found->key.swap(key_);
    found->sightings = 0;
    found->graph = nullptr;
  }
  runs_.splice(runs_.begin(), runs_, found);
  Run& run = runs_.front();
  if (run.graph == nullptr) {
    if (++run.sightings < kSightingsWorthAGraph) return false;
    capture(port, arguments, queue, request, run);
  }
  check(cudaGraphLaunch(run.graph, static_cast<cudaStream_t>(request.stream)));
  if (request.tally != nullptr)
    request.tally->add_launches(run.launches, run.launches_in_blocks, run.max_groups);
  return true;
}

void Graphs::capture(const ErasedPort& port, const void* arguments, const Queue& queue,
                     LaunchRequest request, Run& run) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  const Owned<cudaStream_t> owned_stream(stream, cudaStreamDestroy);
  Tally tally;
  request.stream = stream;
  request.tally = &tally;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  launch_queue(port, arguments, queue, request);
  cudaGraph_t graph = nullptr;
  check(cudaStreamEndCapture(stream, &graph));
  const Owned<cudaGraph_t> owned_graph(graph, cudaGraphDestroy);
  check(cudaGraphInstantiateWithFlags(&run.graph, graph, 0));
  run.launches = tally.launches;
  run.launches_in_blocks = tally.launches_in_blocks;
  run.max_groups = tally.max_groups;
}

}  // namespace avx2cuda::detail
