#include <hwy/highway.h>

#include "series.h"

namespace hn = hwy::HWY_NAMESPACE;

template <class D>
static void series_lanes(D d, float* out, int i) {
  const hn::RebindToSigned<D> di;
  const auto index = hn::Add(hn::Iota(di, 0), hn::Set(di, i));
  const auto odd = hn::Add(hn::Add(index, index), hn::Set(di, 1));
  hn::StoreU(hn::Div(hn::Set(d, 1.0f), hn::ConvertTo(d, odd)), d, out + i);
}

void series_highway(float* out, int n) {
  const hn::ScalableTag<float> d;
  const int lanes = static_cast<int>(hn::Lanes(d));
  int i = 0;
  for (; i + lanes <= n; i += lanes) series_lanes(d, out, i);
  for (; i < n; ++i) series_lanes(hn::CappedTag<float, 1>(), out, i);
}

void root_highway(const float* in, float* out, std::size_t n) {
  const hn::ScalableTag<float> d;
  const hn::CappedTag<float, 1> one;
  std::size_t i = 0;
  for (; i + hn::Lanes(d) <= n; i += hn::Lanes(d)) {
    hn::StoreU(hn::Sqrt(hn::LoadU(d, in + i)), d, out + i);
  }
  for (; i < n; ++i) hn::StoreU(hn::Sqrt(hn::LoadU(one, in + i)), one, out + i);
}
