// Permutations of 32-bit words. Only words that change thread are shuffled.
#pragma once

#include <avx2cuda/detail/route.h>
#include <avx2cuda/vec.h>

namespace avx2cuda {

// In a pattern, 0 to 7 name the words of the first source and kSecond + 0 to 7 those of the second.
inline constexpr int kSecond = 8;
inline constexpr int kZero = detail::kZeroRegister;
inline constexpr int kAny = detail::kAnyRegister;  // The caller does not use this word.

namespace detail {

AVX2CUDA_HOST_DEVICE constexpr ByteTable pattern(int w0, int w1, int w2, int w3, int w4 = kAny,
                                                 int w5 = kAny, int w6 = kAny, int w7 = kAny) {
  return ByteTable(w0 | w1 << 8 | w2 << 16 | w3 << 24) |
         ByteTable(w4 | w5 << 8 | w6 << 16 | w7 << 24) << 32;
}

AVX2CUDA_HOST_DEVICE constexpr bool is_one_of_four(int index) {
  return index == kZero || index == kAny || (index & ~(kSecond + 3)) == 0;
}

AVX2CUDA_HOST_DEVICE constexpr int moved_up(int word, int by) {
  return word < kZero ? word + by : word;
}

AVX2CUDA_HOST_DEVICE constexpr ByteTable in_each_half(int bits, int w0, int w1, int w2, int w3) {
  return bits == 128 ? pattern(w0, w1, w2, w3)
                     : pattern(w0, w1, w2, w3, moved_up(w0, 4), moved_up(w1, 4), moved_up(w2, 4),
                               moved_up(w3, 4));
}

// `element` counts 64-bit elements: 0 to 3 of the first source, kSecond + 0 to 3 of the second.
AVX2CUDA_HOST_DEVICE constexpr int word_of_pair(int element, int high) {
  return element < kZero ? (element & kSecond) + 2 * (element & 3) + high : element;
}

AVX2CUDA_HOST_DEVICE constexpr ByteTable pair_pattern(int e0, int e1, int e2 = kAny,
                                                      int e3 = kAny) {
  return pattern(word_of_pair(e0, 0), word_of_pair(e0, 1), word_of_pair(e1, 0), word_of_pair(e1, 1),
                 word_of_pair(e2, 0), word_of_pair(e2, 1), word_of_pair(e3, 0),
                 word_of_pair(e3, 1));
}

template <class Result, ByteTable Pattern, class A, class B>
AVX2CUDA_DEVICE Result pick(const A& a, const B& b) {
  Word registers[kRegisters];
  fill_registers(registers, a, b);
  Result result;
  route_words<typename A::GroupType, Pattern, Result::kLaneWords>(result.w, registers);
  return result;
}

}  // namespace detail

// Word k of the result is the word that Words[k] names. Four indices give a 128-bit vector and
// eight a 256-bit one, with a's element type. The sources may be of either width.
template <int... Words, class E, int Bits, class G, class B = Vec<E, Bits, G>>
AVX2CUDA_DEVICE Vec<E, 32 * sizeof...(Words), G> permute(Vec<E, Bits, G> a, B b = {}) {
  static_assert(
      ((Words >= 0 && Words <= kAny) && ...),
      "avx2cuda: a permutation names a word from 0 to 7, kSecond + 0 to 7, kZero or kAny");
  return detail::pick<Vec<E, 32 * sizeof...(Words), G>, detail::pattern(Words...)>(a, b);
}

// The same for two or four 64-bit elements: 0 to 3, kSecond + 0 to 3, kZero or kAny.
template <int... Elements, class E, int Bits, class G, class B = Vec<E, Bits, G>>
AVX2CUDA_DEVICE Vec<E, 64 * sizeof...(Elements), G> permute_pairs(Vec<E, Bits, G> a, B b = {}) {
  static_assert(
      (detail::is_one_of_four(Elements) && ...),
      "avx2cuda: a permutation names a pair from 0 to 3, kSecond + 0 to 3, kZero or kAny");
  return detail::pick<Vec<E, 64 * sizeof...(Elements), G>, detail::pair_pattern(Elements...)>(a, b);
}

// One pattern within each 128-bit half: 0 to 3, kSecond + 0 to 3, kZero or kAny.
template <int W0, int W1, int W2, int W3, class V>
AVX2CUDA_DEVICE V permute_halves(V a, V b = {}) {
  static_assert(
      detail::is_one_of_four(W0) && detail::is_one_of_four(W1) && detail::is_one_of_four(W2) &&
          detail::is_one_of_four(W3),
      "avx2cuda: a permutation names a word from 0 to 3, kSecond + 0 to 3, kZero or kAny");
  return detail::pick<V, detail::in_each_half(V::kBits, W0, W1, W2, W3)>(a, b);
}

// A run-time permutation within each run of Span words (4 or 8): word k of the result is word
// index[k] % Span of the run that k is in.
template <int Span, class V, class Index>
AVX2CUDA_DEVICE V permute_words(V a, Index index) {
  static_assert((Span == 4 || Span == 8) && Span <= V::kWords && Index::kBits == V::kBits);
  using G = typename V::GroupType;
  constexpr int kOwn = V::kLaneWords;
  V result;
  if constexpr (Span <= kOwn) {
    AVX2CUDA_UNROLL
    for (int s = 0; s < kOwn; ++s)
      result.w[s] = detail::word_at<Span>(a.w + s / Span * Span, index.w[s]);
  } else if constexpr (Span == 2 * kOwn) {
    // The run is in two lanes, so swapping all their words takes the fewest shuffles.
    const detail::Shuffles<G> shuffle;
    Word both[Span];
    AVX2CUDA_UNROLL
    for (int s = 0; s < kOwn; ++s) {
      both[s] = a.w[s];
      both[kOwn + s] = shuffle(a.w[s], G::lane() ^ 1);
    }
    AVX2CUDA_UNROLL
    for (int s = 0; s < kOwn; ++s)
      result.w[s] = detail::word_at<Span>(both, index.w[s] ^ V::first_word());
  } else {
    const detail::Shuffles<G> shuffle;
    AVX2CUDA_UNROLL
    for (int s = 0; s < kOwn; ++s) {
      const unsigned owner = ((V::first_word() & -Span) + index.w[s] % Span) / kOwn;
      Word theirs[kOwn];
      AVX2CUDA_UNROLL
      for (int t = 0; t < kOwn; ++t) theirs[t] = shuffle(a.w[t], owner);
      result.w[s] = detail::word_at<kOwn>(theirs, index.w[s]);
    }
  }
  return result;
}

// The low 128 bits, and a 128-bit vector extended with zeros. Neither shuffles.
template <class E, int Bits, class G>
AVX2CUDA_DEVICE Vec<E, 128, G> low_half(Vec<E, Bits, G> v) {
  Vec<E, 128, G> result;
  AVX2CUDA_UNROLL
  for (int s = 0; s < result.kLaneWords; ++s) result.w[s] = v.w[s];
  return result;
}

template <class E, class G>
AVX2CUDA_DEVICE Vec<E, 256, G> zero_extend(Vec<E, 128, G> v) {
  return permute<0, 1, 2, 3, kZero, kZero, kZero, kZero>(v);
}

}  // namespace avx2cuda
