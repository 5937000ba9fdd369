#pragma once

#include <cstddef>
#include <cstdint>

#include "block_matching/block_matching.h"
#include "quantised_product/quantised_product.h"

// What a CUDA programmer would write for the samples that reuse data. Like those in hand_written.h,
// they assume aligned pointers and sizes that fill whole blocks.
namespace bench::hand_written {

// The sizes that are compiled in, though the ports learn them only at run time.
constexpr int kFirTaps = 64;
constexpr int kConvolutionTaps = 9;
constexpr int kRowFloats = 4096;
constexpr int kRowBlocks = 448;
constexpr int kSearchRange = 8;

// tiled_baselines.cu. In the names, 4x4 and 8x8 are the results that one thread holds.
void distances_4x4(const float* a, const float* b, float* out, int rows, int columns, int depth);
void distances_8x8(const float* a, const float* b, float* out, int rows, int columns, int depth);
void attention_8x8(const float* q, const float* k, float* scores, int heads, int queries, int keys,
                   int depth, float scale);
// n is a multiple of kFirTile, and `in` has n + kFirTaps floats.
constexpr int kFirTile = 2560;
void fir_register_blocked(const float* in, const float* taps, float* out, std::size_t n);
// `scratch` is only written, and may be null.
void convolve_fused(const float* in, const float* taps, float* scratch, float* out, int width,
                    int height);

// streaming_baselines.cu
void softmax_in_registers(const float* in, float* out, int rows);
void layer_norm_in_registers(const float* in, const float* gain, const float* bias, float* out,
                             int rows, float epsilon);
void tone_curve_fused(const float* in, float* out, std::size_t n, float black, float white,
                      float peak);
void polynomial_root_scalar(const float* in, float* out, std::size_t n, int rounds);
void polynomial_root_float4(const float* in, float* out, std::size_t n, int rounds);
// `span` is a power of two.
void fft_pass_float4(float* data, const float* twiddles, std::size_t n, unsigned span);

// byte_baselines.cu
void product_staged(const Block8* matrix, const Block8* x, float* out, int rows);
void product_staged(const Block4* matrix, const Block8* x, float* out, int rows);
void blur_packed(const std::uint8_t* in, std::uint8_t* out, int width, int height);
void match_blocks_staged(const std::uint8_t* frame, const std::uint8_t* reference, Motion* motions,
                         int width, int height);

}  // namespace bench::hand_written
