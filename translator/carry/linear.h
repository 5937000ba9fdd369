// Runs an iteration on linear forms, to see which of its results are A s + t for a constant A.
#pragma once

#include "carry/arithmetic.h"
#include "carry/matrix.h"
#include "carry/moves.h"
#include "carry/reach.h"

namespace avx2cuda::carry {

// As many bits of a value as the algebra is wide.
struct Atom {
  Row row{};  // Its constant coefficients.
  bool is_zero = false;
  std::set<unsigned> varying{};    // Further columns, whose coefficients are data.
  const Node* obstacle = nullptr;  // At which it stopped being linear, if it has.

  [[nodiscard]] bool is_free() const {
    return row.empty() && varying.empty() && obstacle == nullptr;
  }
};

using Atoms = std::vector<Atom>;

class LinearForms {
 public:
  // The columns are the cells' atoms, in order.
  LinearForms(Algebra algebra, const Cells& cells, Reach& reach, Moves& moves);

  const Atoms& of(const Node& node);
  [[nodiscard]] std::size_t atoms_in(const Node& node) const;

 private:
  Atoms evaluate(const Node& node);
  Atoms independent(const Node& node);
  Atoms moved(const Node& node, const ByteSources& sources);
  Atoms shifted(const Arithmetic& shift);
  Atoms checksum(const Node& node);
  Atom bitwise(const Node& node, const Arithmetic& how, std::size_t k);
  Atom wrapping(const Node& node, const Arithmetic& how, std::size_t k);
  Atom combined(const Node& node, const Arithmetic& how, std::size_t k);
  [[nodiscard]] Atom sum_of(const Atom& a, const Atom& b, std::uint64_t factor = 1) const;
  static Atom with_any_coefficients(const Atom& a, const Atom& b);
  std::optional<std::uint64_t> constant_atom(const Node& node, std::size_t k);

  Algebra algebra_;
  Reach& reach_;
  Moves& moves_;
  std::map<const Node*, Atoms> atoms_;
};

}  // namespace avx2cuda::carry
