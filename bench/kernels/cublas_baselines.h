#pragma once

#include <cublas_v2.h>

#include <cstddef>

#include "gpu.h"

namespace bench {

// cuBLAS's version of the samples that have one, on device pointers and the default stream.
class Cublas {
 public:
  Cublas();
  ~Cublas();
  Cublas(const Cublas&) = delete;
  Cublas& operator=(const Cublas&) = delete;

  // Builds the pointer arrays that the batched inverses take, and copies `in`, which the LU
  // factorisation overwrites. This part is not timed.
  void prepare_inverses(const float* in, float* out, int count);
  void invert_directly();
  void invert_by_lu();

  void row_dots(const float* matrix, const float* x, float* out, int rows, int columns);
  void dot(const float* a, const float* b, int n, float* result);
  void transpose(const float* in, float* out, int rows, int columns);
  void multiply_squares(const float* a, const float* b, float* c, int order);
  void attention_scores(const float* q, const float* k, float* scores, int heads, int tokens,
                        int depth, float scale);

 private:
  float** matrices() { return static_cast<float**>(pointers_.get()); }
  float** inverses() { return matrices() + count_; }
  int* pivots() { return static_cast<int*>(pivots_.get()); }
  int* info() { return static_cast<int*>(info_.get()); }

  cublasHandle_t handle_ = nullptr;
  int count_ = 0;
  float* out_ = nullptr;
  DeviceMemory copy_, pointers_, pivots_, info_;
};

}  // namespace bench
