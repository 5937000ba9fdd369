// What scripts/demo runs: the AVX inverse and its port, on the same matrices.
#include <avx2cuda/host.h>

#include <cstdio>
#include <cstring>
#include <random>
#include <vector>

#include "inverse4x4/inverse.h"
#include "inverse_cuda.h"

static void print_side_by_side(const float* matrix, const float* inverse) {
  for (int row = 0; row < 4; ++row) {
    for (const float* m : {matrix, inverse}) {
      std::printf("   [");
      for (int column = 0; column < 4; ++column) std::printf(" %8.4f", m[4 * row + column]);
      std::printf(" ]");
    }
    std::printf("\n");
  }
}

int main() {
  const bool on_gpu = avx2cuda_backend_available(AVX2CUDA_BACKEND_CUDA) != 0;
  const std::size_t count = on_gpu ? 1'000'001 : 10'001;

  std::mt19937 engine(1);
  std::uniform_real_distribution<float> distribution(-1, 1);
  std::vector<float> matrices(16 * count), by_avx(16 * count), by_port(16 * count);
  for (float& element : matrices) element = distribution(engine);

  invert4x4(matrices.data(), by_avx.data(), count);
  invert4x4_cuda(matrices.data(), by_port.data(), count);

  std::printf("The first matrix, and the port's inverse of it:\n");
  print_side_by_side(matrices.data(), by_port.data());
  const bool same = std::memcmp(by_avx.data(), by_port.data(), 16 * count * sizeof(float)) == 0;
  std::printf("%zu matrices inverted on the %s: %s AVX on the CPU.\n", count,
              on_gpu ? "GPU" : "emulator", same ? "bit-identical to" : "DIFFERENT from");
  return same ? 0 : 1;
}
