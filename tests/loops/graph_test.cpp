// A captured call must see what its struct holds at each replay.
#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "kernels/programs.h"
#include "program_ports.h"

namespace {

#define ASSERT_CUDA(call) ASSERT_EQ(call, cudaSuccess)

TEST(CapturedCall, ReadsSizesAndPointersAtEachReplay) {
  constexpr int kCells = 4096;
  struct Data {
    float cells[3][kCells];
    Job job;
  };
  auto* const data = static_cast<Data*>(avx2cuda_alloc(sizeof(Data)));
  *data = {};
  std::fill_n(data->cells[0], kCells, 1000.0F);
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t instance = nullptr;
  ASSERT_CUDA(cudaStreamCreate(&stream));
  ASSERT_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  run_sizes_in_a_struct_lauto_async(nullptr, nullptr, nullptr, nullptr, nullptr, &data->job, 0, 0,
                                    nullptr, stream);
  ASSERT_CUDA(cudaStreamEndCapture(stream, &graph));
  ASSERT_CUDA(cudaGraphInstantiate(&instance, graph, 0));

  for (const int replay : {1, 2}) {
    const int rows = 20 * replay;
    float* const out = data->cells[replay];
    data->job = {.out = out,
                 .in = data->cells[0],
                 .starts = nullptr,
                 .picks = nullptr,
                 .n = 64,
                 .m = rows,
                 .step = 0};
    ASSERT_CUDA(cudaGraphLaunch(instance, stream));
    ASSERT_CUDA(cudaStreamSynchronize(stream));
    EXPECT_EQ(out[(64 * rows) - 1], 1001 - rows);
    EXPECT_EQ(std::count(out, out + kCells, 0.0F), kCells - (64 * rows));
  }
  cudaGraphExecDestroy(instance);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
  avx2cuda_free(data);
}

}  // namespace
