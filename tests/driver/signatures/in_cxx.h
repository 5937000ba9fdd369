#pragma once

#include <array>
#include <complex>

namespace sig {
inline namespace v1 {

enum class Mode : char { Add, Subtract };

struct Filter {
  int bias = 0;
  [[nodiscard]] int sig_apply(int x) const;
  void sig_set(int x) noexcept;
  static int sig_limit();
};

int sig_overload(int x, Mode mode = Mode::Subtract);
float sig_overload(float x);

}  // namespace v1
}  // namespace sig

template <class T, int N>
struct Block {
  T values[N];
};

void sig_references(const int& in, int& out);
int sig_block(const Block<int, 3>& block, std::array<short, 3> weights);
std::complex<float> sig_conjugate(std::complex<float> z);
extern "C" int sig_unmangled(int x);
