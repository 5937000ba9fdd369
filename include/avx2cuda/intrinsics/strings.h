// The string comparisons of SSE4.2.
#pragma once

#include <avx2cuda/intrinsics/scalar_bits.h>
#include <avx2cuda/primitives.h>

namespace avx2cuda {
namespace detail {

// Compares a set of characters, a list of ranges or a needle, `a`, with a text, `b`, as the bits of
// Mode say. Lengths are in bytes, and masks have a bit for each byte, so two for a short.
template <int Mode, class G>
class StringComparison {
 public:
  AVX2CUDA_DEVICE StringComparison(m128i<G> a, m128i<G> b)
      : a_length_(terminated_length(a)), b_length_(terminated_length(b)), found_(search(a, b)) {}

  AVX2CUDA_DEVICE StringComparison(m128i<G> a, int a_count, m128i<G> b, int b_count)
      : a_length_(counted_length(a_count)),
        b_length_(counted_length(b_count)),
        found_(search(a, b)) {}

  AVX2CUDA_DEVICE int index() const {
    if (found_ == 0) return 16 / kSize;
    return (kBit6 ? 31 - bits::clz(found_) : bits::ctz(found_)) / kSize;
  }

  AVX2CUDA_DEVICE m128i<G> mask() const {
    if constexpr (kBit6) {
      // The product moves four bits to the low bits of four bytes.
      const auto spread = [&](int k) {
        return ((found_ >> 4 * k & 15) * 0x00204081 & 0x01010101) * 0xff;
      };
      return generate<m128i<G>, Word>(spread);
    } else {
      return from_elements<m128i<G>, Word>(kSize == 1 ? found_
                                                      : extract_bits<Word>(found_, 0x5555));
    }
  }

  AVX2CUDA_DEVICE int found_any() const { return found_ != 0; }
  AVX2CUDA_DEVICE int found_first() const { return found_ & 1; }
  AVX2CUDA_DEVICE int a_ends() const { return a_length_ < 16; }
  AVX2CUDA_DEVICE int b_ends() const { return b_length_ < 16; }
  AVX2CUDA_DEVICE int goes_on() const { return !found_any() && !b_ends(); }

 private:
  AVX2CUDA_CHECK_IMMEDIATE(Mode, 0, 255);

  enum class Search { AnyOf, Ranges, EachPlace, Substring };

  using Unsigned = UnsignedOfSize<(Mode & 1) + 1>;
  using Char = std::conditional_t<(Mode & 2) != 0, std::make_signed_t<Unsigned>, Unsigned>;
  static constexpr int kSize = sizeof(Char);
  static constexpr Search kSearch = static_cast<Search>(Mode >> 2 & 3);
  static constexpr bool kBit6 = (Mode & 0x40) != 0;  // The last index, or a mask of whole elements.
  static constexpr Word kAll = 0xffff;

  static AVX2CUDA_DEVICE Word first_bytes(int count) { return (Word{1} << count) - 1; }

  static AVX2CUDA_DEVICE m128i<G> character(m128i<G> a, int byte) {
    return splat<m128i<G>>(extract<Char>(a, byte / kSize));
  }

  static AVX2CUDA_DEVICE Word where_equal(m128i<G> a, m128i<G> b) {
    return sign_mask<std::int8_t>(
        map_words([](Word x, Word y) { return packed::equal<Char>(x, y); }, a, b));
  }

  static AVX2CUDA_DEVICE int terminated_length(m128i<G> text) {
    return bits::ctz(where_equal(text, {}) | 0x10000);
  }

  static AVX2CUDA_DEVICE int counted_length(int count) {
    return count <= -16 / kSize || count >= 16 / kSize ? 16 : (count < 0 ? -count : count) * kSize;
  }

  AVX2CUDA_DEVICE Word matches(m128i<G> a, m128i<G> b) const {
    const Word in_a = first_bytes(a_length_);
    const Word in_b = first_bytes(b_length_);
    if constexpr (kSearch == Search::EachPlace) {
      return (where_equal(a, b) & in_a & in_b) | (kAll & ~in_a & ~in_b);
    } else if constexpr (kSearch == Search::Substring) {
      // A needle may run off the end of the register, but not off the end of the text.
      Word starts = kAll;
      for (int at = 0; at < a_length_; at += kSize) {
        starts &= ((where_equal(character(a, at), b) & in_b) | ~kAll) >> at;
      }
      return starts;
    } else {
      constexpr int kToUpperBound = kSearch == Search::Ranges ? kSize : 0;
      const auto add_range = [](Word hits, Word x, Word low, Word high) {
        if constexpr (kSearch == Search::AnyOf) return hits | packed::equal<Char>(x, low);
        return hits | ~(packed::greater<Char>(low, x) | packed::greater<Char>(x, high));
      };
      m128i<G> hits{};
      for (int at = 0; at + kToUpperBound < a_length_; at += kSize + kToUpperBound) {
        const m128i<G> low = character(a, at);
        hits =
            map_words(add_range, hits, b, low, kToUpperBound == 0 ? low : character(a, at + kSize));
      }
      return sign_mask<std::int8_t>(hits) & in_b;
    }
  }

  AVX2CUDA_DEVICE Word search(m128i<G> a, m128i<G> b) const {
    const Word negated = (Mode & 0x10) == 0   ? 0
                         : (Mode & 0x20) == 0 ? kAll
                                              : first_bytes(b_length_);
    return matches(a, b) ^ negated;
  }

  int a_length_;
  int b_length_;
  Word found_;
};

}  // namespace detail

// mm_cmpistrX for strings that end at a zero, and mm_cmpestrX for those of a given length.
#define AVX2CUDA_STRING(letter, Result, answer)                                                 \
  template <int Imm, class G>                                                                   \
  AVX2CUDA_DEVICE Result mm_cmpistr##letter(m128i<G> a, m128i<G> b) {                           \
    return detail::StringComparison<Imm, G>(a, b).answer();                                     \
  }                                                                                             \
  template <int Imm, class G>                                                                   \
  AVX2CUDA_DEVICE Result mm_cmpestr##letter(m128i<G> a, int a_count, m128i<G> b, int b_count) { \
    return detail::StringComparison<Imm, G>(a, a_count, b, b_count).answer();                   \
  }

AVX2CUDA_STRING(i, int, index)
AVX2CUDA_STRING(m, m128i<G>, mask)
AVX2CUDA_STRING(a, int, goes_on)
AVX2CUDA_STRING(c, int, found_any)
AVX2CUDA_STRING(o, int, found_first)
AVX2CUDA_STRING(s, int, a_ends)
AVX2CUDA_STRING(z, int, b_ends)

#undef AVX2CUDA_STRING

}  // namespace avx2cuda
