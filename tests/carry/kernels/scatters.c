#include <math.h>
#include <string.h>

#include "common.h"

static inline unsigned bits_at(const void* place) {
  unsigned bits;
  memcpy(&bits, place, sizeof bits);
  return bits;
}

// Vectors overlap their neighbours, and all cells are crowded.
KERNEL(splats, float) {
  for (int i = 0; i + 8 <= n; i += 8) {
    float* at = totals + (bits_at(b + i) >> 3 & 31);
    const __m256 x = _mm256_loadu_ps(a + i), y = _mm256_loadu_ps(b + i);
    const __m256 old = _mm256_loadu_ps(at);
    _mm256_storeu_ps(at, _mm256_blendv_ps(_mm256_fnmadd_ps(x, y, old), old, y));
    if (b[i + 1] > 0) totals[40 + (bits_at(b + i + 2) >> 3 & 15)] -= a[i];
    _mm256_storeu_ps(out + i, y);
  }
}

// It has no arithmetic but its updates.
KERNEL(weights, float) {
  for (int i = 0; i < n; ++i) totals[bits_at(b + i) >> 3 & 63] += a[i];
}

// Rows of any length, one of which has more updates than the least scratch memory holds.
KERNEL(ragged_forces, double) {
  double energy = 0;
  int pairs = 0;
  for (int i = 0; i < n; ++i) {
    const int neighbours = n == 2056 && i == 77 ? 30000 : bits_at(b + i) >> 4 & 3;
    double own = 0;
    for (int k = 0; k < neighbours; ++k) {
      const int other = (bits_at(b + i) >> 8) + k & 7;
      if (other == 5) continue;
      double* force = totals + 2 * other;
      const double x = force[0], y = force[1];
      force[0] = x - a[i];
      force[1] = y + b[i];
      own += b[i];
      energy = fma(b[i], 0.5, energy);
      ++pairs;
    }
    out[i] = own;
  }
  totals[30] = energy;
  totals[31] = pairs;
}

typedef struct {
  float sums[3];
  int count;
} Cluster;

// Its sum beside the updates takes a split.
KERNEL(clusters, float) {
  Cluster* clusters = (Cluster*)totals;
  float error = 0;
  for (int i = 0; i + 3 <= n; i += 3) {
    Cluster* own = &clusters[(bits_at(b + i) >> 3) % 15u];
    for (int k = 0; k < 3; ++k) own->sums[k] += a[i + k];
    own->count++;
    error += b[i] * b[i];
  }
  if (n > 0) out[0] = error;
}
