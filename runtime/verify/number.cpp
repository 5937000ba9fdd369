#include "verify/number.h"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <iomanip>

#include "verify/text.h"

namespace avx2cuda::detail::verify {

Real NumberType::lowest() const {
  if (kind == Kind::Float) return -highest();
  return kind == Kind::Signed ? -highest() - 1 : 0;
}

Real NumberType::highest() const {
  if (kind == Kind::Float) return bytes == 4 ? FLT_MAX : DBL_MAX;
  if (kind == Kind::Bool) return 1;
  return ~Bits{0} >> (64 - 8 * bytes + (kind == Kind::Signed ? 1 : 0));
}

Bits NumberType::load(const std::byte* from) const {
  Bits bits = 0;
  std::memcpy(&bits, from, bytes);
  return bits;
}

void NumberType::store(std::byte* to, Bits bits) const { std::memcpy(to, &bits, bytes); }

Real NumberType::value_of(Bits bits) const {
  if (kind == Kind::Float) {
    return bytes == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                      : std::bit_cast<double>(bits);
  }
  const int unused = 64 - 8 * bytes;
  if (kind == Kind::Signed) return static_cast<std::int64_t>(bits << unused) >> unused;
  return bits << unused >> unused;
}

Bits NumberType::bits_of(Real value) const {
  if (kind == Kind::Float) {
    return bytes == 4 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                      : std::bit_cast<Bits>(static_cast<double>(value));
  }
  value = std::clamp(value, lowest(), highest());
  return value < 0 ? static_cast<std::int64_t>(value) : static_cast<Bits>(value);
}

Real NumberType::units_between(Bits a, Bits b) const {
  const auto rank = [&](Bits bits) {
    if (kind != Kind::Float) return value_of(bits);
    const Bits sign = Bits{1} << (8 * bytes - 1);
    return static_cast<Real>(bits & (sign - 1)) * ((bits & sign) != 0 ? -1 : 1);
  };
  return std::abs(rank(a) - rank(b));
}

std::string NumberType::decimal(Bits bits) const {
  const int float_digits = bytes == 4 ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;
  return text(std::setprecision(kind == Kind::Float ? float_digits : 20), value_of(bits));
}

std::string NumberType::hexadecimal(Bits bits) const {
  return text("0x", std::hex, std::setfill('0'), std::setw(2 * bytes), bits);
}

}  // namespace avx2cuda::detail::verify
