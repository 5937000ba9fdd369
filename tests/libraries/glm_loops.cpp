// glm's 4x4 functions have no loop, so a caller supplies one.
#define GLM_FORCE_INTRINSICS
#define GLM_FORCE_DEFAULT_ALIGNED_GENTYPES

#include <cstddef>
#include <glm/glm.hpp>

void glm_inverses(const glm::mat4* in, glm::mat4* out, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) out[i] = glm::inverse(in[i]);
}

void glm_products(const glm::mat4* left, const glm::mat4* right, glm::mat4* out,
                  std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) out[i] = left[i] * right[i];
}

void glm_determinants(const glm::mat4* in, float* out, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) out[i] = glm::determinant(in[i]);
}

// glm's own SSE product, which operator* does not use.
void glm_sse_products(const glm::mat4* left, const glm::mat4* right, glm::mat4* out,
                      std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    glm_mat4_mul(&left[i][0].data, &right[i][0].data, &out[i][0].data);
  }
}
