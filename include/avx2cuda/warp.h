// The warp runtime: x86's vector registers and intrinsics for a group of GPU threads.
#pragma once

#include <avx2cuda/primitives.h>
