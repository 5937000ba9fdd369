#include <hwy/highway.h>

#include "mandelbrot.h"

namespace hn = hwy::HWY_NAMESPACE;

void mandelbrot_highway(int* counts, int width, int height, float left, float top, float step,
                        int limit) {
  const hn::CappedTag<float, 8> d;
  const hn::RebindToSigned<decltype(d)> di;
  const int lanes = static_cast<int>(hn::Lanes(d));
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; x += lanes) {
      const auto cr =
          hn::MulAdd(hn::ConvertTo(d, hn::Iota(di, x)), hn::Set(d, step), hn::Set(d, left));
      const auto ci = hn::Set(d, top + static_cast<float>(y) * step);
      auto zr = cr, zi = ci;
      auto count = hn::Zero(di);
      for (int k = 1; k <= limit; ++k) {
        const auto zi2 = hn::Mul(zi, zi);
        const auto inside = hn::Lt(hn::MulAdd(zr, zr, zi2), hn::Set(d, 4.0f));
        if (hn::AllFalse(d, inside)) break;
        count = hn::IfThenElse(hn::RebindMask(di, inside), hn::Set(di, k), count);
        zi = hn::MulAdd(hn::Add(zr, zr), zi, ci);
        zr = hn::Add(hn::MulSub(zr, zr, zi2), cr);
      }
      hn::StoreU(count, di, counts + static_cast<long>(y) * width + x);
    }
  }
}
