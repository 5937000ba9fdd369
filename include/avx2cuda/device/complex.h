// Complex arithmetic as Clang and libgcc compute it on x86, and <complex.h>. A complex number is
// any struct with the members `re` and `im`.
#pragma once

#include <avx2cuda/device/libm.h>

namespace avx2cuda {
namespace detail {

template <class T>
struct Complex {
  T re;
  T im;
};

template <class To, class G, class From>
AVX2CUDA_DEVICE To convert_complex(From z) {
  using Part = decltype(To::re);
  return {fp::convert<Part, G>(z.re), fp::convert<Part, G>(z.im)};
}

template <class C>
AVX2CUDA_DEVICE bool is_all_nan(C z) {
  return is_nan(z.re) && is_nan(z.im);
}

template <class C>
AVX2CUDA_DEVICE bool has_infinity(C z) {
  return is_infinite(z.re) || is_infinite(z.im);
}

template <class C>
AVX2CUDA_DEVICE bool is_all_finite(C z) {
  return is_finite(z.re) && is_finite(z.im);
}

template <class G, class C, class T>
AVX2CUDA_DEVICE C scaled(C z, T factor) {
  return {fp::mul<G>(factor, z.re), fp::mul<G>(factor, z.im)};
}

template <class G, class C, class T>
AVX2CUDA_DEVICE C divided(C z, T divisor) {
  return {fp::div<G>(z.re, divisor), fp::div<G>(z.im, divisor)};
}

template <class G, class C>
AVX2CUDA_DEVICE C product(C a, C b) {
  return {fp::sub<G>(fp::mul<G>(a.re, b.re), fp::mul<G>(a.im, b.im)),
          fp::add<G>(fp::mul<G>(a.re, b.im), fp::mul<G>(a.im, b.re))};
}

template <class G, class C>
AVX2CUDA_DEVICE C product_with_conjugate(C a, C b) {
  return {fp::add<G>(fp::mul<G>(a.re, b.re), fp::mul<G>(a.im, b.im)),
          fp::sub<G>(fp::mul<G>(a.im, b.re), fp::mul<G>(a.re, b.im))};
}

// A finite number that points where z does, leaving out any part that is a NaN.
template <class G, class C>
AVX2CUDA_DEVICE C direction(C z) {
  using T = decltype(z.re);
  const bool is_far = has_infinity(z);
  const auto part = [is_far](T x) {
    return is_far || is_nan(x) ? scalar::copysign<G>(is_infinite(x) ? T{1} : T{0}, x) : x;
  };
  return {part(z.re), part(z.im)};
}

// Smith's method. The operands come by reference because it scales them.
template <class G, class C>
AVX2CUDA_DEVICE C smith_quotient(C& a, C& b) {
  constexpr double kHuge = 0x1.fffffffffffffp1022;
  constexpr double kTiny = 0x1p-1022;
  constexpr double kEpsilon = 0x1p-52;
  const bool is_steep = ::fabs(b.re) < ::fabs(b.im);
  const auto size = [&] { return ::fabs(is_steep ? b.im : b.re); };
  if (size() >= kHuge) a = scaled<G>(a, 0.5), b = scaled<G>(b, 0.5);
  const auto needs_room = [&](double small, double other) {
    return ::fabs(small) < kTiny && ::fabs(other) < kHuge * kEpsilon && size() < kHuge * kEpsilon;
  };
  if (size() < kEpsilon || needs_room(a.re, a.im) || needs_room(a.im, a.re)) {
    a = scaled<G>(a, 1 / kEpsilon), b = scaled<G>(b, 1 / kEpsilon);
  }

  const double major = is_steep ? b.im : b.re;
  const double minor = is_steep ? b.re : b.im;
  const double ratio = fp::div<G>(minor, major);
  const C part =
      ::fabs(ratio) > kTiny ? scaled<G>(a, ratio) : scaled<G>(divided<G>(a, major), minor);
  const C sum = is_steep ? C{fp::add<G>(part.re, a.im), fp::sub<G>(part.im, a.re)}
                         : C{fp::add<G>(part.im, a.re), fp::sub<G>(a.im, part.re)};
  return divided<G>(sum, fp::add<G>(fp::mul<G>(minor, ratio), major));
}

AVX2CUDA_DEVICE Complex<double> exponential(Complex<double> z) {
  if (z.im == 0) return {::exp(z.re), z.im};
  if (is_infinite(z.re) && !is_finite(z.im)) {
    return z.re < 0 ? Complex<double>{0, ::copysign(0.0, z.im)}
                    : Complex<double>{z.re, z.im - z.im};
  }
  // exp alone may overflow where its product with a sine does not.
  constexpr double kLargestExponent = 709;
  Complex<double> result{::cos(z.im), ::sin(z.im)};
  for (int step = 0; step < 2 && z.re > kLargestExponent; ++step) {
    z.re -= kLargestExponent;
    result = {result.re * ::exp(kLargestExponent), result.im * ::exp(kLargestExponent)};
  }
  const double size = ::exp(z.re);
  return {result.re * size, result.im * size};
}

AVX2CUDA_DEVICE Complex<double> logarithm(Complex<double> z) {
  const double angle = ::atan2(z.im, z.re);
  const double major = ::fmax(::fabs(z.re), ::fabs(z.im));
  if (!is_all_finite(z) || major == 0) return {::log(::hypot(z.re, z.im)), angle};
  const double ratio = ::fmin(::fabs(z.re), ::fabs(z.im)) / major;
  return {::log(major) + 0.5 * ::log1p(ratio * ratio), angle};
}

AVX2CUDA_DEVICE Complex<double> square_root(Complex<double> z) {
  if (is_infinite(z.im)) return {infinity<double>(), z.im};
  if (z.re == 0 && z.im == 0) return {0, z.im};
  // Scaling keeps the sum below from overflowing or losing bits.
  const bool is_large = ::fmax(::fabs(z.re), ::fabs(z.im)) > 1;
  const double factor = is_large ? 0x1p-2 : 0x1p108;
  const double re = z.re * factor;
  const double major =
      ::sqrt(0.5 * (::fabs(re) + ::hypot(re, z.im * factor))) * (is_large ? 0x1p1 : 0x1p-54);
  const double minor = ::fabs(z.im) / (2 * major);
  return z.re < 0 ? Complex<double>{minor, ::copysign(major, z.im)}
                  : Complex<double>{major, ::copysign(minor, z.im)};
}

}  // namespace detail

namespace scalar {

// C's Annex G makes an infinity of some products and quotients that the formulas leave as NaNs.
template <class G, class C>
AVX2CUDA_DEVICE C complex_multiply(C a, C b) {
  using T = decltype(a.re);
  const C result = detail::product<G>(a, b);
  if (!detail::is_all_nan(result)) return result;
  const bool overflows = detail::has_infinity(detail::scaled<G>(a, b.re)) ||
                         detail::has_infinity(detail::scaled<G>(a, b.im));
  if (!detail::has_infinity(a) && !detail::has_infinity(b) && !overflows) return result;
  return detail::scaled<G>(detail::product<G>(detail::direction<G>(a), detail::direction<G>(b)),
                           detail::infinity<T>());
}

template <class G, class C>
AVX2CUDA_DEVICE C complex_divide(C a, C b) {
  using T = decltype(a.re);
  C result;
  if constexpr (sizeof(T) == 4) {
    const auto wide_a = detail::convert_complex<detail::Complex<double>, G>(a);
    const auto wide_b = detail::convert_complex<detail::Complex<double>, G>(b);
    const double norm = detail::product_with_conjugate<G>(wide_b, wide_b).re;
    result = detail::convert_complex<C, G>(
        detail::divided<G>(detail::product_with_conjugate<G>(wide_a, wide_b), norm));
  } else {
    result = detail::smith_quotient<G>(a, b);
  }
  if (!detail::is_all_nan(result)) return result;
  if (fp::equal(b.re, T{0}) && fp::equal(b.im, T{0}) && !detail::is_all_nan(a)) {
    return detail::scaled<G>(a, scalar::copysign<G>(detail::infinity<T>(), b.re));
  }
  const bool is_far = detail::has_infinity(a) && detail::is_all_finite(b);
  if (!is_far && !(detail::has_infinity(b) && detail::is_all_finite(a))) return result;
  return detail::scaled<G>(
      detail::product_with_conjugate<G>(detail::direction<G>(a), detail::direction<G>(b)),
      is_far ? detail::infinity<T>() : T{0});
}

template <class G, class C>
AVX2CUDA_DEVICE decltype(C::re) cabs(C z) {
  return scalar::hypot<G>(z.re, z.im);
}

template <class G, class C>
AVX2CUDA_DEVICE decltype(C::re) carg(C z) {
  return scalar::atan2<G>(z.im, z.re);
}

#define AVX2CUDA_COMPLEX_LIBM(name, in_double)                                \
  template <class G, class C>                                                 \
  AVX2CUDA_DEVICE C name(C z) {                                               \
    const auto wide = detail::convert_complex<detail::Complex<double>, G>(z); \
    return detail::convert_complex<C, G>(in_double(wide));                    \
  }
AVX2CUDA_COMPLEX_LIBM(cexp, detail::exponential)
AVX2CUDA_COMPLEX_LIBM(clog, detail::logarithm)
AVX2CUDA_COMPLEX_LIBM(csqrt, detail::square_root)
#undef AVX2CUDA_COMPLEX_LIBM

}  // namespace scalar
}  // namespace avx2cuda
