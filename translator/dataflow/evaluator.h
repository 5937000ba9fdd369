// The evaluator behind evaluate.h. It leaves integers, pointers and trip counts to the executor.
#pragma once

#include <llvm/ADT/MapVector.h>

#include "analysis/executor/executor.h"
#include "dataflow/bounds.h"
#include "dataflow/evaluate.h"
#include "dataflow/interior.h"
#include "dataflow/iteration.h"
#include "dataflow/object.h"
#include "wrap/restructure.h"

namespace avx2cuda::dataflow {

class Evaluator {
 public:
  Evaluator(ir::Program& program, Terms& terms, const Surroundings& surroundings, Dataflow& flow);

  void run_kernel(const KernelFunction& kernel);
  std::vector<Iteration::Cell> run_iteration(const ir::Stmt& code,
                                             const analysis::LoopSummary& summary);
  [[nodiscard]] const ir::Location& place_reached() const { return make_.here; }

 private:
  using Variables = llvm::MapVector<const ir::Variable*, Object>;

  // Statements.
  Object input(const ir::Type& type, const Binding& binding);
  Object from_before(const ir::Variable& variable, const analysis::State& state);
  void run(const ir::Stmt& stmt);
  void run(const std::optional<ir::Statements>& list);
  // Runs both sides. What they give is chosen by the condition, like the variables.
  Object fork(Node* condition, const std::function<Object()>& then,
              const std::function<Object()>& otherwise);
  Object call(const ir::Function& function, const std::vector<Object>& arguments);

  // Loops.
  analysis::LoopSummary summarize(const ir::Stmt& loop);
  void run_loop(const ir::Stmt& loop);
  void unroll(const ir::Stmt& loop, const ir::Statements& iteration,
              std::optional<std::int64_t> count);
  void unroll_to_bound(const ir::Stmt& loop, const ir::Statements& iteration, std::int64_t done);
  void roll(const ir::Stmt& loop, const ir::Statements& iteration,
            const analysis::LoopSummary& summary, const Term* count);

  // Expressions.
  Object value(const ir::Expr& expr);
  Node* single(const ir::Expr& expr);
  Node* operate(const ir::Expr& expr, const Nodes& operands);
  Object aggregate(const ir::Expr& expr);
  Object update(const ir::Expr& expr);
  Object builtin(const ir::Expr& expr);
  // Null unless the host can compute it.
  Node* known(const Term* term, const ir::Type* type);

  // Memory.
  Node* place(const ir::Expr& expr);
  Node* displaced(Node* pointer, Node* index, std::int64_t scale);
  Node* displaced(Node* pointer, std::int64_t bytes);
  // The variable and the offset, if it points into one.
  std::optional<std::pair<Object*, std::int64_t>> local_at(const Node* pointer, std::int64_t bytes);
  Object load(Node* pointer, const ir::Type& type);
  Object load_typed(Node* pointer, const ir::Type& type);
  void store_typed(Node* pointer, const ir::Type& type, const Object& value);
  const Term* term_of(const Node& pointer);
  const Term* peeked_pointer(const Node& place, const ir::Type& type);
  Node* load_single(Node* pointer, const ir::Type* type);
  Node* load_constant(Node* pointer, const ir::Type* type);
  void store(Node* pointer, const ir::Type& type, const Object& value);
  Object access(const ir::Expr& expr, const Nodes& operands);
  void copy_bytes(const ir::Expr& expr);

  Dataflow& flow_;
  Maker maker_;
  ir::Builder& make_;
  Terms& terms_;
  const TermList& peeks_;
  Interior interior_;
  Bounds bounds_;
  analysis::Peeks all_peeks_;
  analysis::Executor executor_;
  wrap::Restructurer restructurer_;
  Variables variables_;
  std::map<const ir::Variable*, const ir::Constant*> constants_;
  Node* condition_ = nullptr;  // Under which this point is reached, within the innermost loop.
  std::size_t steps_ = 0;
  bool has_laps_ = false;
  // In an iteration of a source's loop, addresses are values like any other, and no loop stays one.
  bool is_iteration_ = false;
  TermList roots_;                       // Of such an iteration's accesses.
  std::map<const Node*, Node*> loaded_;  // Since the last store, by pointer, under no condition.
  bool is_aligned_ = false;              // The access at hand is, as its type requires.
};

// A local variable has no address any more. Throws Declined if a node needs one.
void check_pointers(const Node& node, std::set<const Node*>& seen);

}  // namespace avx2cuda::dataflow
