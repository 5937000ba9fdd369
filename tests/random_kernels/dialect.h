// How one kind of value is spelled: a scalar, or a vector of 128 or 256 bits.
#pragma once

#include <string>
#include <vector>

#include "random_kernels/kernel.h"

namespace avx2cuda::random_kernels {

// The patterns are for fill().
struct Dialect {
  Dialect(Element element, int bits);

  Element element;
  bool is_vector;
  int width;  // In elements.
  std::string scalar_type;
  std::string type;
  std::string mask_type;
  std::string splat;           // Of an int.
  std::string ramp;            // 0, 1, 2...
  std::string load;            // From a pointer and an index,
  std::string store;           // and of $2 to there.
  std::string masked_load;     // The same under the integer mask $2; empty if x86 has none,
  std::string masked_store;    // and of $3.
  std::string first_elements;  // The integer mask of the first $0 elements.
  std::string mask_as_integers;
  std::string gather;  // From a pointer, at the low four bits of $1. Empty if x86 has none.
  std::string add;
  std::string summand;  // $0, made so that a sum of such is exact in any order.
  std::string select;   // $1 where the mask $0 is set, else $2.
  std::string any;      // Of a mask, as a condition.
  std::vector<std::string> comparisons;
  std::vector<std::string> extremes;
  std::vector<std::string> folds;  // Other operations that a reduction may seem to use.
  std::vector<std::string> unary;
  std::vector<std::string> binary;

 private:
  void spell_scalars();
  void spell_float_vectors();
  void spell_integer_vectors();
  void expand_names(int bits);
};

}  // namespace avx2cuda::random_kernels
