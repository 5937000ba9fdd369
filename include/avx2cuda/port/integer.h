// The integers of a port's host code. They compute what <avx2cuda/port/plain_index.h> does, so
// arithmetic wraps at 64 bits and a comparison gives 0 or 1.
#pragma once

#include <avx2cuda/port/plain_index.h>

#include <type_traits>

// The operators that follow from `<`, `==`, `&` and `|`.
#define AVX2CUDA_DERIVED_OPERATORS(Specifier, Number)                                 \
  Specifier Number operator!(const Number& a) { return a == Number(0); }              \
  Specifier Number operator!=(const Number& a, const Number& b) { return !(a == b); } \
  Specifier Number operator>=(const Number& a, const Number& b) { return !(a < b); }  \
  Specifier Number operator&&(const Number& a, const Number& b) { return a & b; }     \
  Specifier Number operator||(const Number& a, const Number& b) { return a | b; }

namespace avx2cuda::indexing {

template <class T>
using IfIntegral = std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>, int>;

struct Integer {
  Integer() = default;

  template <class T, IfIntegral<T> = 0>
  AVX2CUDA_HOST_DEVICE Integer(T number) : value(static_cast<std::int64_t>(number)) {}

  AVX2CUDA_HOST_DEVICE explicit operator bool() const { return value != 0; }
  AVX2CUDA_HOST_DEVICE std::uint64_t bits() const { return static_cast<std::uint64_t>(value); }

  std::int64_t value = 0;
};

#define AVX2CUDA_BINARY(name, result) \
  AVX2CUDA_HOST_DEVICE Integer name(const Integer& a, const Integer& b) { return result; }
#define AVX2CUDA_PLAIN(name, plain) AVX2CUDA_BINARY(name, plain_indexing::plain(a.value, b.value))

AVX2CUDA_BINARY(operator+, a.bits() + b.bits())
AVX2CUDA_BINARY(operator-, a.bits() - b.bits())
AVX2CUDA_BINARY(operator*, a.bits() * b.bits())
AVX2CUDA_PLAIN(operator/, quotient)
AVX2CUDA_PLAIN(operator%, remainder)
AVX2CUDA_PLAIN(operator<<, shift_left)
AVX2CUDA_PLAIN(operator>>, shift_right)
AVX2CUDA_PLAIN(operator&, bit_and)
AVX2CUDA_PLAIN(operator|, bit_or)
AVX2CUDA_PLAIN(operator^, bit_xor)
AVX2CUDA_PLAIN(operator<, less)
AVX2CUDA_PLAIN(operator==, equal)
AVX2CUDA_PLAIN(unsigned_quotient, unsigned_quotient)
AVX2CUDA_PLAIN(unsigned_remainder, unsigned_remainder)
AVX2CUDA_PLAIN(unsigned_shift_right, unsigned_shift_right)
AVX2CUDA_PLAIN(unsigned_less, unsigned_less)
AVX2CUDA_PLAIN(minimum, minimum)
AVX2CUDA_PLAIN(maximum, maximum)
AVX2CUDA_PLAIN(steps, steps)
AVX2CUDA_DERIVED_OPERATORS(AVX2CUDA_HOST_DEVICE, Integer)

#undef AVX2CUDA_PLAIN
#undef AVX2CUDA_BINARY

AVX2CUDA_HOST_DEVICE Integer operator-(const Integer& a) { return 0 - a.bits(); }
AVX2CUDA_HOST_DEVICE Integer& operator++(Integer& a) { return a = a + 1; }
AVX2CUDA_HOST_DEVICE Integer& operator--(Integer& a) { return a = a - 1; }

AVX2CUDA_HOST_DEVICE Integer select(const Integer& condition, const Integer& a, const Integer& b) {
  return condition ? a : b;
}

AVX2CUDA_HOST_DEVICE Integer lookup(std::initializer_list<std::int64_t> table, const Integer& x) {
  return plain_indexing::lookup(table, x.value);
}

template <class T>
AVX2CUDA_HOST_DEVICE Integer wrap(const Integer& x) {
  return plain_indexing::wrap<T>(x.value);
}

AVX2CUDA_HOST_DEVICE std::int64_t value(const Integer& x) { return x.value; }

}  // namespace avx2cuda::indexing
