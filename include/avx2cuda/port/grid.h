// Maps the groups of a launch to iterations, in 32-bit arithmetic.
#pragma once

#include <avx2cuda/config.h>
#include <avx2cuda/port/function_ref.h>

#include <cstdint>

namespace avx2cuda::detail {

inline constexpr std::int64_t kMaxGridGroups = std::int64_t{1} << 30;
inline constexpr unsigned kMaxBlockThreads = 256;

// Divides numbers below 2^31 with a multiplication and a shift.
struct Divisor {
  static Divisor of(std::uint32_t divisor);

  AVX2CUDA_HOST_DEVICE std::uint32_t divide(std::uint32_t n) const {
    return static_cast<std::uint32_t>((std::uint64_t{n} * multiplier) >> shift);
  }

  std::uint32_t divisor;
  std::uint32_t multiplier;
  std::uint32_t shift;
};

// A box of iterations that one launch covers. Groups are numbered through it without gaps, so no
// thread idles however short the inner loops are.
struct Grid {
  std::int64_t origin[3];
  Divisor inner[2];  // the box's second and third sides
  std::uint32_t groups;
};

// Cuts [begin, end) x [0, second) x [0, third) into grids.
void for_each_grid(std::int64_t begin, std::int64_t end, std::int64_t second, std::int64_t third,
                   FunctionRef<void(const Grid&)> launch, std::int64_t max_groups = kMaxGridGroups);

// Smaller blocks for a small launch, so that it still reaches every multiprocessor.
unsigned block_threads(std::uint64_t threads);

template <int Rank, class Body>
AVX2CUDA_DEVICE void run_iteration(const Body& body, const Grid& grid, std::uint32_t group) {
  if constexpr (Rank == 1) {
    body(grid.origin[0] + group);
  } else if constexpr (Rank == 2) {
    const std::uint32_t i = grid.inner[0].divide(group);
    body(grid.origin[0] + i, grid.origin[1] + (group - i * grid.inner[0].divisor));
  } else {
    const std::uint32_t row = grid.inner[1].divide(group);
    const std::uint32_t i = grid.inner[0].divide(row);
    body(grid.origin[0] + i, grid.origin[1] + (row - i * grid.inner[0].divisor),
         grid.origin[2] + (group - row * grid.inner[1].divisor));
  }
}

// Runs the rows [begin, end) of a nest in bands, with the row as the fastest counter.
template <class Body>
struct InBands : Body {
  AVX2CUDA_DEVICE void operator()(std::int64_t band, std::int64_t j, std::int64_t row) const {
    const std::int64_t i = begin + band * height + row;
    if (i < end) Body::operator()(i, j);
  }

  std::int64_t begin, end;
  int height;
};

}  // namespace avx2cuda::detail
