#include <hwy/highway.h>

// After highway.h, whose target it uses.
#include <hwy/contrib/math/math-inl.h>

#include "sine_grid.h"

namespace hn = hwy::HWY_NAMESPACE;

void sine_grid_highway(float* grid, int width, int height) {
  const hn::CappedTag<float, 8> d;
  const std::size_t n = static_cast<std::size_t>(width) * height;
  for (std::size_t i = 0; i < n; i += hn::Lanes(d)) {
    const auto t = hn::LoadU(d, grid + i);
    const auto wave = hn::OddEven(hn::Sin(d, t), hn::Cos(d, t));
    const auto lifted = hn::ZeroIfNegative(hn::Add(wave, hn::Set(d, 1.0f)));
    hn::StoreU(hn::Add(t, hn::Sqrt(lifted)), d, grid + i);
  }
}
