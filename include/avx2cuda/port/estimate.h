// What stands for an Index where a schedule runs on the device. No loop splits its range for it, so
// what is not affine in the counters only gets bounds.
#pragma once

#include <avx2cuda/port/integer.h>

namespace avx2cuda::indexing {
inline namespace AVX2CUDA_BACKEND {

// start + sum(strides[d] * k[d]) + s, where 0 <= k[d] <= last_counters()[d] and 0 <= s <= slack.
// Calls take it by value, since each reference would cost every thread a place on its stack.
struct Estimate {
  static constexpr int kRank = 4;
  // No part exceeds this, so sums cannot overflow. With this slack, the value could be anything.
  static constexpr std::int64_t kFar = std::int64_t{1} << 58;

  Estimate() = default;
  template <class T, IfIntegral<T> = 0>
  AVX2CUDA_DEVICE Estimate(T number) : Estimate(Integer(number)) {}
  AVX2CUDA_DEVICE Estimate(const Integer& number) {
    if (number.value > -kFar && number.value < kFar) {
      start = number.value;
    } else {
      slack = kFar;
    }
  }

  // Of the loops that the block's footprint is inside.
  static AVX2CUDA_DEVICE std::int64_t* last_counters() {
#if AVX2CUDA_GPU
    __shared__ std::int64_t last[kRank];
#else
    static thread_local std::int64_t last[kRank];
#endif
    return last;
  }

  static AVX2CUDA_DEVICE Estimate anything() { return Integer(kFar); }
  static AVX2CUDA_DEVICE Estimate between(std::int64_t low, std::int64_t high) {
    if (low <= -kFar || high >= kFar || high - low >= kFar) return anything();
    Estimate result = low;
    result.slack = high - low;
    return result;
  }

  AVX2CUDA_DEVICE bool is_anything() const { return slack >= kFar; }
  AVX2CUDA_DEVICE std::int64_t low() const { return bound(*this, false); }
  AVX2CUDA_DEVICE std::int64_t high() const { return bound(*this, true); }
  AVX2CUDA_DEVICE bool is_constant() const {
    return (slack | strides[0] | strides[1] | strides[2] | strides[3]) == 0;
  }
  // this * factor + other
  AVX2CUDA_DEVICE Estimate times_plus(std::int64_t factor, const Estimate& other) const {
    return combined(*this, factor, other);
  }

  std::int64_t start = 0;
  std::int64_t slack = 0;
  std::int64_t strides[kRank] = {};

 private:
  static AVX2CUDA_DEVICE_CALL std::int64_t bound(Estimate x, bool is_upper) {
    if (x.is_anything()) return is_upper ? INT64_MAX : INT64_MIN;
    std::int64_t total = x.start + (is_upper ? x.slack : 0);
    for (int d = 0; d < kRank; ++d)
      total += (x.strides[d] > 0) == is_upper ? x.strides[d] * last_counters()[d] : 0;
    return total;
  }

  static AVX2CUDA_DEVICE_CALL Estimate combined(Estimate x, std::int64_t factor, Estimate sum) {
    const auto size = [](const Estimate& each) {
      return static_cast<double>(plain_indexing::maximum(each.high(), 0)) -
             static_cast<double>(plain_indexing::minimum(each.low(), 0));
    };
    const auto times = static_cast<double>(factor);
    if (size(x) * (times < 0 ? -times : times) + size(sum) >= static_cast<double>(kFar))
      return anything();
    if (factor == 0 || size(x) == 0) return sum;
    sum.start += (x.start + (factor < 0 ? x.slack : 0)) * factor;
    sum.slack += x.slack * (factor < 0 ? -factor : factor);
    for (int d = 0; d < kRank; ++d) sum.strides[d] += x.strides[d] * factor;
    return sum;
  }
};

#define AVX2CUDA_BINARY(name) inline AVX2CUDA_DEVICE_CALL Estimate name(Estimate a, Estimate b)

AVX2CUDA_DEVICE Estimate operator+(const Estimate& a, const Estimate& b) {
  return a.times_plus(1, b);
}
AVX2CUDA_DEVICE Estimate operator-(const Estimate& a, const Estimate& b) {
  return b.times_plus(-1, a);
}
AVX2CUDA_DEVICE Estimate operator-(const Estimate& a) { return a.times_plus(-1, 0); }

AVX2CUDA_BINARY(minimum) {
  if ((a - b).high() <= 0) return a;
  if ((a - b).low() >= 0) return b;
  return Estimate::between(plain_indexing::minimum(a.low(), b.low()),
                           plain_indexing::minimum(a.high(), b.high()));
}

AVX2CUDA_BINARY(maximum) { return -minimum(-a, -b); }

// Something that covers both.
AVX2CUDA_BINARY(either) {
  const Estimate gap = b - a;
  return a + Estimate::between(plain_indexing::minimum(gap.low(), 0),
                               plain_indexing::maximum(gap.high(), 0));
}

AVX2CUDA_BINARY(operator*) {
  if (a.is_constant()) return b.times_plus(a.start, 0);
  if (b.is_constant()) return a.times_plus(b.start, 0);
  const Estimate hull = Estimate::between(a.low(), a.high());
  const Estimate first = hull.times_plus(b.low(), 0);
  const Estimate last = hull.times_plus(b.high(), 0);
  return Estimate::between(plain_indexing::minimum(first.low(), last.low()),
                           plain_indexing::maximum(first.high(), last.high()));
}

AVX2CUDA_BINARY(operator<) {
  if (a.is_anything() || b.is_anything()) return Estimate::between(0, 1);
  const Estimate gap = b - a;
  return Estimate::between(gap.low() > 0 ? 1 : 0, gap.high() > 0 ? 1 : 0);
}

AVX2CUDA_BINARY(operator==) {
  const Estimate gap = b - a;
  if (gap.low() > 0 || gap.high() < 0) return 0;
  return Estimate::between(gap.is_constant() ? 1 : 0, 1);
}

// It stays affine where the divisor divides every stride.
AVX2CUDA_BINARY(operator/) {
  if (!b.is_constant() || b.start <= 0 || a.is_anything()) return Estimate::anything();
  Estimate result = a;
  bool is_affine = a.low() >= 0 && a.start >= 0;
  for (std::int64_t& stride : result.strides) {
    is_affine = is_affine && stride % b.start == 0;
    stride /= b.start;
  }
  result.start = a.start / b.start;
  result.slack = (a.start + a.slack) / b.start - result.start;
  return is_affine ? result : Estimate::between(a.low() / b.start, a.high() / b.start);
}

AVX2CUDA_BINARY(operator%) {
  if (!b.is_constant() || b.start <= 0) return Estimate::anything();
  if (a.is_constant()) return a.start % b.start;
  if (a.low() >= 0 && a.high() < b.start) return a;
  return Estimate::between(a.low() < 0 ? 1 - b.start : 0, b.start - 1);
}

AVX2CUDA_BINARY(operator<<) {
  return b.is_constant() ? a.times_plus(plain_indexing::shift_left(1, b.start), 0)
                         : Estimate::anything();
}

AVX2CUDA_BINARY(operator>>) {
  if (!b.is_constant() || a.is_anything()) return Estimate::anything();
  if (a.low() >= 0) return a / (1 << Integer(b.start));
  return Estimate::between(plain_indexing::shift_right(a.low(), b.start),
                           plain_indexing::shift_right(a.high(), b.start));
}

AVX2CUDA_BINARY(operator&) {
  if (a.is_constant() && b.is_constant()) return a.start & b.start;
  if (b.is_constant() && b.start < 0) return a - Estimate::between(0, ~b.start);
  if (a.low() < 0 && b.low() < 0) return Estimate::anything();
  return Estimate::between(0, plain_indexing::minimum(a.low() < 0 ? INT64_MAX : a.high(),
                                                      b.low() < 0 ? INT64_MAX : b.high()));
}

AVX2CUDA_BINARY(operator|) {
  if (a.low() < 0 || b.low() < 0 || a.high() > 1 || b.high() > 1) return a + b - (a & b);
  return Estimate::between(a.low() | b.low(), a.high() | b.high());
}

AVX2CUDA_BINARY(operator^) { return a + b - 2 * (a & b); }

AVX2CUDA_BINARY(unsigned_quotient) { return a.low() >= 0 ? a / b : Estimate::anything(); }
AVX2CUDA_BINARY(unsigned_remainder) { return a.low() >= 0 ? a % b : Estimate::anything(); }
AVX2CUDA_BINARY(unsigned_shift_right) { return a.low() >= 0 ? a >> b : Estimate::anything(); }
AVX2CUDA_BINARY(unsigned_less) {
  return a.low() >= 0 && b.low() >= 0 ? a < b : Estimate::between(0, 1);
}
AVX2CUDA_BINARY(steps) { return (maximum(a, 0) + b - 1) / b; }
AVX2CUDA_DERIVED_OPERATORS(AVX2CUDA_DEVICE, Estimate)

#undef AVX2CUDA_BINARY

inline AVX2CUDA_DEVICE_CALL Estimate select(Estimate condition, Estimate a, Estimate b) {
  const Estimate is_false = !condition;
  if (!is_false.is_constant()) return either(a, b);
  return is_false.start != 0 ? b : a;
}

AVX2CUDA_DEVICE Estimate lookup(std::initializer_list<std::int64_t> table, const Estimate& /*x*/) {
  Estimate all = 0;
  for (const std::int64_t entry : table) all = either(all, entry);
  return all;
}

template <class T>
AVX2CUDA_DEVICE Estimate wrap(const Estimate& x) {
  if constexpr (sizeof(T) == 8) {
    return x;
  } else {
    constexpr std::int64_t kCount = std::int64_t{1} << 8 * sizeof(T);
    constexpr std::int64_t kLow = std::is_signed_v<T> ? -kCount / 2 : 0;
    return x.low() >= kLow && x.high() < kLow + kCount ? x
                                                       : Estimate::between(kLow, kLow + kCount - 1);
  }
}

// A root's number, its address and an offset from that. The default is null, with no root.
template <class Offset>
struct DevicePointer {
  int root = -1;
  std::int64_t base = 0;
  Offset offset;
};

AVX2CUDA_DEVICE DevicePointer<Estimate> varying(const DevicePointer<Estimate>& pointer) {
  return pointer;
}
AVX2CUDA_DEVICE DevicePointer<Estimate> varying(const DevicePointer<Integer>& pointer) {
  return {pointer.root, pointer.base, pointer.offset};
}

template <class Offset, class Number>
AVX2CUDA_DEVICE auto operator+(const DevicePointer<Offset>& pointer, const Number& bytes) {
  return DevicePointer<decltype(pointer.offset + bytes)>{pointer.root, pointer.base,
                                                         pointer.offset + bytes};
}

template <class A, class B>
AVX2CUDA_DEVICE auto select(const Integer& condition, const DevicePointer<A>& a,
                            const DevicePointer<B>& b) {
  if constexpr (std::is_same_v<A, B>) {
    return condition ? a : b;
  } else {
    return condition ? varying(a) : varying(b);
  }
}

template <class A, class B>
AVX2CUDA_DEVICE DevicePointer<Estimate> select(const Estimate& condition, const DevicePointer<A>& a,
                                               const DevicePointer<B>& b) {
  if (condition.is_constant()) return condition.start != 0 ? varying(a) : varying(b);
  if (a.root != b.root) return {};
  return {a.root, a.base, either(a.offset, b.offset)};
}

template <class Offset>
AVX2CUDA_DEVICE Estimate address(const DevicePointer<Offset>& pointer) {
  return varying(pointer).offset + pointer.base;
}

AVX2CUDA_DEVICE Integer fixed_address(const DevicePointer<Integer>& pointer) {
  return pointer.offset + pointer.base;
}

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda::indexing
