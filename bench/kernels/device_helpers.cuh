// What the hand-written kernels share.
#pragma once

#include <cstddef>

namespace bench::hand_written {

constexpr int kBlock = 256;
constexpr unsigned kWholeWarp = 0xffffffff;

template <class Body>
__global__ void __launch_bounds__(kBlock) for_each_thread(Body body) {
  body(blockIdx.x * kBlock + threadIdx.x);
}

template <class Body>
void launch(std::size_t threads, Body body) {
  for_each_thread<<<threads / kBlock, kBlock>>>(body);
}

template <class Body>
__global__ void __launch_bounds__(kBlock) for_each_cell(Body body) {
  body(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y);
}

template <class Body>
void launch_grid(int width, int height, dim3 block, Body body) {
  for_each_cell<<<dim3(width / block.x, height / block.y), block>>>(body);
}

__device__ inline float4 load4(const float* p, unsigned i) {
  return reinterpret_cast<const float4*>(p)[i];
}
__device__ inline void store4(float* p, unsigned i, float4 v) {
  reinterpret_cast<float4*>(p)[i] = v;
}

template <class Function>
__device__ float4 map4(float4 v, Function f) {
  return {f(v.x), f(v.y), f(v.z), f(v.w)};
}

__device__ inline float4 multiply_add(float factor, float4 v, float4 sum) {
  return {fmaf(factor, v.x, sum.x), fmaf(factor, v.y, sum.y), fmaf(factor, v.z, sum.z),
          fmaf(factor, v.w, sum.w)};
}

// Into four neighbours of an array that stays in registers.
template <class Vector, class T>
__device__ void unpack4(Vector v, T* to) {
  to[0] = v.x;
  to[1] = v.y;
  to[2] = v.z;
  to[3] = v.w;
}

template <class T>
__device__ T warp_sum(T value) {
  for (int distance = 16; distance > 0; distance /= 2)
    value += __shfl_xor_sync(kWholeWarp, value, distance);
  return value;
}

}  // namespace bench::hand_written
