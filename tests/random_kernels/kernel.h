// What the generator and the test agree on.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

namespace avx2cuda::random_kernels {

enum class Element : std::uint8_t { Int, Float, Byte };

constexpr int size_of(Element element) { return element == Element::Byte ? 1 : 4; }

// a, b and c may overlap. `out` receives the variables' last values.
using Function = unsigned (*)(void* a, void* b, void* c, void* out, int n, int m, int pitch, int s);

struct Kernel {
  const char* name;
  Element element;
  Function original;
  Function traced;  // The original, calling note_access.
  Function port;
};

// Generated code calls this before main.
bool register_kernels(std::initializer_list<Kernel> kernels);

void note_access(const void* address, int bytes);

}  // namespace avx2cuda::random_kernels
