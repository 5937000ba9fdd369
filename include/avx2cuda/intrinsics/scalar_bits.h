// x86's scalar bit instructions. They take the group like any intrinsic, but only those that store
// through a pointer need it.
#pragma once

#include <avx2cuda/bit_ops.h>
#include <avx2cuda/detail/packed.h>
#include <avx2cuda/memory.h>

namespace avx2cuda {
namespace detail {

template <class T>
AVX2CUDA_DEVICE T low_bits(T x, unsigned count) {
  return count < 8 * sizeof(T) ? x & ((T{1} << count) - 1) : x;
}

// Only the low byte of `start` and of `length` counts.
template <class T>
AVX2CUDA_DEVICE T bit_field(T x, unsigned start, unsigned length) {
  return (start & 0xff) < 8 * sizeof(T) ? low_bits<T>(x >> (start & 0xff), length & 0xff) : 0;
}

template <class T>
AVX2CUDA_DEVICE T deposit_bits(T x, T mask) {
  T result = 0;
  for (; mask != 0; mask &= mask - 1, x >>= 1) result |= mask & (0 - mask) & (0 - (x & 1));
  return result;
}

template <class T>
AVX2CUDA_DEVICE T extract_bits(T x, T mask) {
  T result = 0;
  for (T bit = 1; mask != 0; mask &= mask - 1, bit <<= 1)
    result |= (x & mask & (0 - mask)) != 0 ? bit : 0;
  return result;
}

// What each piece of a word becomes in so many steps of a CRC-32C. A piece's table is one cache
// line, so a warp's lookups never queue.
template <int Steps>
struct alignas(128) CrcTables {
  static constexpr int kPieceBits = 5;
  static constexpr int kPieces = ((Steps < 32 ? Steps : 32) + kPieceBits - 1) / kPieceBits;

  // nvcc leaves a static that has a constructor empty.
  static AVX2CUDA_HOST_DEVICE constexpr CrcTables make() {
    CrcTables tables{};
    constexpr Word kReflectedPolynomial = 0x82f63b78;
    for (int piece = 0; piece < kPieces; ++piece) {
      for (Word bits = 0; bits < 32; ++bits) {
        Word crc = bits << kPieceBits * piece;
        for (int i = 0; i < Steps; ++i) crc = crc >> 1 ^ (crc & 1) * kReflectedPolynomial;
        tables.entries[piece][bits] = crc;
      }
    }
    return tables;
  }

  Word entries[kPieces][32];
};

// Continues a CRC-32C over so many zero bits.
template <int Steps>
AVX2CUDA_DEVICE Word crc32c(Word crc) {
  using Tables = CrcTables<Steps>;
  static constexpr Tables kTables = Tables::make();

  Word result = 0;
  if constexpr (Tables::kPieces * Tables::kPieceBits < 32)
    result = crc >> Tables::kPieces * Tables::kPieceBits
                        << (Tables::kPieces * Tables::kPieceBits - Steps);
  AVX2CUDA_UNROLL
  for (int piece = 0; piece < Tables::kPieces; ++piece)
    result ^= kTables.entries[piece][crc >> Tables::kPieceBits * piece & 31];
  return result;
}

template <class G, class T>
AVX2CUDA_DEVICE bool add_with_carry(bool carry, T x, T y, T* sum) {
  const T total = x + y + carry;
  store_scalar<G>(sum, total);
  return carry ? total <= x : total < x;
}

}  // namespace detail

// clang-format off
#define AVX2CUDA_SCALAR(Result, signature, ...) \
  template <class G = Group<1>>                 \
  AVX2CUDA_DEVICE Result signature { return static_cast<Result>(__VA_ARGS__); }

AVX2CUDA_SCALAR(int, mm_popcnt_u32(unsigned x), bits::popcount(x))
AVX2CUDA_SCALAR(long long, mm_popcnt_u64(unsigned long long x), bits::popcount(x))
AVX2CUDA_SCALAR(unsigned short, lzcnt_u16(unsigned short x), bits::clz(x))
AVX2CUDA_SCALAR(unsigned, lzcnt_u32(unsigned x), bits::clz(x))
AVX2CUDA_SCALAR(unsigned long long, lzcnt_u64(unsigned long long x), bits::clz(x))
AVX2CUDA_SCALAR(unsigned short, tzcnt_u16(unsigned short x), bits::ctz(x))
AVX2CUDA_SCALAR(unsigned, tzcnt_u32(unsigned x), bits::ctz(x))
AVX2CUDA_SCALAR(unsigned long long, tzcnt_u64(unsigned long long x), bits::ctz(x))
AVX2CUDA_SCALAR(int, mm_tzcnt_32(unsigned x), bits::ctz(x))
AVX2CUDA_SCALAR(long long, mm_tzcnt_64(unsigned long long x), bits::ctz(x))

// x86 leaves a scan of zero undefined.
AVX2CUDA_SCALAR(int, bit_scan_forward(int x), bits::ctz(detail::to_bits(x)))
AVX2CUDA_SCALAR(int, bit_scan_reverse(int x), 31 - bits::clz(detail::to_bits(x)))
AVX2CUDA_SCALAR(int, bsfq(long long x), bits::ctz(detail::to_bits(x)))
AVX2CUDA_SCALAR(int, bsrq(long long x), 63 - bits::clz(detail::to_bits(x)))

AVX2CUDA_SCALAR(unsigned, andn_u32(unsigned x, unsigned y), ~x & y)
AVX2CUDA_SCALAR(unsigned, blsi_u32(unsigned x), x & (0 - x))
AVX2CUDA_SCALAR(unsigned, blsmsk_u32(unsigned x), x ^ (x - 1))
AVX2CUDA_SCALAR(unsigned, blsr_u32(unsigned x), x & (x - 1))
AVX2CUDA_SCALAR(unsigned, bextr_u32(unsigned x, unsigned start, unsigned length),
                detail::bit_field(x, start, length))
AVX2CUDA_SCALAR(unsigned, bextr2_u32(unsigned x, unsigned field),
                detail::bit_field(x, field & 0xff, field >> 8 & 0xff))
AVX2CUDA_SCALAR(unsigned, bzhi_u32(unsigned x, unsigned count), detail::low_bits(x, count & 0xff))
AVX2CUDA_SCALAR(unsigned, pdep_u32(unsigned x, unsigned mask), detail::deposit_bits(x, mask))
AVX2CUDA_SCALAR(unsigned, pext_u32(unsigned x, unsigned mask), detail::extract_bits(x, mask))

AVX2CUDA_SCALAR(unsigned long long, andn_u64(unsigned long long x, unsigned long long y), ~x & y)
AVX2CUDA_SCALAR(unsigned long long, blsi_u64(unsigned long long x), x & (0 - x))
AVX2CUDA_SCALAR(unsigned long long, blsmsk_u64(unsigned long long x), x ^ (x - 1))
AVX2CUDA_SCALAR(unsigned long long, blsr_u64(unsigned long long x), x & (x - 1))
AVX2CUDA_SCALAR(unsigned long long, bextr_u64(unsigned long long x, unsigned start, unsigned length),
                detail::bit_field(x, start, length))
AVX2CUDA_SCALAR(unsigned long long, bextr2_u64(unsigned long long x, unsigned long long field),
                detail::bit_field(x, field & 0xff, field >> 8 & 0xff))
AVX2CUDA_SCALAR(unsigned long long, bzhi_u64(unsigned long long x, unsigned long long count),
                detail::low_bits(x, count & 0xff))
AVX2CUDA_SCALAR(unsigned long long, pdep_u64(unsigned long long x, unsigned long long mask),
                detail::deposit_bits(x, mask))
AVX2CUDA_SCALAR(unsigned long long, pext_u64(unsigned long long x, unsigned long long mask),
                detail::extract_bits(x, mask))

AVX2CUDA_SCALAR(int, bswap(int x), bits::bswap(detail::to_bits(x)))
AVX2CUDA_SCALAR(long long, bswap64(long long x), bits::bswap(detail::to_bits(x)))
AVX2CUDA_SCALAR(unsigned char, rolb(unsigned char x, int count), bits::rotl(x, count))
AVX2CUDA_SCALAR(unsigned short, rotwl(unsigned short x, int count), bits::rotl(x, count))
AVX2CUDA_SCALAR(unsigned, rotl(unsigned x, int count), bits::rotl(x, count))
AVX2CUDA_SCALAR(unsigned long long, lrotl(unsigned long long x, int count), bits::rotl(x, count))
AVX2CUDA_SCALAR(unsigned char, rorb(unsigned char x, int count), bits::rotr(x, count))
AVX2CUDA_SCALAR(unsigned short, rotwr(unsigned short x, int count), bits::rotr(x, count))
AVX2CUDA_SCALAR(unsigned, rotr(unsigned x, int count), bits::rotr(x, count))
AVX2CUDA_SCALAR(unsigned long long, lrotr(unsigned long long x, int count), bits::rotr(x, count))

AVX2CUDA_SCALAR(unsigned, castf32_u32(float x), detail::to_bits(x))
AVX2CUDA_SCALAR(unsigned long long, castf64_u64(double x), detail::to_bits(x))
AVX2CUDA_SCALAR(float, castu32_f32(unsigned x), detail::from_bits<float>(x))
AVX2CUDA_SCALAR(double, castu64_f64(unsigned long long x), detail::from_bits<double>(x))

AVX2CUDA_SCALAR(unsigned, mm_crc32_u8(unsigned crc, unsigned char data),
                detail::crc32c<8>(crc ^ data))
AVX2CUDA_SCALAR(unsigned, mm_crc32_u16(unsigned crc, unsigned short data),
                detail::crc32c<16>(crc ^ data))
AVX2CUDA_SCALAR(unsigned, mm_crc32_u32(unsigned crc, unsigned data), detail::crc32c<32>(crc ^ data))
AVX2CUDA_SCALAR(unsigned long long, mm_crc32_u64(unsigned long long crc, unsigned long long data),
                detail::crc32c<64>(Word(crc ^ data)) ^ detail::crc32c<32>(Word(data >> 32)))
// clang-format on

#undef AVX2CUDA_SCALAR

template <class G>
AVX2CUDA_DEVICE unsigned mulx_u32(unsigned x, unsigned y, unsigned* high) {
  store_scalar<G>(high, static_cast<unsigned>(std::uint64_t{x} * y >> 32));
  return x * y;
}

template <class G>
AVX2CUDA_DEVICE unsigned long long mulx_u64(unsigned long long x, unsigned long long y,
                                            unsigned long long* high) {
  store_scalar<G>(high, detail::packed::multiply_high_64(x, y));
  return x * y;
}

template <class G>
AVX2CUDA_DEVICE unsigned char addcarry_u32(unsigned char carry, unsigned x, unsigned y,
                                           unsigned* sum) {
  return detail::add_with_carry<G>(carry != 0, x, y, sum);
}

template <class G>
AVX2CUDA_DEVICE unsigned char subborrow_u32(unsigned char borrow, unsigned x, unsigned y,
                                            unsigned* difference) {
  return !detail::add_with_carry<G>(borrow == 0, x, ~y, difference);
}

template <class G>
AVX2CUDA_DEVICE unsigned char addcarry_u64(unsigned char carry, unsigned long long x,
                                           unsigned long long y, unsigned long long* sum) {
  return detail::add_with_carry<G>(carry != 0, x, y, sum);
}

template <class G>
AVX2CUDA_DEVICE unsigned char subborrow_u64(unsigned char borrow, unsigned long long x,
                                            unsigned long long y, unsigned long long* difference) {
  return !detail::add_with_carry<G>(borrow == 0, x, ~y, difference);
}

}  // namespace avx2cuda
