// The threads of a schedule that runs on the device, and how they share out a step's iterations.
// On the GPU they are one grid, all of which is resident. On the emulator the host stands for them.
#pragma once

#include <avx2cuda/port/device_check.h>
#include <avx2cuda/port/launcher.h>

#if AVX2CUDA_GPU
#include <cooperative_groups.h>
#endif

namespace avx2cuda::detail {
inline namespace AVX2CUDA_BACKEND {

// What a block's leader works on, and tells the others.
struct BlockMemory {
  DeviceCheck check;
  std::uint64_t message;
};

#if AVX2CUDA_GPU

class DeviceGrid {
 public:
  static constexpr int kBlockThreads = 512;

  AVX2CUDA_DEVICE explicit DeviceGrid(LaunchSite& site) : site_(site) {}

  static AVX2CUDA_DEVICE BlockMemory& memory() {
    __shared__ BlockMemory shared;
    return shared;
  }

  static AVX2CUDA_DEVICE bool is_leader() { return threadIdx.x == 0; }

  static AVX2CUDA_DEVICE std::uint64_t from_leader(std::uint64_t value) {
    __syncthreads();
    if (is_leader()) memory().message = value;
    __syncthreads();
    return memory().message;
  }

  static AVX2CUDA_DEVICE void sync() { cooperative_groups::this_grid().sync(); }

  static AVX2CUDA_DEVICE void* global(std::int64_t address) {
    return machine::as_global(static_cast<std::size_t>(address));
  }

  [[noreturn]] static AVX2CUDA_DEVICE void fail(const char* message) {
    if (blockIdx.x == 0 && is_leader()) machine::fail(message);
    for (;;) __nanosleep(1000);
  }

  template <class Body>
  AVX2CUDA_DEVICE void on_one_group(const Body& body) const {
    if (blockIdx.x == 0 && threadIdx.x < Body::G::lanes) body();
  }

  template <int Rank, class Body>
  AVX2CUDA_DEVICE void for_each(const Body& body, std::int64_t first, std::int64_t second,
                                std::int64_t third) const {
    constexpr unsigned kGroups = kBlockThreads / Body::G::lanes;
    const std::int64_t total = first * second * third;
    for (std::int64_t group = blockIdx.x * kGroups + threadIdx.x / Body::G::lanes; group < total;
         group += gridDim.x * kGroups) {
      if constexpr (Rank == 1) {
        body(group);
      } else if constexpr (Rank == 2) {
        body(group / second, group % second);
      } else {
        body(group / third / second, group / third % second, group % third);
      }
    }
  }

  // In the order of tile_kernel and finish_kernel.
  template <class Body>
  AVX2CUDA_DEVICE void reduce(const Body& body, const ReductionShape& shape) const {
    constexpr int kGroups = kBlockThreads / Body::G::lanes;
    constexpr int kTiles = kGroups / kTileLeaves;
    auto& slots = *reinterpret_cast<CombiningSlots<kGroups, Body>*>(combining_words());
    const int group = static_cast<int>(threadIdx.x) / Body::G::lanes;
    const int leaf = group % kTileLeaves;
    for (int first = blockIdx.x * kTiles; first < shape.tiles; first += gridDim.x * kTiles) {
      const int tile = first + group / kTileLeaves;
      const int live = tile < shape.tiles ? leaves_in_tile<Body>(shape, tile) : 0;
      const auto total =
          combine_block<kTileLeaves>(body, fold_leaf(body, shape, tile, leaf), live, slots);
      if (leaf == 0 && tile < shape.tiles) tile_result<Body>(site_.partials, tile) = total;
      __syncthreads();
    }
    sync();
    if (blockIdx.x != 0) return;
    static_assert(kMaxRuns == 2 * kTileLeaves);
    auto total = body.identity();
#pragma unroll 1
    for (int first = 0; first < shape.runs; first += kTileLeaves) {
      const int live = shape.runs - first < kTileLeaves ? shape.runs - first : kTileLeaves;
      const int run = group == leaf ? first + leaf : kMaxRuns;
      const auto half =
          combine_block<kTileLeaves>(body, fold_run(body, shape, site_.partials, run), live, slots);
      if (group == 0) total = first == 0 ? half : body.combine(total, half);
      __syncthreads();
    }
    if (group == 0) body.finish(total);
  }

 private:
  static AVX2CUDA_DEVICE std::uint32_t* combining_words() {
    __shared__ std::uint32_t words[kMostCombiningWords];
    return words;
  }

  LaunchSite& site_;
};

template <class Program>
__global__ void __launch_bounds__(DeviceGrid::kBlockThreads)
    schedule_kernel(const Program program, LaunchSite site,
                    const __grid_constant__ KnownAllocations allocations) {
  program(site, allocations);
}

template <class Program>
void launch_schedule(const Program& program, LaunchSite& site,
                     const KnownAllocations& allocations) {
  int device = 0;
  int processors = 0;
  int blocks = 0;
  cudaGetDevice(&device);
  cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, schedule_kernel<Program>,
                                                DeviceGrid::kBlockThreads, 0);
  const void* parameters[] = {&program, &site, &allocations};
  cudaLaunchCooperativeKernel(reinterpret_cast<const void*>(schedule_kernel<Program>),
                              blocks * processors, DeviceGrid::kBlockThreads,
                              const_cast<void**>(parameters), 0,
                              static_cast<cudaStream_t>(site.stream));
  site.count_kernel(std::int64_t{blocks} * processors * DeviceGrid::kBlockThreads /
                    Program::G::lanes);
}

#else

class DeviceGrid {
 public:
  explicit DeviceGrid(LaunchSite& site) : site_(site) {}

  static BlockMemory& memory() {
    static thread_local BlockMemory own;
    return own;
  }

  static bool is_leader() { return true; }
  static std::uint64_t from_leader(std::uint64_t value) { return value; }
  static void sync() {}
  static void* global(std::int64_t address) { return reinterpret_cast<void*>(address); }
  [[noreturn]] static void fail(const char* message) { throw emulator::Fault(message); }

  template <class Body>
  void on_one_group(const Body& body) const {
    note_groups(1);
    launch_one_group(body, nullptr, nullptr);
  }

  template <int Rank, class Body>
  void for_each(const Body& body, std::int64_t first, std::int64_t second,
                std::int64_t third) const {
    for_each_grid(0, first, second, third, [&](const Grid& grid) {
      note_groups(grid.groups);
      launch_grid<Rank>(body, grid, nullptr);
    });
  }

  template <class Body>
  void reduce(const Body& body, const ReductionShape& shape) const {
    note_groups(plain_indexing::minimum(shape.count, std::int64_t{shape.tiles} * kTileLeaves));
    launch_tiles(body, shape, 0, shape.tiles, site_.partials, nullptr);
    launch_finish(body, shape, site_.partials, nullptr);
  }

  void note_groups(std::int64_t groups) const {
    site_.max_groups = plain_indexing::maximum(site_.max_groups, groups);
  }

 private:
  LaunchSite& site_;
};

template <class Program>
void launch_schedule(const Program& program, LaunchSite& site,
                     const KnownAllocations& allocations) {
  site.count_kernel(1);
  program(site, allocations);
}

#endif

// Runs pass(0) to pass(groups - 1), each on a group, after all earlier passes.
struct GridPasses {
  static constexpr bool kHasSharedMemory = false;

#if !AVX2CUDA_GPU
  template <class Pass>
  void in_blocks(const Pass& pass) const {
    grid.note_groups(pass.launch(nullptr));
  }
#endif

  template <class Pass>
  AVX2CUDA_DEVICE void operator()(const Pass& pass, std::int64_t groups) const {
    DeviceGrid::sync();
    grid.template for_each<1>(pass, groups, 1, 1);
  }

  // Its block is as large as the grid's.
  template <class Pass>
  AVX2CUDA_DEVICE void on_one_block(const Pass& pass) const {
#if AVX2CUDA_GPU
    static_assert(Pass::B::threads == DeviceGrid::kBlockThreads);
    __shared__ typename Pass::Memory memory;
    DeviceGrid::sync();
    if (blockIdx.x == 0) pass(0, memory);
#else
    in_blocks(pass);
#endif
  }

  const DeviceGrid& grid;
};

// For a runner whose passes depend on what earlier ones have found. One resident grid runs them
// all.
struct SteeringRunner {
  static constexpr bool kSteersItself = true;

  template <class Body>
  struct Program {
    using G = typename Body::G;

    AVX2CUDA_DEVICE void operator()(LaunchSite& site,
                                    const KnownAllocations& /*allocations*/) const {
      const DeviceGrid grid(site);
      Body::Runner::run(body, site.count,
                        DeviceGrid::global(reinterpret_cast<std::int64_t>(site.partials)),
                        site.room, GridPasses{grid});
    }

    Body body;
  };

  template <class Body>
  static void launch(const Body& body, LaunchSite& site) {
    launch_schedule(Program<Body>{body}, site, {});
  }
};

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda::detail
