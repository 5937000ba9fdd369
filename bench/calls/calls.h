// Functions whose time on a GPU depends on what the host does around their kernels.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

// Sizes are multiples of 8.
void scale(float* x, int n, float factor);
void relax(float* x, float* y, int n, int rounds);
// The result is in `from` after an even number of steps. Rows have 8 cells of border at each end.
void diffuse(float* from, float* to, int side, int steps);
void sparse_product(const float* values, const int* columns, const int* starts, const float* x,
                    float* y, int rows);

#ifdef __cplusplus
}
#endif
