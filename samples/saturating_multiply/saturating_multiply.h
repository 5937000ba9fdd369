#pragma once

#include <cstddef>
#include <cstdint>

// out[i] = min(a[i] * b[i], 255)
void saturating_multiply(const std::uint8_t* a, const std::uint8_t* b, std::uint8_t* out,
                         std::size_t n);
void saturating_multiply_highway(const std::uint8_t* a, const std::uint8_t* b, std::uint8_t* out,
                                 std::size_t n);
