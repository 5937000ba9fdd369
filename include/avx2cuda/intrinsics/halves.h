// Casts, and moves of whole 128-bit halves, for every element type.
#pragma once

#include <avx2cuda/primitives.h>

namespace avx2cuda {
namespace detail {

// The 64-bit element that four bits of permute2f128's immediate put in place `index` of a half.
AVX2CUDA_HOST_DEVICE constexpr int selected_pair(int control, int index) {
  if ((control & 8) != 0) return kZero;
  return ((control & 2) != 0 ? kSecond : 0) + 2 * (control & 1) + index;
}

// Each half is one of the four halves of a and b, or zero.
template <int Imm, class A, class B>
AVX2CUDA_DEVICE auto select_halves(A a, B b) {
  return permute_pairs<selected_pair(Imm, 0), selected_pair(Imm, 1), selected_pair(Imm >> 4, 0),
                       selected_pair(Imm >> 4, 1)>(a, b);
}

}  // namespace detail

// clang-format off
#define AVX2CUDA_CAST(name, To, From)                                                  \
  template <class G>                                                                   \
  AVX2CUDA_DEVICE To<G> name(From<G> a) { return vec_cast<typename To<G>::ElementType>(a); }

// x86 leaves the upper half of a widening cast open. Zero makes it the same at every group width.
#define AVX2CUDA_RESIZE(narrow, wide, Half, Whole)                                     \
  template <class G>                                                                   \
  AVX2CUDA_DEVICE Half<G> mm256_cast##wide##_##narrow(Whole<G> a) { return low_half(a); }    \
  template <class G>                                                                   \
  AVX2CUDA_DEVICE Whole<G> mm256_cast##narrow##_##wide(Half<G> a) { return zero_extend(a); } \
  template <class G>                                                                   \
  AVX2CUDA_DEVICE Whole<G> mm256_zext##narrow##_##wide(Half<G> a) { return zero_extend(a); }

#define AVX2CUDA_HALVES(extract, insert, permute2, Half, Whole)                        \
  template <int Imm, class G>                                                          \
  AVX2CUDA_DEVICE Half<G> mm256_##extract(Whole<G> a) {                                \
    AVX2CUDA_CHECK_IMMEDIATE(Imm, 0, 1);                                               \
    return permute_pairs<2 * (Imm & 1), 2 * (Imm & 1) + 1>(a);                         \
  }                                                                                    \
  template <int Imm, class G>                                                          \
  AVX2CUDA_DEVICE Whole<G> mm256_##insert(Whole<G> a, Half<G> b) {                     \
    AVX2CUDA_CHECK_IMMEDIATE(Imm, 0, 1);                                               \
    return detail::select_halves<Imm == 0 ? 0x12 : 0x20>(a, b);                        \
  }                                                                                    \
  template <int Imm, class G>                                                          \
  AVX2CUDA_DEVICE Whole<G> mm256_##permute2(Whole<G> a, Whole<G> b) {                  \
    AVX2CUDA_CHECK_IMMEDIATE(Imm, 0, 255);                                             \
    return detail::select_halves<Imm>(a, b);                                           \
  }

#define AVX2CUDA_JOIN(Half, Whole)                                                     \
  template <class G>                                                                   \
  AVX2CUDA_DEVICE Whole<G> mm256_setr_##Half(Half<G> low, Half<G> high) {              \
    return detail::select_halves<0x20>(low, high);                                     \
  }                                                                                    \
  template <class G>                                                                   \
  AVX2CUDA_DEVICE Whole<G> mm256_set_##Half(Half<G> high, Half<G> low) {               \
    return mm256_setr_##Half(low, high);                                               \
  }
// clang-format on

AVX2CUDA_CAST(mm_castps_pd, m128d, m128)
AVX2CUDA_CAST(mm_castps_si128, m128i, m128)
AVX2CUDA_CAST(mm_castpd_ps, m128, m128d)
AVX2CUDA_CAST(mm_castpd_si128, m128i, m128d)
AVX2CUDA_CAST(mm_castsi128_ps, m128, m128i)
AVX2CUDA_CAST(mm_castsi128_pd, m128d, m128i)
AVX2CUDA_CAST(mm256_castps_pd, m256d, m256)
AVX2CUDA_CAST(mm256_castps_si256, m256i, m256)
AVX2CUDA_CAST(mm256_castpd_ps, m256, m256d)
AVX2CUDA_CAST(mm256_castpd_si256, m256i, m256d)
AVX2CUDA_CAST(mm256_castsi256_ps, m256, m256i)
AVX2CUDA_CAST(mm256_castsi256_pd, m256d, m256i)

AVX2CUDA_RESIZE(ps128, ps256, m128, m256)
AVX2CUDA_RESIZE(pd128, pd256, m128d, m256d)
AVX2CUDA_RESIZE(si128, si256, m128i, m256i)

AVX2CUDA_HALVES(extractf128_ps, insertf128_ps, permute2f128_ps, m128, m256)
AVX2CUDA_HALVES(extractf128_pd, insertf128_pd, permute2f128_pd, m128d, m256d)
AVX2CUDA_HALVES(extractf128_si256, insertf128_si256, permute2f128_si256, m128i, m256i)
AVX2CUDA_HALVES(extracti128_si256, inserti128_si256, permute2x128_si256, m128i, m256i)

AVX2CUDA_JOIN(m128, m256)
AVX2CUDA_JOIN(m128d, m256d)
AVX2CUDA_JOIN(m128i, m256i)

#undef AVX2CUDA_JOIN
#undef AVX2CUDA_HALVES
#undef AVX2CUDA_RESIZE
#undef AVX2CUDA_CAST

template <class G>
AVX2CUDA_DEVICE m256i<G> mm256_broadcastsi128_si256(m128i<G> a) {
  return permute_pairs<0, 1, 0, 1>(a);
}

template <class G>
AVX2CUDA_DEVICE m256i<G> mm_broadcastsi128_si256(m128i<G> a) {
  return mm256_broadcastsi128_si256(a);
}

}  // namespace avx2cuda
