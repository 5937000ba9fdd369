// Everything that intrinsics are defined over.
#pragma once

#include <avx2cuda/elements.h>
#include <avx2cuda/estimates.h>
#include <avx2cuda/float_ops.h>
#include <avx2cuda/group.h>
#include <avx2cuda/memory.h>
#include <avx2cuda/permute.h>
#include <avx2cuda/vec.h>

// Rejects an immediate that x86 compilers reject.
#define AVX2CUDA_CHECK_IMMEDIATE(value, least, most)     \
  static_assert((value) >= (least) && (value) <= (most), \
                "avx2cuda: the immediate of this intrinsic must be from " #least " to " #most)
