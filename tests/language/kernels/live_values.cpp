// Objects that are made before a parallel loop, used inside it and read after it, and so must
// travel between kernels.
#include <immintrin.h>

#include <array>
#include <complex>
#include <cstring>

namespace {

struct Filter {
  short shift;
  __m256 taps[2];
  __m128i limits;
  const float* source;

  __m256 operator()(int i) const {
    const __m256 v = _mm256_loadu_ps(source + i + shift);
    return _mm256_fmadd_ps(v, taps[0], taps[1]);
  }
};

union Parts {
  __m256 whole;
  float parts[8];
};

struct Pair {
  __m256 low, high;
};

template <class F>
void for_each_vector(int count, F f) {
  for (int i = 0; i < 8 * count; i += 8) f(i);
}

}  // namespace

void with_live_struct(const float* x, float* y, int k) {
  Filter filter{3, {_mm256_loadu_ps(y), _mm256_loadu_ps(y + 9)}, _mm_set1_epi32(k), x};
  for (int i = 0; i < 24 * k; i += 8) _mm256_storeu_ps(y + i, filter(i));
  y[200] = filter.taps[1][k] + _mm_extract_epi32(filter.limits, 2);
}

void with_live_arrays(const float* x, float* y, int k) {
  __m256 rows[3];
  for (int i = 0; i < 3; ++i) rows[i] = _mm256_loadu_ps(y + 5 * i);
  float table[11];
  std::memcpy(table, y + 30, sizeof table);
  const std::array<__m128, 2> halves = {_mm_loadu_ps(y), _mm_loadu_ps(y + 50)};
  for (int i = 0; i < 3 * k; ++i) {
    const __m256 v = _mm256_loadu_ps(x + 8 * i) * rows[i % 3] + _mm256_loadu_ps(table + i % 4);
    _mm256_storeu_ps(y + 8 * i, v * _mm256_set_m128(halves[0], halves[i % 2]));
  }
  y[200] = table[k] + rows[2][k];
}

void with_live_table(const unsigned char* x, unsigned char* y, int k) {
  alignas(32) unsigned char table[256];
  for (int i = 0; i < 256; ++i) table[i] = y[i] + k;
  for (int i = 0; i < 96 * k; i += 32) {
    const __m256i row = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(table + x[i] % 200));
    const __m256i first = _mm256_load_si256(reinterpret_cast<const __m256i*>(table));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(y + i),
                        _mm256_add_epi8(row ^ first, _mm256_set1_epi8(table[x[i + 1]])));
  }
}

void with_live_union(const float* x, float* y, int k) {
  Parts scale{_mm256_loadu_ps(y)};
  Parts last{};
  for (int i = 0; i < 3 * k; ++i) {
    last.whole = _mm256_loadu_ps(x + 8 * i) * scale.whole;
    _mm256_storeu_ps(y + 8 * i, last.whole + scale.parts[i % 8]);
  }
  y[200] = last.parts[k];
}

void with_live_references(const float* x, float* y, int k) {
  Pair pair{_mm256_loadu_ps(y), _mm256_loadu_ps(y + 8)};
  const __m256& high = pair.high;
  const __m256* chosen = k % 2 == 0 ? &pair.low : &high;
  float& total = y[200];
  for (int i = 0; i < 24 * k; i += 8)
    _mm256_storeu_ps(y + i, _mm256_loadu_ps(x + i) * *chosen - high);
  total += (*chosen)[k];
}

void with_live_lambda(const float* x, float* y, int k) {
  const __m256 gain = _mm256_loadu_ps(y);
  __m256 offset = _mm256_loadu_ps(y + 8);
  for_each_vector(3 * k, [&, gain](int i) {
    _mm256_storeu_ps(y + i, _mm256_fmadd_ps(_mm256_loadu_ps(x + i), gain, offset));
  });
  offset = -offset;
  for_each_vector(k, [=](int i) { _mm256_storeu_ps(y + 176 + i, offset); });
}

// The names that generated kernels use for their own parts.
struct Frame {
  __m256 frame;
};
struct Arguments {
  float name;
};
struct Lanes {
  int iteration;
};
static const float frame[] = {1, 2, 3}, name[] = {4, 5};

void with_kernel_names(const float* x, float* y, int k) {
  const Frame arguments{_mm256_loadu_ps(y)};
  const Arguments s{y[9]};
  const Lanes launcher{k % 2};
  for (int iteration = 0; iteration < 3 * k; ++iteration) {
    const float ix = frame[iteration % 3] + name[launcher.iteration] + s.name;
    _mm256_storeu_ps(y + 8 * iteration, _mm256_loadu_ps(x + 8 * iteration) * arguments.frame + ix);
  }
}

void with_arrays_of_structs(const float* x, float* y, int k) {
  const auto* in = reinterpret_cast<const Pair*>(x);
  auto* out = reinterpret_cast<Pair*>(y + 1);
  const std::complex<float> turn(y[0], y[1]);
  for (int i = 0; i < k; ++i) {
    Pair pair = in[i];
    std::swap(pair.low, pair.high);
    std::memcpy(static_cast<void*>(out + i), &pair, sizeof pair);
  }
  auto* tail = reinterpret_cast<std::complex<float>*>(y + 200);
  for (int i = 0; i < 3 * k; ++i) tail[i] *= turn;
}
