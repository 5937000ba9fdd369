// The GPU's conversions to and from half precision.
#include <avx2cuda/detail/emulated_machine.h>

#include <algorithm>
#include <cmath>

namespace avx2cuda::detail::machine {
inline namespace AVX2CUDA_BACKEND {
namespace {

constexpr int kSign = 0x8000;
constexpr int kInfinity = 0x7c00;
constexpr int kLeastExponent = -14;
constexpr int kFractionBits = 10;

}  // namespace

float from_half(std::uint16_t half) {
  const int magnitude = half & ~kSign;
  if (magnitude > kInfinity) return result(NAN);
  const int binade = std::max((magnitude >> kFractionBits) - 1, 0);
  const auto units = static_cast<float>(magnitude - (binade << kFractionBits));
  const float value = magnitude == kInfinity
                          ? INFINITY
                          : std::ldexp(units, binade + kLeastExponent - kFractionBits);
  return (half & kSign) != 0 ? -value : value;
}

std::uint16_t round_to_half(float x, int mode) {
  if (std::isnan(x)) return 0x7fff;
  const int sign = std::signbit(x) ? kSign : 0;
  if (std::isinf(x)) return sign | kInfinity;
  if (x == 0) return sign;

  const bool nearest = mode == 0;
  const bool away = mode == (sign != 0 ? 1 : 2);
  const int exponent = std::max(std::ilogb(x), kLeastExponent);
  const double units = std::ldexp(double{std::fabs(x)}, kFractionBits - exponent);
  const double directed = away ? std::ceil(units) : std::floor(units);
  const int magnitude = ((exponent - kLeastExponent) << kFractionBits) +
                        static_cast<int>(nearest ? std::nearbyint(units) : directed);
  return sign | std::min(magnitude, nearest || away ? kInfinity : kInfinity - 1);
}

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda::detail::machine
