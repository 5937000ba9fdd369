// Loops whose iterations each need a buffer for a while.
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "cases.h"

// Whatever the loop leaves in its buffer shows in the result.
static void show(float* out, const float* buffer, int n) { add_reversed(out, buffer, n); }

static void smooth(float* out, const float* in, float* padded, int n) {
  std::memcpy(padded + 1, in, sizeof(float) * n);
  padded[0] = padded[n + 1] = 0;
  for (int i = 0; i < n; ++i) out[i] = padded[i] + padded[i + 1] + padded[i + 2];
}

extern "C" CASE(run_row_buffer) {
  std::vector<float> padded(n + 2);
  for (int row = 0; row < rows; ++row) smooth(out + (row * n), in + (row * n), padded.data(), n);
  show(out, padded.data(), n);
  return 0;
}

// The last panel is short, so the buffer ends with parts of two.
extern "C" CASE(run_packed_panels) {
  constexpr int kPanel = 320;
  auto* const packed = static_cast<float*>(std::calloc(kPanel, sizeof(float)));
  for (int first = 0; first < n * rows; first += kPanel) {
    const int pairs = std::min(kPanel, (n * rows) - first) / 2;
    for (int side = 0; side < 2; ++side) {
      for (int i = 0; i < pairs; ++i) packed[(2 * i) + side] = in[first + (side * pairs) + i];
    }
    scale(out + first, packed, 2 * pairs, 2);
  }
  show(out, packed, kPanel);
  std::free(packed);
  return 0;
}

// Each row needs one element that the row before has left.
extern "C" CASE(run_buffer_that_is_handed_on) {
  auto* const padded = static_cast<float*>(std::calloc(n + 1, sizeof(float)));
  for (int row = 0; row < rows; ++row) {
    const int kept = row == 3 ? n / 2 : 0;
    for (int i = kept; i < n; ++i) padded[i] = in[(row * n) + i];
    add_reversed(out + (row * n), padded, n);
  }
  std::free(padded);
  return 0;
}

extern "C" CASE(run_block_for_each_row) {
  for (int row = 0; row < rows; ++row) {
    auto* const half = static_cast<float*>(_mm_malloc(sizeof(float) * (n + 8), 32));
    if (half == nullptr) return -1;
    scale(half, in + (row * n), n, 0.5F);
    add_reversed(out + (row * n), half, n);
    _mm_free(half);
  }
  return 0;
}

extern "C" CASE(run_vector_for_each_row) {
  int positive = 0;
  for (int part = 0; part < 64 * rows; ++part) {
    const int length = n / 64;
    std::vector<float> sums(length);
    float sum = 0;
    for (int i = 0; i < length; ++i) sums[i] = sum += in[(part * length) + i];
    add_reversed(out + (part * length), sums.data(), length);
    positive += sum > 0 ? 1 : 0;
  }
  return positive;
}
