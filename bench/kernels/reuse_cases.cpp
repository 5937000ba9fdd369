// The samples of reuse_samples.h. They have no Highway version, and at most two ports.
#include <algorithm>

#include "bind.h"
#include "case.h"
#include "cublas_baselines.h"
#include "inputs.h"
#include "reuse_baselines.h"
#include "reuse_samples.h"
#include "reuse_samples_lauto_cuda.h"

#ifdef BENCH_DEFAULT_ONLY
#define REUSE_PORTS(f, arguments) BENCH_PORT(Auto, f##_lauto, arguments)
#else
#include "reuse_samples_precise_lauto_cuda.h"
#define REUSE_PORTS(f, arguments) \
  BENCH_PORT(Auto, f##_lauto, arguments), BENCH_PORT(Precise, f##_precise_lauto, arguments)
#endif

#define REUSE_IMPLEMENTATIONS(f, arguments)        \
  (Implementations{.avx = bind_call(f, arguments), \
                   .ports = by_variant({REUSE_PORTS(f, arguments)})})

namespace bench {
namespace {

namespace hand = hand_written;

const Target kNearBest{kBest, 1.3};

std::uint32_t logit(std::uint32_t random, std::size_t) {
  return std::bit_cast<std::uint32_t>(8 * between_plus_and_minus_one(random));
}

// Scales from 2^-7 to 2^-5, and no byte of -128, which a quantiser does not make.
template <class Block>
std::uint32_t quantised_blocks(std::uint32_t random, std::size_t index) {
  auto parts = std::bit_cast<std::array<std::uint8_t, 4>>(random);
  std::ranges::replace(parts, 0x80, 0x81);
  for (const std::size_t high : {1, 3}) {
    if ((4 * index + high) % sizeof(Block) == 1) parts[high] = 0x20 | (parts[high] & 0x07);
  }
  return std::bit_cast<std::uint32_t>(parts);
}

void add_distances(Cases& cases) {
  constexpr int kPoints = 4096, kDepth = 128;
  constexpr std::size_t kPairs = std::size_t{kPoints} * kPoints;
  const auto arguments = [=](Buffers d, Slice s) {
    return std::tuple(d.a.at<float>(s.start(kPoints) * kDepth), d.b,
                      d.out.at<float>(s.start(kPairs)), s.size(kPoints), kPoints, kDepth);
  };
  const auto baseline = [](decltype(&hand::distances_8x8) kernel) {
    return [=](Buffers d) { kernel(d.a, d.b, d.out, kPoints, kPoints, kDepth); };
  };
  cases.push_back({.name = "squared distances",
                   .size = "4096 x 4096 x 128",
                   .implementations = REUSE_IMPLEMENTATIONS(squared_distances, arguments),
                   .a = signed_float,
                   .b = signed_float,
                   .output_bytes = 4 * kPairs,
                   .moved_bytes = 4 * kPairs + 8 * kPoints * kDepth,
                   .tolerance = 1e-5,
                   .baselines = {{"tiles, 4x4 for each thread", baseline(hand::distances_4x4)},
                                 {"tiles, 8x8 for each thread", baseline(hand::distances_8x8)}},
                   .targets = {{kBest, 1.1}}});
}

void add_fir(Cases& cases) {
  // 1,024 short of the buffer, which must also hold the last output's window.
  constexpr std::size_t kCount = (kFloats - hand::kFirTaps) / hand::kFirTile * hand::kFirTile;
  const auto arguments = [=](Buffers d, Slice s) {
    return std::tuple(d.a.at<float>(s.start(kCount)), d.b, d.out.at<float>(s.start(kCount)),
                      s.size(kCount), hand::kFirTaps);
  };
  cases.push_back(
      {.name = "FIR filter",
       .size = "64 M floats, 64 taps",
       .implementations = REUSE_IMPLEMENTATIONS(fir_filter, arguments),
       .a = signed_float,
       .b = signed_float,
       .output_bytes = 4 * kCount,
       .moved_bytes = 8 * kCount,
       .baselines = {{"register-blocked",
                      [](Buffers d) { hand::fir_register_blocked(d.a, d.b, d.out, kCount); }}},
       .targets = {{"register-blocked", 1.2}}});
}

void add_softmax(Cases& cases) {
  constexpr int kRows = kFloats / hand::kRowFloats;
  const auto arguments = [=](Buffers d, Slice s) {
    return std::tuple(d.a.at<float>(s.start(kFloats)), d.out.at<float>(s.start(kFloats)),
                      s.size(kRows), hand::kRowFloats);
  };
  cases.push_back(
      {.name = "softmax",
       .size = "16,384 x 4096",
       .implementations = REUSE_IMPLEMENTATIONS(softmax, arguments),
       .a = logit,
       .tolerance = 1e-5,
       .baselines = {{"one block for each row",
                      [](Buffers d) { hand::softmax_in_registers(d.a, d.out, kRows); }}},
       .targets = {{kCopy, 1.15}}});
}

void add_layer_norm(Cases& cases) {
  constexpr int kRows = kFloats / hand::kRowFloats;
  constexpr float kEpsilon = 1e-5f;
  const auto bias = [](Buffers d) { return d.b.at<float>(hand::kRowFloats); };
  const auto arguments = [=](Buffers d, Slice s) {
    return std::tuple(d.a.at<float>(s.start(kFloats)), d.b, bias(d),
                      d.out.at<float>(s.start(kFloats)), s.size(kRows), hand::kRowFloats, kEpsilon);
  };
  const auto baseline = [=](Buffers d) {
    hand::layer_norm_in_registers(d.a, d.b, bias(d), d.out, kRows, kEpsilon);
  };
  cases.push_back({.name = "layer normalisation",
                   .size = "16,384 x 4096",
                   .implementations = REUSE_IMPLEMENTATIONS(layer_norm, arguments),
                   .a = signed_float,
                   .b = signed_float,
                   .tolerance = 1e-5,
                   .baselines = {{"one block for each row", baseline}},
                   .targets = {kNearBest}});
}

template <class Block>
auto product_arguments(int rows) {
  return [=](Buffers d, Slice s) {
    return std::tuple(d.a.at<Block>(s.start(rows) * hand::kRowBlocks), d.b,
                      d.out.at<float>(s.start(rows)), s.size(rows), hand::kRowBlocks);
  };
}

template <class Block>
void add_product(Cases& cases, const char* name, int rows, const Implementations& implementations,
                 const Target& target) {
  const auto baseline = [=](Buffers d) {
    hand::product_staged(d.a.at<Block>(0), d.b, d.out, rows);
  };
  cases.push_back({.name = name,
                   .size = std::to_string(rows) + " x 14,336",
                   .implementations = implementations,
                   .a = quantised_blocks<Block>,
                   .b = quantised_blocks<Block8>,
                   .output_bytes = sizeof(float) * rows,
                   .moved_bytes = sizeof(Block) * hand::kRowBlocks * rows,
                   .tolerance = 1e-5,
                   .baselines = {{"staged rows, dp4a", baseline}},
                   .targets = {target}});
}

void add_products(Cases& cases) {
  // 4,096 rows of nibbles would fit in the L2 cache.
  constexpr int kByteRows = 4096, kNibbleRows = 8192;
  add_product<Block8>(cases, "8-bit matrix times vector", kByteRows,
                      REUSE_IMPLEMENTATIONS(product_8bit, product_arguments<Block8>(kByteRows)),
                      {kCopy, 2.0});
  add_product<Block4>(cases, "4-bit matrix times vector", kNibbleRows,
                      REUSE_IMPLEMENTATIONS(product_4bit, product_arguments<Block4>(kNibbleRows)),
                      kNearBest);
}

void add_blur(Cases& cases) {
  constexpr int kImageSide = 8192;
  constexpr std::size_t kPixels = std::size_t{kImageSide} * kImageSide;
  const auto arguments = [=](Buffers d, Slice s) {
    // A slice also reads the first two rows of the next one.
    const std::size_t height = std::min(s.size(kImageSide) + 2, kImageSide - s.start(kImageSide));
    return std::tuple(d.a.at<std::uint8_t>(s.start(kPixels)),
                      d.out.at<std::uint8_t>(s.start(kPixels)), kImageSide, height);
  };
  cases.push_back(
      {.name = "3x3 blur",
       .size = "8192 x 8192 bytes",
       .implementations = REUSE_IMPLEMENTATIONS(blur3x3, arguments),
       .a = bytes<0xff>,
       .element = Element::Integer,
       .output_bytes = kPixels,
       .moved_bytes = 2 * kPixels,
       .tolerance = 0,
       .baselines = {{"packed, 16x8 for each thread",
                      [](Buffers d) { hand::blur_packed(d.a, d.out, kImageSide, kImageSide); }}},
       .targets = {{kCopy, 1.5}}});
}

void add_tone_curve(Cases& cases) {
  constexpr float kBlack = -0.75f, kWhite = 0.875f, kPeak = 255;
  const auto arguments = [=](Buffers d, Slice s) {
    return std::tuple(d.a.at<float>(s.start(kFloats)), d.out.at<float>(s.start(kFloats)),
                      s.size(kFloats), kBlack, kWhite, kPeak);
  };
  const auto baseline = [](Buffers d) {
    hand::tone_curve_fused(d.a, d.out, kFloats, kBlack, kWhite, kPeak);
  };
  cases.push_back({.name = "tone curve, four passes",
                   .size = "64 M floats",
                   .implementations = REUSE_IMPLEMENTATIONS(tone_curve, arguments),
                   .a = signed_float,
                   .baselines = {{"fused, float4", baseline}},
                   .targets = {{kCopy, 1.1}}});
}

void add_polynomial_root(Cases& cases) {
  constexpr std::size_t kCount = kFloats / 4;
  constexpr int kRounds = 50;
  const auto arguments = [=](Buffers d, Slice s) {
    return std::tuple(d.a.at<float>(s.start(kCount)), d.out.at<float>(s.start(kCount)),
                      s.size(kCount), kRounds);
  };
  const auto baseline = [](decltype(&hand::polynomial_root_scalar) kernel) {
    return [=](Buffers d) { kernel(d.a, d.out, kCount, kRounds); };
  };
  cases.push_back(
      {.name = "polynomial and root",
       .size = "16 M floats, 50 rounds",
       .implementations = REUSE_IMPLEMENTATIONS(polynomial_root, arguments),
       .a = unit_float,
       .output_bytes = 4 * kCount,
       .moved_bytes = 8 * kCount,
       .baselines = {{"one float for each thread", baseline(hand::polynomial_root_scalar)},
                     {"float4", baseline(hand::polynomial_root_float4)}},
       .targets = {{kBest, 1.05}}});
}

void add_convolution(Cases& cases) {
  constexpr int kWidth = 8192, kHeight = 4096, kMargin = hand::kConvolutionTaps - 1;
  constexpr std::size_t kPixels = std::size_t{kWidth} * kHeight;
  // The scratch image follows a row that holds the taps. Each slice has its own margin.
  const auto scratch = [](Buffers d, Slice s) {
    return d.b.at<float>((1 + s.start(kHeight) + s.index * kMargin) * kWidth);
  };
  const auto arguments = [=](Buffers d, Slice s) {
    return std::tuple(d.a.at<float>(s.start(kHeight) * (kWidth + kMargin)), d.b, scratch(d, s),
                      d.out.at<float>(s.start(kPixels)), kWidth, s.size(kHeight),
                      hand::kConvolutionTaps);
  };
  const auto baseline = [=](bool writes_scratch) {
    return [=](Buffers d) {
      hand::convolve_fused(d.a, d.b, writes_scratch ? scratch(d, {}) : nullptr, d.out, kWidth,
                           kHeight);
    };
  };
  // The caller can see the scratch image, so the target is the baseline that also leaves it.
  cases.push_back(
      {.name = "separable convolution",
       .size = "8192 x 4096, 9 taps",
       .implementations = REUSE_IMPLEMENTATIONS(convolve_separable, arguments),
       .a = signed_float,
       .b = signed_float,
       .output_bytes = 4 * kPixels,
       .moved_bytes = 12 * kPixels,
       .baselines = {{"fused", baseline(true)}, {"fused, without scratch", baseline(false)}},
       .targets = {{"fused", 1.3}}});
}

void add_attention(Cases& cases, Cublas& cublas) {
  constexpr int kHeads = 32, kTokens = 1024, kDepth = 64, kRows = kHeads * kTokens;
  constexpr std::size_t kScores = std::size_t{kRows} * kTokens;
  constexpr float kScale = 0.125f;
  // A slice is some whole heads, or a part of one.
  const auto arguments = [=](Buffers d, Slice s) {
    const std::size_t head = s.start(kRows) / kTokens;
    const std::size_t queries = std::min<std::size_t>(s.size(kRows), kTokens);
    return std::tuple(d.a.at<float>(s.start(kRows) * kDepth),
                      d.b.at<float>(head * kTokens * kDepth), d.out.at<float>(s.start(kScores)),
                      s.size(kRows) / queries, queries, kTokens, kDepth, kScale);
  };
  const auto batched = [&](Buffers d) {
    cublas.attention_scores(d.a, d.b, d.out, kHeads, kTokens, kDepth, kScale);
  };
  const auto tiled = [](Buffers d) {
    hand::attention_8x8(d.a, d.b, d.out, kHeads, kTokens, kTokens, kDepth, kScale);
  };
  cases.push_back({.name = "attention scores",
                   .size = "32 x 1024 x 1024 x 64",
                   .implementations = REUSE_IMPLEMENTATIONS(attention_scores, arguments),
                   .a = signed_float,
                   .b = signed_float,
                   .output_bytes = 4 * kScores,
                   .moved_bytes = 4 * kScores + 8 * kRows * kDepth,
                   .tolerance = 1e-5,
                   .baselines = {{"cuBLAS gemmStridedBatched, FP32", batched},
                                 {"tiles, 8x8 for each thread", tiled}},
                   .targets = {kNearBest}});
}

void add_block_matching(Cases& cases) {
  constexpr int kFrameSide = 4096;
  constexpr std::size_t kPixels = std::size_t{kFrameSide} * kFrameSide, kBlocks = kPixels / 256;
  // Each CPU thread searches a frame of its own. A thin band would have too few shifts to try.
  const auto arguments = [=](Buffers d, Slice s) {
    const std::size_t height = std::max<std::size_t>(s.size(kFrameSide), 256);
    return std::tuple(d.a.at<std::uint8_t>(s.start(kPixels)),
                      d.b.at<std::uint8_t>(s.start(kPixels)), d.out.at<Motion>(s.start(kBlocks)),
                      s.size(kPixels) / height, height, hand::kSearchRange);
  };
  const auto baseline = [](Buffers d) {
    hand::match_blocks_staged(d.a, d.b, d.out, kFrameSide, kFrameSide);
  };
  cases.push_back({.name = "block matching",
                   .size = "4096 x 4096, 17 x 17 shifts",
                   .implementations = REUSE_IMPLEMENTATIONS(match_blocks, arguments),
                   .a = bytes<0xff>,
                   .b = bytes<0xff>,
                   .element = Element::Integer,
                   .output_bytes = sizeof(Motion) * kBlocks,
                   .moved_bytes = 2 * kPixels,
                   .tolerance = 0,
                   .baselines = {{"staged window, vabsdiff4", baseline}},
                   .targets = {kNearBest}});
}

void add_fft_pass(Cases& cases) {
  constexpr std::size_t kPoints = kFloats / 2, kSpan = 1024;
  const auto arguments = [=](Buffers d, Slice s) {
    return std::tuple(d.out.at<float>(s.start(kFloats)), d.b, s.size(kPoints), kSpan);
  };
  cases.push_back(
      {.name = "FFT pass",
       .size = "32 M points, span 1024",
       .implementations = REUSE_IMPLEMENTATIONS(fft_pass, arguments),
       .a = signed_float,
       .b = signed_float,
       .in_place = true,
       .baselines = {{"float4",
                      [](Buffers d) { hand::fft_pass_float4(d.out, d.b, kPoints, kSpan); }}},
       .targets = {kNearBest}});
}

}  // namespace

void add_reuse_cases(Cases& cases, Cublas& cublas) {
  add_distances(cases);
  add_fir(cases);
  add_softmax(cases);
  add_layer_norm(cases);
  add_products(cases);
  add_blur(cases);
  add_tone_curve(cases);
  add_polynomial_root(cases);
  add_convolution(cases);
  add_attention(cases, cublas);
  add_block_matching(cases);
  add_fft_pass(cases);
}

}  // namespace bench
