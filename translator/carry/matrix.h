// Constant linear maps on the elements, or the bits, of some variables.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace avx2cuda::carry {

struct Algebra {
  // What takes the place of addition. Under all but the first, a coefficient is 1.
  enum class Kind : std::uint8_t { Add, Xor, Min, Max, And, Or };

  Kind kind = Kind::Add;
  unsigned width = 32;  // Of an atom, in bits.
  bool is_signed = false;
};

// Coefficients by column. None is zero.
using Row = std::map<unsigned, std::uint64_t>;
using Matrix = std::vector<Row>;

void add_multiple(Algebra algebra, Row& sum, const Row& row, std::uint64_t factor = 1);
// The exponent is a power of two.
Matrix power(Algebra algebra, Matrix matrix, std::uint64_t exponent);

}  // namespace avx2cuda::carry
