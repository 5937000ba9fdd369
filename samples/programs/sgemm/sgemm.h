// A matrix product in the style of BLIS: packed panels in cache blocks, and a 6x16 micro-kernel.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

// C = alpha * A * B + beta * C, in rows. Gives 0, or -1 if there is no memory.
int sgemm(int m, int n, int k, float alpha, const float* a, int lda, const float* b, int ldb,
          float beta, float* c, int ldc);

#ifdef __cplusplus
}
#endif
