#include <xmmintrin.h>

#include <cstdlib>
#include <vector>

void check_c(float* out, int n) {
  auto* a = static_cast<float*>(std::malloc(n));      // error: heap-allocation 'malloc'
  auto* b = static_cast<float*>(_mm_malloc(n, 16));  // error: heap-allocation '_mm_malloc'
  *out = *a + *b;
  free(a);  // error: heap-allocation 'free'
}

void check_new(float* out, int n) {
  float* scratch = new float[n];  // error: heap-allocation 'new'
  *out = scratch[0];
  delete[] scratch;  // error: heap-allocation 'delete'
}

float check_container(int n) {
  std::vector<float> scratch(n);  // error: heap-allocation std::vector
  return scratch[0];
}

void check_growth(std::vector<float>& values) {
  values.push_back(1);  // error: heap-allocation push_back
}

namespace pool {
inline float* malloc(float* arena) { return arena + 4; }
}  // namespace pool

float check_namesake_ports(float* arena, const std::vector<float>& values) {
  return *pool::malloc(arena) + values[values.size() - 1];
}
