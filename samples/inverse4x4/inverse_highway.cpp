#include <hwy/highway.h>

#include "inverse.h"

namespace hn = hwy::HWY_NAMESPACE;

// Inverts one matrix in each lane, from the 2x2 determinants of its upper and its lower two rows.
template <class D>
static void invert_lanes(D d, const float* in, float* out) {
  using V = hn::Vec<D>;
  const auto starts = hn::ShiftLeft<4>(hn::Iota(hn::RebindToSigned<D>(), 0));
  V m[4][4];
  for (int i = 0; i < 16; ++i) m[i / 4][i % 4] = hn::GatherIndex(d, in + i, starts);

  // pairs[h][j][k] is the determinant of rows 2h and 2h+1 in columns j < k.
  V pairs[2][4][4];
  for (int h = 0; h < 2; ++h) {
    for (int j = 0; j < 4; ++j) {
      for (int k = j + 1; k < 4; ++k) {
        pairs[h][j][k] =
            hn::MulSub(m[2 * h][j], m[2 * h + 1][k], hn::Mul(m[2 * h][k], m[2 * h + 1][j]));
      }
    }
  }

  V cofactors[4][4];
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 4; ++j) {
      const int a = j == 0 ? 1 : 0, b = j <= 1 ? 2 : 1, c = j <= 2 ? 3 : 2;
      const int row = i ^ 1, h = 1 - i / 2;
      V sum = hn::Mul(m[row][a], pairs[h][b][c]);
      sum = hn::NegMulAdd(m[row][b], pairs[h][a][c], sum);
      sum = hn::MulAdd(m[row][c], pairs[h][a][b], sum);
      cofactors[i][j] = (i + j) % 2 == 0 ? sum : hn::Neg(sum);
    }
  }

  V det = hn::Zero(d);
  for (int i = 0; i < 4; ++i) det = hn::MulAdd(m[i][0], cofactors[i][0], det);
  const V scale = hn::Div(hn::Set(d, 1.0f), det);
  for (int i = 0; i < 16; ++i) {
    hn::ScatterIndex(hn::Mul(cofactors[i % 4][i / 4], scale), d, out + i, starts);
  }
}

void invert4x4_highway(const float* in, float* out, std::size_t count) {
  const hn::ScalableTag<float> d;
  std::size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) invert_lanes(d, in + 16 * i, out + 16 * i);
  for (; i < count; ++i) invert_lanes(hn::CappedTag<float, 1>(), in + 16 * i, out + 16 * i);
}
