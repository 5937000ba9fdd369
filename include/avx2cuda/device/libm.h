// <math.h> for float and double. Floats are computed in double precision, which no flag of nvcc
// replaces with approximations and which leaves a float result all but correctly rounded.
#pragma once

#include <avx2cuda/detail/series.h>
#include <avx2cuda/device/scalar.h>
#include <math.h>

namespace avx2cuda {
namespace detail {

template <class G, class T>
AVX2CUDA_DEVICE double widen(T x) {
  return fp::convert<double, G>(x);
}

template <class T>
AVX2CUDA_DEVICE T infinity() {
  return from_bits<T>(~kSignBit<T> & ~(2 * kQuietBit<T> - 1));
}

template <class T>
AVX2CUDA_DEVICE bool is_infinite(T x) {
  return fp::equal(fp::abs(x), infinity<T>());
}

template <class T>
AVX2CUDA_DEVICE bool is_finite(T x) {
  return fp::less(fp::abs(x), infinity<T>());
}

// CUDA's logarithms take the smallest negative numbers for zero.
template <class T>
AVX2CUDA_DEVICE T logarithm_of(T x, T result) {
  return fp::less(x, T{0}) ? from_bits<T>(x86_nan<T>()) : result;
}

// CUDA's hypot may round the largest number up to infinity, even beside a negligible one.
AVX2CUDA_DEVICE double hypotenuse(double x, double y) {
  const double major = ::fmax(::fabs(x), ::fabs(y));
  return ::fmin(::fabs(x), ::fabs(y)) < 0x1p-30 * major ? major : ::hypot(x, y);
}

}  // namespace detail

namespace scalar {

// `for_floats` gives a float function's result as a double. Math::Fast calls CUDA's float function,
// which is less accurate, unless the function is exact.
#define AVX2CUDA_LIBM_THROUGH(name, is_exact, for_floats, for_doubles)           \
  template <class G, class T, class... Rest>                                     \
  AVX2CUDA_DEVICE T name(T x, Rest... rest) {                                    \
    if constexpr (sizeof(T) == 8) {                                              \
      return detail::with_x86_nan<G>(for_doubles(x, rest...), x, rest...);       \
    } else if constexpr (G::math == Math::Fast && !(is_exact)) {                 \
      return ::name##f(x, rest...);                                              \
    } else {                                                                     \
      return detail::with_x86_nan<G>(fp::convert<T, G>(for_floats), x, rest...); \
    }                                                                            \
  }
#define AVX2CUDA_WIDENED(name, is_exact, for_doubles) \
  AVX2CUDA_LIBM_THROUGH(name, is_exact,               \
                        for_doubles(detail::widen<G>(x), detail::widen<G>(rest)...), for_doubles)
#define AVX2CUDA_LIBM(name) AVX2CUDA_WIDENED(name, false, ::name)
#define AVX2CUDA_SERIES(name) \
  AVX2CUDA_LIBM_THROUGH(name, false, detail::series::name(x, rest...), ::name)
#define AVX2CUDA_LOGARITHM(name)                              \
  AVX2CUDA_LIBM_THROUGH(name, false, detail::series::name(x), \
                        [](double v) { return detail::logarithm_of(v, ::name(v)); })
AVX2CUDA_LIBM(acos)
AVX2CUDA_LIBM(acosh)
AVX2CUDA_LIBM(asin)
AVX2CUDA_LIBM(asinh)
AVX2CUDA_SERIES(atan)
AVX2CUDA_SERIES(atan2)
AVX2CUDA_LIBM(atanh)
AVX2CUDA_LIBM(cbrt)
AVX2CUDA_SERIES(cos)
AVX2CUDA_LIBM(cosh)
AVX2CUDA_LIBM(erf)
AVX2CUDA_LIBM(erfc)
AVX2CUDA_SERIES(exp)
AVX2CUDA_SERIES(exp10)
AVX2CUDA_SERIES(exp2)
AVX2CUDA_LIBM(expm1)
AVX2CUDA_WIDENED(hypot, false, detail::hypotenuse)
AVX2CUDA_LOGARITHM(log)
AVX2CUDA_LOGARITHM(log10)
AVX2CUDA_LIBM(log1p)
AVX2CUDA_LOGARITHM(log2)
AVX2CUDA_SERIES(pow)
AVX2CUDA_SERIES(sin)
AVX2CUDA_LIBM(sinh)
AVX2CUDA_SERIES(tan)
AVX2CUDA_SERIES(tanh)
AVX2CUDA_LIBM(tgamma)
AVX2CUDA_WIDENED(fmod, true, ::fmod)
AVX2CUDA_WIDENED(logb, true, ::logb)
AVX2CUDA_WIDENED(remainder, true, ::remainder)
#undef AVX2CUDA_LOGARITHM
#undef AVX2CUDA_SERIES
#undef AVX2CUDA_LIBM
#undef AVX2CUDA_WIDENED
#undef AVX2CUDA_LIBM_THROUGH

#define AVX2CUDA_ROUNDING(name, mode) \
  template <class G, class T>         \
  AVX2CUDA_DEVICE T name(T x) {       \
    return fp::round<mode, G>(x);     \
  }
AVX2CUDA_ROUNDING(ceil, fp::kUp)
AVX2CUDA_ROUNDING(floor, fp::kDown)
AVX2CUDA_ROUNDING(nearbyint, fp::kNearest)
AVX2CUDA_ROUNDING(rint, fp::kNearest)
AVX2CUDA_ROUNDING(roundeven, fp::kNearest)
AVX2CUDA_ROUNDING(trunc, fp::kToZero)
#undef AVX2CUDA_ROUNDING

template <class G, class T>
AVX2CUDA_DEVICE T sqrt(T x) {
  return fp::sqrt<G>(x);
}

template <class G, class T>
AVX2CUDA_DEVICE T fma(T a, T b, T c) {
  return fp::fma<G>(a, b, c);
}

template <class G, class T>
AVX2CUDA_DEVICE T fabs(T x) {
  return fp::abs(x);
}

template <class G, class T>
AVX2CUDA_DEVICE T copysign(T magnitude, T sign) {
  const auto top = static_cast<Word>(detail::to_bits(sign) >> (8 * sizeof(T) - 32));
  return detail::change_sign(magnitude, 0x7fffffff, top & 0x80000000);
}

// Of two zeros, these give the first.
template <class G, class T>
AVX2CUDA_DEVICE T fmax(T a, T b) {
  return detail::is_nan(a) ? b : fp::max(b, a);
}

template <class G, class T>
AVX2CUDA_DEVICE T fmin(T a, T b) {
  return detail::is_nan(a) ? b : fp::min(b, a);
}

template <class G, class T>
AVX2CUDA_DEVICE T fdim(T a, T b) {
  return fp::less_equal(a, b) ? T{0} : fp::sub<G>(a, b);
}

// Halves go away from zero: adding the largest number below a half never rounds too far.
template <class G, class T>
AVX2CUDA_DEVICE T round(T x) {
  const T almost_half = detail::from_bits<T>(detail::to_bits(T{0.5}) - 1);
  return fp::round<fp::kToZero, G>(fp::add<G>(x, scalar::copysign<G>(almost_half, x)));
}

template <class G, class T>
AVX2CUDA_DEVICE long lrint(T x) {
  return fp::nearest_integer<long>(x);
}

template <class G, class T>
AVX2CUDA_DEVICE long long llrint(T x) {
  return scalar::lrint<G>(x);
}

template <class G, class T>
AVX2CUDA_DEVICE long lround(T x) {
  return fp::truncate<long>(scalar::round<G>(x));
}

template <class G, class T>
AVX2CUDA_DEVICE long long llround(T x) {
  return scalar::lround<G>(x);
}

template <class G, class T>
AVX2CUDA_DEVICE int ilogb(T x) {
  return ::ilogb(detail::widen<G>(x));
}

template <class G, class T>
AVX2CUDA_DEVICE T ldexp(T x, int exponent) {
  return fp::convert<T, G>(::ldexp(detail::widen<G>(x), exponent));
}

template <class G, class T>
AVX2CUDA_DEVICE T scalbn(T x, int exponent) {
  return scalar::ldexp<G>(x, exponent);
}

template <class G, class T>
AVX2CUDA_DEVICE T nextafter(T from, T to) {
  if (fp::unordered(from, to)) return fp::add<G>(from, to);
  if (fp::equal(from, to)) return to;
  if (fp::equal(from, T{0})) return scalar::copysign<G>(detail::from_bits<T>(1), to);
  const bool grows = fp::less(from, to) == fp::less(T{0}, from);
  return detail::from_bits<T>(grows ? detail::to_bits(from) + 1 : detail::to_bits(from) - 1);
}

}  // namespace scalar
}  // namespace avx2cuda
