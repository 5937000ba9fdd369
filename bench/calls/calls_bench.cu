// Times calls on resident data against the same launches written by hand: see docs/host-runtime.md.
#include <cusparse.h>
#include <sys/resource.h>

#include <cstdio>
#include <cstring>
#include <random>
#include <string>

#include "../timing.h"
#include "calls.h"
#include "calls_cuda.h"

namespace {

using bench::check;

constexpr int kBlock = 256;

template <class T>
class OnDevice {
 public:
  explicit OnDevice(const std::vector<T>& values) : size_(values.size()) {
    check(cudaMalloc(&data_, size_ * sizeof(T)));
    check(cudaMemcpy(data_, values.data(), size_ * sizeof(T), cudaMemcpyHostToDevice));
  }
  ~OnDevice() { cudaFree(data_); }
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;

  operator T*() const { return data_; }

  void expect(const std::vector<T>& expected) const {
    std::vector<T> found(size_);
    check(cudaMemcpy(found.data(), data_, size_ * sizeof(T), cudaMemcpyDeviceToHost));
    if (std::memcmp(found.data(), expected.data(), size_ * sizeof(T)) != 0)
      throw std::runtime_error("a port differs from its original");
  }

 private:
  std::size_t size_;
  T* data_ = nullptr;
};

std::vector<float> random_floats(std::size_t size) {
  std::minstd_rand random(1);
  std::vector<float> values(size);
  for (float& value : values) value = std::uniform_real_distribution<float>(-1, 1)(random);
  return values;
}

void wait() { check(cudaStreamSynchronize(cudaStreamPerThread)); }

template <class Kernel, class... Arguments>
void launch(Kernel kernel, dim3 blocks, Arguments... arguments) {
  kernel<<<blocks, kBlock, 0, cudaStreamPerThread>>>(arguments...);
}

__global__ void scale_kernel(float* x, float factor) {
  x[blockIdx.x * kBlock + threadIdx.x] *= factor;
}

__global__ void relax_kernel(const float* in, float* out, int flip) {
  const unsigned i = blockIdx.x * kBlock + threadIdx.x;
  out[i] = fmaf(in[i ^ flip], 0.5F, 0.5F);
}

// A block for each row of 1,024, and four cells for each thread.
__global__ void diffuse_kernel(const float* from, float* to, int side) {
  const int x = 4 * static_cast<int>(threadIdx.x);
  if (x < 8 || x >= side - 8) return;
  const int place = (static_cast<int>(blockIdx.x) + 1) * side + x;
  const auto at = [&](int offset) {
    return *reinterpret_cast<const float4*>(from + place + offset);
  };
  const float4 own = at(0);
  const float4 up = at(-side);
  const float4 down = at(side);
  *reinterpret_cast<float4*>(to + place) = {0.25F * ((from[place - 1] + own.y) + (up.x + down.x)),
                                            0.25F * ((own.x + own.z) + (up.y + down.y)),
                                            0.25F * ((own.y + own.w) + (up.z + down.z)),
                                            0.25F * ((own.z + from[place + 4]) + (up.w + down.w))};
}

class Benchmark {
 public:
  int run() {
    std::printf("| Call | By hand, µs | Port, µs | Measured | At most | Verdict |\n");
    std::printf("| --- | --- | --- | --- | --- | --- |\n");
    many_steps();
    one_kernel();
    small_kernels();
    stencil();
    sparse();
    return missed_ ? 1 : 0;
  }

 private:
  void row(const char* name, const std::string& times, double measured, double most,
           const char* unit) {
    missed_ |= measured > most;
    std::printf("| %s | %s | %.2f%s | %g%s | %s |\n", name, times.c_str(), measured, unit, most,
                unit, measured > most ? "**missed**" : "met");
  }

  static std::string cells(const bench::Times& times) {
    char text[64];
    std::snprintf(text, sizeof text, "%.1f | %.1f", times.baseline, times.port);
    return text;
  }

  void ratio(const char* name, const bench::Times& times, double most) {
    row(name, cells(times), times.port / times.baseline, most, "×");
  }

  // It comes first, while the peak of the process's memory is still low.
  void many_steps() {
    constexpr int kSide = 32;
    const OnDevice from(random_floats(kSide * kSide));
    const OnDevice to(random_floats(kSide * kSide));
    const auto peak_megabytes = [] {
      rusage usage{};
      getrusage(RUSAGE_SELF, &usage);
      return static_cast<double>(usage.ru_maxrss) / 1000;
    };
    const auto seconds_of = [&](int steps) {
      const auto start = std::chrono::steady_clock::now();
      diffuse_cuda(from, to, kSide, steps);
      return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };
    seconds_of(2);
    const double before = peak_megabytes();
    const double tenth = seconds_of(100'000);
    const double all = seconds_of(1'000'000);
    row("host memory for a million steps", "– | –", peak_megabytes() - before, 50, " MB");
    ratio("a million steps, against 10 calls of 100,000", {1e7 * tenth, 1e6 * all}, 1.1);
  }

  void one_kernel() {
    constexpr int kSize = 1024;
    const OnDevice x(random_floats(kSize));
    const bench::Times times = bench::time_both(
        [&] { launch(scale_kernel, kSize / kBlock, static_cast<float*>(x), 1.0F); },
        [&] { scale_cuda_async(x, kSize, 1, cudaStreamPerThread); }, 2001, wait);
    row("one kernel, host time to enqueue", cells(times), times.port - times.baseline, 2, " µs");
  }

  void small_kernels() {
    constexpr int kSize = 4096;
    constexpr int kRounds = 125;
    std::vector<float> values = random_floats(kSize);
    std::vector<float> between(kSize);
    const OnDevice x(values);
    const OnDevice y(between);
    relax(values.data(), between.data(), kSize, 3);
    relax_cuda(x, y, kSize, 3);
    x.expect(values);
    const auto by_hand = [&] {
      for (int round = 0; round < kRounds; ++round) {
        launch(relax_kernel, kSize / kBlock, static_cast<float*>(x), static_cast<float*>(y), 0);
        launch(relax_kernel, kSize / kBlock, static_cast<float*>(y), static_cast<float*>(x),
               kSize - 8);
      }
      wait();
    };
    ratio("250 small kernels",
          bench::time_both(by_hand, [&] { relax_cuda(x, y, kSize, kRounds); }, 101), 1.2);
  }

  void stencil() {
    constexpr int kSide = 1024;
    constexpr int kSteps = 1000;
    std::vector<float> first = random_floats(std::size_t{kSide} * kSide);
    std::vector<float> second = first;
    const OnDevice from(first);
    const OnDevice to(second);
    diffuse(first.data(), second.data(), kSide, kSteps);
    diffuse_cuda(from, to, kSide, kSteps);
    from.expect(first);
    const auto by_hand = [&] {
      float* buffers[] = {from, to};
      for (int step = 0; step < kSteps; ++step)
        launch(diffuse_kernel, kSide - 2, buffers[step % 2], buffers[1 - step % 2], kSide);
      wait();
    };
    ratio("1,000 steps of a 1024² stencil",
          bench::time_both(by_hand, [&] { diffuse_cuda(from, to, kSide, kSteps); }, 21), 1);
  }

  // Rows have 1 to 63 entries, in columns near the diagonal.
  void sparse() {
    constexpr int kRows = 1'000'000;
    std::minstd_rand random(2);
    std::vector<int> starts{0};
    std::vector<int> columns;
    for (int row = 0; row < kRows; ++row) {
      int column = std::clamp(row - 1000, 0, kRows - 4096);
      for (auto k = random() % 63 + 1; k > 0; --k)
        columns.push_back(column += static_cast<int>(random() % 63) + 1);
      starts.push_back(static_cast<int>(columns.size()));
    }
    const std::vector<float> entries = random_floats(columns.size());
    const std::vector<float> vector = random_floats(kRows);
    std::vector<float> product(kRows);
    const OnDevice values(entries);
    const OnDevice places(columns);
    const OnDevice bounds(starts);
    const OnDevice x(vector);
    const OnDevice y(product);
    const auto port = [&] { sparse_product_cuda(values, places, bounds, x, y, kRows); };
    sparse_product(entries.data(), columns.data(), starts.data(), vector.data(), product.data(),
                   kRows);
    port();
    y.expect(product);
    bounds.expect(starts);

    const auto succeed = [](cusparseStatus_t status) {
      if (status != CUSPARSE_STATUS_SUCCESS)
        throw std::runtime_error(cusparseGetErrorString(status));
    };
    cusparseHandle_t handle = nullptr;
    cusparseSpMatDescr_t matrix = nullptr;
    cusparseDnVecDescr_t in = nullptr;
    cusparseDnVecDescr_t out = nullptr;
    succeed(cusparseCreate(&handle));
    succeed(cusparseSetStream(handle, cudaStreamPerThread));
    succeed(cusparseCreateCsr(&matrix, kRows, kRows, starts.back(), bounds, places, values,
                              CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                              CUDA_R_32F));
    succeed(cusparseCreateDnVec(&in, kRows, x, CUDA_R_32F));
    succeed(cusparseCreateDnVec(&out, kRows, y, CUDA_R_32F));
    const float one = 1;
    const float zero = 0;
    const auto with = [&](auto function, auto last) {
      succeed(function(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix, in, &zero, out,
                       CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, last));
    };
    std::size_t bytes = 0;
    with(cusparseSpMV_bufferSize, &bytes);
    const OnDevice buffer{std::vector<float>(bytes / sizeof(float) + 1)};
    const auto library = [&] {
      with(cusparseSpMV, static_cast<float*>(buffer));
      wait();
    };
    ratio("CSR times a vector, a million rows, against cuSPARSE",
          bench::time_both(library, port, 51), 2);
  }

  bool missed_ = false;
};

}  // namespace

int main() try { return Benchmark().run(); } catch (const std::exception& error) {
  std::fprintf(stderr, "calls_bench: %s\n", error.what());
  return 2;
}
