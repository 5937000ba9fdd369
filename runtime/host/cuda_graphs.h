// Long runs of launches that come again and again go to the GPU as one graph.
#pragma once

#include <cuda_runtime_api.h>

#include <list>
#include <mutex>
#include <vector>

#include "schedule/launch.h"

namespace avx2cuda::detail {

// Of one context.
class Graphs {
 public:
  static bool could_serve(const Queue& queue, const LaunchRequest& request);

  // False if the caller is to launch the steps itself.
  bool launch(const ErasedPort& port, const void* arguments, const Queue& queue,
              const LaunchRequest& request);

 private:
  struct Run {
    std::vector<std::uint64_t> key;  // all that its launches depend on
    int sightings = 0;
    cudaGraphExec_t graph = nullptr;
    std::int64_t launches = 0;
    std::int64_t launches_in_blocks = 0;
    std::int64_t max_groups = 0;
  };

  void describe(const ErasedPort& port, const void* arguments, const Queue& queue,
                const LaunchRequest& request);
  static void capture(const ErasedPort& port, const void* arguments, const Queue& queue,
                      LaunchRequest request, Run& run);

  std::mutex mutex_;
  std::vector<std::uint64_t> key_;
  std::list<Run> runs_;  // the most recent first
};

}  // namespace avx2cuda::detail
