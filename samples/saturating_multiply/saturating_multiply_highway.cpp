#include <hwy/highway.h>

#include "saturating_multiply.h"

namespace hn = hwy::HWY_NAMESPACE;

template <class Wide>
static void multiply_lanes(Wide wide, const std::uint8_t* a, const std::uint8_t* b,
                           std::uint8_t* out) {
  const hn::Rebind<std::uint8_t, Wide> bytes;
  const auto product =
      hn::Mul(hn::PromoteTo(wide, hn::LoadU(bytes, a)), hn::PromoteTo(wide, hn::LoadU(bytes, b)));
  const auto clamped = hn::Min(product, hn::Set(wide, 255));
  hn::StoreU(hn::DemoteTo(bytes, hn::BitCast(hn::RebindToSigned<Wide>(), clamped)), bytes, out);
}

void saturating_multiply_highway(const std::uint8_t* a, const std::uint8_t* b, std::uint8_t* out,
                                 std::size_t n) {
  const hn::ScalableTag<std::uint16_t> d;
  std::size_t i = 0;
  for (; i + hn::Lanes(d) <= n; i += hn::Lanes(d)) multiply_lanes(d, a + i, b + i, out + i);
  for (; i < n; ++i) multiply_lanes(hn::CappedTag<std::uint16_t, 1>(), a + i, b + i, out + i);
}
