// Times the translated 4x4 inverse on host memory against cudaMemcpy in and out, and a small call
// against a bare launch and wait.
#include <cuda_runtime.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "../timing.h"
#include "inverse4x4/inverse.h"
#include "inverse_cuda.h"

namespace {

constexpr std::size_t kMatrixBytes = 16 * sizeof(float);
constexpr std::size_t kMostBytes = std::size_t{256} << 20;
constexpr int kLargeRounds = 15;
constexpr int kSmallRounds = 2001;

using bench::Action, bench::check, bench::time_both, bench::Times;
using Floats = std::unique_ptr<float[], void (*)(void*)>;

Floats pageable_floats() { return {static_cast<float*>(std::malloc(kMostBytes)), std::free}; }

Floats shared_floats() { return {static_cast<float*>(avx2cuda_alloc(kMostBytes)), avx2cuda_free}; }

Floats pinned_floats() {
  float* memory = nullptr;
  check(cudaMallocHost(&memory, kMostBytes));
  return {memory, [](void* pinned) { cudaFreeHost(pinned); }};
}

Floats device_floats() {
  return {static_cast<float*>(avx2cuda_device_alloc(kMostBytes)), avx2cuda_device_free};
}

__global__ void empty_kernel() {}

class Benchmark {
 public:
  Benchmark() {
    std::minstd_rand random(1);
    std::uniform_real_distribution<float> element(-1, 1);
    for (std::size_t i = 0; i < kMostBytes / sizeof(float); ++i) {
      const bool diagonal = i % 16 % 5 == 0;  // kept dominant, so that no result is a NaN
      input_[i] = element(random) + (diagonal ? 5.0F : 0.0F);
    }
    invert4x4(input_.get(), expected_.get(), kMostBytes / kMatrixBytes);
  }

  // `target` is the least speed-up that is promised at the largest size, or 0.
  void time_host_memory(const char* kind, Floats (*allocate)(), double target) {
    const Floats in = allocate();
    const Floats out = allocate();
    std::memcpy(in.get(), input_.get(), kMostBytes);
    for (std::size_t bytes = kMostBytes; bytes >= kMostBytes / 4096; bytes /= 8) {
      const std::size_t count = bytes / kMatrixBytes;
      const Action port = [&] { invert4x4_cuda(in.get(), out.get(), count); };
      const Action copies = [&] {
        check(cudaMemcpy(device_in_.get(), in.get(), bytes, cudaMemcpyHostToDevice));
        invert4x4_cuda_async(device_in_.get(), device_out_.get(), count, nullptr);
        check(cudaMemcpy(out.get(), device_out_.get(), bytes, cudaMemcpyDeviceToHost));
      };
      const Times times = time_both(copies, port, kLargeRounds);
      std::memset(out.get(), 0xff, bytes);
      port();
      check_result(out.get(), bytes);

      const double speed_up = times.baseline / times.port;
      std::printf("| %s | %zu | %.0f | %.0f | %.2fx |", kind, bytes / 1024, times.baseline,
                  times.port, speed_up);
      if (bytes == kMostBytes && target > 0) print_target(">=", target, speed_up >= target);
      std::printf(" |\n");
    }
  }

  void time_small_call() {
    constexpr std::size_t kCount = 16;
    constexpr double kTarget = 2;
    avx2cuda_copy(device_in_.get(), input_.get(), kCount * kMatrixBytes);
    check(cudaMemset(device_out_.get(), 0xff, kCount * kMatrixBytes));
    const Action bare = [] {
      empty_kernel<<<1, 32>>>();
      check(cudaStreamSynchronize(nullptr));
    };
    const Action port = [&] { invert4x4_cuda(device_in_.get(), device_out_.get(), kCount); };
    const Times times = time_both(bare, port, kSmallRounds);
    float out[16 * kCount];
    avx2cuda_copy(out, device_out_.get(), sizeof out);
    check_result(out, sizeof out);

    const double cost = times.port / times.baseline;
    std::printf("| device | %zu | %.1f | %.1f | %.2fx |", kCount, times.baseline, times.port, cost);
    print_target("<=", kTarget, cost <= kTarget);
    std::printf(" |\n");
  }

  bool met_all_targets() const { return met_all_targets_; }

 private:
  void check_result(const float* out, std::size_t bytes) const {
    if (std::memcmp(out, expected_.get(), bytes) != 0) {
      throw std::runtime_error("the port's result differs from the CPU's");
    }
  }

  void print_target(const char* relation, double target, bool met) {
    std::printf(" %s %gx: %s", relation, target, met ? "met" : "MISSED");
    met_all_targets_ = met_all_targets_ && met;
  }

  Floats input_ = pageable_floats();
  Floats expected_ = pageable_floats();
  Floats device_in_ = device_floats();
  Floats device_out_ = device_floats();
  bool met_all_targets_ = true;
};

bool run() {
  cudaDeviceProp gpu{};
  check(cudaGetDeviceProperties(&gpu, 0));
  std::printf("%s, %u CPU threads. Medians of wall-clock time.\n\n", gpu.name,
              std::thread::hardware_concurrency());
  Benchmark benchmark;

  std::printf(
      "| Memory | KiB each way | cudaMemcpy in and out, us | Call, us | Speed-up | Target |\n");
  std::printf("| --- | --- | --- | --- | --- | --- |\n");
  benchmark.time_host_memory("pageable", pageable_floats, 4);
  benchmark.time_host_memory("pinned", pinned_floats, 1.15);
  benchmark.time_host_memory("avx2cuda_alloc", shared_floats, 0);

  std::printf("\n| Memory | Matrices | Bare launch and wait, us | Call, us | Cost | Target |\n");
  std::printf("| --- | --- | --- | --- | --- | --- |\n");
  benchmark.time_small_call();
  return benchmark.met_all_targets();
}

}  // namespace

int main() {
  try {
    return run() ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "host_memory_bench: %s\n", error.what());
    return 2;
  }
}
