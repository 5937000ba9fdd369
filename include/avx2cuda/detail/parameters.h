// The parameter lists that the macros for defining intrinsics take, over a vector type V.
#pragma once

#define AVX2CUDA_A(V) V<G> a
#define AVX2CUDA_A_B(V) V<G> a, V<G> b
#define AVX2CUDA_A_B_C(V) V<G> a, V<G> b, V<G> c
#define AVX2CUDA_A_B_MASK(V) V<G> a, V<G> b, V<G> mask
#define AVX2CUDA_A_COUNT(V) V<G> a, int count
#define AVX2CUDA_A_COUNTS(V) V<G> a, m128i<G> counts
#define AVX2CUDA_A_INDICES(V) V<G> a, Vec<long long, V<G>::kBits, G> indices
