#include "in_cxx.h"

namespace sig {
inline namespace v1 {

int Filter::sig_apply(int x) const { return x + bias; }
void Filter::sig_set(int x) noexcept { bias = x; }
int Filter::sig_limit() { return 99; }

int sig_overload(int x, Mode mode) { return mode == Mode::Add ? x + 1 : x - 1; }
float sig_overload(float x) { return x / 2; }

}  // namespace v1
}  // namespace sig

void sig_references(const int& in, int& out) { out = in * 3; }

int sig_block(const Block<int, 3>& block, std::array<short, 3> weights) {
  return block.values[0] * weights[0] + block.values[2] * weights[2];
}

std::complex<float> sig_conjugate(std::complex<float> z) { return {z.real(), -z.imag()}; }

int sig_unmangled(int x) { return x + 7; }

template <int Bits>
int shifted(int x) {
  return x << Bits;
}

template <class T>
T first(const T* p) {
  return *p;
}

// No other file can name this type, so callers declare their own.
namespace {
struct Hidden {
  int a, b;
};
}  // namespace

int sig_hidden(Hidden hidden) { return hidden.a - hidden.b; }
