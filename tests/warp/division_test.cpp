// Division and square roots of whole vectors, against the GPU's own exact instructions.
#include <vector>

#include "warp/launch.h"

namespace avx2cuda::test {
namespace {

using Narrow = Group<1, Math::Precise>;
using detail::from_bits;
using detail::to_bits;

constexpr Word kOne = 0x3f800000;
constexpr int kSignificands = 1 << 23;
// The GPU tries every significand.
constexpr int kStep = AVX2CUDA_GPU ? 1 : 257;

// Each trial stores its operand in *wrong if it fails. Zero is never one.
template <auto Trial>
void expect_none_wrong(int trials) {
  const Buffer<Word> wrong(1);
  launch<Narrow, Trial>(trials, wrong.data());
  EXPECT_EQ(wrong.values()[0], 0U) << std::hex << wrong.values()[0];
}

// Counts down, since a significand of all ones is the hardest.
AVX2CUDA_DEVICE float below(Word limit, int trial) {
  return from_bits<float>(limit - 1 - trial * kStep);
}

AVX2CUDA_DEVICE void try_reciprocal(int trial, Word* wrong) {
  const float b = below(kOne + kSignificands, trial);
  const float exact = fp::div<Narrow>(1.0F, b);
  const bool is_above = fp::less(1.0, fp::mul<Narrow, double>(exact, b));
  const float other_neighbour = from_bits<float>(to_bits(exact) + (is_above ? -1 : 1));
  for (const float estimate : {exact, other_neighbour, detail::machine::approximate_rcp(b)}) {
    if (to_bits(detail::refine_reciprocal(b, estimate)) != to_bits(exact)) *wrong = to_bits(b);
  }
}

TEST(Division, AnyEstimateWithinItsBoundGivesTheNearestReciprocal) {
  expect_none_wrong<try_reciprocal>(kSignificands / kStep);
}

AVX2CUDA_DEVICE void try_root(int trial, Word* wrong) {
  const float x = below(kOne + 2 * kSignificands, trial);
  const Word exact = to_bits(fp::sqrt<Narrow>(x));
  if (to_bits(detail::machine::moderate_sqrt(x)) != exact) *wrong = to_bits(x);
}

TEST(Division, RootWithoutABranchIsTheNearest) {
  expect_none_wrong<try_root>(2 * kSignificands / kStep);
}

AVX2CUDA_DEVICE Word scrambled(Word x) {
  for (int round = 0; round < 3; ++round) x = (x ^ x >> 15) * 0x9e3779b1 + 1;
  return x;
}

// A vector of moderate numbers with one of any size and kind, in each place in turn.
AVX2CUDA_DEVICE m256<Narrow> with_outlier(Word seed, Word exponent) {
  return generate<m256<Narrow>, Word>([=](int i) {
    const Word bits = scrambled(8 * seed + i);
    const Word significand = seed % 5 == 0 ? bits & 1 : seed % 5 == 1 ? ~(bits & 1) : bits;
    const Word own = i == static_cast<int>(seed / 5 % 8) ? exponent : 65 + scrambled(bits) % 124;
    return (bits & 0x80000000) | own << 23 | (significand & 0x7fffff);
  });
}

AVX2CUDA_DEVICE void try_vectors(int trial, Word* wrong) {
  const Word seed = scrambled(trial);
  const m256<Narrow> a = with_outlier(seed, trial & 255);
  const m256<Narrow> b = with_outlier(seed % 3 == 0 ? seed + 40 : ~seed, trial >> 8 & 255);
  const m256<Narrow> quotients = mm256_div_ps(a, b);
  const m256<Narrow> roots = mm256_sqrt_ps(a);
  for (int i = 0; i < 8; ++i) {
    const auto x = from_bits<float>(a.w[i]);
    if (quotients.w[i] != to_bits(fp::div<Narrow>(x, from_bits<float>(b.w[i]))) ||
        roots.w[i] != to_bits(fp::sqrt<Narrow>(x))) {
      *wrong = trial + 1;
    }
  }
}

TEST(Division, VectorsAreExactAtEveryPairOfExponents) {
  expect_none_wrong<try_vectors>(AVX2CUDA_GPU ? 1 << 28 : 1 << 16);
}

}  // namespace
}  // namespace avx2cuda::test
