// The samples that have every port, and that arithmetic bounds.
#include "case.h"
#include "cublas_baselines.h"
#include "every_port.h"
#include "hand_written.h"
#include "inputs.h"

namespace bench {
namespace {

namespace hand = hand_written;

void add_mandelbrot(Cases& cases) {
  constexpr int kImageSide = 4096, kLimit = 256;
  constexpr std::size_t kPixels = std::size_t{kImageSide} * kImageSide;
  constexpr float kLeft = -2, kTop = -1.5f, kStep = 3.0f / kImageSide;
  const auto arguments = [=](Buffers d, Slice s) {
    const float top = kTop + kStep * static_cast<float>(s.start(kImageSide));
    return std::tuple(d.out.at<int>(s.start(kPixels)), kImageSide, s.size(kImageSide), kLeft, top,
                      kStep, kLimit);
  };
  // Fast mode may round differently, which changes the count of pixels on the set's edge.
  cases.push_back(
      {.name = "Mandelbrot",
       .size = "4096 x 4096",
       .implementations = BENCH_IMPLEMENTATIONS(mandelbrot, mandelbrot_highway, arguments),
       .element = Element::Integer,
       .output_bytes = 4 * kPixels,
       .moved_bytes = 4 * kPixels,
       .tolerance = 2e-2,
       .baselines = {{"one thread for each pixel",
                      [](Buffers d) {
                        hand::mandelbrot_one_for_each_thread(d.out, kImageSide, kImageSide, kLeft,
                                                             kTop, kStep, kLimit);
                      }}},
       .targets = {{"one thread for each pixel", 1.05}}});
}

void add_matrix_product(Cases& cases, Cublas& cublas) {
  constexpr int kOrder = 2048;
  constexpr std::size_t kCells = std::size_t{kOrder} * kOrder;
  const auto arguments = [=](Buffers d, Slice s) {
    return std::tuple(d.a.at<float>(s.start(kCells)), d.b, d.out.at<float>(s.start(kCells)),
                      s.size(kOrder), kOrder, kOrder);
  };
  cases.push_back(
      {.name = "matrix product",
       .size = "2048 x 2048 x 2048",
       .implementations = BENCH_IMPLEMENTATIONS(matrix_product, matrix_product_highway, arguments),
       .a = signed_float,
       .b = signed_float,
       .output_bytes = 4 * kCells,
       .moved_bytes = 12 * kCells,
       .tolerance = 1e-5,
       .baselines = {{"cuBLAS gemm, FP32",
                      [&](Buffers d) { cublas.multiply_squares(d.a, d.b, d.out, kOrder); }}},
       .targets = {{"cuBLAS gemm, FP32", 1.5}}});
}

void add_n_body(Cases& cases) {
  constexpr int kBodies = 32768;
  constexpr float kSoftening = 1e-4f;
  const auto arguments = [=](Buffers d, Slice s) {
    return std::tuple(d.a, d.out, kBodies, s.start(kBodies), s.start(kBodies) + s.size(kBodies),
                      kSoftening);
  };
  const auto add = [&](const char* name, hand::Accuracy accuracy, Inexact inexact, double limit,
                       const Implementations& implementations) {
    cases.push_back({.name = name,
                     .size = "32,768 bodies",
                     .implementations = implementations,
                     .a = unit_float,
                     .output_bytes = 3 * sizeof(float) * kBodies,
                     .moved_bytes = 7 * sizeof(float) * kBodies,
                     .tolerance = 1e-4,
                     .inexact = inexact,
                     .baselines = {{"shared-memory tiles",
                                    [=](Buffers d) {
                                      hand::gravity_shared_tiles(accuracy, d.a, d.out, kBodies,
                                                                 kSoftening);
                                    }}},
                     .targets = {{"shared-memory tiles", limit}}});
  };
  // The limits are ratios that the ports have had, so they show only a loss.
  add("N-body, sqrt and division", hand::Accuracy::Exact, Inexact::Nothing, 1.66,
      BENCH_IMPLEMENTATIONS(gravity_divide, gravity_highway, arguments));
  add("N-body, rsqrt + Newton", hand::Accuracy::Estimate, Inexact::Estimates, 2.49,
      BENCH_IMPLEMENTATIONS(gravity_newton, gravity_highway, arguments));
}

}  // namespace

void add_arithmetic_cases(Cases& cases, Cublas& cublas) {
  add_mandelbrot(cases);
  add_matrix_product(cases, cublas);
  add_n_body(cases);
}

}  // namespace bench
