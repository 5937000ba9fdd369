#include <math.h>

#include "common.h"

// Two filters, with work before, between and after them.
KERNEL(filters, float) {
  __m256 slow = _mm256_setzero_ps();
  float level = 0.5f, last = 0;
  for (int i = 0; i + 8 <= n; i += 8) {
    const __m256 x = _mm256_mul_ps(_mm256_loadu_ps(a + i), _mm256_loadu_ps(b + i));
    slow = _mm256_fmadd_ps(slow, _mm256_set1_ps(0.75f), x);
    last = _mm256_cvtss_f32(slow);
    if (b[i] > 0) level += 0.25f * (fabsf(last) - level);
    _mm256_storeu_ps(out + i, _mm256_mul_ps(slow, _mm256_set1_ps(level)));
  }
  totals[0] = level;
  totals[1] = last;
}

static inline double tick(double* state, double x) {
  const double y = x + state[0];
  state[0] = state[1] + 0.5 * y;
  state[1] = -0.25 * y;
  return y;
}

KERNEL(state_in_memory, double) {
  while (n-- > 0) *out++ = tick(totals, *a++ - *b++);
}

// A sum and an extreme of what an inner loop has found.
KERNEL(totals_of_rows, float) {
  const int width = 8 + (n & 8);
  float sum = 0, most = -1;
  int row, k, at = -1;
  __m256 dot;
  for (row = 0; row < n / width; ++row) {
    dot = _mm256_setzero_ps();
    for (k = row * width; k < (row + 1) * width; k += 8)
      dot = _mm256_fmadd_ps(_mm256_loadu_ps(a + k), _mm256_loadu_ps(b + k), dot);
    const float value = _mm256_cvtss_f32(_mm256_hadd_ps(dot, dot));
    sum += value;
    if (value > most) most = value, at = row;
    out[row * width] = value;
  }
  totals[0] = sum;
  totals[1] = (float)at;
}

typedef struct {
  uint32_t keys[15];
  int size;
} Heap;

static void offer(Heap* heap, uint32_t key) {
  int at = 0;
  if (heap->size < 15) {
    for (at = heap->size++; at > 0 && heap->keys[(at - 1) / 2] < key; at = (at - 1) / 2)
      heap->keys[at] = heap->keys[(at - 1) / 2];
  } else if (key < heap->keys[0]) {
    for (int child = 1; child < 15; at = child, child = 2 * at + 1) {
      child += heap->keys[child + 1] > heap->keys[child];
      if (heap->keys[child] <= key) break;
      heap->keys[at] = heap->keys[child];
    }
  } else {
    return;
  }
  heap->keys[at] = key;
}

// Its keys fall for a while, so that every iteration changes the heap.
KERNEL(least_keys, uint32_t) {
  Heap heap = {{0}, 0};
  for (int i = 0; i < n; ++i) {
    offer(&heap, i / 700 == 1 ? 900000 - i : (a[i] ^ b[i]) >> i / 4000);
    out[i] = a[i] + 1;
  }
  for (int k = 0; k < 15; ++k) totals[k] = heap.keys[k];
}

// Tried in an earlier state, a later iteration would load far outside the buffer.
KERNEL(far_until_filled, uint64_t) {
  int64_t end = -(INT64_C(1) << 40);
  for (int i = 0; i < n; ++i) {
    if (i < 3 || a[i] < totals[end]) totals[end = i % 5] = a[i];
    out[i] = b[i];
  }
}

KERNEL(adler, uint8_t) {
  uint32_t low = 1, high = 0;
  for (int left = n; left > 0;) {
    int run = left < 40 ? left : 40;
    left -= run;
    while (run-- > 0) high += low += *a++ ^ *b++;
    low %= 65521;
    high %= 65521;
  }
  _mm_storeu_si32(totals, _mm_cvtsi32_si128(high << 16 | low));
}

KERNEL(minimal_standard, uint32_t) {
  uint64_t state = totals[0];
  for (int i = 0; i < n; ++i) {
    state = state * 48271 % 2147483647;
    out[i] = (uint32_t)state;
  }
  totals[1] = (uint32_t)state;
}

// The sum overflows, so no guess at it holds.
KERNEL(not_linear_after_all, uint32_t) {
  uint32_t sum = 0;
  for (int i = 0; i < n; ++i) out[i] = sum = (sum * 70001 + a[i]) % 1000003;
  totals[0] = sum;
}
