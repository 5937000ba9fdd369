// cglm's 4x4 functions have no loop, so a caller supplies one.
#include <cglm/cglm.h>
#include <stddef.h>

void cglm_inverses(mat4* in, mat4* out, size_t count) {
  for (size_t i = 0; i < count; ++i) glm_mat4_inv(in[i], out[i]);
}

void cglm_products(mat4* left, mat4* right, mat4* out, size_t count) {
  for (size_t i = 0; i < count; ++i) glm_mat4_mul(left[i], right[i], out[i]);
}

void cglm_determinants(mat4* in, float* out, size_t count) {
  for (size_t i = 0; i < count; ++i) out[i] = glm_mat4_det(in[i]);
}
