// An iteration as small statements, each with those whose results it uses.
#pragma once

#include "choose/strategy.h"

namespace avx2cuda::choose {

// A scalar or a vector in a variable, or a part of it that is kept whole.
struct Slot {
  const ir::Variable* variable = nullptr;
  analysis::Bytes bytes{};
  const ir::Type* type = nullptr;

  bool operator<(const Slot& other) const {
    return std::pair(variable, bytes) < std::pair(other.variable, other.bytes);
  }
};

struct Item {
  struct Use {
    std::size_t source = 0;
    Slot slot{};
  };
  // It runs only where a variable has this value.
  struct Guard {
    const ir::Variable* flag = nullptr;
    bool holds = true;

    bool operator==(const Guard&) const = default;
  };

  const ir::Stmt* stmt = nullptr;
  std::vector<Guard> guards{};
  analysis::Effects effects{};
  Footprints accesses{};  // Resolved.
  std::vector<Use> uses{};
  std::map<Slot, analysis::Range> indices{};  // The small integers that it gives.
  // What it touches of all that one iteration hands to the next: a bit for each of the summary's
  // cells, and the highest for all memory.
  std::uint64_t state = 0;
  bool is_free = false;          // It is cheaper to run again than to keep its results.
  const Term* copied = nullptr;  // If it only copies a part of the state as the iteration finds it.
};

// `summary` is that of a loop around the iteration. All that it writes is state, but for its
// `position`, and so is what `crowded` roots lead to.
std::vector<Item> items_of(const Site& site, const ir::Statements& iteration,
                           const LoopSummary& summary, const ir::Variable& position,
                           const TermList& crowded);

}  // namespace avx2cuda::choose
