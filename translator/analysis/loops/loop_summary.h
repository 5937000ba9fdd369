// What one iteration of a loop does, for any iteration number.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "analysis/terms/effects.h"

namespace avx2cuda::analysis {

// A part of a variable that exists before a loop, and that the loop writes.
struct LoopCell {
  enum class Role : std::uint8_t {
    Unchanged,  // Every complete iteration leaves it as it was.
    Induction,
    FloatInduction,  // Whole numbers, which count exactly while they are small.
    Other,
  };

  const ir::Variable* variable = nullptr;
  Bytes bytes{};
  const ir::Type* type = nullptr;  // Null unless it is always written as one scalar or vector.
  ir::Location location{};
  Role role = Role::Other;

  const Term* initial = nullptr;
  const Term* start = nullptr;    // When an iteration begins.
  const Term* end = nullptr;      // When it is complete.
  const Term* carried = nullptr;  // The Carried term in `start`, if there is one.

  // Induction: what an iteration adds to each element. For a pointer, in bytes.
  Element element{};
  TermList steps{};
  TermList period{};  // In place of `steps`, for a scalar: what iterations add in turn.
  const Term* first_extra = nullptr;  // With a period: what the first iteration adds besides.
  bool needs_few_iterations = false;  // That holds only until a 32-bit counter wraps.
  std::int64_t largest_initial = 0;   // FloatInduction: by magnitude.

  [[nodiscard]] bool counts() const {
    return role == Role::Induction || role == Role::FloatInduction;
  }
};

struct LoopSummary {
  unsigned depth = 0;
  Time began = 0;
  std::vector<LoopCell> cells{};
  State iteration_start{};
  Effects body{};

  // How many iterations are complete, unless another exit is taken. Null if nothing bounds it.
  const Term* count = nullptr;
  TermList requirements{};  // Without which `count` is wrong.
  // After `count` iterations only the condition is evaluated, or of a `do` loop nothing.
  bool ends_at_header = false;
  // In a loop over strips: what holds in those iterations. One more may follow them.
  const Term* is_full_strip = nullptr;
  // The exits that the host cannot foresee, by the target of their jump.
  std::map<std::string, State> other_exits{};
  bool has_other_exits = false;

  // Each iteration sets it anew, and does not need its old value.
  [[nodiscard]] bool is_temporary(const LoopCell& cell) const {
    return cell.role == LoopCell::Role::Other && !cell.end->is_carried_at(depth) &&
           !body.reads_older(*cell.variable, cell.bytes, began);
  }
  // For a cell that is no counter.
  [[nodiscard]] bool builds_on_itself(const LoopCell& cell) const {
    return cell.end->depends_on(cell.carried) &&
           body.reads_older(*cell.variable, cell.bytes, began);
  }
};

// Each once, in order.
std::vector<const ir::Variable*> variables_of(const std::vector<LoopCell>& cells);

// For code that reaches the loop under `guard`: its requirements, and those with its accesses.
Footprints requirements_of(const LoopSummary& summary, const ir::Location& location,
                           const TermList& guard);
Footprints footprints_of(const LoopSummary& summary, const ir::Location& location,
                         const TermList& guard);

}  // namespace avx2cuda::analysis
