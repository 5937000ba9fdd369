// All that generated device code calls: the warp runtime, and the rest of C with x86's results.
#pragma once

#include <avx2cuda/bit_ops.h>
#include <avx2cuda/device/bytes.h>
#include <avx2cuda/device/complex.h>
#include <avx2cuda/device/gnu_vectors.h>
#include <avx2cuda/device/host_work.h>
#include <avx2cuda/device/large_locals.h>
#include <avx2cuda/device/libm.h>
#include <avx2cuda/device/places.h>
#include <avx2cuda/device/scalar.h>
#include <avx2cuda/device/speculate.h>
#include <avx2cuda/warp.h>
#include <stddef.h>
#include <stdint.h>

// Goes before a constant table.
#if AVX2CUDA_GPU
#define AVX2CUDA_TABLE static __device__
#else
#define AVX2CUDA_TABLE static
#endif

// Ported code keeps the habits of its source, about which its own compiler has had its say.
// clang-format off
#define AVX2CUDA_PRAGMA(text) _Pragma(#text)
#define AVX2CUDA_IGNORE(warning) AVX2CUDA_PRAGMA(GCC diagnostic ignored warning)
#if AVX2CUDA_GPU
// By number: an integer changes sign or is truncated, or overflows (61, 68, 69); division by zero
// (39); unreachable code (111, 128, 185); an expression without effect (174); a subscript or a
// pointer out of range (170, 175); unused or unset variables (177, 549, 550); comparisons that are
// always true (186, 514); a bypassed declaration (546); the address of a local is returned (1056).
#define AVX2CUDA_BEGIN_PORTED_CODE                                                                \
  _Pragma("nv_diagnostic push")                                                                   \
  _Pragma("nv_diag_suppress 39,61,68,69,111,128,170,174,175,177,185,186,514,546,549,550,1056")
#define AVX2CUDA_END_PORTED_CODE _Pragma("nv_diagnostic pop")
#elif defined(__clang__)
#define AVX2CUDA_BEGIN_PORTED_CODE _Pragma("GCC diagnostic push") AVX2CUDA_IGNORE("-Weverything")
#define AVX2CUDA_END_PORTED_CODE _Pragma("GCC diagnostic pop")
#else
#define AVX2CUDA_BEGIN_PORTED_CODE                                                                \
  _Pragma("GCC diagnostic push")                                                                  \
  AVX2CUDA_IGNORE("-Waddress") AVX2CUDA_IGNORE("-Warray-bounds") AVX2CUDA_IGNORE("-Wbool-compare") \
  AVX2CUDA_IGNORE("-Wbool-operation") AVX2CUDA_IGNORE("-Wchar-subscripts")                        \
  AVX2CUDA_IGNORE("-Wdiv-by-zero") AVX2CUDA_IGNORE("-Wimplicit-fallthrough")                      \
  AVX2CUDA_IGNORE("-Wmaybe-uninitialized") AVX2CUDA_IGNORE("-Wmissing-field-initializers")        \
  AVX2CUDA_IGNORE("-Wnonnull-compare") AVX2CUDA_IGNORE("-Woverflow")                              \
  AVX2CUDA_IGNORE("-Wshift-negative-value") AVX2CUDA_IGNORE("-Wsign-compare")                     \
  AVX2CUDA_IGNORE("-Wstrict-aliasing") AVX2CUDA_IGNORE("-Wswitch-unreachable")                    \
  AVX2CUDA_IGNORE("-Wtautological-compare") AVX2CUDA_IGNORE("-Wtype-limits")                      \
  AVX2CUDA_IGNORE("-Wunused-but-set-parameter") AVX2CUDA_IGNORE("-Wunused-but-set-variable")      \
  AVX2CUDA_IGNORE("-Wunused-label") AVX2CUDA_IGNORE("-Wunused-parameter")                         \
  AVX2CUDA_IGNORE("-Wunused-value") AVX2CUDA_IGNORE("-Wunused-variable")                          \
  AVX2CUDA_IGNORE("-Wunused-local-typedefs")
#define AVX2CUDA_END_PORTED_CODE _Pragma("GCC diagnostic pop")
#endif
// clang-format on
