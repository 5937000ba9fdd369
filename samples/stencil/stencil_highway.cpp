#include <hwy/highway.h>

#include "stencil.h"

namespace hn = hwy::HWY_NAMESPACE;

template <class D>
static void diffuse_lanes(D d, const float* in, float* out, int width, float rate) {
  const auto centre = hn::LoadU(d, in);
  auto laplacian = hn::NegMulAdd(hn::Set(d, 4.0f), centre, hn::LoadU(d, in - width));
  laplacian = hn::Add(laplacian, hn::LoadU(d, in - 1));
  laplacian = hn::Add(laplacian, hn::LoadU(d, in + 1));
  laplacian = hn::Add(laplacian, hn::LoadU(d, in + width));
  hn::StoreU(hn::MulAdd(hn::Set(d, rate), laplacian, centre), d, out);
}

void diffuse_highway(const float* in, float* out, int width, int height, float rate) {
  const hn::ScalableTag<float> d;
  const int lanes = static_cast<int>(hn::Lanes(d));
  for (int y = 1; y + 1 < height; ++y) {
    const long row = static_cast<long>(y) * width;
    int x = 1;
    for (; x + lanes < width; x += lanes)
      diffuse_lanes(d, in + row + x, out + row + x, width, rate);
    for (; x + 1 < width; ++x) {
      diffuse_lanes(hn::CappedTag<float, 1>(), in + row + x, out + row + x, width, rate);
    }
  }
}
