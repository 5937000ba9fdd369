// How loops are cut into launches and blocks.
#include <avx2cuda/port/grid.h>

#include <algorithm>
#include <bit>

namespace avx2cuda::detail {

Divisor Divisor::of(std::uint32_t divisor) {
  const std::uint32_t shift = 31 + std::bit_width(divisor - 1);
  const std::uint64_t multiplier = ((std::uint64_t{1} << shift) + divisor - 1) / divisor;
  return {divisor, static_cast<std::uint32_t>(multiplier), shift};
}

void for_each_grid(std::int64_t begin, std::int64_t end, std::int64_t second, std::int64_t third,
                   FunctionRef<void(const Grid&)> launch, std::int64_t max_groups) {
  if (begin >= end || second <= 0 || third <= 0) return;
  const std::int64_t max_depth = std::min(third, max_groups);
  const std::int64_t max_width = std::min(second, max_groups / max_depth);
  const std::int64_t max_height = max_groups / (max_depth * max_width);
  for (std::int64_t i = begin, height = 0; i < end; i += height) {
    height = std::min(end - i, max_height);
    for (std::int64_t j = 0, width = 0; j < second; j += width) {
      width = std::min(second - j, max_width);
      for (std::int64_t k = 0, depth = 0; k < third; k += depth) {
        depth = std::min(third - k, max_depth);
        launch(Grid{{i, j, k},
                    {Divisor::of(static_cast<std::uint32_t>(width)),
                     Divisor::of(static_cast<std::uint32_t>(depth))},
                    static_cast<std::uint32_t>(height * width * depth)});
      }
    }
  }
}

unsigned block_threads(std::uint64_t threads) {
  constexpr std::uint64_t kEnoughBlocks = 1024;  // several for each multiprocessor of a large GPU
  constexpr std::uint64_t kWarp = 32;
  return static_cast<unsigned>(
      std::clamp<std::uint64_t>(std::bit_floor(threads / kEnoughBlocks), kWarp, kMaxBlockThreads));
}

}  // namespace avx2cuda::detail
