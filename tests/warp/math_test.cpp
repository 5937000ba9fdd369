// The math modes. On the GPU this file is compiled with --use_fast_math, which must change nothing.
#include <immintrin.h>

#include <cmath>
#include <random>

#include "warp/launch.h"

namespace avx2cuda::test {
namespace {

using Precise = Group<1, Math::Precise>;
using Strict = Group<1, Math::Strict>;
using Fast = Group<1, Math::Fast>;

enum Result { MultiplyAdd, Quotient, Root, Least, Most, Less, Nearest, Rcp, Rsqrt, ResultCount };

template <class G>
AVX2CUDA_DEVICE void calculate(int group, const Word* in, Word* out) {
  const m128<G> a = mm_load1_ps<G>(in + 3 * group);
  const m128<G> b = mm_load1_ps<G>(in + 3 * group + 1);
  const m128<G> c = mm_load1_ps<G>(in + 3 * group + 2);
  Word* results = out + ResultCount * group;
  mm_store_ss(results + MultiplyAdd, mm_sub_ps(mm_mul_ps(a, b), c));
  mm_store_ss(results + Quotient, mm_div_ps(a, b));
  mm_store_ss(results + Root, mm_sqrt_ps(a));
  mm_store_ss(results + Least, mm_min_ps(mm_set1_ps<G>(1), a));
  mm_store_ss(results + Most, mm_max_ps(a, mm_setzero_ps<G>()));
  mm_store_ss(results + Less, mm_cmplt_ps(a, b));
  mm_storeu_si32(results + Nearest, mm_cvtps_epi32(a));
  mm_store_ss(results + Rcp, mm_rcp_ps(a));
  mm_store_ss(results + Rsqrt, mm_rsqrt_ps(a));
}

// Stops the host compiler from fusing, folding or reordering what is around it.
__m128 hidden(__m128 v) {
  __asm__("" : "+x"(v));
  return v;
}

std::vector<Word> calculate_on_x86(const std::vector<Word>& in) {
  std::vector<Word> out;
  for (std::size_t i = 0; i < in.size(); i += 3) {
    const auto operand = [&](int k) {
      return _mm_castsi128_ps(_mm_set1_epi32(static_cast<int>(in[i + k])));
    };
    const __m128 a = operand(0);
    const __m128 b = operand(1);
    const __m128 results[ResultCount] = {_mm_sub_ps(hidden(_mm_mul_ps(a, b)), operand(2)),
                                         _mm_div_ps(a, b),
                                         _mm_sqrt_ps(a),
                                         _mm_min_ps(hidden(_mm_set1_ps(1)), a),
                                         _mm_max_ps(a, hidden(_mm_setzero_ps())),
                                         _mm_cmplt_ps(a, b),
                                         _mm_castsi128_ps(_mm_cvtps_epi32(a)),
                                         _mm_rcp_ps(a),
                                         _mm_rsqrt_ps(a)};
    for (const __m128 result : results) {
      out.push_back(_mm_cvtsi128_si32(_mm_castps_si128(result)));
    }
  }
  return out;
}

template <class G>
std::vector<Word> calculate_in(const std::vector<Word>& operands) {
  const int groups = static_cast<int>(operands.size() / 3);
  const Buffer<Word> in(operands);
  const Buffer<Word> out(groups * ResultCount);
  launch<G, calculate<G>>(groups, in.data(), out.data());
  return out.values();
}

float float_of(Word bits) { return detail::bit_cast<float>(bits); }

// Compilers choose which of two NaN factors survives, so the second factor is never one.
std::vector<Word> hostile_operands() {
  std::vector<Word> operands = {0x3f800800, 0x3f800800, 0x3f801000};  // Fused, this is not zero.
  const Word numbers[] = {0,          0x80000000, 1,          3,          0x807fffff, 0x00800000,
                          0x3f000000, 0xbf800000, 0x4f000000, 0x7f7fffff, 0x7f800000, 0xff800000};
  for (const Word b : numbers) {
    for (const Word a : numbers) operands.insert(operands.end(), {a, b, a});
    for (const Word nan : {0x7fc00111U, 0xff800555U, ~0U})
      operands.insert(operands.end(), {nan, b, 0});
  }
  std::mt19937 random(1);
  for (int i = 0; i < 20000; ++i) {
    const auto any = [&] { return static_cast<Word>(random()); };
    operands.insert(operands.end(), {any(), any() & 0xff7fffff, any()});
  }
  return operands;
}

// Numbers from 1/16 to 16.
std::vector<Word> tame_operands() {
  std::mt19937 random(2);
  std::vector<Word> operands(3 * 5000);
  for (Word& operand : operands) operand = 0x3d800000 + random() % 0x04000000;
  return operands;
}

TEST(MathMode, StrictGivesEveryBit) {
  const std::vector<Word> operands = hostile_operands();
  const std::vector<Word> expected = calculate_on_x86(operands);
  const std::vector<Word> actual = calculate_in<Strict>(operands);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    ASSERT_EQ(actual[i], expected[i])
        << "result " << i % ResultCount << " of " << std::hex << operands[i / ResultCount * 3];
  }
}

TEST(MathMode, PreciseDiffersOnlyInEstimatesAndInTheNanOfArithmetic) {
  const std::vector<Word> operands = hostile_operands();
  const std::vector<Word> expected = calculate_on_x86(operands);
  const std::vector<Word> actual = calculate_in<Precise>(operands);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const std::size_t result = i % ResultCount;
    if (result == Rcp || result == Rsqrt) continue;
    const bool is_new_nan = result <= Root && std::isnan(float_of(expected[i]));
    ASSERT_EQ(actual[i], is_new_nan ? 0x7fffffff : expected[i])
        << "result " << result << " of " << std::hex << operands[i / ResultCount * 3];
  }
}

TEST(MathMode, PreciseEstimatesKeepTheStatedBound) {
  const std::vector<Word> operands = tame_operands();
  const std::vector<Word> actual = calculate_in<Precise>(operands);
  for (std::size_t i = 0; i < operands.size() / 3; ++i) {
    const double x = float_of(operands[3 * i]);
    ASSERT_NEAR(float_of(actual[ResultCount * i + Rcp]) * x, 1, 0x1.8p-12);
    ASSERT_NEAR(float_of(actual[ResultCount * i + Rsqrt]) * std::sqrt(x), 1, 0x1.8p-12);
  }
}

TEST(MathMode, FastStaysClose) {
  const std::vector<Word> operands = tame_operands();
  const std::vector<Word> actual = calculate_in<Fast>(operands);
  for (std::size_t i = 0; i < operands.size() / 3; ++i) {
    const double a = float_of(operands[3 * i]);
    const double b = float_of(operands[3 * i + 1]);
    const double c = float_of(operands[3 * i + 2]);
    const Word* results = &actual[ResultCount * i];
    ASSERT_NEAR(float_of(results[MultiplyAdd]), a * b - c, (a * b + c) * 0x1p-23);
    ASSERT_NEAR(float_of(results[Quotient]) / (a / b), 1, 0x1p-22);
    ASSERT_NEAR(float_of(results[Root]) / std::sqrt(a), 1, 0x1p-22);
  }
}

// What scalar code in a port relies on.
template <class G>
AVX2CUDA_DEVICE void change_signs(int group, const float* in, float* out) {
  out[3 * group] = fp::negate(in[group]);
  out[3 * group + 1] = fp::abs(in[group]);
  out[3 * group + 2] = fp::convert<float, G>(fp::convert<double, G>(in[group]));
}

TEST(MathMode, SignChangesAndConversionsKeepPayloadsAndDenormals) {
  const Buffer<Word> in({0xffc00222, 0x7f800444, 0x80000001});
  const Buffer<Word> out(9);
  launch<Strict, change_signs<Strict>>(3, reinterpret_cast<const float*>(in.data()),
                                       reinterpret_cast<float*>(out.data()));
  EXPECT_EQ(out.values(), (std::vector<Word>{0x7fc00222, 0x7fc00222, 0xffc00222, 0xff800444,
                                             0x7f800444, 0x7fc00444, 1, 1, 0x80000001}));
}

}  // namespace
}  // namespace avx2cuda::test
