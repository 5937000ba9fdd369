// Follows a call's regions with a symbolic run, and turns them into tasks.
//
// A path is a value. To try something, fork it; then append the fork, or drop it.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "analysis/executor/executor.h"
#include "analysis/loops/extents.h"
#include "choose/plan.h"

namespace avx2cuda::choose {

// The parallel loops around a path.
struct Nest {
  unsigned rank = 1;
  unsigned vouched_levels = 0;  // Of the loops inside it.
  bool rests_on_promise = false;
  TermList written_roots{};
  TermList inspected_roots{};  // An inspector shows that no iterations meet where they lead.
  bool writes_inspected_roots = false;
};

struct Path {
  State state{};  // At its end.
  std::optional<Nest> nest{};
  const ir::Variable* has_left = nullptr;  // Of the innermost loop that the host runs.
  const Term* fence = nullptr;             // The last one that it is sure to have passed.
  // If it follows a rewritten nest: the source's loop, which is what a failed check must run.
  const ir::Stmt* stands_for = nullptr;

  Tasks tasks{};
  std::vector<Decision> decisions{};
  std::vector<LoopOutcome> outcomes{};
  bool has_parallel_loop = false;
  bool has_long_parallel_loop = false;
  bool uses_heap = false;  // In steps of the host.
  bool steers = false;     // The host takes a branch in it that may end a loop.

  [[nodiscard]] Path fork() const { return {state, nest, has_left, fence, stands_for}; }
  void append(Path later);
  // Takes what was found in a path that becomes part of a task, and gives its tasks.
  Tasks absorb(Path inner);
};

// What later code needs of loops, by their statements.
struct Needs {
  // A variable that only some iterations write is read after the loop,
  std::set<const ir::Stmt*> marks{};
  // and it is no flag that they set to one constant.
  std::map<const ir::Stmt*, std::string> last_values{};
  // Those of a split loop that are read after it.
  std::set<std::pair<const ir::Stmt*, const ir::Variable*>> temporaries{};
  // Its iterations hand values from one of their parts to another, or to the code after the loop.
  std::set<const ir::Stmt*> whole_iterations{};
  // With a search there, parallel kernels would get pointers to copies that have gone.
  std::set<const ir::Stmt*> unsearched{};
  bool tries_each_loop = false;  // Running the whole function in order would cost too much.
  bool may_fetch = false;        // Otherwise the main work would run on one group.
  bool never_fetches = false;    // A call might be refused when some of it has run.
  // They reach a result, or a parallel loop follows some that no inspector can.
  bool keeps_loaded_pointers = false;
  bool stays_whole = false;  // Attempts would take the address of a variable through the frame.

  [[nodiscard]] bool attempts() const { return tries_each_loop && !stays_whole; }

  // False if that adds nothing.
  bool add(const Needs& more);
};

// What stays the same during one pass over a call.
class Pass {
 public:
  Pass(ir::Program& program, const wrap::Call& whole, bool reassociates, const Needs& known,
       analysis::Peeks& all_peeks);

  const wrap::Call& call;
  const bool may_reassociate;
  const Needs& needs;
  analysis::Peeks& peeks;
  ir::Builder scratch;
  Schedule schedule;  // Without steps.
  Terms& terms = *schedule.terms;
  analysis::UserExtents extents;
  Path start;
  // The roots of blocks that a round hands to the next, to which they are like loaded pointers.
  TermList carried_blocks;

  // The root of the scratch memory that the call's split loops use in turn.
  static constexpr std::int64_t kTapeBytes = std::int64_t{4} << 20;
  const Term* tape();
  // Likewise for the memory of which each iteration of a loop has a part to itself.
  static constexpr std::int64_t kSlotsBytes = std::int64_t{32} << 20;
  const Term* slots();

  // Stands at the end of the path, until it is asked for again.
  analysis::Executor& executor_at(const Path& path);
  void set(Path& path, const ir::Variable& variable, analysis::Bytes bytes, const Term* value);
  // Makes a cell data, as it is where the host's rounds hand it on.
  void forget(Path& path, const LoopCell& cell);
  void give(Path& path, const ir::Variable& variable, const Term* value);

 private:
  void add_extent(const wrap::Extent& extent);

  analysis::Executor executor_{terms, peeks};
};

const Term* value_of(Terms& terms, const State& state, const ir::Variable& variable);

void follow(Pass& pass, const wrap::Regions& regions, Path& path);
void run_whole(Pass& pass, const ir::Stmt& stmt, Path& path);
// Makes the value of an integer known, by waiting for it if need be. False if the host cannot.
bool fetch(Pass& pass, const ir::Variable& variable, const ir::Location& location, Path& path);
// Sets the branch's condition, and its flags if the host cannot take it. `negation` declares the
// opposite of `flag`.
std::array<Path, 2> fork_on(Pass& pass, const ir::Variable& flag, const ir::Stmt& negation,
                            Branch& branch, Path& path);
// The sides are forks of the path.
void join(Pass& pass, Branch branch, std::array<Path, 2> sides, Path& path);

}  // namespace avx2cuda::choose
