// Rewrites straight code so that it writes records in place of its updates, or only counts them.
#pragma once

#include "choose/strategy.h"

namespace avx2cuda::choose {

// The same code in its two versions.
struct Versions {
  ir::Statements recording{};
  ir::Statements counting{};  // It stores nothing in memory.

  void append(const Versions& later);
};

// What all the straight code of one iteration shares.
struct Recording {
  Scatter scatter{};
  TermList tables{};
  std::map<const Term*, std::set<std::int64_t>> element_bytes{};  // By table.
  bool mixes_roots = false;
};

// `effects` are the code's, run from `path`. Of the variables that it declares, later code needs
// those that are `wanted`. Throws dataflow::Declined.
Versions with_records(Pass& pass, Path path, const ir::Statements& code,
                      const analysis::Effects& effects, const std::set<const ir::Variable*>& wanted,
                      Recording& recording);

}  // namespace avx2cuda::choose
