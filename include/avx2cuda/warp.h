// The warp runtime: x86's vector registers and intrinsics for a group of GPU threads.
#pragma once

#include <avx2cuda/intrinsics/float_arithmetic.h>
#include <avx2cuda/intrinsics/float_convert.h>
#include <avx2cuda/intrinsics/float_logic.h>
#include <avx2cuda/intrinsics/float_shuffle.h>
#include <avx2cuda/intrinsics/halves.h>
#include <avx2cuda/intrinsics/hints.h>
#include <avx2cuda/intrinsics/immediates.h>
#include <avx2cuda/intrinsics/load_store.h>
#include <avx2cuda/intrinsics/masked_memory.h>
#include <avx2cuda/intrinsics/set.h>
#include <avx2cuda/primitives.h>
