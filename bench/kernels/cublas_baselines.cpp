#include "cublas_baselines.h"

#include <stdexcept>
#include <string>
#include <vector>

namespace bench {
namespace {

constexpr float kOne = 1, kZero = 0;

void check_cublas(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw std::runtime_error(std::string("cuBLAS: ") + cublasGetStatusString(status));
  }
}

}  // namespace

Cublas::Cublas() { check_cublas(cublasCreate(&handle_)); }
Cublas::~Cublas() { cublasDestroy(handle_); }

void Cublas::prepare_inverses(const float* in, float* out, int count) {
  const std::size_t n = count;
  if (count != count_ || out != out_) {
    count_ = count;
    out_ = out;
    copy_ = allocate_on_device(16 * n * sizeof(float));
    pointers_ = allocate_on_device(2 * n * sizeof(float*));
    pivots_ = allocate_on_device(4 * n * sizeof(int));
    info_ = allocate_on_device(n * sizeof(int));
    std::vector<float*> pointers(2 * n);
    for (std::size_t i = 0; i < n; ++i) {
      pointers[i] = static_cast<float*>(copy_.get()) + 16 * i;
      pointers[n + i] = out + 16 * i;
    }
    check(cudaMemcpy(matrices(), pointers.data(), 2 * n * sizeof(float*), cudaMemcpyHostToDevice));
  }
  check(cudaMemcpyAsync(copy_.get(), in, 16 * n * sizeof(float), cudaMemcpyDeviceToDevice));
}

void Cublas::invert_directly() {
  check_cublas(cublasSmatinvBatched(handle_, 4, matrices(), 4, inverses(), 4, info(), count_));
}

void Cublas::invert_by_lu() {
  check_cublas(cublasSgetrfBatched(handle_, 4, matrices(), 4, pivots(), info(), count_));
  check_cublas(
      cublasSgetriBatched(handle_, 4, matrices(), 4, pivots(), inverses(), 4, info(), count_));
}

void Cublas::row_dots(const float* matrix, const float* x, float* out, int rows, int columns) {
  check_cublas(cublasSgemv(handle_, CUBLAS_OP_T, columns, rows, &kOne, matrix, columns, x, 1,
                           &kZero, out, 1));
}

void Cublas::dot(const float* a, const float* b, int n, float* result) {
  // With the result on the device the call does not wait, like the port's.
  check_cublas(cublasSetPointerMode(handle_, CUBLAS_POINTER_MODE_DEVICE));
  check_cublas(cublasSdot(handle_, n, a, 1, b, 1, result));
  check_cublas(cublasSetPointerMode(handle_, CUBLAS_POINTER_MODE_HOST));
}

void Cublas::transpose(const float* in, float* out, int rows, int columns) {
  check_cublas(cublasSgeam(handle_, CUBLAS_OP_T, CUBLAS_OP_N, rows, columns, &kOne, in, columns,
                           &kZero, out, rows, out, rows));
}

// cuBLAS reads columns, so it is given the product's transpose. Its default math has no TF32.
void Cublas::multiply_squares(const float* a, const float* b, float* c, int order) {
  check_cublas(cublasSgemm(handle_, CUBLAS_OP_N, CUBLAS_OP_N, order, order, order, &kOne, b, order,
                           a, order, &kZero, c, order));
}

void Cublas::attention_scores(const float* q, const float* k, float* scores, int heads, int tokens,
                              int depth, float scale) {
  check_cublas(cublasSgemmStridedBatched(handle_, CUBLAS_OP_T, CUBLAS_OP_N, tokens, tokens, depth,
                                         &scale, k, depth, tokens * depth, q, depth, tokens * depth,
                                         &kZero, scores, tokens, tokens * tokens, heads));
}

}  // namespace bench
