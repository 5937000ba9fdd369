// What several integer intrinsics give together, in the GPU's instructions for that. Each `sum` is
// added to the result's 32-bit elements.
#pragma once

#include <avx2cuda/detail/packed.h>
#include <avx2cuda/vec.h>

namespace avx2cuda::idioms {

// Of each four bytes of `a`, unsigned, and of `b`, signed.
template <class V>
AVX2CUDA_DEVICE V dot_bytes(V a, V b, V sum) {
  return map_words([](Word x, Word y, Word z) { return detail::packed::dot<false, true>(x, y, z); },
                   a, b, sum);
}

// The same for |a| and for `b` with a's signs, as `sign_epi8` gives it: -128 stays as it is. The
// bytes of `a` are signed if Bias is 0, and else unsigned ones less that.
template <int Bias, class V>
AVX2CUDA_DEVICE V dot_with_signs(V a, V b, V sum) {
  return map_words(
      [](Word x, Word y, Word z) {
        using namespace detail::packed;
        constexpr Word kSigns = 0x80808080;
        constexpr Word kBiases = Bias * 0x01010101U;
        const Word lowest = y & ~((y & ~kSigns) + ~kSigns) & kSigns;
        const Word others = y ^ lowest;
        if constexpr (Bias == 0) {
          return dot<true, true>(x, others, dot<false, true>(abs<std::int8_t>(x), lowest, z));
        } else {
          const Word offset = dot<true, true>(sub<std::int8_t>(0, kBiases), others, z);
          return dot<false, true>(x, others,
                                  dot<false, true>(byte_distances(x, kBiases), lowest, offset));
        }
      },
      a, b, sum);
}

// Of each two signed shorts, where those of `b` fit a byte of this sign.
template <bool Signed, class V>
AVX2CUDA_DEVICE V dot_shorts(V a, V b, V sum) {
  return map_words(
      [](Word x, Word y, Word z) {
        return detail::packed::dot_shorts<Signed>(x, detail::packed::permute_bytes(y, 0, 0x20), z);
      },
      a, b, sum);
}

// The same where those of `a` do too.
template <bool SignedA, bool SignedB, class V>
AVX2CUDA_DEVICE V dot_widened(V a, V b, V sum) {
  return map_words(
      [](Word x, Word y, Word z) {
        return detail::packed::dot<SignedA, SignedB>(x, SignedA && SignedB ? y & 0x00ff00ff : y, z);
      },
      a, b, sum);
}

// |a - b| for each unsigned byte.
template <class V>
AVX2CUDA_DEVICE V byte_distances(V a, V b) {
  return map_words([](Word x, Word y) { return detail::packed::byte_distances(x, y); }, a, b);
}

// `sad_epu8`. It needs both words of each 64 bits.
template <class V>
AVX2CUDA_DEVICE V sum_distances(V a, V b, V sum) {
  using detail::packed::sum_of_byte_distances;
  return map<std::uint64_t>(
      [](std::uint64_t x, std::uint64_t y, std::uint64_t z) {
        const Word low =
            sum_of_byte_distances(static_cast<Word>(x), static_cast<Word>(y), static_cast<Word>(z));
        return detail::join_words(sum_of_byte_distances(x >> 32, y >> 32, low), z >> 32);
      },
      a, b, sum);
}

}  // namespace avx2cuda::idioms
