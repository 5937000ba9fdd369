// Float kernels that stage a tile in shared memory, and hold several results in each thread.
#include "device_helpers.cuh"
#include "reuse_baselines.h"

namespace bench::hand_written {
namespace {

struct Distance {
  __device__ float add(float a, float b, float sum) const { return fmaf(a - b, a - b, sum); }
  __device__ float finish(float sum) const { return sum; }
};

struct ScaledDot {
  float scale;
  __device__ float add(float a, float b, float sum) const { return fmaf(a, b, sum); }
  __device__ float finish(float sum) const { return sum * scale; }
};

// Measures each row of `a` against each row of `b`, for the batch blockIdx.z. The threads are
// 16 x 16, and each holds Held x Held sums, in squares of 4 x 4 that lie 64 apart.
template <int Held, class Measure>
__global__ void __launch_bounds__(kBlock, Held == 8 ? 2 : 4)
    all_pairs(const float* a, const float* b, float* out, int rows, int columns, int depth,
              Measure measure) {
  // In one step, each thread fetches one float4 of each operand.
  constexpr int kSide = 16 * Held, kStep = 4 * kBlock / kSide, kSquares = Held / 4;
  // [buffer][operand][k][row]: transposed, so that one load gives four rows.
  __shared__ __align__(16) float tiles[2][2][kStep][kSide + 4];
  const unsigned first_row = blockIdx.z * rows + blockIdx.y * kSide;
  const unsigned first_column = blockIdx.x * kSide;
  const unsigned staged_row = threadIdx.x / (kStep / 4), staged_k = threadIdx.x % (kStep / 4) * 4;
  a += (first_row + staged_row) * depth + staged_k;
  b += (blockIdx.z * columns + first_column + staged_row) * depth + staged_k;

  float fetched[2][4];
  const auto fetch = [&](int start) {
    unpack4(load4(a + start, 0), fetched[0]);
    unpack4(load4(b + start, 0), fetched[1]);
  };

  const unsigned x = threadIdx.x % 16, y = threadIdx.x / 16;
  float sums[Held][Held] = {};
  fetch(0);
  for (int start = 0, buffer = 0; start < depth; start += kStep, buffer ^= 1) {
    auto& tile = tiles[buffer];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      tile[0][staged_k + i][staged_row] = fetched[0][i];
      tile[1][staged_k + i][staged_row] = fetched[1][i];
    }
    // Before the barrier and without __restrict__, or ptxas delays the loads to save registers.
    if (start + kStep < depth) fetch(start + kStep);
    __syncthreads();
#pragma unroll
    for (int k = 0; k < kStep; ++k) {
      float left[Held], right[Held];
#pragma unroll
      for (int s = 0; s < kSquares; ++s) {
        unpack4(load4(tile[0][k], 16 * s + y), left + 4 * s);
        unpack4(load4(tile[1][k], 16 * s + x), right + 4 * s);
      }
#pragma unroll
      for (int i = 0; i < Held; ++i) {
#pragma unroll
        for (int j = 0; j < Held; ++j) sums[i][j] = measure.add(left[i], right[j], sums[i][j]);
      }
    }
  }

#pragma unroll
  for (int i = 0; i < Held; ++i) {
    float* row = out + (first_row + i / 4 * 64 + 4 * y + i % 4) * columns + first_column;
#pragma unroll
    for (int s = 0; s < kSquares; ++s) {
      const float* sum = sums[i] + 4 * s;
      store4(row, 16 * s + x,
             map4({sum[0], sum[1], sum[2], sum[3]}, [&](float v) { return measure.finish(v); }));
    }
  }
}

template <int Held, class Measure>
void launch_pairs(const float* a, const float* b, float* out, int batches, int rows, int columns,
                  int depth, Measure measure) {
  const dim3 grid(columns / (16 * Held), rows / (16 * Held), batches);
  all_pairs<Held><<<grid, kBlock>>>(a, b, out, rows, columns, depth, measure);
}

constexpr int kFirThreads = 128;

// A thread slides a window of registers over 20 outputs. That is an odd count of float4, so the
// threads' windows start in different banks.
__global__ void __launch_bounds__(kFirThreads)
    fir_tiles(const float* __restrict__ in, const float* __restrict__ taps,
              float* __restrict__ out) {
  constexpr int kOutputs = kFirTile / kFirThreads, kQuads = kOutputs / 4, kTapQuads = kFirTaps / 4;
  __shared__ float4 tile[kFirTile / 4 + kTapQuads], staged_taps[kTapQuads];
  const unsigned first = blockIdx.x * (kFirTile / 4) + threadIdx.x;
#pragma unroll
  for (int q = 0; q < kQuads; ++q) {
    tile[q * kFirThreads + threadIdx.x] = load4(in, first + q * kFirThreads);
  }
  if (threadIdx.x < kTapQuads) {
    tile[kFirTile / 4 + threadIdx.x] = load4(in, first + kFirTile / 4);
    staged_taps[threadIdx.x] = load4(taps, threadIdx.x);
  }
  __syncthreads();

  float4* own = tile + kQuads * threadIdx.x;
  float window[kOutputs + kFirTaps], sums[kOutputs] = {};
#pragma unroll
  for (int q = 0; q < kQuads; ++q) unpack4(own[q], window + 4 * q);
#pragma unroll
  for (int q = 0; q < kTapQuads; ++q) {
    float tap[4];
    unpack4(staged_taps[q], tap);
    unpack4(own[kQuads + q], window + kOutputs + 4 * q);
#pragma unroll
    for (int k = 0; k < 4; ++k) {
#pragma unroll
      for (int i = 0; i < kOutputs; ++i) sums[i] = fmaf(tap[k], window[4 * q + k + i], sums[i]);
    }
  }

  // Back through the tile, so that the stores coalesce.
  __syncthreads();
#pragma unroll
  for (int q = 0; q < kQuads; ++q) {
    own[q] = {sums[4 * q], sums[4 * q + 1], sums[4 * q + 2], sums[4 * q + 3]};
  }
  __syncthreads();
#pragma unroll
  for (int q = 0; q < kQuads; ++q) {
    store4(out, first + q * kFirThreads, tile[q * kFirThreads + threadIdx.x]);
  }
}

constexpr int kPatchQuads = 32, kPatchRows = 32, kPatchWarps = kBlock / kPatchQuads;

// Filters a patch and its margin across into shared memory, and from there down.
template <bool WritesScratch>
__global__ void __launch_bounds__(kBlock, 4)
    convolve_patches(const float* __restrict__ in, const float* __restrict__ taps,
                     float* __restrict__ scratch, float* __restrict__ out, int width) {
  constexpr int kMargin = kConvolutionTaps - 1, kOwnRows = kPatchRows / kPatchWarps;
  static_assert(kMargin % 4 == 0 && kMargin % kPatchWarps == 0);
  __shared__ float4 across[kPatchRows + kMargin][kPatchQuads];
  float tap[kConvolutionTaps];
#pragma unroll
  for (int k = 0; k < kConvolutionTaps; ++k) tap[k] = taps[k];
  const unsigned quad = blockIdx.x * kPatchQuads + threadIdx.x, top = blockIdx.y * kPatchRows;

#pragma unroll
  for (int step = 0; step < kPatchRows + kMargin; step += kPatchWarps) {
    const unsigned y = step + threadIdx.y;
    float window[4 + kMargin];
#pragma unroll
    for (int q = 0; q <= kMargin / 4; ++q) {
      unpack4(load4(in + (top + y) * (width + kMargin) + 4 * quad, q), window + 4 * q);
    }
    float4 sum = {0, 0, 0, 0};
#pragma unroll
    for (int k = 0; k < kConvolutionTaps; ++k) {
      sum = multiply_add(tap[k], {window[k], window[k + 1], window[k + 2], window[k + 3]}, sum);
    }
    across[y][threadIdx.x] = sum;
    if (WritesScratch && (step < kPatchRows || blockIdx.y == gridDim.y - 1)) {
      store4(scratch + (top + y) * width, quad, sum);
    }
  }
  __syncthreads();

  const unsigned first = kOwnRows * threadIdx.y;
  float4 column[kOwnRows + kMargin];
#pragma unroll
  for (int i = 0; i < kOwnRows + kMargin; ++i) column[i] = across[first + i][threadIdx.x];
#pragma unroll
  for (int i = 0; i < kOwnRows; ++i) {
    float4 sum = {0, 0, 0, 0};
#pragma unroll
    for (int k = 0; k < kConvolutionTaps; ++k) sum = multiply_add(tap[k], column[i + k], sum);
    store4(out + (top + first + i) * width, quad, sum);
  }
}

}  // namespace

void distances_4x4(const float* a, const float* b, float* out, int rows, int columns, int depth) {
  launch_pairs<4>(a, b, out, 1, rows, columns, depth, Distance{});
}

void distances_8x8(const float* a, const float* b, float* out, int rows, int columns, int depth) {
  launch_pairs<8>(a, b, out, 1, rows, columns, depth, Distance{});
}

void attention_8x8(const float* q, const float* k, float* scores, int heads, int queries, int keys,
                   int depth, float scale) {
  launch_pairs<8>(q, k, scores, heads, queries, keys, depth, ScaledDot{scale});
}

void fir_register_blocked(const float* in, const float* taps, float* out, std::size_t n) {
  fir_tiles<<<n / kFirTile, kFirThreads>>>(in, taps, out);
}

void convolve_fused(const float* in, const float* taps, float* scratch, float* out, int width,
                    int height) {
  const auto kernel = scratch != nullptr ? convolve_patches<true> : convolve_patches<false>;
  const dim3 grid(width / 4 / kPatchQuads, height / kPatchRows), block(kPatchQuads, kPatchWarps);
  kernel<<<grid, block>>>(in, taps, scratch, out, width);
}

}  // namespace bench::hand_written
