#include "choose/independence.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Path.h>

#include "analysis/loops/sampling.h"
#include "ir/jumps.h"

namespace avx2cuda::choose {
namespace {

using analysis::Extreme;
using analysis::Reduction;

constexpr const char* kBatchRemedy =
    "if you make many such calls, --batch spreads them over the GPU";

ir::Diagnostic objection(const std::string& id, const ir::Location& loop,
                         const ir::Location& location, const std::string& cause,
                         const std::string& remedy = kBatchRemedy) {
  // A place in a library's helper would tell the user little.
  const bool is_near = location.file == loop.file && location.line >= loop.line;
  return {.id = id,
          .severity = ir::Severity::Warning,
          .location = is_near ? location : loop,
          .message =
              cause + ", so the loop at line " + std::to_string(loop.line) + " runs on one group",
          .remedy = remedy};
}

class Judge {
 public:
  Judge(const ir::Stmt& loop, const LoopSummary& summary) : loop_(loop), summary_(summary) {}

  [[nodiscard]] std::optional<ir::Diagnostic> check_values(const Independence& found) const {
    for (const LoopCell& cell : summary_.cells) {
      if (cell.role != LoopCell::Role::Other || is_vouched_for(cell)) continue;
      const bool is_observed = llvm::is_contained(summary_.body.observed, cell.carried);
      if (is_observed || (summary_.builds_on_itself(cell) && !is_reduced(cell, found.reductions))) {
        return carried(is_observed ? cell : culprit_behind(cell),
                       "is carried from one iteration to the next", kBatchRemedy);
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<ir::Diagnostic> check_repeats(const Independence& found) const {
    for (const Reduction& reduction : found.reductions) {
      const LoopCell& cell = *reduction.cell;
      const bool repeats_body =
          reduction.extreme &&
          (reduction.extreme->may_run_again() || reduction.extreme->watch == Extreme::Watch::Probe);
      if (repeats_body && summary_.body.writes_memory) {
        return carried(cell,
                       "treats NaN in a way that can be split among groups only if no iteration "
                       "reads what it stores",
                       "compare with > or <, and blend both the value and what goes with it; or, " +
                           std::string(kBatchRemedy));
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<ir::Diagnostic> check_order(const Independence& found) const {
    for (const Reduction& reduction : found.reductions) {
      if (reduction.reorders_floats() &&
          !llvm::is_contained(loop_.promise.reductions, reduction.cell->variable)) {
        return carried(*reduction.cell,
                       "accumulates floating-point numbers in an order that only --reassociate "
                       "lets the port change",
                       "pass --reassociate if a result that is rounded differently will do");
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<ir::Diagnostic> check_count() const {
    if (summary_.count != nullptr && summary_.count->is_known()) {
      if (!summary_.has_other_exits) return std::nullopt;
      return early_exit();
    }
    return objection("loop-trip-count", loop_.location, loop_.location,
                     "the number of iterations does not follow from the arguments");
  }

  [[nodiscard]] std::optional<ir::Diagnostic> check_memory(const Footprints& accesses) const {
    const TermList written = written_roots(accesses);
    const Footprint* culprit = nullptr;
    for_each_access(accesses, [&](const Footprint& access) {
      const bool meets_write = llvm::any_of(access.base->bases, [&](const Term* root) {
        return llvm::is_contained(written, root) ||
               (root->is(TermKind::Foreign) && !written.empty());
      });
      if (access.offset == nullptr && meets_write && (culprit == nullptr || access.writes))
        culprit = &access;
    });
    if (culprit == nullptr) culprit = find_dependence(summary_.count, summary_.depth, accesses);
    if (culprit == nullptr) return std::nullopt;

    const Term* root = culprit->base->bases[0];
    const std::string name =
        root->is(TermKind::Foreign) ? "memory behind a loaded pointer" : "'" + root->text + "'";
    if (!culprit->is_indirect) {
      return objection("loop-carried-memory", loop_.location, culprit->location,
                       "one iteration writes a part of " + name + " that another reads or writes");
    }
    const std::string option = "--parallel " +
                               llvm::sys::path::filename(loop_.location.file).str() + ":" +
                               std::to_string(loop_.location.line);
    return objection(
        "loop-indirect-access", loop_.location, culprit->location,
        "without --parallel, iterations may meet in " + name + ", at places that depend on data",
        "if they never do, pass " + option +
            " or write '#pragma avx2cuda parallel' before the loop");
  }

  [[nodiscard]] ir::Diagnostic early_exit() const {
    return objection("loop-early-exit", loop_.location, loop_.location,
                     "an iteration may leave it early");
  }

 private:
  // An accumulator is not to blame for taking in another value that is carried.
  [[nodiscard]] const LoopCell& culprit_behind(const LoopCell& cell) const {
    const auto input = llvm::find_if(summary_.cells, [&](const LoopCell& other) {
      return other.role == LoopCell::Role::Other && cell.end->depends_on(other.carried) &&
             !other.end->depends_on(cell.carried);
    });
    return input != summary_.cells.end() ? *input : cell;
  }

  // The analysis cannot tell a scratch array from one that carries values.
  [[nodiscard]] bool is_vouched_for(const LoopCell& cell) const {
    return loop_.promise.given &&
           (cell.type == nullptr || llvm::is_contained(loop_.promise.privates, cell.variable));
  }

  [[nodiscard]] ir::Diagnostic carried(const LoopCell& cell, const std::string& what,
                                       const std::string& remedy) const {
    return objection("loop-carried-value", loop_.location, cell.location,
                     "'" + cell.variable->source().name + "' " + what, remedy);
  }

  const ir::Stmt& loop_;
  const LoopSummary& summary_;
};

}  // namespace

bool is_reduced(const LoopCell& cell, const std::vector<Reduction>& reductions) {
  return llvm::any_of(reductions, [&](const Reduction& reduction) {
    return reduction.cell == &cell ||
           (reduction.extreme && llvm::is_contained(reduction.extreme->payloads, &cell));
  });
}

Independence judge_loop(Terms& terms, const ir::Stmt& loop, const LoopSummary& summary,
                        const Footprints& accesses, bool may_reassociate, bool is_vouched_for,
                        bool is_repeatable) {
  const Judge judge(loop, summary);
  Independence found{.reductions = find_reductions(terms, summary)};
  found.objection = judge.check_values(found);
  if (!found.objection && !is_repeatable) {
    found.objection = judge.check_repeats(found);
    found.repeats_stores = found.objection.has_value();
  }
  if (!found.objection) found.objection = judge.check_count();
  if (!found.objection) {
    const std::optional<ir::Diagnostic> memory = judge.check_memory(accesses);
    found.rests_on_promise = memory && is_vouched_for;
    found.meets_in_memory = memory && !is_vouched_for;
    if (found.meets_in_memory) found.objection = memory;
  }
  if (!found.objection && find_escaping_goto(loop) != nullptr) found.objection = judge.early_exit();
  // Last, so that --reassociate is suggested only where it would be enough.
  if (!found.objection && !may_reassociate) found.objection = judge.check_order(found);
  return found;
}

std::optional<ir::Diagnostic> objection_beyond_values(const ir::Stmt& loop,
                                                      const LoopSummary& summary,
                                                      const Footprints& accesses) {
  const Judge judge(loop, summary);
  if (auto found = judge.check_count()) return found;
  if (auto found = judge.check_memory(accesses)) return found;
  return find_escaping_goto(loop) != nullptr ? std::optional(judge.early_exit()) : std::nullopt;
}

ir::Diagnostic host_work_objection(const ir::Location& loop, const ir::Location& work) {
  return objection("loop-host-work", loop, work,
                   "an iteration may allocate or free memory, throw or call host code",
                   "move that out of the loop");
}

ir::Diagnostic conditional_write_objection(const std::string& name, const ir::Location& loop) {
  return objection(
      "loop-carried-value", loop, loop,
      "'" + name + "' is read after the loop, and its value depends on earlier iterations");
}

}  // namespace avx2cuda::choose
