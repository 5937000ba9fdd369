#include <immintrin.h>

#include "panels.h"

void pack_a(int mc, int kc, const float* a, int lda, float* packed) {
  for (int i = 0; i < mc; i += MR) {
    const int rows = mc - i < MR ? mc - i : MR;
    for (int p = 0; p < kc; ++p) {
      for (int r = 0; r < MR; ++r) *packed++ = r < rows ? a[(i + r) * lda + p] : 0.0f;
    }
  }
}

void pack_b(int kc, int nc, const float* b, int ldb, float* packed) {
#pragma omp parallel for
  for (int j = 0; j < nc; j += NR) {
    float* panel = packed + j * kc;
    for (int p = 0; p < kc; ++p, panel += NR) {
      const float* row = b + p * ldb + j;
      if (j + NR <= nc) {
        _mm256_store_ps(panel, _mm256_loadu_ps(row));
        _mm256_store_ps(panel + 8, _mm256_loadu_ps(row + 8));
      } else {
        for (int q = 0; q < NR; ++q) panel[q] = j + q < nc ? row[q] : 0.0f;
      }
    }
  }
}
