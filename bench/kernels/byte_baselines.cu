// Kernels on bytes, which move them 16 at a time and compute on them packed in words.
#include <cuda_fp16.h>
#include <cuda_pipeline_primitives.h>

#include "device_helpers.cuh"
#include "reuse_baselines.h"

namespace bench::hand_written {
namespace {

// A block with its scale converted, and its bytes on word boundaries.
template <class Block>
struct Unpacked {
  static constexpr int kWords = sizeof(Block) / 4;
  float scale;
  int words[kWords];
};

// Two blocks fill an odd count of whole words, so threads that each read a pair use all banks.
template <class Block>
__device__ void unpack_pair(const uint4* row, Unpacked<Block> (&pair)[2]) {
  constexpr int kWords = Unpacked<Block>::kWords;
  const unsigned* own = reinterpret_cast<const unsigned*>(row) + (2 * kWords + 1) * threadIdx.x;
  pair[0].scale = __half2float(__ushort_as_half(own[0] & 0xffff));
  pair[1].scale = __half2float(__ushort_as_half(own[kWords] >> 16));
#pragma unroll
  for (int i = 0; i < kWords; ++i) {
    pair[0].words[i] = __funnelshift_r(own[i], own[i + 1], 16);
    pair[1].words[i] = own[kWords + 1 + i];
  }
}

__device__ int block_dot(const Unpacked<Block8>& w, const Unpacked<Block8>& x) {
  int sum = 0;
#pragma unroll
  for (int i = 0; i < 8; ++i) sum = __dp4a(w.words[i], x.words[i], sum);
  return sum;
}

// The nibbles' offset of 8 comes off through x's sum, which is the same for every row.
__device__ int block_dot(const Unpacked<Block4>& w, const Unpacked<Block8>& x) {
  int sum = 0;
#pragma unroll
  for (int i = 0; i < 8; ++i) sum = __dp4a(static_cast<int>(0xf8f8f8f8), x.words[i], sum);
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    sum = __dp4a(w.words[i] & 0x0f0f0f0f, x.words[i], sum);
    sum = __dp4a(w.words[i] >> 4 & 0x0f0f0f0f, x.words[i + 4], sum);
  }
  return sum;
}

constexpr int kPairs = kRowBlocks / 2, kProductRows = 8;

template <int Quads>
__device__ void copy_async(uint4* to, const uint4* from) {
#pragma unroll
  for (int start = 0; start < Quads; start += kPairs) {
    const unsigned i = start + threadIdx.x;
    if (i < Quads) __pipeline_memcpy_async(to + i, from + i, sizeof(uint4));
  }
}

// A thread keeps two blocks of x in registers, while rows stream through three shared buffers.
template <class Block>
__global__ void __launch_bounds__(kPairs)
    multiply_rows(const Block* matrix, const Block8* x, float* out) {
  constexpr int kQuads = kRowBlocks * sizeof(Block) / 16;
  constexpr int kVectorQuads = kRowBlocks * sizeof(Block8) / 16;
  // The last buffer holds x first.
  __shared__ uint4 buffers[2 * kQuads + kVectorQuads];
  __shared__ float partials[kProductRows][kPairs / 32];
  const uint4* rows = reinterpret_cast<const uint4*>(matrix) + blockIdx.x * kProductRows * kQuads;
  const auto fetch = [&](int r) {
    if (r < kProductRows) copy_async<kQuads>(buffers + r % 3 * kQuads, rows + r * kQuads);
    __pipeline_commit();
  };

  copy_async<kVectorQuads>(buffers + 2 * kQuads, reinterpret_cast<const uint4*>(x));
  __pipeline_commit();
  fetch(0);
  fetch(1);
  __pipeline_wait_prior(2);
  __syncthreads();
  Unpacked<Block8> vector[2];
  unpack_pair(buffers + 2 * kQuads, vector);

#pragma unroll
  for (int r = 0; r < kProductRows; ++r) {
    __pipeline_wait_prior(1);
    __syncthreads();
    fetch(r + 2);
    Unpacked<Block> weights[2];
    unpack_pair(buffers + r % 3 * kQuads, weights);
    const auto term = [&](int i) {
      return weights[i].scale * vector[i].scale *
             static_cast<float>(block_dot(weights[i], vector[i]));
    };
    const float sum = warp_sum(term(0) + term(1));
    if (threadIdx.x % 32 == 0) partials[r][threadIdx.x / 32] = sum;
  }
  __syncthreads();
  if (threadIdx.x < kProductRows) {
    float sum = 0;
    for (const float partial : partials[threadIdx.x]) sum += partial;
    out[blockIdx.x * kProductRows + threadIdx.x] = sum;
  }
}

// Sixteen pixels in 16 bits each. Word i has bytes 0 and 2 in even[i], and 1 and 3 in odd[i].
struct WidePixels {
  unsigned even[4], odd[4];
};

__device__ WidePixels blur_across(uint4 pixels, unsigned before, unsigned after) {
  unsigned words[4];
  unpack4(pixels, words);
  WidePixels wide, sums;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    wide.even[i] = __byte_perm(words[i], 0, 0x4240);
    wide.odd[i] = __byte_perm(words[i], 0, 0x4341);
  }
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const unsigned left = __funnelshift_r(i > 0 ? wide.odd[i - 1] : before << 16, wide.odd[i], 16);
    const unsigned right = __funnelshift_r(wide.even[i], i < 3 ? wide.even[i + 1] : after, 16);
    sums.even[i] = left + 2 * wide.even[i] + wide.odd[i];
    sums.odd[i] = wide.even[i] + 2 * wide.odd[i] + right;
  }
  return sums;
}

constexpr int kBlurThreads = 128, kBlurRows = 8;

// A thread takes a strip 16 pixels wide, so that it blurs each row across only once.
__global__ void __launch_bounds__(kBlurThreads)
    blur_strips(const std::uint8_t* __restrict__ in, std::uint8_t* __restrict__ out, int width,
                int height) {
  const int x = 16 * (blockIdx.x * kBlurThreads + threadIdx.x), top = blockIdx.y * kBlurRows;
  const bool is_first = x == 0, is_last = x + 16 == width;
  // The border is written back as it was. It is read first, so that no store waits for a load.
  unsigned border[kBlurRows] = {};
  if (is_first || is_last) {
#pragma unroll
    for (int r = 0; r < kBlurRows; ++r)
      border[r] = out[(top + r) * width + (is_first ? 0 : width - 1)];
  }
  WidePixels rows[kBlurRows + 2];
#pragma unroll
  for (int r = 0; r < kBlurRows + 2; ++r) {
    const std::uint8_t* p = in + min(max(top + r - 1, 0), height - 1) * width + x;
    rows[r] =
        blur_across(*reinterpret_cast<const uint4*>(p), is_first ? 0 : p[-1], is_last ? 0 : p[16]);
  }
#pragma unroll
  for (int r = 0; r < kBlurRows; ++r) {
    const WidePixels &above = rows[r], &row = rows[r + 1], &below = rows[r + 2];
    unsigned words[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const unsigned even = above.even[i] + 2 * row.even[i] + below.even[i] + 0x00080008;
      const unsigned odd = above.odd[i] + 2 * row.odd[i] + below.odd[i] + 0x00080008;
      words[i] = __byte_perm(even >> 4, odd >> 4, 0x6240);
    }
    const int y = top + r;
    if (is_first) words[0] = __byte_perm(words[0], border[r], 0x3214);
    if (is_last) words[3] = __byte_perm(words[3], border[r], 0x4210);
    if (y > 0 && y < height - 1) {
      *reinterpret_cast<uint4*>(out + y * width + x) = {words[0], words[1], words[2], words[3]};
    }
  }
}

// __vsadu4, with the addition that the instruction has.
__device__ unsigned add_differences(unsigned a, unsigned b, unsigned sum) {
  asm("vabsdiff4.u32.u32.u32.add %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
}

constexpr int kShifts = 2 * kSearchRange + 1, kMatched = 32, kMatchThreads = kMatched * kShifts;

// The threads stage 32 neighbouring blocks and their search window. Each takes one block and one
// dx, and tries every dy at once, so that a word of the window is loaded and shifted once for all.
__global__ void __launch_bounds__(kMatchThreads, 2)
    search_windows(const std::uint8_t* __restrict__ frame,
                   const std::uint8_t* __restrict__ reference, Motion* __restrict__ motions,
                   int width, int height) {
  constexpr int kWindowRows = 16 + 2 * kSearchRange, kWindowQuads = kMatched + 2;
  // A key is a cost above a place in raster order, so the least one is the match.
  constexpr int kPlaceBits = 9;
  static_assert(kShifts * kShifts <= 1 << kPlaceBits);
  __shared__ uint4 window[kWindowRows][kWindowQuads], blocks[16][kMatched];
  __shared__ unsigned best[kMatched];
  const int left = 16 * kMatched * blockIdx.x, top = 16 * blockIdx.y, thread = threadIdx.x;
  // Only candidates that are ruled out below see a clamped load.
  const auto load = [=](const std::uint8_t* image, int x, int y) {
    return *reinterpret_cast<const uint4*>(image + min(max(y, 0), height - 1) * width +
                                           min(max(x, 0), width - 16));
  };
  static_assert(kWindowRows * kWindowQuads % kMatchThreads == 0);
#pragma unroll
  for (int start = 0; start < kWindowRows * kWindowQuads; start += kMatchThreads) {
    const int row = (start + thread) / kWindowQuads, quad = (start + thread) % kWindowQuads;
    window[row][quad] = load(reference, left + 16 * (quad - 1), top + row - kSearchRange);
  }
  if (thread < 16 * kMatched) {
    const int row = thread / kMatched, quad = thread % kMatched;
    blocks[row][quad] = load(frame, left + 16 * quad, top + row);
  }
  if (thread < kMatched) best[thread] = ~0u;
  __syncthreads();

  const int block = thread / kShifts, dx = thread % kShifts - kSearchRange;
  const int offset = 16 * (block + 1) + dx;
  unsigned costs[kShifts] = {};
#pragma unroll 1
  for (int word = 0; word < 4; ++word) {
    unsigned own[16];
#pragma unroll
    for (int y = 0; y < 16; ++y) own[y] = reinterpret_cast<unsigned*>(blocks[y])[4 * block + word];
#pragma unroll
    for (int row = 0; row < kWindowRows; ++row) {
      const unsigned* p = reinterpret_cast<unsigned*>(window[row]) + offset / 4 + word;
      const unsigned other = __funnelshift_r(p[0], p[1], 8 * (offset % 4));
#pragma unroll
      for (int y = 0; y < 16; ++y) {
        const int shift = row - y;
        if (shift >= 0 && shift < kShifts) {
          costs[shift] = add_differences(own[y], other, costs[shift]);
        }
      }
    }
  }

  unsigned least = ~0u;
#pragma unroll
  for (int shift = 0; shift < kShifts; ++shift) {
    const int y = top + shift - kSearchRange;
    const unsigned key = (costs[shift] << kPlaceBits) + shift * kShifts + dx + kSearchRange;
    if (y >= 0 && y <= height - 16) least = min(least, key);
  }
  const int x = left + 16 * block + dx;
  if (x >= 0 && x <= width - 16) atomicMin(&best[block], least);
  __syncthreads();
  if (thread < kMatched) {
    const int place = best[thread] % (1 << kPlaceBits);
    motions[blockIdx.y * (width / 16) + left / 16 + thread] = {
        static_cast<std::int16_t>(place % kShifts - kSearchRange),
        static_cast<std::int16_t>(place / kShifts - kSearchRange),
        static_cast<std::int32_t>(best[thread] >> kPlaceBits)};
  }
}

}  // namespace

void product_staged(const Block8* matrix, const Block8* x, float* out, int rows) {
  multiply_rows<<<rows / kProductRows, kPairs>>>(matrix, x, out);
}

void product_staged(const Block4* matrix, const Block8* x, float* out, int rows) {
  multiply_rows<<<rows / kProductRows, kPairs>>>(matrix, x, out);
}

void blur_packed(const std::uint8_t* in, std::uint8_t* out, int width, int height) {
  const dim3 grid(width / 16 / kBlurThreads, height / kBlurRows);
  blur_strips<<<grid, kBlurThreads>>>(in, out, width, height);
}

void match_blocks_staged(const std::uint8_t* frame, const std::uint8_t* reference, Motion* motions,
                         int width, int height) {
  const dim3 grid(width / 16 / kMatched, height / 16);
  search_windows<<<grid, kMatchThreads>>>(frame, reference, motions, width, height);
}

}  // namespace bench::hand_written
