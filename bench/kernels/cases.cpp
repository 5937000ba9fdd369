// The samples that stream through memory.
#include <algorithm>
#include <bit>
#include <functional>

#include "case.h"
#include "cublas_baselines.h"
#include "every_port.h"
#include "hand_written.h"
#include "inputs.h"

namespace bench {
namespace {

namespace hand = hand_written;

constexpr int kSide = 8192;  // Of a square of kFloats.
const Target kMemoryBound{kCopy, 1.05};

// From 2^-16 to 2^16.
std::uint32_t positive_float(std::uint32_t random, std::size_t) {
  return (111u << 23) + (random >> 4);
}
// A heavy diagonal keeps the matrices well conditioned, so that all methods can be compared.
std::uint32_t matrix_element(std::uint32_t random, std::size_t index) {
  return std::bit_cast<std::uint32_t>(between_plus_and_minus_one(random) +
                                      (index % 16 % 5 == 0 ? 4.0f : 0.0f));
}
std::uint32_t angle(std::uint32_t random, std::size_t) {
  return std::bit_cast<std::uint32_t>(100 * between_plus_and_minus_one(random));
}

// The arguments of f(in, out, count), where `count` items fill each buffer.
auto in_and_out(std::size_t count) {
  return [=](Buffers d, Slice s) {
    return std::tuple(d.a.at<float>(s.start(kFloats)), d.out.at<float>(s.start(kFloats)),
                      s.size(count));
  };
}

void add_inverse(Cases& cases, Cublas& cublas) {
  constexpr std::size_t kCount = kFloats / 16;
  constexpr const char* kByLu = "cuBLAS getrfBatched + getriBatched";
  const auto arguments = in_and_out(kCount);
  const auto prepare = [&](Buffers d) { cublas.prepare_inverses(d.a, d.out, kCount); };
  cases.push_back(
      {.name = "4x4 inverse",
       .size = "4.2 M matrices",
       .implementations = BENCH_IMPLEMENTATIONS(invert4x4, invert4x4_highway, arguments),
       .a = matrix_element,
       .baselines = {{"cuBLAS matinvBatched", [&](Buffers) { cublas.invert_directly(); }, prepare},
                     {kByLu, [&](Buffers) { cublas.invert_by_lu(); }, prepare},
                     {"one thread for each matrix",
                      [](Buffers d) { hand::invert_one_for_each_thread(d.a, d.out, kCount); }}},
       .targets = {{kCopy, 1.08}, {kByLu, 0.25}, {kCopy, 1.55, Lanes8}}});
}

void add_soft_thresholds(Cases& cases) {
  // Small, so that a batch of calls in place leaves the data random.
  constexpr float kLambda = 0.001f;
  const auto arguments = [=](Buffers d, Slice s) {
    return std::tuple(d.out.at<float>(s.start(kFloats)), s.size(kFloats), kLambda);
  };
  const auto add = [&](const char* name, const Implementations& implementations) {
    cases.push_back(
        {.name = name,
         .size = "64 M floats",
         .implementations = implementations,
         .a = signed_float,
         .in_place = true,
         .baselines = {{"one float for each thread",
                        [](Buffers d) { hand::soft_threshold_scalar(d.out, kFloats, kLambda); }},
                       {"float4",
                        [](Buffers d) { hand::soft_threshold_float4(d.out, kFloats, kLambda); }}},
         .targets = {kMemoryBound}});
  };
  add("soft threshold, dividing",
      BENCH_IMPLEMENTATIONS(soft_threshold_divide, soft_threshold_highway, arguments));
  add("soft threshold, sign bit",
      BENCH_IMPLEMENTATIONS(soft_threshold_sign_bit, soft_threshold_highway, arguments));
}

struct Method {
  const char* name;
  hand::Accuracy accuracy;
  Implementations implementations;
};

// A case for each method of computing one formula. `test` holds what they share.
void add_methods(Cases& cases, Case test, void (*float4)(hand::Accuracy, Buffers),
                 std::initializer_list<Method> methods) {
  test.size = "64 M floats";
  test.targets = {kMemoryBound};
  for (const Method& method : methods) {
    test.name = method.name;
    test.implementations = method.implementations;
    test.tolerance = method.accuracy == hand::Accuracy::Estimate ? 1e-3 : 1e-6;
    test.inexact = method.accuracy == hand::Accuracy::Exact ? Inexact::Nothing : Inexact::Estimates;
    test.baselines = {{"float4", std::bind_front(float4, method.accuracy)}};
    cases.push_back(test);
  }
}

void add_series(Cases& cases) {
  const auto arguments = [](Buffers d, Slice s) {
    return std::tuple(d.out.at<float>(s.start(kFloats)), s.size(kFloats));
  };
  using enum hand::Accuracy;
  add_methods(
      cases, {.moved_bytes = kBufferBytes, .formula = Formula::Series},
      [](hand::Accuracy accuracy, Buffers d) { hand::series_float4(accuracy, d.out, kFloats); },
      {{"series, division", Exact, BENCH_IMPLEMENTATIONS(series_divide, series_highway, arguments)},
       {"series, rcp", Estimate, BENCH_IMPLEMENTATIONS(series_estimate, series_highway, arguments)},
       {"series, rcp + Newton", Newton,
        BENCH_IMPLEMENTATIONS(series_newton, series_highway, arguments)}});
}

void add_roots(Cases& cases) {
  using enum hand::Accuracy;
  const auto arguments = in_and_out(kFloats);
  add_methods(
      cases, {.a = positive_float, .formula = Formula::Root},
      [](hand::Accuracy accuracy, Buffers d) { hand::root_float4(accuracy, d.a, d.out, kFloats); },
      {{"root, sqrt", Exact, BENCH_IMPLEMENTATIONS(root_exact, root_highway, arguments)},
       {"root, rsqrt", Estimate, BENCH_IMPLEMENTATIONS(root_estimate, root_highway, arguments)},
       {"root, rsqrt + Newton", Newton,
        BENCH_IMPLEMENTATIONS(root_newton, root_highway, arguments)}});
}

void add_saturating_multiply(Cases& cases) {
  constexpr std::size_t kCount = kBufferBytes / 2;
  const auto arguments = [](Buffers d, Slice s) {
    const std::size_t start = s.start(kCount);
    return std::tuple(d.a.at<std::uint8_t>(start), d.b.at<std::uint8_t>(start),
                      d.out.at<std::uint8_t>(start), s.size(kCount));
  };
  cases.push_back({.name = "saturating multiply",
                   .size = "128 M bytes",
                   .implementations = BENCH_IMPLEMENTATIONS(saturating_multiply,
                                                            saturating_multiply_highway, arguments),
                   .a = bytes<0xff>,
                   .b = bytes<0x07>,
                   .element = Element::Integer,
                   .output_bytes = kCount,
                   .moved_bytes = 3 * kCount,
                   .tolerance = 0,
                   .baselines = {{"packed, __byte_perm",
                                  [](Buffers d) {
                                    hand::saturating_multiply_packed(d.a, d.b, d.out, kCount);
                                  }}},
                   .targets = {kMemoryBound}});
}

void add_sine_grid(Cases& cases) {
  constexpr int kGridSide = 2048;
  constexpr std::size_t kCells = std::size_t{kGridSide} * kGridSide;
  const auto arguments = [=](Buffers d, Slice s) {
    return std::tuple(d.out.at<float>(s.start(kCells)), kGridSide, s.size(kGridSide));
  };
  const auto baseline = [](void (*kernel)(float*, int, int)) {
    return [=](Buffers d) { kernel(d.out, kGridSide, kGridSide); };
  };
  cases.push_back(
      {.name = "sine grid",
       .size = "2048 x 2048",
       .implementations = BENCH_IMPLEMENTATIONS(sine_grid, sine_grid_highway, arguments),
       .a = angle,
       .in_place = true,
       .output_bytes = 4 * kCells,
       .moved_bytes = 8 * kCells,
       .tolerance = 1e-5,
       .baselines = {{"same polynomial, float4", baseline(hand::sine_grid_polynomial)},
                     {"sinf/cosf, strided columns", baseline(hand::sine_grid_strided)},
                     {"sinf/cosf, coalesced and divergent", baseline(hand::sine_grid_divergent)}},
       .targets = {{"same polynomial, float4", 1.1}}});
}

void add_row_dots(Cases& cases, Cublas& cublas, int columns) {
  const int rows = static_cast<int>(kFloats / columns);
  const auto arguments = [=](Buffers d, Slice s) {
    return std::tuple(d.a.at<float>(s.start(kFloats)), d.b, d.out.at<float>(s.start(rows)),
                      s.size(rows), columns);
  };
  cases.push_back(
      {.name = "row dots, " + std::to_string(columns) + " wide",
       .size = "64 M floats",
       .implementations = BENCH_IMPLEMENTATIONS(row_dots, row_dots_highway, arguments),
       .a = signed_float,
       .b = signed_float,
       .output_bytes = rows * sizeof(float),
       .moved_bytes = kBufferBytes,
       .tolerance = 1e-5,
       .baselines = {{"cuBLAS gemv",
                      [=, &cublas](Buffers d) { cublas.row_dots(d.a, d.b, d.out, rows, columns); }},
                     {"one warp for each row",
                      [=](Buffers d) {
                        hand::row_dots_one_for_each_warp(d.a, d.b, d.out, rows, columns);
                      }}},
       .targets = {{"cuBLAS gemv", 1.1}}});
}

void add_whole_dots(Cases& cases, Cublas& cublas) {
  const auto floats = [](Buffers d, Slice s) {
    return std::tuple(d.a.at<float>(s.start(kFloats)), d.b.at<float>(s.start(kFloats)),
                      s.size(kFloats));
  };
  cases.push_back(
      {.name = "dot, reassociated",
       .size = "64 M floats",
       .implementations = BENCH_IMPLEMENTATIONS(dot, dot_highway, floats),
       .a = signed_float,
       .b = signed_float,
       .output_bytes = sizeof(float),
       .tolerance = 1e-3,
       .inexact = Inexact::Reassociation,
       .baselines = {{"cuBLAS dot", [&](Buffers d) { cublas.dot(d.a, d.b, kFloats, d.out); }}},
       .targets = {{"cuBLAS dot", 1.1}}});

  const auto quantised = [](Buffers d, Slice s) {
    const std::size_t start = s.start(kBufferBytes);
    return std::tuple(d.a.at<std::uint8_t>(start), d.b.at<std::int8_t>(start),
                      s.size(kBufferBytes));
  };
  cases.push_back(
      {.name = "8-bit dot",
       .size = "256 M bytes",
       .implementations = BENCH_IMPLEMENTATIONS(quantised_dot, quantised_dot_highway, quantised),
       .a = bytes<0x7f>,
       .b = bytes<0xff>,
       .element = Element::Integer,
       .output_bytes = sizeof(std::int32_t),
       .tolerance = 0,
       .baselines = {{"dp4a",
                      [](Buffers d) { hand::quantised_dot_dp4a(d.a, d.b, kBufferBytes, d.out); }}},
       .targets = {kMemoryBound}});
}

void add_stencil(Cases& cases) {
  constexpr float kRate = 0.2f;
  const auto arguments = [=](Buffers d, Slice s) {
    // A slice also reads the first two rows of the next one.
    const std::size_t height = std::min(s.size(kSide) + 2, kSide - s.start(kSide));
    return std::tuple(d.a.at<float>(s.start(kFloats)), d.out.at<float>(s.start(kFloats)), kSide,
                      height, kRate);
  };
  const auto baseline = [=](decltype(&hand::diffuse_float4) kernel) {
    return [=](Buffers d) { kernel(d.a, d.out, kSide, kSide, kRate); };
  };
  cases.push_back(
      {.name = "stencil",
       .size = "8192 x 8192",
       .implementations = BENCH_IMPLEMENTATIONS(diffuse, diffuse_highway, arguments),
       .a = signed_float,
       .baselines = {{"one thread for each cell", baseline(hand::diffuse_one_for_each_thread)},
                     {"float4", baseline(hand::diffuse_float4)}},
       .targets = {{kCopy, 1.15}}});
}

void add_transposes(Cases& cases, Cublas& cublas) {
  const auto tiles = in_and_out(kFloats / 64);
  cases.push_back(
      {.name = "8x8 transposes",
       .size = "1 M matrices",
       .implementations = BENCH_IMPLEMENTATIONS(transpose8x8, transpose8x8_highway, tiles),
       .a = signed_float,
       .tolerance = 0,
       .baselines = {{"float4 stores",
                      [](Buffers d) { hand::transpose8x8_float4(d.a, d.out, kFloats / 64); }}},
       .targets = {{kCopy, 1.15}}});

  // Each CPU thread transposes a band of rows as a matrix of its own.
  const auto matrix = [](Buffers d, Slice s) {
    return std::tuple(d.a.at<float>(s.start(kFloats)), d.out.at<float>(s.start(kFloats)),
                      s.size(kSide), kSide);
  };
  cases.push_back(
      {.name = "matrix transpose",
       .size = "8192 x 8192",
       .implementations = BENCH_IMPLEMENTATIONS(transpose_matrix, transpose_matrix_highway, matrix),
       .a = signed_float,
       .tolerance = 0,
       .baselines = {{"shared-memory tiles",
                      [](Buffers d) { hand::transpose_shared_tiles(d.a, d.out, kSide, kSide); }},
                     {"cuBLAS geam",
                      [&](Buffers d) { cublas.transpose(d.a, d.out, kSide, kSide); }}},
       .targets = {{kCopy, 1.15}}});
}

}  // namespace

void add_streaming_cases(Cases& cases, Cublas& cublas) {
  add_inverse(cases, cublas);
  add_soft_thresholds(cases);
  add_series(cases);
  add_roots(cases);
  add_saturating_multiply(cases);
  add_sine_grid(cases);
  for (const int columns : {128, 1024, 8192}) add_row_dots(cases, cublas, columns);
  add_whole_dots(cases, cublas);
  add_stencil(cases);
  add_transposes(cases, cublas);
}

}  // namespace bench
