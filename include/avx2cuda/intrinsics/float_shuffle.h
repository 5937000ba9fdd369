// Moves floats and doubles within a vector and between two.
#pragma once

#include <avx2cuda/detail/define_float.h>

namespace avx2cuda {
namespace detail {

// In each half, two floats of a and then two of the source that begins at word Upper.
template <int Imm, int Upper, class V>
AVX2CUDA_DEVICE V shuffle_floats(V a, V b = {}) {
  return permute_halves < Imm & 3, (Imm >> 2 & 3), Upper + (Imm >> 4 & 3),
         Upper + (Imm >> 6 & 3) > (a, b);
}

// The same with one double of each, and separate bits for the two halves.
template <int Imm, int Upper, class V>
AVX2CUDA_DEVICE V shuffle_doubles(V a, V b = {}) {
  if constexpr (V::kBits == 128) {
    return permute_pairs < Imm & 1, Upper + (Imm >> 1 & 1) > (a, b);
  } else {
    return permute_pairs < Imm & 1, Upper + (Imm >> 1 & 1), 2 + (Imm >> 2 & 1),
           Upper + 2 + (Imm >> 3 & 1) > (a, b);
  }
}

// Bit 1 of a 64-bit index picks a double of the same half.
template <class V, class Indices>
AVX2CUDA_DEVICE V pick_doubles(V a, Indices indices) {
  return map_words_indexed(
      [](Word k, Word own, Word other, Word index) { return ((k ^ index) & 2) == 0 ? own : other; },
      a, permute_halves<2, 3, 0, 1>(a), permute_halves<0, 0, 2, 2>(indices));
}

// Where word k of insert_ps comes from.
AVX2CUDA_HOST_DEVICE constexpr int inserted_word(int immediate, int k) {
  if ((immediate >> k & 1) != 0) return kZero;
  return k == (immediate >> 4 & 3) ? kSecond + (immediate >> 6 & 3) : k;
}

}  // namespace detail

AVX2CUDA_PS(FORM_IMM, shuffle, A_B, 255, detail::shuffle_floats<Imm, kSecond>(a, b))
AVX2CUDA_PS(FORM_IMM, permute, A, 255, detail::shuffle_floats<Imm, 0>(a))
AVX2CUDA_FLOAT_FORM_IMM(mm_shuffle_pd, m128d, A_B, 3, detail::shuffle_doubles<Imm, kSecond>(a, b))
AVX2CUDA_FLOAT_FORM_IMM(mm256_shuffle_pd, m256d, A_B, 15,
                        detail::shuffle_doubles<Imm, kSecond>(a, b))
AVX2CUDA_FLOAT_FORM_IMM(mm_permute_pd, m128d, A, 3, detail::shuffle_doubles<Imm, 0>(a))
AVX2CUDA_FLOAT_FORM_IMM(mm256_permute_pd, m256d, A, 15, detail::shuffle_doubles<Imm, 0>(a))
AVX2CUDA_FLOAT_FORM_IMM(mm256_permute4x64_pd, m256d, A, 255,
                        permute_pairs<Imm & 3, (Imm >> 2 & 3), (Imm >> 4 & 3), (Imm >> 6 & 3)>(a))

AVX2CUDA_PS(FORM, permutevar, A_INDICES, permute_words<4>(a, indices))
AVX2CUDA_PD(FORM, permutevar, A_INDICES, detail::pick_doubles(a, indices))
AVX2CUDA_FLOAT_FORM(mm256_permutevar8x32_ps, m256, A_INDICES, permute_words<8>(a, indices))

AVX2CUDA_PS(FORM, unpacklo, A_B, permute_halves<0, kSecond, 1, kSecond + 1>(a, b))
AVX2CUDA_PS(FORM, unpackhi, A_B, permute_halves<2, kSecond + 2, 3, kSecond + 3>(a, b))
AVX2CUDA_PD(FORM, unpacklo, A_B, permute_halves<0, 1, kSecond, kSecond + 1>(a, b))
AVX2CUDA_PD(FORM, unpackhi, A_B, permute_halves<2, 3, kSecond + 2, kSecond + 3>(a, b))
AVX2CUDA_PS(FORM, moveldup, A, permute_halves<0, 0, 2, 2>(a))
AVX2CUDA_PS(FORM, movehdup, A, permute_halves<1, 1, 3, 3>(a))
AVX2CUDA_PD(FORM, movedup, A, permute_halves<0, 1, 0, 1>(a))
AVX2CUDA_FLOAT_FORM(mm_movelh_ps, m128, A_B, permute<0, 1, kSecond, kSecond + 1>(a, b))
AVX2CUDA_FLOAT_FORM(mm_movehl_ps, m128, A_B, permute<kSecond + 2, kSecond + 3, 2, 3>(a, b))
AVX2CUDA_FLOAT_FORM(mm_broadcastss_ps, m128, A, permute<0, 0, 0, 0>(a))
AVX2CUDA_FLOAT_FORM(mm_broadcastsd_pd, m128d, A, permute_pairs<0, 0>(a))
AVX2CUDA_FLOAT_FORM_IMM(mm_insert_ps, m128, A_B, 255,
                        permute<detail::inserted_word(Imm, 0), detail::inserted_word(Imm, 1),
                                detail::inserted_word(Imm, 2), detail::inserted_word(Imm, 3)>(a, b))

template <class G>
AVX2CUDA_DEVICE m256<G> mm256_broadcastss_ps(m128<G> a) {
  return permute<0, 0, 0, 0, 0, 0, 0, 0>(a);
}

template <class G>
AVX2CUDA_DEVICE m256d<G> mm256_broadcastsd_pd(m128d<G> a) {
  return permute_pairs<0, 0, 0, 0>(a);
}

// The float's bits, as on x86.
template <int Imm, class G>
AVX2CUDA_DEVICE int mm_extract_ps(m128<G> a) {
  AVX2CUDA_CHECK_IMMEDIATE(Imm, 0, 3);
  return extract<int>(a, Imm);
}

// _MM_EXTRACT_FLOAT, _MM_PICK_OUT_PS and _MM_TRANSPOSE4_PS.
template <int Imm, class G>
AVX2CUDA_DEVICE float mm_extract_float(m128<G> a) {
  AVX2CUDA_CHECK_IMMEDIATE(Imm, 0, 3);
  return extract<float>(a, Imm);
}

AVX2CUDA_FLOAT_FORM_IMM(mm_pick_out_ps, m128, A, 3, permute<Imm & 3, kZero, kZero, kZero>(a))

template <class G>
AVX2CUDA_DEVICE void mm_transpose4_ps(m128<G>& row0, m128<G>& row1, m128<G>& row2, m128<G>& row3) {
  const m128<G> low01 = mm_unpacklo_ps(row0, row1);
  const m128<G> low23 = mm_unpacklo_ps(row2, row3);
  const m128<G> high01 = mm_unpackhi_ps(row0, row1);
  const m128<G> high23 = mm_unpackhi_ps(row2, row3);
  row0 = mm_movelh_ps(low01, low23);
  row1 = mm_movehl_ps(low23, low01);
  row2 = mm_movelh_ps(high01, high23);
  row3 = mm_movehl_ps(high23, high01);
}

}  // namespace avx2cuda
