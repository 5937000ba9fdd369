// Runs code symbolically, through its callees, and records what it does.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "analysis/executor/habits.h"
#include "analysis/executor/peeks.h"
#include "analysis/loops/loop_summary.h"
#include "analysis/loops/strips.h"

namespace avx2cuda::analysis {

// Thrown where the run cannot go on. The function is then ported without analysis.
struct Unanalysable {
  ir::Location location{};
  std::string cause{};
};

class Executor {
 public:
  Executor(Terms& terms, Peeks& peeks) : terms_(terms), peeks_(peeks) {}

  State state;
  unsigned depth = 0;           // Of the loops whose counters are in scope.
  const Term* fence = nullptr;  // The last one: see Peeks.
  PointerFacts pointers;
  bool trusts_library =
      false;  // Outside loops, it makes premises of the standard library's checks.
  // It only looks for the cells of a loop whose allocations will be steps of the host.
  bool is_sketching = false;
  // Allocations succeed, and it makes premises of the library's checks inside loops too.
  bool has_slots = false;
  std::set<const Term*> never_null;  // Bases.
  // In a batch: for a root with `--extent`, the variable from which that counts.
  std::map<const Term*, const ir::Variable*> extent_starts;

  [[nodiscard]] std::uint64_t spent() const { return spent_; }
  [[nodiscard]] Time now() const { return time_; }

  // These start from `state`, and give the effects of that code alone.
  Effects execute(const ir::Stmt& stmt);
  const Term* value_of(const ir::Expr& expr);
  void set(const ir::Variable& variable, Bytes bytes, const Term* value);

  // For a loop whose initialisation has run. These leave `state` as it is.
  std::vector<LoopCell> written_cells(const ir::Stmt& loop);
  LoopSummary summarize(const ir::Stmt& loop);
  // Moves `state` past the loop's complete iterations.
  void skip_iterations(const LoopSummary& summary);

  void reveal(const Term* value);

  // From now on it slices for an inspector, which can load integers and pointers at any known
  // place, except through these roots.
  void inspect_all_but(TermList written) { unstable_ = std::move(written); }

 private:
  // A state that waits for the target of its jump: a keyword, a label or a case.
  struct Jump {
    State state{};
    std::uint64_t serial = 0;
  };
  static constexpr const char* kLoopEnd = "end of loop";
  using Jumps = std::map<std::string, Jump>;

  // A loop statement, or the statements between a label and the last jump back to it.
  struct Loop {
    const ir::Stmt* stmt = nullptr;
    std::span<const ir::Stmt* const> region{};
    // If there are any, the region holds these labels, and each round starts at any one of them.
    std::vector<const ir::Stmt*> starts{};
  };
  // How one iteration can end, besides by reaching the next.
  struct Exits {
    Jumps jumps{};
    State at_header{};  // Unreachable if the condition cannot fail.
    TermList header_conditions{};
    TermList last_conditions{};  // Of the test that ends an iteration of a `do` loop.
  };
  struct Place {
    const Term* pointer = nullptr;
    const ir::Expr* expr = nullptr;

    [[nodiscard]] bool is_bit_field() const {
      return expr->field != nullptr && expr->field->bit_width != 0;
    }
  };
  struct Loaded {
    const Term* value = nullptr;
    TermList guard{};
  };

  // Statements.
  void run(const ir::Stmt& stmt);
  void run_list(std::span<const ir::Stmt* const> list);
  void run_in_order(std::span<const ir::Stmt* const> list);
  void run_switch(const ir::Stmt& stmt);
  void declare(const ir::Variable& variable, const Term* value);
  void forget_since(std::size_t declarations);
  void jump(const std::string& target);
  void land(const std::string& target);
  void fork(const Term* condition, const std::function<void()>& then,
            const std::function<void()>& otherwise);
  // Unless a jump leaves the code, the paths through it add up to those that entered.
  void keeping_guard(const std::function<void()>& code);
  const Term* call(const ir::Expr& expr, const TermList& arguments);
  Effects recording(const std::function<void()>& code);
  void spend(const ir::Location& location);

  // Jumps into statements.
  [[nodiscard]] static std::string target_of(const ir::Stmt& label);
  // The targets in the statements that jumps are waiting for.
  [[nodiscard]] std::vector<std::string> awaited_in(std::span<const ir::Stmt* const> list) const;
  void pass_over(const ir::Variable& variable);
  // Runs a loop that jumps may enter midway, as well as from `state`.
  void enter_loop(const Loop& loop);
  // For the jumps that still wait for labels in statements that have been run.
  void run_again(std::span<const ir::Stmt* const> list);
  void jump_to_any(const std::vector<const ir::Stmt*>& labels);

  // Loops.
  void run_loop(const Loop& loop);
  Exits iterate(const Loop& loop, bool header_only = false, Jumps entering = {});
  void pass_on(Exits exits, State& after);
  bool unroll(const Loop& loop, std::int64_t most, bool only_if_worthwhile = false);
  Exits discover(const Loop& loop, LoopSummary& summary, Continuation& continuation);
  void keep_as_unforeseen(Exits exits, LoopSummary& summary);
  LoopSummary summarize(const Loop& loop);
  void record_loop(const ir::Location& location, const LoopSummary& summary);
  void leave_loop(const Loop& loop, const LoopSummary& summary);

  // Expressions.
  const Term* evaluate(const ir::Expr& expr);
  const Term* combine(const ir::Expr& expr, const TermList& operands);
  const Term* bits_of_quotient(const ir::Expr& expr);
  const Term* choose(const ir::Expr& expr);
  const Term* update(const ir::Expr& expr);
  const Term* aggregate(const ir::Expr& expr, const TermList& operands);
  const Term* extract(const ir::Expr& expr, const TermList& operands);
  const Term* unary(const ir::Expr& expr, const Term* operand);
  const Term* binary(ir::Op op, const ir::Type& type, const Term* a, const Term* b);
  const Term* convert(const Term* value, const ir::Type& from, const ir::Type& to);
  const Term* compare_pointers(ir::Op op, const Term* a, const Term* b);
  void relate(const Term* a, const Term* b, const Term* condition);
  bool span(const Term* a, const Term* b);
  const Term* displace(const Term* pointer, const ir::Type& type, ir::Op op, const Term* index);

  // Intrinsics and library functions.
  const Term* intrinsic(const ir::Expr& expr, const TermList& operands);
  const Term* whole_accesses(const ir::Expr& expr, const TermList& operands);
  const Term* masked_access(const ir::Expr& expr, const TermList& operands);
  const Term* gather(const ir::Expr& expr, const TermList& operands);
  const Term* builtin(const ir::Expr& expr, const TermList& operands);
  void copy_bytes(const ir::Expr& expr, const TermList& operands);

  // Calls that it does not follow.
  const Term* opaque_call(const ir::Expr& expr, const TermList& arguments);
  TermList bases_reached(const TermList& values, const ir::Location& location);

  // Work of the host.
  const Term* host_work(const ir::Expr& expr, const TermList& operands);
  void note_host_work(const ir::Location& location);
  bool is_ruled_out(const ir::Expr& call);
  const Term* is_not_null(const Term* pointer);  // Null unless `never_null` tells.

  // Memory.
  Place place(const ir::Expr& expr);
  const Term* load(const Place& place);
  void store(const Place& place, const Term* value);
  const Term* load(const Term* pointer, const ir::Type& type, const ir::Location& location);
  void store(const Term* pointer, const ir::Type& type, const Term* value,
             const ir::Location& location);
  const Term* load_local(const ir::Variable& variable, const Term* offset, const ir::Type& type,
                         const ir::Location& location);
  const Term* load_shared(const Term* pointer, const ir::Type& type, const ir::Location& location);
  // What the host or an inspector reads there; else null.
  const Term* peek(const Term* pointer, const ir::Type& type, const ir::Location& location);
  const Term* read_local(const ir::Variable& variable, Bytes bytes, const ir::Location& location);
  void write_local(const ir::Variable& variable, Bytes bytes, const ir::Type* type,
                   const Term* value, const ir::Location& location);
  // An access of which nothing is known but its place. A read gives data.
  const Term* touch(const Term* pointer, const Term* bytes, const Term* written, bool is_uncertain,
                    const ir::Location& location);
  void record_access(const Term* pointer, const Term* bytes, bool writes, bool is_uncertain,
                     const ir::Location& location);
  void note_stored(const Term* value, const ir::Location& location);
  void note_alignment(const Term* pointer, const ir::Type& type);
  void note_index(const ir::Variable& variable, const Term* offset, const Term* bytes);
  void observe(const TermList& terms);

  Terms& terms_;
  Peeks& peeks_;
  std::optional<TermList> unstable_;
  Effects effects_;
  Time time_ = 0;
  std::uint64_t spent_ = 0;
  Jumps jumps_;
  std::uint64_t jump_serial_ = 0;
  unsigned passes_ = 0;       // How many loops are being run for any iteration.
  unsigned discoveries_ = 0;  // How many of them only to find their cells.
  unsigned deepest_ = 0;      // The greatest `depth` within the loop that is being summarised.

  std::vector<const ir::Variable*> declared_;
  const ir::Variable* being_declared_ = nullptr;
  const ir::Variable* result_ = nullptr;
  std::map<const ir::Function*, ir::Variable> results_;
  std::map<const ir::Function*, Habits> habits_;
  std::map<const ir::Variable*, const Term*> constants_;
  // Loads since the last store, by pointer and size.
  std::map<std::pair<const Term*, std::uint64_t>, Loaded> loaded_;
  // What each loop wrote when it was last met, which is a good first guess.
  std::map<const ir::Stmt*, std::vector<LoopCell>> known_cells_;
  // The limit for each loop that was unrolled when it was last met, which saves its summary.
  std::map<const ir::Stmt*, std::int64_t> unrolled_;
};

}  // namespace avx2cuda::analysis
