#include "kernels.h"

#include <immintrin.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>
#include <stdexcept>

int calls;

void amplify(float* out, const float* in, int n) {
  const __m256i lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
  for (int i = 0; i < n; i += 8) {
    const __m256i mask = _mm256_cmpgt_epi32(_mm256_set1_epi32(n - i), lanes);
    const __m256 x = _mm256_maskload_ps(in + i, mask);
    _mm256_maskstore_ps(out + i, mask, _mm256_add_ps(x, x));
  }
}

void stir(unsigned* cells, const int* picks, int n, const Step& step) {
  _mm_sfence();
#pragma avx2cuda parallel
  for (int i = 0; i < n; ++i) cells[picks[i] & 7] = 3 * cells[picks[i] & 7] + step.of(i);
}

template <int Amount>
struct Stride : Step {
  [[nodiscard]] int of(int x) const override { return x + Amount; }
};

unsigned* new_stirred(const int* picks, int n) {
  auto* cells = static_cast<unsigned*>(std::calloc(8, sizeof(unsigned)));
  if (__builtin_cpu_supports("sse2")) stir(cells, picks, n, Stride<2>());
  return cells;
}

static double now() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) + (1e-9 * static_cast<double>(time.tv_nsec));
}

int log_and_count(float* x, int n, std::FILE* log, Summary* summary) {
  if (n < 0) throw std::length_error("negative");
  const double start = now();
  Summary own;
  own.letter = 'a';
  own.copy = static_cast<float*>(std::malloc(sizeof(float) * (n + 1)));
  amplify(own.copy, x, n);
  amplify(x, own.copy, n);
  std::fprintf(log, "call %d\n", ++calls);
  std::fflush(log);
  own.seconds = now() - start;
  *summary = own;
  return calls;
}

int add_input(float* x, int file) {
  char byte = 0;
  const bool has_byte = read(file, &byte, 1) == 1;
  amplify(x, x, 8);
  return has_byte ? byte : -1;
}
