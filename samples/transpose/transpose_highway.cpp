#include <hwy/highway.h>

#include "transpose.h"

namespace hn = hwy::HWY_NAMESPACE;

void transpose_matrix_highway(const float* in, float* out, std::size_t rows, std::size_t columns) {
  const hn::FixedTag<float, 4> d;
  for (std::size_t r = 0; r < rows; r += 4) {
    for (std::size_t c = 0; c < columns; c += 4) {
      const float* from = in + r * columns + c;
      float* to = out + c * rows + r;
      const auto row0 = hn::LoadU(d, from), row1 = hn::LoadU(d, from + columns);
      const auto row2 = hn::LoadU(d, from + 2 * columns), row3 = hn::LoadU(d, from + 3 * columns);
      const auto left02 = hn::InterleaveLower(d, row0, row2),
                 left13 = hn::InterleaveLower(d, row1, row3);
      const auto right02 = hn::InterleaveUpper(d, row0, row2),
                 right13 = hn::InterleaveUpper(d, row1, row3);
      hn::StoreU(hn::InterleaveLower(d, left02, left13), d, to);
      hn::StoreU(hn::InterleaveUpper(d, left02, left13), d, to + rows);
      hn::StoreU(hn::InterleaveLower(d, right02, right13), d, to + 2 * rows);
      hn::StoreU(hn::InterleaveUpper(d, right02, right13), d, to + 3 * rows);
    }
  }
}

void transpose8x8_highway(const float* in, float* out, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) transpose_matrix_highway(in + 64 * i, out + 64 * i, 8, 8);
}
