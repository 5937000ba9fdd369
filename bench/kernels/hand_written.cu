#include "device_helpers.cuh"
#include "gpu.h"
#include "hand_written.h"

namespace bench::hand_written {
namespace {

constexpr int kTile = 32;

__device__ float shrink(float x, float lambda) { return copysignf(fmaxf(fabsf(x) - lambda, 0), x); }

__device__ float reciprocal(Accuracy accuracy, float x) {
  if (accuracy == Accuracy::Exact) return 1.0f / x;
  const float y = __fdividef(1.0f, x);
  return accuracy == Accuracy::Estimate ? y : fmaf(y, fmaf(-x, y, 1.0f), y);
}

__device__ float square_root(Accuracy accuracy, float x) {
  if (accuracy == Accuracy::Exact) return sqrtf(x);
  const float y = rsqrtf(x), root = x * y;
  return accuracy == Accuracy::Estimate ? root : fmaf(fmaf(-root, root, x), 0.5f * y, root);
}

// Four saturated byte products.
__device__ unsigned multiply_bytes(unsigned a, unsigned b) {
  const auto product = [&](unsigned byte) {
    return __byte_perm(a, 0, 0x4440 + byte) * __byte_perm(b, 0, 0x4440 + byte);
  };
  const unsigned low = __vminu2(__byte_perm(product(0), product(1), 0x5410), 0x00ff00ff);
  const unsigned high = __vminu2(__byte_perm(product(2), product(3), 0x5410), 0x00ff00ff);
  return __byte_perm(low, high, 0x6420);
}

// The sample's own range reduction and polynomials.
__device__ float advance_by_polynomial(float t, bool is_sine) {
  const int k = __float2int_rn(t * 0.318309886f);
  const auto turns = static_cast<float>(k);
  const float r = fmaf(-turns, -8.74227766e-8f, fmaf(-turns, 3.14159274f, t)), r2 = r * r;
  float wave = 0;
  if (is_sine) {
    wave = fmaf(fmaf(-1.0f / 39916800, r2, 1.0f / 362880), r2, -1.0f / 5040);
    wave = fmaf(fmaf(fmaf(wave, r2, 1.0f / 120), r2, -1.0f / 6) * r2, r, r);
  } else {
    wave = fmaf(fmaf(1.0f / 479001600, r2, -1.0f / 3628800), r2, 1.0f / 40320);
    wave = fmaf(fmaf(fmaf(fmaf(wave, r2, -1.0f / 720), r2, 1.0f / 24), r2, -0.5f), r2, 1.0f);
  }
  return t + sqrtf(fmaxf(__int_as_float(__float_as_int(wave) ^ (k << 31)) + 1.0f, 0.0f));
}

__device__ void advance_by_libm(float* grid, int width, unsigned x, unsigned y) {
  float& t = grid[y * width + x];
  if (x % 2 == 1) {
    t += sqrtf(sinf(t) + 1.0f);
  } else {
    t += sqrtf(cosf(t) + 1.0f);
  }
}

__device__ int dot_bytes(unsigned a, unsigned w, int sum) {
  asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(w));
  return sum;
}

__global__ void transpose_tiles(const float* in, float* out, int rows, int columns) {
  __shared__ float tile[kTile][kTile + 1];
  const unsigned row = blockIdx.y * kTile, column = blockIdx.x * kTile;
#pragma unroll
  for (unsigned step = 0; step < kTile; step += kBlock / kTile) {
    const unsigned y = threadIdx.y + step;
    tile[y][threadIdx.x] = in[(row + y) * columns + column + threadIdx.x];
  }
  __syncthreads();
#pragma unroll
  for (unsigned step = 0; step < kTile; step += kBlock / kTile) {
    const unsigned y = threadIdx.y + step;
    out[(column + y) * rows + row + threadIdx.x] = tile[threadIdx.x][y];
  }
}

__device__ void invert(const float (&m)[4][4], float (&inverse)[4][4]) {
  float det = 0;
#pragma unroll
  for (int i = 0; i < 16; ++i) {
    const int row = i / 4, column = i % 4, u = row ^ 1, v = (row & 2) ^ 2, w = v + 1;
    const int a = column == 0 ? 1 : 0, b = column <= 1 ? 2 : 1, c = column <= 2 ? 3 : 2;
    const auto pair = [&](int j, int k) { return m[v][j] * m[w][k] - m[v][k] * m[w][j]; };
    const float minor = m[u][a] * pair(b, c) - m[u][b] * pair(a, c) + m[u][c] * pair(a, b);
    inverse[column][row] = (row + column) % 2 == 0 ? minor : -minor;
    if (row == 0) det += m[0][column] * inverse[column][0];
  }
  const float scale = 1.0f / det;
#pragma unroll
  for (int i = 0; i < 16; ++i) inverse[i / 4][i % 4] *= scale;
}

// A warp's threads take 32 bodies. Each warp of the block adds the pull of its part of each tile,
// since one thread for each body would not fill the GPU.
template <bool Estimates>
__global__ void __launch_bounds__(kBlock)
    gravity_tiles(const float* bodies, float* out, int n, float softening) {
  __shared__ float4 tile[kBlock];
  const auto body = [=](unsigned i) {
    return make_float4(bodies[i], bodies[n + i], bodies[2 * n + i], bodies[3 * n + i]);
  };
  const unsigned i = blockIdx.x * kTile + threadIdx.x % kTile;
  const float4 self = body(i);
  float3 sum = {0, 0, 0};
  for (int start = 0; start < n; start += kBlock) {
    __syncwarp();
    tile[threadIdx.x] = body(start + threadIdx.x);
    __syncwarp();
#pragma unroll
    for (int j = 0; j < kTile; ++j) {
      const float4 other = tile[threadIdx.x / kTile * kTile + j];
      const float dx = other.x - self.x, dy = other.y - self.y, dz = other.z - self.z;
      const float squared = fmaf(dx, dx, fmaf(dy, dy, fmaf(dz, dz, softening)));
      const float inverse = rsqrtf(squared);
      const float pull =
          Estimates ? other.w * inverse * inverse * inverse : other.w / (squared * sqrtf(squared));
      sum = {fmaf(dx, pull, sum.x), fmaf(dy, pull, sum.y), fmaf(dz, pull, sum.z)};
    }
  }
  atomicAdd(out + i, sum.x);
  atomicAdd(out + n + i, sum.y);
  atomicAdd(out + 2 * n + i, sum.z);
}

}  // namespace

void invert_one_for_each_thread(const float* in, float* out, std::size_t count) {
  launch(count, [=] __device__(unsigned i) {
    alignas(16) float m[4][4], inverse[4][4];
    for (int row = 0; row < 4; ++row) store4(m[row], 0, load4(in, 4 * i + row));
    invert(m, inverse);
    for (int row = 0; row < 4; ++row) store4(out, 4 * i + row, load4(inverse[row], 0));
  });
}

void soft_threshold_scalar(float* x, std::size_t n, float lambda) {
  launch(n, [=] __device__(unsigned i) { x[i] = shrink(x[i], lambda); });
}

void soft_threshold_float4(float* x, std::size_t n, float lambda) {
  launch(n / 4, [=] __device__(unsigned i) {
    store4(x, i, map4(load4(x, i), [=](float v) { return shrink(v, lambda); }));
  });
}

void series_float4(Accuracy accuracy, float* out, std::size_t n) {
  launch(n / 4, [=] __device__(unsigned i) {
    const auto term = [=](unsigned odd) {
      return reciprocal(accuracy, static_cast<float>(8 * i + odd));
    };
    store4(out, i, {term(1), term(3), term(5), term(7)});
  });
}

void root_float4(Accuracy accuracy, const float* in, float* out, std::size_t n) {
  launch(n / 4, [=] __device__(unsigned i) {
    store4(out, i, map4(load4(in, i), [=](float v) { return square_root(accuracy, v); }));
  });
}

void saturating_multiply_packed(const std::uint8_t* a, const std::uint8_t* b, std::uint8_t* out,
                                std::size_t n) {
  launch(n / 16, [=] __device__(unsigned i) {
    const uint4 x = reinterpret_cast<const uint4*>(a)[i], y = reinterpret_cast<const uint4*>(b)[i];
    reinterpret_cast<uint4*>(out)[i] = {multiply_bytes(x.x, y.x), multiply_bytes(x.y, y.y),
                                        multiply_bytes(x.z, y.z), multiply_bytes(x.w, y.w)};
  });
}

void sine_grid_polynomial(float* grid, int width, int height) {
  launch(width * height / 4, [=] __device__(unsigned i) {
    const float4 t = load4(grid, i);
    store4(grid, i,
           {advance_by_polynomial(t.x, false), advance_by_polynomial(t.y, true),
            advance_by_polynomial(t.z, false), advance_by_polynomial(t.w, true)});
  });
}

// A warp runs down a column: it does not diverge, but its accesses are a row apart.
void sine_grid_strided(float* grid, int width, int height) {
  launch_grid(height, width, dim3(32, 8),
              [=] __device__(unsigned y, unsigned x) { advance_by_libm(grid, width, x, y); });
}

void sine_grid_divergent(float* grid, int width, int height) {
  launch_grid(width, height, dim3(kBlock),
              [=] __device__(unsigned x, unsigned y) { advance_by_libm(grid, width, x, y); });
}

void row_dots_one_for_each_warp(const float* matrix, const float* x, float* out, int rows,
                                int columns) {
  launch(std::size_t{32} * rows, [=] __device__(unsigned thread) {
    const unsigned row = thread / 32, quads = columns / 4;
    float sum = 0;
#pragma unroll 4
    for (unsigned i = thread % 32; i < quads; i += 32) {
      const float4 a = load4(matrix, row * quads + i), b = load4(x, i);
      sum += a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
    }
    sum = warp_sum(sum);
    if (thread % 32 == 0) out[row] = sum;
  });
}

void quantised_dot_dp4a(const std::uint8_t* a, const std::int8_t* w, std::size_t n,
                        std::int32_t* sum) {
  constexpr unsigned kLoads = 16;
  check(cudaMemsetAsync(sum, 0, sizeof(*sum)));
  launch(n / 16 / kLoads, [=] __device__(unsigned thread) {
    const unsigned first = thread / kBlock * kBlock * kLoads + thread % kBlock;
    int partial = 0;
#pragma unroll 4
    for (unsigned load = 0; load < kLoads; ++load) {
      const uint4 x = reinterpret_cast<const uint4*>(a)[first + load * kBlock];
      const uint4 y = reinterpret_cast<const uint4*>(w)[first + load * kBlock];
      partial = dot_bytes(x.w, y.w,
                          dot_bytes(x.z, y.z, dot_bytes(x.y, y.y, dot_bytes(x.x, y.x, partial))));
    }
    partial = warp_sum(partial);
    if (thread % 32 == 0) atomicAdd(sum, partial);
  });
}

void diffuse_one_for_each_thread(const float* in, float* out, int width, int height, float rate) {
  launch_grid(width, height, dim3(64, 4), [=] __device__(int x, int y) {
    if (x == 0 || y == 0 || x == width - 1 || y == height - 1) return;
    const int i = y * width + x;
    out[i] = in[i] + rate * (in[i - 1] + in[i + 1] + in[i - width] + in[i + width] - 4 * in[i]);
  });
}

void diffuse_float4(const float* in, float* out, int width, int height, float rate) {
  const int quads = width / 4;
  launch_grid(quads, height, dim3(64, 4), [=] __device__(int x, int y) {
    if (y == 0 || y == height - 1) return;
    const int i = y * quads + x;
    const float4 c = load4(in, i), up = load4(in, i - quads), down = load4(in, i + quads);
    const auto step = [=](float centre, float around) {
      return centre + rate * (around - 4 * centre);
    };
    float4 result = {step(c.x, in[4 * i - 1] + c.y + up.x + down.x),
                     step(c.y, c.x + c.z + up.y + down.y), step(c.z, c.y + c.w + up.z + down.z),
                     step(c.w, c.z + in[4 * i + 4] + up.w + down.w)};
    if (x == 0) result.x = out[4 * i];
    if (x == quads - 1) result.w = out[4 * i + 3];
    store4(out, i, result);
  });
}

void transpose8x8_float4(const float* in, float* out, std::size_t count) {
  launch(16 * count, [=] __device__(unsigned i) {
    const float* column = in + i / 16 * 64 + i % 2 * 32 + i % 16 / 2;
    store4(out, i, {column[0], column[8], column[16], column[24]});
  });
}

void transpose_shared_tiles(const float* in, float* out, int rows, int columns) {
  transpose_tiles<<<dim3(columns / kTile, rows / kTile), dim3(kTile, kBlock / kTile)>>>(
      in, out, rows, columns);
}

void mandelbrot_one_for_each_thread(int* counts, int width, int height, float left, float top,
                                    float step, int limit) {
  launch_grid(width, height, dim3(kBlock), [=] __device__(int x, int y) {
    const float cr = fmaf(static_cast<float>(x), step, left);
    const float ci = top + __fmul_rn(static_cast<float>(y), step);
    float zr = cr, zi = ci;
    int k = 0;
    for (; k < limit; ++k) {
      const float zi2 = zi * zi;
      if (fmaf(zr, zr, zi2) >= 4.0f) break;
      zi = fmaf(zr + zr, zi, ci);
      zr = fmaf(zr, zr, -zi2) + cr;
    }
    counts[y * width + x] = k;
  });
}

void gravity_shared_tiles(Accuracy accuracy, const float* bodies, float* out, int n,
                          float softening) {
  check(cudaMemsetAsync(out, 0, 3 * sizeof(float) * n));
  const auto kernel = accuracy == Accuracy::Exact ? gravity_tiles<false> : gravity_tiles<true>;
  kernel<<<n / kTile, kBlock>>>(bodies, out, n, softening);
}

}  // namespace bench::hand_written
