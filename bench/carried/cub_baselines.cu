#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "cub_baselines.h"
#include "timing.h"

namespace bench {
namespace {

struct IsAbove {
  __device__ bool operator()(float x) const { return x > threshold; }

  float threshold;
};

}  // namespace

void cub_scan(CubScratch scratch, const std::uint32_t* in, std::uint32_t* out, int n) {
  check(cub::DeviceScan::InclusiveSum(scratch.memory, scratch.bytes, in, out, n));
}

void cub_sum(CubScratch scratch, const std::uint32_t* in, std::uint32_t* sum, int n) {
  check(cub::DeviceReduce::Sum(scratch.memory, scratch.bytes, in, sum, n));
}

void cub_select(CubScratch scratch, const float* in, float* out, int* count, int n,
                float threshold) {
  check(
      cub::DeviceSelect::If(scratch.memory, scratch.bytes, in, out, count, n, IsAbove{threshold}));
}

void cub_histogram(CubScratch scratch, const std::uint8_t* bytes, std::uint32_t* counts, int n) {
  check(cub::DeviceHistogram::HistogramEven(scratch.memory, scratch.bytes, bytes, counts, 257, 0,
                                            256, n));
}

}  // namespace bench
