// The operations of gpu_machine.cuh on a CPU. Where CUDA and x86 differ, these behave as CUDA does,
// so that a missing correction shows without a GPU.
#pragma once

#include <avx2cuda/detail/bits.h>

namespace avx2cuda::detail::machine {
inline namespace AVX2CUDA_BACKEND {

// The avx2cuda_emulator library defines the functions that are only declared here.
[[gnu::const]] unsigned warp_lane();
Word shuffle(unsigned mask, Word word, unsigned from_lane, int width);
unsigned ballot(unsigned mask, bool vote, int width);
void sync(unsigned mask, const void* same_in_all_lanes, int width);
bool is_local(const void* address);
std::uint16_t& mxcsr();
void set_rounding(int rounding);
[[noreturn]] void fail(const char* message);
[[noreturn]] void fail_misaligned(const void* address, std::size_t bytes);

inline unsigned shuffle_mask(unsigned mask, int /*width*/) { return mask; }

inline void check_alignment(const void* address, std::size_t bytes) {
  if (reinterpret_cast<std::uintptr_t>(address) % bytes != 0) fail_misaligned(address, bytes);
}

template <int Count>
inline void load_wide(Word* words, const void* address) {
  check_alignment(address, sizeof(Word) * Count);
  __builtin_memcpy(words, address, sizeof(Word) * Count);
}

inline bool is_global(const void* address) { return !is_local(address); }

template <class T>
T* load_fixed_pointer(T* const& object) {
  return object;
}

inline Word load_ahead(const void* address) {
  Word word;
  load_wide<1>(&word, address);
  return word;
}

template <int Count>
inline void store_wide(void* address, const Word* words) {
  check_alignment(address, sizeof(Word) * Count);
  __builtin_memcpy(address, words, sizeof(Word) * Count);
}

// Single precision has one NaN. Double precision keeps payloads, as x86 does.
inline float result(float x) { return __builtin_isnan(x) ? from_bits<float>(0x7fffffff) : x; }
inline double result(double x) { return x; }

// Conversion clamps. A NaN gives 0 from float to 32 bits and otherwise the most negative integer.
template <class Int, class T>
inline Int clamp_to(T whole) {
  constexpr auto kMost = static_cast<Int>(~BitsOf<Int>{0} >> 1);
  constexpr Int kLeast = -kMost - 1;
  if (__builtin_isnan(whole)) return sizeof(T) == 4 && sizeof(Int) == 4 ? 0 : kLeast;
  if (whole >= -static_cast<T>(kLeast)) return kMost;
  return whole <= static_cast<T>(kLeast) ? kLeast : static_cast<Int>(whole);
}

#define AVX2CUDA_EMULATED_FLOAT(T, f)                                                         \
  inline T add(T a, T b) { return result(a + b); }                                            \
  inline T sub(T a, T b) { return result(a - b); }                                            \
  inline T mul(T a, T b) { return result(a * b); }                                            \
  inline T div(T a, T b) { return result(a / b); }                                            \
  inline T sqrt(T a) { return result(__builtin_sqrt##f(a)); }                                 \
  inline T neg(T a) { return result(-a); }                                                    \
  inline T fma(T a, T b, T c) { return result(__builtin_fma##f(a, b, c)); }                   \
  inline Word less(T a, T b) { return a < b ? ~0U : 0; }                                      \
  inline Word less_equal(T a, T b) { return a <= b ? ~0U : 0; }                               \
  inline Word equal(T a, T b) { return a == b ? ~0U : 0; }                                    \
  inline Word less_or_greater(T a, T b) { return __builtin_islessgreater(a, b) ? ~0U : 0; }   \
  inline Word unordered(T a, T b) { return __builtin_isunordered(a, b) ? ~0U : 0; }           \
  inline T round_nearest(T a) { return result(__builtin_nearbyint##f(a)); }                   \
  inline T round_down(T a) { return result(__builtin_floor##f(a)); }                          \
  inline T round_up(T a) { return result(__builtin_ceil##f(a)); }                             \
  inline T round_to_zero(T a) { return result(__builtin_trunc##f(a)); }                       \
  inline std::int32_t nearest_int32(T a) { return clamp_to<std::int32_t>(round_nearest(a)); } \
  inline std::int64_t nearest_int64(T a) { return clamp_to<std::int64_t>(round_nearest(a)); } \
  inline std::int32_t truncate_int32(T a) { return clamp_to<std::int32_t>(a); }               \
  inline std::int64_t truncate_int64(T a) { return clamp_to<std::int64_t>(a); }

AVX2CUDA_EMULATED_FLOAT(float, f)
AVX2CUDA_EMULATED_FLOAT(double, )
#undef AVX2CUDA_EMULATED_FLOAT

inline double other_precision(float a) { return a; }
inline float other_precision(double a) { return result(static_cast<float>(a)); }

// The empty statements pin the operation between the two changes of mode.
template <class Result, class F>
inline Result with_rounding(int rounding, F operation) {
  set_rounding(rounding);
  __asm__ volatile("" : "+m"(operation) : : "memory");
  Result value = operation();
  __asm__ volatile("" : "+m"(value) : : "memory");
  set_rounding(0);
  return result(value);
}

#define AVX2CUDA_ROUNDED(T, signature, ...)                         \
  inline T signature {                                              \
    return with_rounding<T>(rounding, [=] { return __VA_ARGS__; }); \
  }
#define AVX2CUDA_ROUNDED_FLOAT(T)                                              \
  AVX2CUDA_ROUNDED(T, add(T a, T b, int rounding), add(a, b))                  \
  AVX2CUDA_ROUNDED(T, mul(T a, T b, int rounding), mul(a, b))                  \
  AVX2CUDA_ROUNDED(T, div(T a, T b, int rounding), div(a, b))                  \
  AVX2CUDA_ROUNDED(T, sqrt(T a, int rounding), sqrt(a))                        \
  AVX2CUDA_ROUNDED(T, fma(T a, T b, T c, int rounding), fma(a, b, c))          \
  AVX2CUDA_ROUNDED(T, to_##T(std::int64_t a, int rounding), static_cast<T>(a)) \
  AVX2CUDA_ROUNDED(T, to_##T(std::uint64_t a, int rounding), a == 0 ? 0 : static_cast<T>(a))

AVX2CUDA_ROUNDED_FLOAT(float)
AVX2CUDA_ROUNDED_FLOAT(double)
AVX2CUDA_ROUNDED(float, to_float(double a, int rounding), static_cast<float>(a))
#undef AVX2CUDA_ROUNDED_FLOAT
#undef AVX2CUDA_ROUNDED

template <class T, class... Operands>
inline T x86_nan_or(T own, Operands... operands) {
  if (unordered(own, own) == 0) return own;
  constexpr BitsOf<T> kQuiet = BitsOf<T>{1} << (sizeof(T) == 4 ? 22 : 51);
  const T all[] = {operands...};
  for (const T operand : all) {
    if (unordered(operand, operand) != 0) return from_bits<T>(to_bits(operand) | kQuiet);
  }
  return from_bits<T>(~(kQuiet - 1));
}

inline bool has_nan(bool found, Word a, Word b) {
  return found || unordered(from_bits<float>(a), from_bits<float>(b)) != 0;
}

inline void forget_loads() {}

// The approximations flush denormals as the GPU's do, but are otherwise correctly rounded.
inline float flush(float a) {
  return (to_bits(a) & 0x7f800000) == 0 ? from_bits<float>(to_bits(a) & 0x80000000) : a;
}
inline float approximate_div(float a, float b) { return flush(div(flush(a), flush(b))); }
inline float approximate_sqrt(float a) { return sqrt(flush(a)); }
inline float approximate_rcp(float a) { return approximate_div(1, a); }
inline float approximate_rsqrt(float a) { return other_precision(1 / sqrt(double{flush(a)})); }
// This one computes only the upper word.
inline double approximate_rcp(double a) { return from_bits<double>(to_bits(1 / a) >> 32 << 32); }

// These flush a result that would be too small at full precision, which twice the result shows.
inline float unless_tiny(float value, float doubled) {
  return __builtin_fabsf(doubled) < 0x1p-125F ? from_bits<float>(to_bits(value) & 0x80000000)
                                              : value;
}
inline float flushing_add(float a, float b) { return flush(add(flush(a), flush(b))); }
inline float flushing_sub(float a, float b) { return flush(sub(flush(a), flush(b))); }
inline float moderate_sqrt(float a) { return sqrt(a); }
inline float flushing_sqrt(float a) { return sqrt(flush(a)); }
inline float flushing_div(float a, float b) {
  return unless_tiny(div(flush(a), flush(b)), div(2 * flush(a), flush(b)));
}
inline float flushing_fma(float a, float b, float c) {
  a = flush(a), b = flush(b), c = flush(c);
  const bool is_smaller = __builtin_fabsf(a) < __builtin_fabsf(b);
  return unless_tiny(fma(a, b, c), fma(2 * (is_smaller ? a : b), is_smaller ? b : a, 2 * c));
}
inline float flushing_mul(float a, float b) { return flushing_fma(a, b, -0.0F); }

// a * b + c rounded up, where the product is the smaller term.
inline float fma_up(float a, float b, float c) {
  const double product = double{a} * b;
  const double sum = product + c;
  const auto nearest = static_cast<float>(sum);
  const bool is_below = nearest < sum || (nearest == sum && product > sum - c);
  return result(is_below ? __builtin_nextafterf(nearest, __builtin_inff()) : nearest);
}

inline float least_magnitude(float a, float b) {
  return __builtin_fabsf(__builtin_isnan(a) || __builtin_fabsf(b) < __builtin_fabsf(a) ? b : a);
}
inline float most_magnitude(float a, float b) {
  return __builtin_fabsf(__builtin_isnan(a) || __builtin_fabsf(b) > __builtin_fabsf(a) ? b : a);
}

inline Word shift_in(Word word, Word next, unsigned count) {
  return static_cast<Word>(join_words(next, word) << count >> 32);
}

inline Word or3(Word a, Word b, Word c) { return a | b | c; }

inline Word opaque(Word word) { return word; }

float from_half(std::uint16_t half);
std::uint16_t round_to_half(float x, int mode);

template <int Mode>
inline std::uint16_t to_half(float x) {
  return round_to_half(x, Mode);
}

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda::detail::machine
