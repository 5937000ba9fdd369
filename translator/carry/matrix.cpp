#include "carry/matrix.h"

#include <llvm/Support/MathExtras.h>

namespace avx2cuda::carry {
namespace {

std::uint64_t plus(Algebra algebra, std::uint64_t a, std::uint64_t b) {
  if (algebra.kind == Algebra::Kind::Add) return (a + b) & llvm::maxUIntN(algebra.width);
  return algebra.kind == Algebra::Kind::Xor ? a ^ b : a | b;
}

Matrix squared(Algebra algebra, const Matrix& matrix) {
  std::vector<std::vector<std::pair<unsigned, std::uint64_t>>> rows;
  for (const Row& row : matrix) rows.emplace_back(row.begin(), row.end());
  Matrix square;
  for (const auto& row : rows) {
    std::vector<std::uint64_t> sums(rows.size());
    for (const auto& [middle, factor] : row) {
      for (const auto& [column, coefficient] : rows[middle])
        sums[column] = plus(algebra, sums[column], factor * coefficient);
    }
    Row& result = square.emplace_back();
    for (unsigned column = 0; column < sums.size(); ++column) {
      if (sums[column] != 0) result.emplace_hint(result.end(), column, sums[column]);
    }
  }
  return square;
}

}  // namespace

void add_multiple(Algebra algebra, Row& sum, const Row& row, std::uint64_t factor) {
  for (const auto& [column, coefficient] : row) {
    std::uint64_t& own = sum[column];
    own = plus(algebra, own, factor * coefficient);
    if (own == 0) sum.erase(column);
  }
}

Matrix power(Algebra algebra, Matrix matrix, std::uint64_t exponent) {
  for (; exponent > 1; exponent /= 2) {
    Matrix square = squared(algebra, matrix);
    if (square == matrix) break;
    matrix = std::move(square);
  }
  return matrix;
}

}  // namespace avx2cuda::carry
