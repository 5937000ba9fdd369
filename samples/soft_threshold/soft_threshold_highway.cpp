#include <hwy/highway.h>

#include "soft_threshold.h"

namespace hn = hwy::HWY_NAMESPACE;

// Subtracting the part of x that lies within [-lambda, lambda] leaves the rest.
template <class D>
static void shrink_lanes(D d, float* x, float lambda) {
  const auto v = hn::LoadU(d, x);
  hn::StoreU(hn::Sub(v, hn::Clamp(v, hn::Set(d, -lambda), hn::Set(d, lambda))), d, x);
}

void soft_threshold_highway(float* x, std::size_t n, float lambda) {
  const hn::ScalableTag<float> d;
  std::size_t i = 0;
  for (; i + hn::Lanes(d) <= n; i += hn::Lanes(d)) shrink_lanes(d, x + i, lambda);
  for (; i < n; ++i) shrink_lanes(hn::CappedTag<float, 1>(), x + i, lambda);
}
