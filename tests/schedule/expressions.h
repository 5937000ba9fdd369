// Random index expressions, which can be evaluated both ways: as an Index and on plain integers.
#pragma once

#include <avx2cuda/port.h>

#include <array>
#include <random>
#include <vector>

namespace schedule_test {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::int64_t bits() { return static_cast<std::int64_t>(engine_()); }
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(high - low + 1));
  }
  bool one_in(int n) { return between(1, n) == 1; }

 private:
  std::mt19937_64 engine_;
};

class Expression {
 public:
  static constexpr int kCounters = 3;
  template <class Number>
  using Counters = std::array<Number, kCounters>;

  // Unless `wild`, constants stay small.
  Expression(Dice& dice, int depth, bool wild) {
    if (depth == 0) {
      constant_ = draw(dice, wild);
      if (dice.one_in(3)) return;
      for (std::int64_t& factor : factors_) factor = dice.one_in(2) ? draw(dice, wild) : 0;
      return;
    }
    operation_ = static_cast<int>(dice.between(0, kOperations - 1));
    for (int i = 0; i < 3; ++i) {
      operands_.emplace_back(dice, i == 0 || dice.one_in(3) ? depth - 1 : 0, wild);
    }
  }

  template <class Number>
  Number operator()(const Counters<Number>& counters) const {
    if (operands_.empty()) {
      Number sum = constant_;
      for (int i = 0; i < kCounters; ++i) sum = plus(sum, times(counters[i], Number(factors_[i])));
      return sum;
    }
    using namespace avx2cuda::indexing;
    using namespace avx2cuda::plain_indexing;
    const Number a = operands_[0](counters);
    const auto b = [&] { return operands_[1](counters); };
    // clang-format off
    switch (operation_) {
      case 0: return plus(a, b());
      case 1: return minus(a, b());
      case 2: return times(a, b());
      case 3: return quotient(a, b());
      case 4: return remainder(a, b());
      case 5: return unsigned_quotient(a, b());
      case 6: return unsigned_remainder(a, b());
      case 7: return shift_left(a, b());
      case 8: return shift_right(a, b());
      case 9: return unsigned_shift_right(a, b());
      case 10: return bit_and(a, b());
      case 11: return bit_or(a, b());
      case 12: return bit_xor(a, b());
      case 13: return less(a, b());
      case 14: return unsigned_less(a, b());
      case 15: return equal(a, b());
      case 16: return select(a, b(), operands_[2](counters));
      case 17: return minimum(a, b());
      case 18: return maximum(a, b());
      case 19: return steps(a, b());
      case 20: return lookup({3, -7, 0, 12, 5}, a);
      case 21: return wrap<std::int8_t>(a);
      case 22: return wrap<std::uint16_t>(a);
      case 23: return wrap<std::int32_t>(a);
      case 24: return wrap<std::uint32_t>(a);
      default: return wrap<bool>(a);
    }
    // clang-format on
  }

 private:
  using Index = avx2cuda::indexing::Index;
  static constexpr int kOperations = 26;

  static std::int64_t draw(Dice& dice, bool wild) {
    if (!wild || !dice.one_in(3)) return dice.between(-9, 17);
    if (dice.one_in(4)) return dice.bits();
    const std::int64_t power = avx2cuda::plain_indexing::shift_left(
        dice.one_in(2) ? 1 : -1, dice.one_in(2) ? 8 * dice.between(1, 8) - 1 : dice.bits());
    return plus(power, dice.between(-2, 2));
  }

  static Index plus(const Index& a, const Index& b) { return a + b; }
  static Index minus(const Index& a, const Index& b) { return a - b; }
  static Index times(const Index& a, const Index& b) { return a * b; }
  static std::int64_t plus(std::uint64_t a, std::uint64_t b) { return a + b; }
  static std::int64_t minus(std::uint64_t a, std::uint64_t b) { return a - b; }
  static std::int64_t times(std::uint64_t a, std::uint64_t b) { return a * b; }

  int operation_ = 0;
  std::int64_t constant_ = 0;
  Counters<std::int64_t> factors_{};
  std::vector<Expression> operands_;
};

}  // namespace schedule_test
