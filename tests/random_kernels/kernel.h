// What the generator and the test agree on.
#pragma once

#include <avx2cuda/host.h>

#include <cstdint>

#include "random_kernels/geometry.h"

namespace avx2cuda::random_kernels {

enum class Element : std::uint8_t { Int, Float, Byte };

constexpr int size_of(Element element) { return element == Element::Byte ? 1 : 4; }

// a, b and c may overlap. `out` receives the variables' last values. `widths` is `g->widths`.
using Function = unsigned (*)(void* a, void* b, void* c, void* out, int n, int m, int pitch, int s,
                              Geometry* g, const int* widths);

using AsyncFunction = avx2cuda_status (*)(void* a, void* b, void* c, void* out, int n, int m,
                                          int pitch, int s, Geometry* g, const int* widths,
                                          unsigned* result, avx2cuda_stream stream);

inline constexpr const char* kParameters =
    "($0* a, $0* b, $0* c, $0* out, int n, int m, int pitch, int s, struct Geometry* g, "
    "const int* widths)";

}  // namespace avx2cuda::random_kernels
