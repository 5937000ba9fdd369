// Code that uses what stands next to the table's rows: macros, __m64 pointers and builtins.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

enum { kMacroFloats = 32, kBuiltinResults = 32 };

// Each reads 16 floats and writes kMacroFloats.
void use_macros(const float* in, float* out);
void use_half_vectors(const float* in, float* out);

// Writes kBuiltinResults numbers for each of the `count` inputs.
void use_builtins(const unsigned long long* in, unsigned long long* out, int count);

#ifdef __cplusplus
}
#endif
