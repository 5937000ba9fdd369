// Float kernels that read each element once, and do all their passes over it in registers.
#include "device_helpers.cuh"
#include "reuse_baselines.h"

namespace bench::hand_written {
namespace {

constexpr int kWarps = kBlock / 32;
constexpr int kOwnQuads = kRowFloats / 4 / kBlock;

// A block holds a row, and this is one thread's part of it.
struct RowPart {
  float4 quads[kOwnQuads];

  __device__ static unsigned column(int q) { return q * kBlock + threadIdx.x; }
  __device__ static unsigned index(int q) { return blockIdx.x * (kRowFloats / 4) + column(q); }

  __device__ explicit RowPart(const float* matrix) {
#pragma unroll
    for (int q = 0; q < kOwnQuads; ++q) quads[q] = load4(matrix, index(q));
  }

  template <class Function>
  __device__ RowPart map(Function f) const {
    RowPart mapped = *this;
#pragma unroll
    for (float4& quad : mapped.quads) quad = map4(quad, f);
    return mapped;
  }

  // Over the whole row. Each call needs `partials` of its own, since no barrier follows the reads.
  template <class Combine>
  __device__ float reduce(float (&partials)[kWarps], Combine combine) const {
    const auto fold = [&](float4 v) { return combine(combine(v.x, v.y), combine(v.z, v.w)); };
    float value = fold(quads[0]);
#pragma unroll
    for (int q = 1; q < kOwnQuads; ++q) value = combine(value, fold(quads[q]));
    for (int distance = 16; distance > 0; distance /= 2) {
      value = combine(value, __shfl_xor_sync(kWholeWarp, value, distance));
    }
    if (threadIdx.x % 32 == 0) partials[threadIdx.x / 32] = value;
    __syncthreads();
    value = partials[0];
#pragma unroll
    for (int warp = 1; warp < kWarps; ++warp) value = combine(value, partials[warp]);
    return value;
  }

  __device__ float sum(float (&partials)[kWarps]) const {
    return reduce(partials, [](float a, float b) { return a + b; });
  }
};

__global__ void __launch_bounds__(kBlock)
    softmax_rows(const float* __restrict__ in, float* __restrict__ out) {
  __shared__ float partials[2][kWarps];
  const RowPart row(in);
  const float peak = row.reduce(partials[0], [](float a, float b) { return fmaxf(a, b); });
  const RowPart powers = row.map([=](float v) { return __expf(v - peak); });
  const float scale = 1.0f / powers.sum(partials[1]);
#pragma unroll
  for (int q = 0; q < kOwnQuads; ++q) {
    store4(out, RowPart::index(q), map4(powers.quads[q], [=](float v) { return v * scale; }));
  }
}

__global__ void __launch_bounds__(kBlock)
    normalise_rows(const float* __restrict__ in, const float* __restrict__ gain,
                   const float* __restrict__ bias, float* __restrict__ out, float epsilon) {
  __shared__ float partials[2][kWarps];
  const RowPart row(in);
  const float mean = row.sum(partials[0]) / kRowFloats;
  const RowPart deviations = row.map([=](float v) { return v - mean; });
  const float squares = deviations.map([](float v) { return v * v; }).sum(partials[1]);
  const float scale = rsqrtf(squares / kRowFloats + epsilon);
#pragma unroll
  for (int q = 0; q < kOwnQuads; ++q) {
    const float4 v = map4(deviations.quads[q], [=](float d) { return d * scale; });
    const float4 g = load4(gain, RowPart::column(q)), b = load4(bias, RowPart::column(q));
    store4(out, RowPart::index(q),
           {fmaf(v.x, g.x, b.x), fmaf(v.y, g.y, b.y), fmaf(v.z, g.z, b.z), fmaf(v.w, g.w, b.w)});
  }
}

__device__ float root_round(float x, float y) {
  return sqrtf(fmaf(fmaf(fmaf(-0.125f, y, 0.25f), y, 0.5f), y, x));
}

}  // namespace

void softmax_in_registers(const float* in, float* out, int rows) {
  softmax_rows<<<rows, kBlock>>>(in, out);
}

void layer_norm_in_registers(const float* in, const float* gain, const float* bias, float* out,
                             int rows, float epsilon) {
  normalise_rows<<<rows, kBlock>>>(in, gain, bias, out, epsilon);
}

void tone_curve_fused(const float* in, float* out, std::size_t n, float black, float white,
                      float peak) {
  const float gain = 1.0f / (white - black);
  launch(n / 4, [=] __device__(unsigned i) {
    store4(out, i, map4(load4(in, i), [=](float v) {
             const float t = __saturatef((v - black) * gain);
             return t * t * fmaf(-2.0f, t, 3.0f) * peak;
           }));
  });
}

void polynomial_root_scalar(const float* in, float* out, std::size_t n, int rounds) {
  launch(n, [=] __device__(unsigned i) {
    const float x = in[i];
    float y = x;
    for (int round = 0; round < rounds; ++round) y = root_round(x, y);
    out[i] = y;
  });
}

void polynomial_root_float4(const float* in, float* out, std::size_t n, int rounds) {
  launch(n / 4, [=] __device__(unsigned i) {
    const float4 x = load4(in, i);
    float4 y = x;
    for (int round = 0; round < rounds; ++round) {
      y = {root_round(x.x, y.x), root_round(x.y, y.y), root_round(x.z, y.z), root_round(x.w, y.w)};
    }
    store4(out, i, y);
  });
}

// Two butterflies for each thread.
void fft_pass_float4(float* data, const float* twiddles, std::size_t n, unsigned span) {
  const unsigned quads = span / 2;
  launch(n / 4, [=] __device__(unsigned i) {
    const unsigned k = i & (quads - 1), low = 2 * i - k, high = low + quads;
    const float4 a = load4(data, low), b = load4(data, high), w = load4(twiddles, k);
    const float4 turned = {w.x * b.x - w.y * b.y, w.x * b.y + w.y * b.x, w.z * b.z - w.w * b.w,
                           w.z * b.w + w.w * b.z};
    store4(data, low, multiply_add(1.0f, turned, a));
    store4(data, high, multiply_add(-1.0f, turned, a));
  });
}

}  // namespace bench::hand_written
