// Numbers of any built-in type, held as their bits.
#pragma once

#include <avx2cuda/detail/verify_subject.h>

#include <cstddef>
#include <string>

namespace avx2cuda::detail::verify {

using Bits = std::uint64_t;
using Real = long double;  // holds every double and every 64-bit integer

struct NumberType {
  Kind kind = Kind::Unsigned;
  int bytes = 1;

  bool is_integer() const { return kind == Kind::Signed || kind == Kind::Unsigned; }
  bool operator==(const NumberType&) const = default;

  // The ends of the finite values.
  Real lowest() const;
  Real highest() const;

  Bits load(const std::byte* from) const;
  void store(std::byte* to, Bits bits) const;
  Real value_of(Bits bits) const;
  // Integers saturate.
  Bits bits_of(Real value) const;
  // How many values of the type lie between two numbers.
  Real units_between(Bits a, Bits b) const;

  std::string decimal(Bits bits) const;
  std::string hexadecimal(Bits bits) const;
};

// A stateless source of random bits.
inline Bits mix(Bits seed, Bits salt) {
  Bits bits = (seed ^ (salt * 0x9e3779b97f4a7c15)) + 0x2545f4914f6cdd1d;
  for (int round = 0; round < 3; ++round) bits = (bits ^ (bits >> 31)) * 0xd6e8feb86659fd93;
  return bits ^ (bits >> 32);
}

// In [0, 1).
inline double fraction_of(Bits random) { return static_cast<double>(random >> 11) * 0x1p-53; }

}  // namespace avx2cuda::detail::verify
