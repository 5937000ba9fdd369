// The GPU's own operations. emulated_machine.h has the same ones for the emulator.
#pragma once

#if __cplusplus < 201703L
#error "avx2cuda needs C++17: give nvcc -std=c++17"
#elif defined(__NVCC__) && __CUDACC_VER_MAJOR__ < 12
#error "avx2cuda needs CUDA 12.0 or later"
#elif defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#error "avx2cuda needs sm_70 or later: give nvcc -arch=sm_70, or set CMAKE_CUDA_ARCHITECTURES"
#endif

#include <avx2cuda/detail/bits.h>

#include <cassert>

#ifdef NDEBUG
// <cassert> then leaves this out, and fail() must work all the same.
extern "C" __host__ __device__ void __assert_fail(const char*, const char*, unsigned,
                                                  const char*) noexcept;
#endif

namespace avx2cuda::detail::machine {
inline namespace AVX2CUDA_BACKEND {

// Right for a block of any shape. The optimiser cannot see that inline PTX for %laneid is constant,
// and would compute every address in a loop afresh.
AVX2CUDA_DEVICE unsigned block_thread() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

AVX2CUDA_DEVICE unsigned warp_lane() { return block_thread() % 32; }

// This thread's stand-in for the register. Only kernels that use it get the shared memory.
AVX2CUDA_DEVICE std::uint16_t& mxcsr() {
  __shared__ std::uint16_t of_thread[1024];
  return of_thread[block_thread()];
}

AVX2CUDA_DEVICE Word shuffle(unsigned mask, Word word, unsigned from_lane, int width) {
  return __shfl_sync(mask, word, static_cast<int>(from_lane), width);
}

// A mask that differs between a warp's threads costs a MATCH instruction, which takes longer the
// more groups there are. Where the threads that run together are whole groups, as they nearly
// always are, they all see that, and can all name each other instead.
AVX2CUDA_DEVICE bool are_whole_groups(unsigned threads, int width) {
  const unsigned group = (1U << width) - 1;
  return (threads & ~0U / group) * group == threads;
}

// The mask for the shuffles that come next, with no branch between. For some shuffles ptxas lets
// each mask's threads take a turn of their own, so narrow groups need a shared mask here too. Eight
// lanes shuffle too often to pay for the test.
AVX2CUDA_DEVICE unsigned shuffle_mask(unsigned mask, int width) {
  if (width == 8) return mask;
  const unsigned together = __activemask();
  return are_whole_groups(together, width) ? together : mask;
}

AVX2CUDA_DEVICE unsigned ballot(unsigned mask, bool vote, int width) {
  const unsigned together = __activemask();
  if (__builtin_expect(are_whole_groups(together, width), 1)) return __ballot_sync(together, vote);
  return __ballot_sync(mask, vote);
}

AVX2CUDA_DEVICE void sync(unsigned mask, const void* /*same_in_all_lanes*/, int width) {
  const unsigned together = __activemask();
  if (__builtin_expect(are_whole_groups(together, width), 1)) {
    __syncwarp(together);
  } else {
    __syncwarp(mask);
  }
}

// In a function that is not inlined, nvcc 13 crashes on a test of the address of a struct's byte.
// A step of no words hides that, and still lets it see where the address comes from.
AVX2CUDA_DEVICE const void* as_words(const void* address) {
  return static_cast<const Word*>(address) + (threadIdx.x == blockDim.x ? 1 : 0);
}

AVX2CUDA_DEVICE bool is_local(const void* address) { return __isLocal(as_words(address)) != 0; }

AVX2CUDA_DEVICE bool is_global(const void* address) { return __isGlobal(as_words(address)) != 0; }

// __cvta_global_to_generic would say the same, but can crash nvcc 13.
AVX2CUDA_DEVICE void* as_global(std::size_t address) {
  void* const pointer = reinterpret_cast<void*>(address);
  __builtin_assume(__isGlobal(pointer) != 0);
  return pointer;
}

// The statement touches no memory for all that the compiler knows, so it can leave a loop. Counted
// from its own place, the pointer is known to be global if that is.
template <class T>
AVX2CUDA_DEVICE T* load_fixed_pointer(T* const& object) {
  if (__isGlobal(&object) == 0) return object;
  const std::size_t place = __cvta_generic_to_global(&object);
  std::size_t pointer;
  asm("ld.global.nc.u64 %0, [%1];" : "=l"(pointer) : "l"(place));
  const char* const counted = reinterpret_cast<const char*>(&object) + (pointer - place);
  // The compiler takes it that no such sum is null.
  return pointer == 0 ? nullptr : (T*)counted;
}

// Of host memory that has changed since the kernel last read it.
AVX2CUDA_DEVICE uint4 load_uncached(const uint4* address) {
  uint4 value;
  asm volatile("ld.global.cv.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(value.x), "=r"(value.y), "=r"(value.z), "=r"(value.w)
               : "l"(address)
               : "memory");
  return value;
}

[[noreturn]] AVX2CUDA_DEVICE void fail(const char* message) {
  __assert_fail(message, "avx2cuda", 0, "device code");
  __builtin_unreachable();
}

// One access of Count words, at an address that is a multiple of its size.
template <int Count>
AVX2CUDA_DEVICE void load_wide(Word* words, const void* address) {
  if constexpr (Count == 4) {
    const uint4 wide = *static_cast<const uint4*>(address);
    words[0] = wide.x, words[1] = wide.y, words[2] = wide.z, words[3] = wide.w;
  } else if constexpr (Count == 2) {
    const uint2 wide = *static_cast<const uint2*>(address);
    words[0] = wide.x, words[1] = wide.y;
  } else {
    words[0] = *static_cast<const Word*>(address);
  }
}

// An aligned word. A miss also brings the rest of its 256 bytes into the L2 cache.
AVX2CUDA_DEVICE Word load_ahead(const void* address) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  if (__isGlobal(address) != 0) {
    Word word;
    asm volatile("ld.global.L2::256B.u32 %0, [%1];"
                 : "=r"(word)
                 : "l"(__cvta_generic_to_global(address))
                 : "memory");
    return word;
  }
#endif
  return *static_cast<const Word*>(address);
}

// nvcc sees a wide store as separate words until late. Without the empty statements it moves a word
// that a neighbouring branch also stores out of both, and the rest is no longer one access.
template <int Count>
AVX2CUDA_DEVICE void store_wide(void* address, const Word* words) {
  if constexpr (Count > 1) asm volatile("");
  if constexpr (Count == 4) {
    *static_cast<uint4*>(address) = make_uint4(words[0], words[1], words[2], words[3]);
  } else if constexpr (Count == 2) {
    *static_cast<uint2*>(address) = make_uint2(words[0], words[1]);
  } else {
    *static_cast<Word*>(address) = words[0];
  }
  if constexpr (Count > 1) asm volatile("");
}

// Floating point is inline PTX, which -fmad, -ftz and --use_fast_math leave alone. Operands travel
// as integers, so that the optimiser cannot turn bit operations next to them into arithmetic.
#define AVX2CUDA_IN_float(x) "r"(to_bits(x))
#define AVX2CUDA_IN_double(x) "l"(to_bits(x))
#define AVX2CUDA_OUT_4 "=r"
#define AVX2CUDA_OUT_8 "=l"
#define AVX2CUDA_PTX(Result, bytes, signature, code, ...)   \
  AVX2CUDA_DEVICE Result signature {                        \
    BitsOf<Result> result;                                  \
    asm(code : AVX2CUDA_OUT_##bytes(result) : __VA_ARGS__); \
    return detail::bit_cast<Result>(result);                \
  }
#define AVX2CUDA_PTX1(Result, bytes, name, T, op) \
  AVX2CUDA_PTX(Result, bytes, name(T a), op " %0, %1;", AVX2CUDA_IN_##T(a))
#define AVX2CUDA_PTX2(Result, bytes, name, T, op)                                    \
  AVX2CUDA_PTX(Result, bytes, name(T a, T b), op " %0, %1, %2;", AVX2CUDA_IN_##T(a), \
               AVX2CUDA_IN_##T(b))
#define AVX2CUDA_PTX_FLOAT(T, bytes, type)                                      \
  AVX2CUDA_PTX2(T, bytes, add, T, "add.rn." type)                               \
  AVX2CUDA_PTX2(T, bytes, sub, T, "sub.rn." type)                               \
  AVX2CUDA_PTX2(T, bytes, mul, T, "mul.rn." type)                               \
  AVX2CUDA_PTX2(T, bytes, div, T, "div.rn." type)                               \
  AVX2CUDA_PTX1(T, bytes, sqrt, T, "sqrt.rn." type)                             \
  AVX2CUDA_PTX1(T, bytes, neg, T, "neg." type)                                  \
  AVX2CUDA_PTX(T, bytes, fma(T a, T b, T c), "fma.rn." type " %0, %1, %2, %3;", \
               AVX2CUDA_IN_##T(a), AVX2CUDA_IN_##T(b), AVX2CUDA_IN_##T(c))      \
  AVX2CUDA_PTX2(Word, 4, less, T, "set.lt.u32." type)                           \
  AVX2CUDA_PTX2(Word, 4, less_equal, T, "set.le.u32." type)                     \
  AVX2CUDA_PTX2(Word, 4, equal, T, "set.eq.u32." type)                          \
  AVX2CUDA_PTX2(Word, 4, less_or_greater, T, "set.ne.u32." type)                \
  AVX2CUDA_PTX2(Word, 4, unordered, T, "set.nan.u32." type)                     \
  AVX2CUDA_PTX1(T, bytes, round_nearest, T, "cvt.rni." type "." type)           \
  AVX2CUDA_PTX1(T, bytes, round_down, T, "cvt.rmi." type "." type)              \
  AVX2CUDA_PTX1(T, bytes, round_up, T, "cvt.rpi." type "." type)                \
  AVX2CUDA_PTX1(T, bytes, round_to_zero, T, "cvt.rzi." type "." type)           \
  AVX2CUDA_PTX1(std::int32_t, 4, nearest_int32, T, "cvt.rni.s32." type)         \
  AVX2CUDA_PTX1(std::int64_t, 8, nearest_int64, T, "cvt.rni.s64." type)         \
  AVX2CUDA_PTX1(std::int32_t, 4, truncate_int32, T, "cvt.rzi.s32." type)        \
  AVX2CUDA_PTX1(std::int64_t, 8, truncate_int64, T, "cvt.rzi.s64." type)

AVX2CUDA_PTX_FLOAT(float, 4, "f32")
AVX2CUDA_PTX_FLOAT(double, 8, "f64")
AVX2CUDA_PTX1(double, 8, other_precision, float, "cvt.f64.f32")
AVX2CUDA_PTX1(float, 4, other_precision, double, "cvt.rn.f32.f64")
AVX2CUDA_PTX2(float, 4, flushing_add, float, "add.rn.ftz.f32")
AVX2CUDA_PTX2(float, 4, flushing_sub, float, "sub.rn.ftz.f32")
AVX2CUDA_PTX2(float, 4, flushing_mul, float, "mul.rn.ftz.f32")
AVX2CUDA_PTX2(float, 4, flushing_div, float, "div.rn.ftz.f32")
AVX2CUDA_PTX1(float, 4, flushing_sqrt, float, "sqrt.rn.ftz.f32")
AVX2CUDA_PTX(float, 4, flushing_fma(float a, float b, float c), "fma.rn.ftz.f32 %0, %1, %2, %3;",
             AVX2CUDA_IN_float(a), AVX2CUDA_IN_float(b), AVX2CUDA_IN_float(c))
AVX2CUDA_PTX2(float, 4, approximate_div, float, "div.full.ftz.f32")
AVX2CUDA_PTX1(float, 4, approximate_sqrt, float, "sqrt.approx.ftz.f32")
AVX2CUDA_PTX1(float, 4, approximate_rcp, float, "rcp.approx.ftz.f32")
AVX2CUDA_PTX1(double, 8, approximate_rcp, double, "rcp.approx.ftz.f64")
AVX2CUDA_PTX1(float, 4, approximate_rsqrt, float, "rsqrt.approx.ftz.f32")
AVX2CUDA_PTX(float, 4, fma_up(float a, float b, float c), "fma.rp.f32 %0, %1, %2, %3;",
             AVX2CUDA_IN_float(a), AVX2CUDA_IN_float(b), AVX2CUDA_IN_float(c))
// The steps that ptxas takes for `sqrt.rn` of a float of moderate size, without its branch. The
// addition changes only a zero, whose estimate would be infinite.
AVX2CUDA_DEVICE float moderate_sqrt(float a) {
  const float estimate = approximate_rsqrt(add(a, 0x1p-126F));
  const float root = mul(a, estimate);
  return fma(fma(neg(root), root, a), mul(estimate, 0.5F), root);
}
// These two pass over a NaN.
#define AVX2CUDA_PTX_MAGNITUDES(name, op)                                              \
  AVX2CUDA_PTX(float, 4, name(float a, float b),                                       \
               "{.reg .f32 a, b; abs.f32 a, %1; abs.f32 b, %2; " op ".f32 %0, a, b;}", \
               AVX2CUDA_IN_float(a), AVX2CUDA_IN_float(b))
AVX2CUDA_PTX_MAGNITUDES(least_magnitude, "min")
AVX2CUDA_PTX_MAGNITUDES(most_magnitude, "max")

// `rounding` is 0 to 3: to nearest, down, up, to zero.
#define AVX2CUDA_PTX_IN(mode, bytes, op, rest, ...) \
  asm(op "." mode rest : AVX2CUDA_OUT_##bytes(result) : __VA_ARGS__)
#define AVX2CUDA_PTX_ROUNDED(Result, bytes, signature, op, rest, ...) \
  AVX2CUDA_DEVICE Result signature {                                  \
    BitsOf<Result> result;                                            \
    if (rounding == 0) {                                              \
      AVX2CUDA_PTX_IN("rn", bytes, op, rest, __VA_ARGS__);            \
    } else if (rounding == 1) {                                       \
      AVX2CUDA_PTX_IN("rm", bytes, op, rest, __VA_ARGS__);            \
    } else if (rounding == 2) {                                       \
      AVX2CUDA_PTX_IN("rp", bytes, op, rest, __VA_ARGS__);            \
    } else {                                                          \
      AVX2CUDA_PTX_IN("rz", bytes, op, rest, __VA_ARGS__);            \
    }                                                                 \
    return detail::bit_cast<Result>(result);                          \
  }
#define AVX2CUDA_PTX_ROUNDED2(T, bytes, type, op)                                          \
  AVX2CUDA_PTX_ROUNDED(T, bytes, op(T a, T b, int rounding), #op, "." type " %0, %1, %2;", \
                       AVX2CUDA_IN_##T(a), AVX2CUDA_IN_##T(b))
#define AVX2CUDA_PTX_ROUNDED_FLOAT(T, bytes, type)                                          \
  AVX2CUDA_PTX_ROUNDED2(T, bytes, type, add)                                                \
  AVX2CUDA_PTX_ROUNDED2(T, bytes, type, mul)                                                \
  AVX2CUDA_PTX_ROUNDED2(T, bytes, type, div)                                                \
  AVX2CUDA_PTX_ROUNDED(T, bytes, sqrt(T a, int rounding), "sqrt", "." type " %0, %1;",      \
                       AVX2CUDA_IN_##T(a))                                                  \
  AVX2CUDA_PTX_ROUNDED(T, bytes, fma(T a, T b, T c, int rounding), "fma",                   \
                       "." type " %0, %1, %2, %3;", AVX2CUDA_IN_##T(a), AVX2CUDA_IN_##T(b), \
                       AVX2CUDA_IN_##T(c))                                                  \
  AVX2CUDA_PTX_ROUNDED(T, bytes, to_##T(std::int64_t a, int rounding), "cvt",               \
                       "." type ".s64 %0, %1;", "l"(a))                                     \
  AVX2CUDA_PTX_ROUNDED(T, bytes, to_##T(std::uint64_t a, int rounding), "cvt",              \
                       "." type ".u64 %0, %1;", "l"(a))

AVX2CUDA_PTX_ROUNDED_FLOAT(float, 4, "f32")
AVX2CUDA_PTX_ROUNDED_FLOAT(double, 8, "f64")
AVX2CUDA_PTX_ROUNDED(float, 4, to_float(double a, int rounding), "cvt", ".f32.f64 %0, %1;",
                     AVX2CUDA_IN_double(a))

// `own`, unless that is a NaN: then the first operand that is one, quieted, or else x86's own.
// Written in C++, the choice takes nvcc three times as long as all the rest of a port.
#define AVX2CUDA_PTX_PREFER(type, bits, operand) \
  "setp.nan." type " p, " operand ", " operand "; selp." bits " n, " operand ", n, p; "
#define AVX2CUDA_PTX_NAN(T, bytes, type, bits, made, quiet, parameters, choices, ...)           \
  AVX2CUDA_PTX(T, bytes, x86_nan_or parameters,                                                 \
               "{.reg .pred p; .reg ." bits " n; mov." bits " n, " made "; " choices "or." bits \
               " n, n, " quiet "; setp.nan." type " p, %1, %1; selp." bits " %0, n, %1, p;}",   \
               AVX2CUDA_IN_##T(own), __VA_ARGS__)
#define AVX2CUDA_PTX_NANS(T, bytes, type, bits, made, quiet)                                    \
  AVX2CUDA_PTX_NAN(T, bytes, type, bits, made, quiet, (T own, T a),                             \
                   AVX2CUDA_PTX_PREFER(type, bits, "%2"), AVX2CUDA_IN_##T(a))                   \
  AVX2CUDA_PTX_NAN(T, bytes, type, bits, made, quiet, (T own, T a, T b),                        \
                   AVX2CUDA_PTX_PREFER(type, bits, "%3") AVX2CUDA_PTX_PREFER(type, bits, "%2"), \
                   AVX2CUDA_IN_##T(a), AVX2CUDA_IN_##T(b))                                      \
  AVX2CUDA_PTX_NAN(T, bytes, type, bits, made, quiet, (T own, T a, T b, T c),                   \
                   AVX2CUDA_PTX_PREFER(type, bits, "%4") AVX2CUDA_PTX_PREFER(type, bits, "%3")  \
                       AVX2CUDA_PTX_PREFER(type, bits, "%2"),                                   \
                   AVX2CUDA_IN_##T(a), AVX2CUDA_IN_##T(b), AVX2CUDA_IN_##T(c))

AVX2CUDA_PTX_NANS(float, 4, "f32", "b32", "0xffc00000", "0x400000")
AVX2CUDA_PTX_NANS(double, 8, "f64", "b64", "0xfff8000000000000", "0x8000000000000")

// `found`, or whether either word is a NaN as a float. It comes out as one instruction.
AVX2CUDA_DEVICE bool has_nan(bool found, Word a, Word b) {
  Word result;
  asm("{.reg .pred p; setp.ne.u32 p, %1, 0; setp.nan.or.f32 p, %2, %3, p; selp.u32 %0, 1, 0, p;}"
      : "=r"(result)
      : "r"(Word{found}), "r"(a), "r"(b));
  return result != 0;
}

// Keeps the compiler from holding earlier loads in registers for the code that follows.
AVX2CUDA_DEVICE void forget_loads() { asm volatile("" ::: "memory"); }

#undef AVX2CUDA_PTX_NANS
#undef AVX2CUDA_PTX_NAN
#undef AVX2CUDA_PTX_PREFER
#undef AVX2CUDA_PTX_ROUNDED_FLOAT
#undef AVX2CUDA_PTX_ROUNDED2
#undef AVX2CUDA_PTX_ROUNDED
#undef AVX2CUDA_PTX_IN
#undef AVX2CUDA_PTX_MAGNITUDES
#undef AVX2CUDA_PTX_FLOAT
#undef AVX2CUDA_PTX2
#undef AVX2CUDA_PTX1
#undef AVX2CUDA_PTX
#undef AVX2CUDA_OUT_8
#undef AVX2CUDA_OUT_4
#undef AVX2CUDA_IN_double
#undef AVX2CUDA_IN_float

// `word` shifted left, with the top `count` bits of `next` below it.
AVX2CUDA_DEVICE Word shift_in(Word word, Word next, unsigned count) {
  return __funnelshift_l(next, word, count);
}

// a | b | c in one instruction. Written with operators, a test of its sign becomes three tests.
AVX2CUDA_DEVICE Word or3(Word a, Word b, Word c) {
  asm("lop3.b32 %0, %0, %1, %2, 0xfe;" : "+r"(a) : "r"(b), "r"(c));
  return a;
}

// Hides where a word came from, so that an operation on its sign bit stays an integer one.
AVX2CUDA_DEVICE Word opaque(Word word) {
  asm("" : "+r"(word));
  return word;
}

AVX2CUDA_DEVICE float from_half(std::uint16_t half) {
  float result;
  asm("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(half));
  return result;
}

// Mode is 0 to 3: to nearest, down, up, to zero.
template <int Mode>
AVX2CUDA_DEVICE std::uint16_t to_half(float x) {
  std::uint16_t half;
  if constexpr (Mode == 0) asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(x));
  if constexpr (Mode == 1) asm("cvt.rm.f16.f32 %0, %1;" : "=h"(half) : "f"(x));
  if constexpr (Mode == 2) asm("cvt.rp.f16.f32 %0, %1;" : "=h"(half) : "f"(x));
  if constexpr (Mode == 3) asm("cvt.rz.f16.f32 %0, %1;" : "=h"(half) : "f"(x));
  return half;
}

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda::detail::machine
