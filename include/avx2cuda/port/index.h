// The integers and pointers in which a port's schedule describes its loops and accesses.
#pragma once

#include <avx2cuda/port/integer.h>

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <type_traits>

namespace avx2cuda {

namespace detail {
inline constexpr int kMaxRank = 6;  // loop levels that are followed exactly
}  // namespace detail

namespace indexing {

// A 64-bit two's-complement integer. Inside a footprint it stands for a value in every iteration at
// once: constant + sum(coefficients[d] * k[d]) + s, where k[d] counts from 0 through the current
// range of the loop at depth d, and s is unknown in [0, slack]. An operation that is not affine
// over those ranges makes a loop split its range and start again; only where that would cost too
// much does the result get slack.
struct Index {
  Index() = default;

  template <class T, IfIntegral<T> = 0>
  Index(T number) : constant(static_cast<std::int64_t>(number)) {}
  Index(const Integer& number) : constant(number.value) {}

  std::int64_t constant = 0;
  std::uint64_t slack = 0;
  std::int64_t coefficients[detail::kMaxRank] = {};
};

// These compute what their namesakes in <avx2cuda/port/plain_index.h> do.
Index operator+(const Index& a, const Index& b);
Index operator-(const Index& a, const Index& b);
Index operator*(const Index& a, const Index& b);
Index operator-(const Index& a);
Index quotient(const Index& a, const Index& b);
Index remainder(const Index& a, const Index& b);
Index unsigned_quotient(const Index& a, const Index& b);
Index unsigned_remainder(const Index& a, const Index& b);
Index shift_left(const Index& a, const Index& count);
Index shift_right(const Index& a, const Index& count);
Index unsigned_shift_right(const Index& a, const Index& count);
Index bit_and(const Index& a, const Index& b);
Index bit_or(const Index& a, const Index& b);
Index bit_xor(const Index& a, const Index& b);
Index less(const Index& a, const Index& b);
Index unsigned_less(const Index& a, const Index& b);
Index equal(const Index& a, const Index& b);
Index select(const Index& condition, const Index& a, const Index& b);
Index minimum(const Index& a, const Index& b);
Index maximum(const Index& a, const Index& b);
Index steps(const Index& distance, const Index& stride);
Index lookup(std::initializer_list<std::int64_t> table, const Index& x);
Index wrap_to_bits(const Index& x, int bits, bool is_signed);

inline Index operator/(const Index& a, const Index& b) { return quotient(a, b); }
inline Index operator%(const Index& a, const Index& b) { return remainder(a, b); }
inline Index operator<<(const Index& a, const Index& b) { return shift_left(a, b); }
inline Index operator>>(const Index& a, const Index& b) { return shift_right(a, b); }
inline Index operator&(const Index& a, const Index& b) { return bit_and(a, b); }
inline Index operator|(const Index& a, const Index& b) { return bit_or(a, b); }
inline Index operator^(const Index& a, const Index& b) { return bit_xor(a, b); }
inline Index operator<(const Index& a, const Index& b) { return less(a, b); }
inline Index operator==(const Index& a, const Index& b) { return equal(a, b); }
AVX2CUDA_DERIVED_OPERATORS(inline, Index)

template <class T>
Index wrap(const Index& x) {
  if constexpr (std::is_same_v<T, bool>) {
    return 1 - equal(x, 0);
  } else {
    return wrap_to_bits(x, 8 * sizeof(T), std::is_signed_v<T>);
  }
}

// One step of float arithmetic, which the host's compiler cannot fuse with the next.
template <class Float, class Number>
double rounded(Number number) {
  const volatile auto result = static_cast<Float>(number);
  return result;
}

// As on x86, what does not fit becomes the most negative number.
template <class Integer>
Integer truncated(double number) {
  constexpr Integer kLowest = std::numeric_limits<Integer>::min();
  return std::fabs(number) < -static_cast<double>(kLowest) ? static_cast<Integer>(number) : kLowest;
}

// The number that a counter-free Index holds.
std::int64_t value(const Index& x);

// A root plus an offset in bytes. The default is a null pointer with no root.
struct Pointer {
  std::int64_t root = -1;
  std::uintptr_t caller_base = 0;
  Index offset;
};

Pointer operator+(const Pointer& pointer, const Index& bytes);
Pointer operator-(const Pointer& pointer, const Index& bytes);
Pointer select(const Index& condition, const Pointer& a, const Pointer& b);

// The caller's address. The second is for a pointer that no counter moves.
Index address(const Pointer& pointer);
inline Integer fixed_address(const Pointer& pointer) {
  return pointer.offset.constant + Integer(pointer.caller_base);
}

}  // namespace indexing
}  // namespace avx2cuda
