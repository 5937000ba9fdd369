// The warp runtime: x86's vector registers and intrinsics for a group of GPU threads.
#pragma once

#include <avx2cuda/intrinsics/float_arithmetic.h>
#include <avx2cuda/intrinsics/float_convert.h>
#include <avx2cuda/intrinsics/float_logic.h>
#include <avx2cuda/intrinsics/float_shuffle.h>
#include <avx2cuda/intrinsics/halves.h>
#include <avx2cuda/intrinsics/hints.h>
#include <avx2cuda/intrinsics/immediates.h>
#include <avx2cuda/intrinsics/integer_arithmetic.h>
#include <avx2cuda/intrinsics/integer_convert.h>
#include <avx2cuda/intrinsics/integer_logic.h>
#include <avx2cuda/intrinsics/integer_shift.h>
#include <avx2cuda/intrinsics/integer_shuffle.h>
#include <avx2cuda/intrinsics/load_store.h>
#include <avx2cuda/intrinsics/masked_memory.h>
#include <avx2cuda/intrinsics/scalar_bits.h>
#include <avx2cuda/intrinsics/set.h>
#include <avx2cuda/intrinsics/strings.h>
#include <avx2cuda/primitives.h>
