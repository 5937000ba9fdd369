// Finds a schedule for one host entry, by attempts that each learn from the one before.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "analysis/scheduler.h"

namespace avx2cuda::analysis {

struct Division {
  std::shared_ptr<Schedule> schedule{};
  std::vector<LoopOutcome> outcomes{};
  std::optional<ir::Diagnostic> setback{};  // What put the whole call on one group, if no loop did.
};

Division divide_call(ir::Program& program, const ir::Entry& entry, const Options& options,
                     bool is_batch);

}  // namespace avx2cuda::analysis
