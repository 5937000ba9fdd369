#include "sgemm.h"

#include <assert.h>
#include <immintrin.h>

#include "panels.h"

static inline int min(int a, int b) { return a < b ? a : b; }

static void macro_kernel(int mc, int nc, int kc, float alpha, const float* a, const float* b,
                         float beta, float* c, int ldc) {
#pragma omp parallel for
  for (int j = 0; j < nc; j += NR) {
    const int columns = min(NR, nc - j);
    for (int i = 0; i < mc; i += MR) {
      const int rows = min(MR, mc - i);
      float* tile = c + i * ldc + j;
      if (rows == MR && columns == NR) {
        micro_kernel(kc, alpha, a + i * kc, b + j * kc, beta, tile, ldc);
        continue;
      }
      float edge[MR * NR];
      micro_kernel(kc, alpha, a + i * kc, b + j * kc, 0.0f, edge, NR);
      for (int r = 0; r < rows; ++r) {
        for (int q = 0; q < columns; ++q) {
          float* cell = tile + r * ldc + q;
          *cell = beta == 0.0f ? edge[r * NR + q] : beta * *cell + edge[r * NR + q];
        }
      }
    }
  }
}

int sgemm(int m, int n, int k, float alpha, const float* a, int lda, const float* b, int ldb,
          float beta, float* c, int ldc) {
  assert(k > 0 && lda >= k && ldb >= n && ldc >= n);
  float* packed_a = _mm_malloc(sizeof(float) * MC * KC, 64);
  float* packed_b = _mm_malloc(sizeof(float) * KC * NC, 64);
  if (!packed_a || !packed_b) {
    _mm_free(packed_a);
    _mm_free(packed_b);
    return -1;
  }
  for (int jc = 0; jc < n; jc += NC) {
    const int nc = min(NC, n - jc);
    for (int pc = 0; pc < k; pc += KC) {
      const int kc = min(KC, k - pc);
      pack_b(kc, nc, b + pc * ldb + jc, ldb, packed_b);
      for (int ic = 0; ic < m; ic += MC) {
        const int mc = min(MC, m - ic);
        pack_a(mc, kc, a + ic * lda + pc, lda, packed_a);
        macro_kernel(mc, nc, kc, alpha, packed_a, packed_b, pc == 0 ? beta : 1.0f,
                     c + ic * ldc + jc, ldc);
      }
    }
  }
  _mm_free(packed_a);
  _mm_free(packed_b);
  return 0;
}
