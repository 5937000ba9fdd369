// Runs compiled variants. A test program links emulator_backend.cpp or gpu_backend.cu.
#pragma once

#include <initializer_list>

#include "intrinsics/call.h"

namespace avx2cuda::differential {

// Starts the calls of a batch that lies where the back end can reach it. False if prepare_math is.
using Launch = bool (*)(int variant, const Batch& batch);

// Generated code calls this before main.
bool register_variants(Launch launch, std::initializer_list<int> variants);

// Null for a variant that this program does not hold.
Launch find_launch(int variant);

// kMemoryBytes between two pages that cannot be read.
std::uint8_t* guarded_memory();

bool backend_is_present();

// For a batch in host memory that points into guarded_memory(). Throws on a fault.
void run_on_backend(int variant, const Batch& batch);

}  // namespace avx2cuda::differential
