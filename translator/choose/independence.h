// Decides whether the iterations of one loop may run at once, and says why not.
#pragma once

#include <optional>
#include <vector>

#include "choose/tasks.h"

namespace avx2cuda::choose {

struct Independence {
  std::optional<ir::Diagnostic> objection{};
  std::vector<analysis::Reduction> reductions{};
  bool meets_in_memory = false;   // That is the objection.
  bool repeats_stores = false;    // Or that it would: to watch for NaNs, an iteration runs twice.
  bool rests_on_promise = false;  // Its accesses alone would keep it on one group.
};

bool is_reduced(const LoopCell& cell, const std::vector<analysis::Reduction>& reductions);

// `accesses` are the resolved footprints of one iteration. It `is_repeatable` if it reads nothing
// that it writes.
Independence judge_loop(Terms& terms, const ir::Stmt& loop, const LoopSummary& summary,
                        const Footprints& accesses, bool may_reassociate, bool is_vouched_for,
                        bool is_repeatable);

// What would remain if each iteration knew the values that earlier ones hand on.
std::optional<ir::Diagnostic> objection_beyond_values(const ir::Stmt& loop,
                                                      const LoopSummary& summary,
                                                      const Footprints& accesses);

// For a variable that only some iterations write, and that is read after the loop.
ir::Diagnostic host_work_objection(const ir::Location& loop, const ir::Location& work);
ir::Diagnostic conditional_write_objection(const std::string& name, const ir::Location& loop);

}  // namespace avx2cuda::choose
