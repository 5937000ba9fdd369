// Finds the floats that an iteration only adds to, and the terms that it adds, in order.
#pragma once

#include <optional>

#include "carry/reach.h"

namespace avx2cuda::carry {

struct SumStep {
  // A flag, or a vector whose sign bits count.
  struct Condition {
    const Node* node = nullptr;
    bool holds = true;

    bool operator==(const Condition&) const = default;
  };

  const Node* term = nullptr;
  const Node* factor = nullptr;  // If the term is multiplied by one, with no rounding.
  bool subtracts = false;
  bool is_term_first = false;  // Among the operands.
  std::vector<Condition> conditions{};
  std::uint8_t left_out = 0;  // A bit for each element that does not take the term.

  [[nodiscard]] bool may_be_skipped() const { return !conditions.empty() || left_out != 0; }

  bool operator==(const SumStep&) const = default;
};

struct Sum {
  const Cell* cell = nullptr;
  std::vector<SumStep> steps{};
};

// The terms owe nothing to the start. It may also be an integer of four or eight bytes.
std::optional<std::vector<SumStep>> find_steps(const Node& start, const Node& end);
// Of floats only.
std::optional<Sum> find_sum(const Cell& cell);

}  // namespace avx2cuda::carry
