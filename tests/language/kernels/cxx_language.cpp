// C++ as SIMD libraries write it.
#include <immintrin.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <utility>

namespace simd {
inline namespace v1 {

// These three share their names with parts of the runtime.
struct Vec {
  Vec() = default;
  Vec(__m256 raw) : raw(raw) {}
  Vec(float value) : raw(_mm256_set1_ps(value)) {}
  static Vec load(const float* from) { return _mm256_loadu_ps(from); }

  operator __m256() const { return raw; }
  float operator[](int i) const { return reinterpret_cast<const float*>(&raw)[i]; }
  Vec& operator+=(const Vec& other) { return *this = _mm256_add_ps(raw, other.raw); }
  friend Vec operator+(Vec a, const Vec& b) { return a += b; }
  friend Vec operator*(const Vec& a, const Vec& b) { return _mm256_mul_ps(a.raw, b.raw); }
  void store(float* to) const { _mm256_storeu_ps(to, raw); }

  __m256 raw;
};

inline __m256 splat(float value) { return _mm256_set1_ps(value); }
inline __m256 splat(int value) { return _mm256_cvtepi32_ps(_mm256_set1_epi32(value + 1)); }

template <class F>
__m256 map(F f, __m256 v, int times = 2) {
  while (times-- > 0) v = f(v);
  return v;
}

}  // namespace v1
}  // namespace simd

namespace {

template <int Steps>
__m256 rotate(__m256 v) {
  if constexpr (Steps == 0) {
    return v;
  } else {
    return _mm256_add_ps(_mm256_permute_ps(v, Steps * 57 % 256), rotate<Steps - 1>(v));
  }
}

template <class... Coefficients>
__m256 polynomial(__m256 v, Coefficients... coefficients) {
  __m256 sum = _mm256_setzero_ps();
  ((sum = _mm256_fmadd_ps(sum, v, _mm256_set1_ps(coefficients))), ...);
  return sum;
}

constexpr std::array<float, 16> make_ramp() {
  std::array<float, 16> ramp{};
  for (std::size_t i = 0; i < ramp.size(); ++i) ramp[i] = 1.0f / (i + 1);
  return ramp;
}

constexpr auto kRamp = make_ramp();

enum class Side : std::uint8_t { Low, High };

struct Counter {
  int count = 1;
};

class Accumulator : public Counter {
 public:
  explicit Accumulator(float& total) : total_(total) {}

  Accumulator& add(simd::Vec v, Side side) {
    sums_[static_cast<int>(side)] += v;
    ++count;
    return *this;
  }
  void finish(int k) const { total_ += (sums_[0] * sums_[1])[k] / count; }

 private:
  simd::Vec sums_[2] = {0.0f, 1.0f};
  float& total_;
};

const __m256& larger_first(const __m256& a, const __m256& b) { return a[0] > b[0] ? a : b; }

template <__m256 (*Step)(__m256)>
__m256 through(__m256 v) {
  return Step(v);
}

}  // namespace

void with_overloads_and_templates(const float* x, float* y, int k) {
  using namespace simd;
  const __m256 v = _mm256_add_ps(splat(x[0]), _mm256_mul_ps(splat(k), _mm256_loadu_ps(x)));
  _mm256_storeu_ps(y, polynomial(through<rotate<3>>(v), 0.5f, 2, x[1]));
}

void with_constexpr(const float* x, float* y, int k) {
  constexpr int kBlend = (1 << kRamp.size() / 4) + 3;
  static constexpr float kLimits[] = {std::numeric_limits<float>::infinity(),
                                      std::numeric_limits<float>::denorm_min()};
  _mm256_storeu_ps(y, _mm256_blend_ps(_mm256_loadu_ps(x), _mm256_loadu_ps(&kRamp[k]), kBlend));
  y[8] = kLimits[k % 2];
}

void with_references(const float* x, float* y, int k) {
  __m256 a = _mm256_loadu_ps(x);
  __m256 b = _mm256_loadu_ps(x + 8);
  __m256& chosen = k % 2 != 0 ? a : b;
  chosen = _mm256_mul_ps(chosen, larger_first(a, _mm256_add_ps(a, b)));
  std::swap(a, b);
  auto& stored = *reinterpret_cast<__m256*>(y);
  std::swap(stored, reinterpret_cast<__m256*>(y)[1]);
  stored = a < b ? a : larger_first(b, stored);
  float& last = y[16];
  (last += stored[k]) *= 2;
}

void with_lambdas(const float* x, float* y, int k) {
  __m256 total = _mm256_setzero_ps();
  const __m256 scale = _mm256_loadu_ps(x + 8);
  int calls = 0;
  const auto step = [&, scale](__m256 v) {
    ++calls;
    total = _mm256_add_ps(total, v);
    return _mm256_mul_ps(v, scale);
  };
  auto put = [y, at = k](auto value) mutable { y[at++] = value; };
  _mm256_storeu_ps(y + 16, simd::map(step, simd::map(step, _mm256_loadu_ps(x)), k));
  put(calls);
  put([&] { return total[k]; }());
}

void with_wrapper_classes(const float* x, float* y, int k) {
  using simd::Vec;
  const Vec v = Vec::load(x);
  Vec* stored = reinterpret_cast<Vec*>(y);
  stored[0] += v * v + 1.5f;
  stored[1] = stored[0] * stored[2];
  Vec(_mm256_floor_ps(v) + stored[1].raw).store(y + 32);
  Accumulator(y[40]).add(v, Side::Low).add(stored[0], static_cast<Side>(k % 2)).finish(k);
}

void with_standard_helpers(const float* x, float* y, int k) {
  y[0] = std::min(x[0], x[1]) + std::max({x[2], x[3], 0.5f}) + std::clamp(x[4], -1.0f, 1.0f);
  y[1] = std::abs(x[5]) + std::abs(k - 4) + std::sqrt(std::fabs(x[6])) + std::isnan(x[7]);
  y[2] = std::bit_cast<float>(std::bit_cast<std::uint32_t>(x[8]) & 0xffff0000);
  y[3] = std::numeric_limits<std::int16_t>::max() * std::numeric_limits<float>::epsilon();
  const auto [low, high] = std::pair{_mm256_loadu_ps(x), x[9]};
  std::array<float, 8> parts = std::bit_cast<std::array<float, 8>>(low);
  for (float& part : parts) part *= high;
  std::array<simd::Vec, 2> rows;
  rows.fill(simd::Vec::load(parts.data()));
  rows[k % 2] += parts.back();
  (rows[0] * rows[1]).store(y + 8);
}

void with_standard_complex(const float* x, float* y) {
  const auto* in = reinterpret_cast<const std::complex<float>*>(x);
  auto* out = reinterpret_cast<std::complex<float>*>(y);
  out[0] = in[0] * std::conj(in[1]) + std::complex<float>(1, x[9]);
  out[1] /= in[2];
  out[2] = {std::norm(in[3]), in[3].imag()};
}
