#pragma once

#include <vector>

struct Rearranged {
  std::vector<float> reversed;  // a[3, 2, 1, 0, 7, 6, 5, 4]
  std::vector<float> merged;    // a0, a1, b0, b1, a4, a5, b4, b5
};

// Rearranges each eight floats of a and b, which must have one size, a multiple of eight.
Rearranged permute_shuffle(const std::vector<float>& a, const std::vector<float>& b);
