#include <hwy/highway.h>

#include "dot.h"

namespace hn = hwy::HWY_NAMESPACE;

float dot_highway(const float* a, const float* b, std::size_t n) {
  const hn::ScalableTag<float> d;
  const std::size_t lanes = hn::Lanes(d);
  auto even = hn::Zero(d), odd = hn::Zero(d);
  std::size_t i = 0;
  for (; i + 2 * lanes <= n; i += 2 * lanes) {
    even = hn::MulAdd(hn::LoadU(d, a + i), hn::LoadU(d, b + i), even);
    odd = hn::MulAdd(hn::LoadU(d, a + i + lanes), hn::LoadU(d, b + i + lanes), odd);
  }
  float sum = hn::GetLane(hn::SumOfLanes(d, hn::Add(even, odd)));
  for (; i < n; ++i) sum += a[i] * b[i];
  return sum;
}

void row_dots_highway(const float* matrix, const float* x, float* out, int rows, int columns) {
  for (int r = 0; r < rows; ++r, matrix += columns) out[r] = dot_highway(matrix, x, columns);
}

std::int32_t quantised_dot_highway(const std::uint8_t* activations, const std::int8_t* weights,
                                   std::size_t n) {
  const hn::ScalableTag<std::int16_t> d16;
  const hn::RepartitionToWide<decltype(d16)> d32;
  const hn::Rebind<std::uint8_t, decltype(d16)> unsigned_bytes;
  const hn::Rebind<std::int8_t, decltype(d16)> signed_bytes;
  auto sum0 = hn::Zero(d32), sum1 = hn::Zero(d32);
  std::size_t i = 0;
  for (; i + hn::Lanes(d16) <= n; i += hn::Lanes(d16)) {
    const auto a = hn::PromoteTo(d16, hn::LoadU(unsigned_bytes, activations + i));
    const auto w = hn::PromoteTo(d16, hn::LoadU(signed_bytes, weights + i));
    sum0 = hn::ReorderWidenMulAccumulate(d32, a, w, sum0, sum1);
  }
  auto sum = static_cast<std::uint32_t>(hn::GetLane(hn::SumOfLanes(d32, hn::Add(sum0, sum1))));
  for (; i < n; ++i) sum += activations[i] * weights[i];
  return static_cast<std::int32_t>(sum);
}
