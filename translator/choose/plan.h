// The stage `choose`: how a call runs on the GPU.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "choose/tasks.h"
#include "wrap/call.h"

namespace avx2cuda::choose {

// What a kernel does next.
struct Action {
  enum class Kind : std::uint8_t {
    Nothing,
    Statement,  // `stmt`
    Argument,   // `variable` gets its argument,
    Given,      // or `term`, perhaps only in its `part`,
    Load,       // or what is in `field` of the frame; only if `term`, where there is one.
    Store,      // The reverse.
    Found,      // The search leaves `variable` in `field`.
    Result,     // `variable` is the call's result.
    Guard,      // The kernel ends here unless `variable` holds.
    Advance,    // `cell` of `loop` moves on by `term` iterations.
    Iteration,  // Of `loop`.
    Totals,     // The shares of `loop` are joined to its variables.
  };

  Kind kind = Kind::Nothing;
  const ir::Stmt* stmt = nullptr;
  const ir::Variable* variable = nullptr;
  const Term* term = nullptr;
  std::size_t field = 0;
  std::shared_ptr<const ParallelLoop> loop{};
  const LoopCell* cell = nullptr;
  std::shared_ptr<const analysis::Effects> effects{};  // Of `stmt`.
  analysis::Leaf part{};
  bool can_fail = false;  // It holds an assertion that the host cannot rule out.
};

struct KernelPlan {
  ir::Location location{};
  std::size_t rank = 0;                        // How many loop counters it takes.
  std::shared_ptr<const ParallelLoop> loop{};  // If it runs that loop's iterations.
  std::vector<Action> actions{};
  bool passes_pointers = false;  // Through the frame.
  unsigned chain_bits = 0;       // If it runs a split loop's chain: the widest value in that.
};

// The strategy for a loop, and why those before it in the list do not apply.
struct Decision {
  ir::Location location{};
  std::string_view strategy{};  // Empty if none does.
  std::vector<std::pair<std::string_view, std::string>> refusals{};
};

// A loop that the user hears of: it has a kernel, or an objection keeps it on one group.
struct LoopOutcome {
  ir::Location location{};
  double weight = 0;
  bool is_minor = false;  // Its trip count is a small constant, or it only works out a number.
  bool holds_loop = false;
  bool may_be_tail = false;  // It is scalar code that data ends, from where data has led.
  bool is_fed = false;       // It has an objection, but other kernels load and store for it.
  std::shared_ptr<const ParallelLoop> loop{};
  std::optional<ir::Diagnostic> objection{};
  bool reorders_floats = false;
};

struct Plan {
  const wrap::Call* call = nullptr;
  std::vector<Decision> decisions{};
  std::vector<LoopOutcome> outcomes{};
  std::optional<ir::Diagnostic> setback{};  // What put the whole call on one group, if no loop did.
  std::vector<KernelPlan> kernels{};
  Schedule schedule{};
};

// The call stays as it is. `program` only holds the copies that strategies have judged.
Plan plan_call(ir::Program& program, const wrap::Call& call, bool may_reassociate);

}  // namespace avx2cuda::choose
