#pragma once

enum { MR = 6, NR = 16, MC = 144, KC = 256, NC = 4080 };

// Each pads its last panel with zeros.
void pack_a(int mc, int kc, const float* a, int lda, float* packed);
void pack_b(int kc, int nc, const float* b, int ldb, float* packed);

void micro_kernel(int kc, float alpha, const float* a, const float* b, float beta, float* c,
                  int ldc);
