// Defines an integer intrinsic for both sizes at once: NAME gives mm_NAME and mm256_NAME.
#pragma once

#include <avx2cuda/detail/packed.h>
#include <avx2cuda/detail/parameters.h>
#include <avx2cuda/primitives.h>

// clang-format off
#define AVX2CUDA_INTEGER(name, parameters, ...)                                                 \
  template <class G>                                                                            \
  AVX2CUDA_DEVICE m128i<G> mm_##name(AVX2CUDA_##parameters(m128i)) { return __VA_ARGS__; }      \
  template <class G>                                                                            \
  AVX2CUDA_DEVICE m256i<G> mm256_##name(AVX2CUDA_##parameters(m256i)) { return __VA_ARGS__; }

// With an 8-bit immediate, Imm.
#define AVX2CUDA_INTEGER_IMM(name, parameters, ...)                                             \
  template <int Imm, class G>                                                                   \
  AVX2CUDA_DEVICE m128i<G> mm_##name(AVX2CUDA_##parameters(m128i)) {                            \
    AVX2CUDA_CHECK_IMMEDIATE(Imm, 0, 255);                                                      \
    return __VA_ARGS__;                                                                         \
  }                                                                                             \
  template <int Imm, class G>                                                                   \
  AVX2CUDA_DEVICE m256i<G> mm256_##name(AVX2CUDA_##parameters(m256i)) {                         \
    AVX2CUDA_CHECK_IMMEDIATE(Imm, 0, 255);                                                      \
    return __VA_ARGS__;                                                                         \
  }
// clang-format on

// From an expression in x and y, which are a word of each operand,
#define AVX2CUDA_WORDWISE(name, ...) \
  AVX2CUDA_INTEGER(name, A_B, map_words([](Word x, Word y) -> Word { return __VA_ARGS__; }, a, b))

// or an element of type T of each.
#define AVX2CUDA_ELEMENTWISE(name, T, ...) \
  AVX2CUDA_INTEGER(name, A_B, map<T>([](T x, T y) { return __VA_ARGS__; }, a, b))
