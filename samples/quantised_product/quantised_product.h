#pragma once

#include <cstdint>

// 32 numbers in 34 bytes: number i is scale * values[i]. No value is -128.
struct Block8 {
  std::uint16_t scale;  // Half precision.
  std::int8_t values[32];
};

// 32 numbers in 18 bytes, each scale * (nibble - 8). The low nibbles are the first 16.
struct Block4 {
  std::uint16_t scale;  // Half precision.
  std::uint8_t nibbles[16];
};

// out = matrix * x, where x and each of the matrix's rows have `blocks` blocks.
void product_8bit(const Block8* matrix, const Block8* x, float* out, int rows, int blocks);
void product_4bit(const Block4* matrix, const Block8* x, float* out, int rows, int blocks);
