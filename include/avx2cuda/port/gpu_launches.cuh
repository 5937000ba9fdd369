// The kernels that run a port's bodies on a GPU. Each group runs one iteration: inside a
// grid-stride loop, nvcc stops issuing a body's loads together.
#pragma once

#include <avx2cuda/port/grid.h>
#include <avx2cuda/port/reduction.h>
#include <cuda_runtime.h>

#include <cstring>
#include <type_traits>

// nvcc defines this to register a file's kernels, after the static constructors of the files that
// are linked before it. With a priority just after that of CUDA's runtime, those can call ports.
#ifdef __NVCC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 114, 177
static void __sti____cudaRegisterAll() __attribute__((constructor(151), used));
#pragma nv_diagnostic pop
#endif

namespace avx2cuda::detail {
inline namespace AVX2CUDA_BACKEND {

inline constexpr int kWarpThreads = 32;

template <class Body>
__global__ void __launch_bounds__(kWarpThreads) one_group_kernel(const Body body, const int* gate) {
  if (gate == nullptr || *gate != 0) body();
}

// Asking for one resident block lets ptxas spend registers on overlapping a loop's loads. Other
// bodies lose by it, so they ask for nothing.
template <class Body, class = void>
inline constexpr int kResidentBlocks = 0;
template <class Body>
inline constexpr int kResidentBlocks<Body, std::enable_if_t<Body::loads_in_loop>> = 1;

template <int Rank, class Body>
__global__ void __launch_bounds__(kMaxBlockThreads, kResidentBlocks<Body>)
    grid_kernel(const Body body, const Grid grid) {
  constexpr unsigned kLanes = Body::G::lanes;
  const std::uint32_t group = blockIdx.x * (blockDim.x / kLanes) + threadIdx.x / kLanes;
  if (group < grid.groups) run_iteration<Rank>(body, grid, group);
}

// The most shared memory, in words, that combining takes.
inline constexpr int kMostCombiningWords = 4096;

// A warp hands on its result once, in parts if there is no room for all of it.
template <int Groups, class Body>
struct CombiningSlots {
  static constexpr int kLanes = Body::G::lanes;
  static constexpr int kWords = (sizeof(typename Body::Partial) + 3) / 4;
  static constexpr int kWarps = Groups * kLanes / kWarpThreads;
  static constexpr int kMostWords = kMostCombiningWords / (kWarps * kLanes);
  static constexpr int kPartWords = kWords < kMostWords ? kWords : kMostWords;

  std::uint32_t words[kWarps][kPartWords][kLanes];
};

// In each run of Width of a block's groups, combines the first `live` partial results in pairs. The
// run's first group returns the total.
template <int Width, int Groups, class Body>
__device__ __forceinline__ typename Body::Partial combine_block(
    const Body& body, typename Body::Partial partial, int live,
    CombiningSlots<Groups, Body>& shared) {
  using Slots = CombiningSlots<Groups, Body>;
  constexpr int kLanes = Slots::kLanes;
  constexpr int kWords = Slots::kWords;
  constexpr int kPartWords = Slots::kPartWords;
  auto& slots = shared.words;
  const int thread = static_cast<int>(threadIdx.x);
  const int group = Width == Groups ? thread / kLanes : thread / kLanes % Width;
#pragma unroll 1
  for (int distance = 1; distance < (Width == Groups ? live : Width); distance *= 2) {
    const int place = group & (2 * distance - 1);
    const bool receives = place == 0 && group + distance < live;
    std::uint32_t words[kWords] = {};
    std::memcpy(words, &partial, sizeof(partial));
    if (distance * kLanes < kWarpThreads) {
#pragma unroll
      for (int i = 0; i < kWords; ++i)
        words[i] = __shfl_down_sync(~0U, words[i], distance * kLanes);
    } else {
      const int sender = (thread + distance * kLanes) / kWarpThreads;
#pragma unroll
      for (int first = 0; first < kWords; first += kPartWords) {
        if (first > 0) __syncthreads();
        if (place == distance) {
#pragma unroll
          for (int i = 0; i < kPartWords; ++i)
            if (first + i < kWords)
              slots[thread / kWarpThreads][i][thread % kLanes] = words[first + i];
        }
        __syncthreads();
        if (receives) {
#pragma unroll
          for (int i = 0; i < kPartWords; ++i)
            if (first + i < kWords) words[first + i] = slots[sender][i][thread % kLanes];
        }
      }
    }
    if (receives) {
      typename Body::Partial later = partial;
      std::memcpy(static_cast<void*>(&later), words, sizeof(later));
      partial = body.combine(partial, later);
    }
  }
  return partial;
}

template <class Body>
__global__ void __launch_bounds__(kTileLeaves* Body::G::lanes, 1)
    tile_kernel(const Body body, const ReductionShape shape, int first_tile, void* partials) {
  const int tile = first_tile + static_cast<int>(blockIdx.x);
  const int leaf = static_cast<int>(threadIdx.x) / Body::G::lanes;
  __shared__ CombiningSlots<kTileLeaves, Body> slots;
  const auto total = combine_block<kTileLeaves>(body, fold_leaf(body, shape, tile, leaf),
                                                leaves_in_tile<Body>(shape, tile), slots);
  if (leaf == 0) tile_result<Body>(partials, tile) = total;
}

template <class Body>
__global__ void __launch_bounds__(kMaxRuns* Body::G::lanes, 1)
    finish_kernel(const Body body, const ReductionShape shape, void* partials) {
  const int run = static_cast<int>(threadIdx.x) / Body::G::lanes;
  __shared__ CombiningSlots<kMaxRuns, Body> slots;
  const auto total =
      combine_block<kMaxRuns>(body, fold_run(body, shape, partials, run), shape.runs, slots);
  if (run == 0) body.finish(total);
}

template <class Body>
void launch_one_group(const Body& body, const int* gate, void* stream) {
  one_group_kernel<<<1, Body::G::lanes, 0, static_cast<cudaStream_t>(stream)>>>(body, gate);
}

template <int Rank, class Body>
void launch_grid(const Body& body, const Grid& grid, void* stream) {
  const std::uint64_t threads = std::uint64_t{grid.groups} * Body::G::lanes;
  const unsigned block = block_threads(threads);
  const auto blocks = static_cast<unsigned>((threads + block - 1) / block);
  grid_kernel<Rank><<<blocks, block, 0, static_cast<cudaStream_t>(stream)>>>(body, grid);
}

template <class Body>
void launch_tiles(const Body& body, const ReductionShape& shape, int first_tile, int tiles,
                  void* partials, void* stream) {
  tile_kernel<<<tiles, kTileLeaves * Body::G::lanes, 0, static_cast<cudaStream_t>(stream)>>>(
      body, shape, first_tile, partials);
}

template <class Body>
void launch_finish(const Body& body, const ReductionShape& shape, void* partials, void* stream) {
  finish_kernel<<<1, kMaxRuns * Body::G::lanes, 0, static_cast<cudaStream_t>(stream)>>>(body, shape,
                                                                                        partials);
}

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda::detail
