// The few kinds of work out of which strategies put a call together.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "analysis/loops/reduction.h"
#include "choose/schedule.h"

namespace avx2cuda::carry {
struct Plan;
}

namespace avx2cuda::choose {

using analysis::LoopCell, analysis::LoopSummary;

struct LoopCode;
struct Task;
class Workshop;
// Clang allows no default initialiser for a member of this type while Task is incomplete.
using Tasks = std::vector<Task>;

struct Result {
  const ir::Variable* variable = nullptr;
  bool is_whole = false;  // Nothing of its earlier value is left.
};

// What an inspector is to do for some code.
struct Inspection {
  TermList roots{};  // It describes all accesses through these. One may be the foreign base.
  Footprints footprints{};
  bool writes = false;  // A parallel loop's iterations do, through those roots.
  // If it writes: the same, with checks that the iterations of its inner loops do not meet either.
  Footprints with_inner_loops{};
};

// A statement, as it stands.
struct Run {
  const ir::Stmt* stmt = nullptr;
  std::shared_ptr<const analysis::Effects> effects{};
  ir::Variables uses{};
  std::vector<Result> results{};
  Inspection inspection{};
  bool ends_soon = false;      // It resumes a loop where a search has stopped.
  bool is_chain = false;       // Of a split loop.
  bool is_replayable = false;  // Each kernel that needs its results may run it again.
  State after{};
};

// A variable gets a value that the host computes.
struct Give {
  const ir::Variable* variable = nullptr;
  const Term* value = nullptr;
};

// The host waits for the value of an integer, which it then knows as `value`.
struct Fetch {
  ir::Location location{};
  const ir::Variable* variable = nullptr;
  const Term* value = nullptr;
};

// The host allocates a block, whose address it then knows.
struct Allocate {
  const ir::Expr* call = nullptr;
  const Term* bytes = nullptr;
  const Term* alignment = nullptr;
  const Term* address = nullptr;
  const Term* root = nullptr;
};

struct Release {
  const ir::Expr* call = nullptr;
  const Term* block = nullptr;
  const Term* alignment = nullptr;
};

// What the host reads after this, it may wait for.
struct Fence {
  const Term* term = nullptr;
};

struct Require {
  Footprints requirements{};
};

// A loop has left no right value in a variable. If later code wants one, the plan is made again.
struct Lose {
  const ir::Stmt* loop = nullptr;
  const ir::Variable* variable = nullptr;
};

// The call checks that these do not conflict. Other tasks make the accesses.
struct Check {
  ir::Location location{};
  Footprints footprints{};
};

// The host takes the branch, unless each side has a flag. Then it launches both, and each kernel
// tests the flag of its side. With no condition, it is a loop that the host tries to spread, and
// the same loop in order.
struct Branch {
  ir::Location location{};
  const Term* condition = nullptr;
  ir::Variables flags{};
  bool is_quiet = false;  // The second side spreads the loop too.
  std::array<Tasks, 2> sides;
  State after{};
};

// A loop that the host runs around its launches.
struct Rounds {
  ir::Location location{};
  std::vector<HostVariable> host_variables{};
  ir::Variables carried{};  // All that a round may change.
  State start{};
  Tasks before_test;
  const Term* condition = nullptr;
  Tasks after_test;
  bool goes_through_slabs = false;  // Each round runs many iterations of the source's loop.
};

// Makes a loop's iterations only tell whether they are complete.
struct Search {
  const ir::Variable* goes_on = nullptr;   // As each leaves it.
  const ir::Variable* complete = nullptr;  // Gets the number of those before the first that is not.
  const Term* fetched = nullptr;           // The same, if the host waits for it.
  State after{};
};

// Makes a block look for the iterations that change something, and run those in order.
struct Skim {
  ir::Variables state{};
  ir::Statements trial{};                 // Of an iteration. It writes only the next two.
  ir::Variables addresses{};              // From which its loads were last made, if it `is_real`.
  const ir::Variable* is_real = nullptr;  // The iteration is the next one.
  const ir::Variable* is_idle = nullptr;  // A reference to the result.
};

// Makes iterations write records in place of their updates.
struct Scatter {
  ir::Variables accumulators{};           // Variables that take updates too.
  const ir::Variable* records = nullptr;  // Where those of an iteration begin,
  const ir::Variable* made = nullptr;     // and how many it has made.
  bool has_wide_records = false;
  // See <avx2cuda/scatter.h>.
  std::uint64_t forms = 0;
  std::uint64_t common_forms = ~std::uint64_t{0};
  std::int64_t fixed_records = 0;
  ir::Statements recording{};
  ir::Statements counting{};
};

// Makes passes guess the loop's `reductions`, and then prove them. See <avx2cuda/residues.h>.
struct Residues {
  std::int64_t modulus = 0;
  std::int64_t least_leaf = 1;
};

// What a loop is to the source's.
enum class Part : std::uint8_t { Whole, Chain, BesideChain };

// The complete iterations of a loop, all at once.
struct ParallelLoop {
  const ir::Stmt* source = nullptr;
  const ir::Stmt* stmt = nullptr;  // The same, or what a strategy has made of it.
  std::shared_ptr<const LoopSummary> summary{};
  Footprints accesses{};                   // Those of the summary, resolved.
  Footprints checks{};                     // Made-up accesses, which the real ones must miss.
  std::optional<Footprints> footprints{};  // If they stand for those of the summary.
  std::map<const LoopCell*, const Term*> final_values{};  // If they tell more than the summary.
  Inspection inspection{};
  TermList guard{};
  // If its count varies within a nest: how many iterations are launched, and what each must test.
  const Term* most = nullptr;
  const ir::Variable* is_within_count = nullptr;
  bool rests_on_promise = false;
  bool is_rearranged = false;  // It is a level of a nest that stands for `source`.
  Part part = Part::Whole;
  State after{};

  // Either an iteration is divided as the whole call is, or it is one group's work.
  Tasks iteration;
  LoopCode (*build)(const ParallelLoop&, Workshop&) = nullptr;

  // What the groups keep shares of. These are joined to the values from before the loop.
  std::vector<analysis::Reduction> reductions{};
  // If there is one, the shares are instead its cells themselves, which groups hand on.
  std::shared_ptr<const carry::Plan> carries{};
  std::optional<Search> search{};
  // With one of these, the shares lie in the frame. For the first two, a Check has dealt with the
  // accesses.
  std::optional<Skim> skim{};
  std::optional<Scatter> scatter{};
  std::optional<Residues> residues{};
  bool may_run_again = false;   // In order, while they are joined.
  const Term* mxcsr = nullptr;  // For the arithmetic of that, if the function sets its own modes.

  [[nodiscard]] const Term* launched() const { return most != nullptr ? most : summary->count; }
  [[nodiscard]] bool has_runner() const { return skim || scatter || residues; }
};

struct Task {
  std::variant<Run, Give, Fetch, Allocate, Release, Fence, Require, Lose, Check, Branch, Rounds,
               std::shared_ptr<const ParallelLoop>>
      work;
};

}  // namespace avx2cuda::choose
