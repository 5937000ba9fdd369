// Affine forms over the counters of the loops that a footprint is inside, as true integers.
#pragma once

#include <avx2cuda/port/index.h>

#include <array>
#include <cstdint>
#include <optional>

namespace avx2cuda::detail {

__extension__ using Wide = __int128;

template <class Integer>
Integer floor_quotient(Integer a, Integer positive) {
  const Integer quotient = a / positive;
  return quotient * positive > a ? quotient - 1 : quotient;
}

template <class Integer>
Integer ceil_quotient(Integer a, Integer positive) {
  return -floor_quotient<Integer>(-a, positive);
}

// The loops that the calling thread's footprint is inside.
struct Counters {
  // Asks the loop at `level` to start again with only its first `count` iterations.
  struct Split {
    int level;
    std::int64_t count;
  };

  // Grants the split if about `expected` of them are affordable, and no other is pending.
  void request(Split wanted, Wide expected);
  // Notes that a result is less exact than more splits might have made it.
  void give_up();

  std::array<std::int64_t, kMaxRank> counts{};
  int depth = 0;
  std::optional<Split> split;
  std::int64_t splits_left = 0;
  bool approximated = false;
  bool lost_value = false;  // `value` was asked for a number that varies
};

Counters& counters();

struct Bounds {
  Wide low;
  Wide high;
};

// Like an Index, but it does not wrap.
struct Form {
  static Form between(Wide low, Wide high) { return {low, high - low, {}}; }

  Wide constant = 0;
  Wide slack = 0;
  std::array<Wide, kMaxRank> coefficients{};
};

Form operator+(Form form, Wide number);
Form operator-(const Form& form);
Form operator-(const Form& a, const Form& b);

inline bool is_constant(const indexing::Index& x) {
  std::uint64_t varying = x.slack;
  for (const std::int64_t coefficient : x.coefficients) varying |= coefficient;
  return varying == 0;
}

Bounds bounds(const Form& form);
indexing::Index to_index(const Form& form);

// What follows may request a split. The result holds all the same, but may have slack or be empty.

// The value of `x` after a cast to an integer type.
Form to_form(const indexing::Index& x, int bits = 64, bool is_signed = true);

std::optional<bool> is_nonnegative(const Form& form);
std::optional<bool> is_nonzero(const indexing::Index& x);

// The number of iterations over which `x` varies.
Wide variety(const indexing::Index& x);
// The value of `x`, which is had by taking those iterations one at a time.
std::optional<std::int64_t> enumerate(const indexing::Index& x);

struct Division {
  Form quotient;
  Form remainder;
};

// Rounds down. The divisor is positive.
Division divide(const Form& form, Wide divisor);

}  // namespace avx2cuda::detail
