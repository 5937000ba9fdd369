// CUB's algorithms on device memory. Each only enqueues.
#pragma once

#include <cstddef>
#include <cstdint>

namespace bench {

struct CubScratch {
  void* memory;
  std::size_t bytes;
};

void cub_scan(CubScratch scratch, const std::uint32_t* in, std::uint32_t* out, int n);
void cub_sum(CubScratch scratch, const std::uint32_t* in, std::uint32_t* sum, int n);
void cub_select(CubScratch scratch, const float* in, float* out, int* count, int n,
                float threshold);
void cub_histogram(CubScratch scratch, const std::uint8_t* bytes, std::uint32_t* counts, int n);

}  // namespace bench
