// How each kernel gets the values that it needs: by a replay, from the host, or through the frame.
//
// An action with effects runs once, in its home kernel. Any other is replayed in each kernel that
// needs its values, so most of a prologue costs no launch. Actions run in the order of their
// making.
#pragma once

#include <llvm/ADT/MapVector.h>

#include <deque>

#include "choose/path.h"

namespace avx2cuda::choose {

// An action, and what it needs.
struct Route {
  Action action{};
  std::vector<const Route*> needs{};  // In the same kernel. A null one is an undefined value.
  std::optional<std::size_t> home{};

  // For an action that loads from the frame.
  std::vector<const Route*> stores{};  // What puts the value there.
  const Route* original = nullptr;     // What stands in for it in the kernel of its one store.
  bool carries_pointer = false;
  bool carries_local_address = false;
  // The frame cannot have the value while this loop is parallel, or while it is a nest.
  const ir::Stmt* parallel_loop = nullptr;
  const ir::Stmt* nest = nullptr;
  const ir::Stmt* lost_in = nullptr;  // See Lose.

  // Set by `add`.
  std::size_t order = 0;
  bool is_free = true;  // It needs nothing from another kernel.
};

// What the actions that are in use ask for.
struct Demands {
  bool frame_holds_pointers = false;
  Needs needs{};                                // Beyond what the tasks allow.
  const ir::Variable* local_address = nullptr;  // It would carry one from a kernel to another.
};

class Routes {
 public:
  using Definitions = llvm::MapVector<const ir::Variable*, const Route*>;

  // If it `prefers_giving`, kernels get all that the host knows from there. They would otherwise
  // replay the library code that has led to it, with its checks.
  Routes(Terms& terms, bool prefers_giving) : terms_(terms), prefers_giving_(prefers_giving) {}

  std::vector<const Route*> guards;  // Of the branches around, which kernels must test.
  const ir::Stmt* nest = nullptr;    // The innermost one around.

  Route* add(Route route);
  [[nodiscard]] bool is_defined(const ir::Variable* variable) const {
    return definitions_.contains(variable);
  }
  [[nodiscard]] const Route* definition(const ir::Variable* variable) const {
    return definitions_.lookup(variable);
  }
  [[nodiscard]] std::vector<const Route*> definitions(const ir::Variables& variables) const;

  void define(const ir::Variable* variable, const Route* route);
  // The host gives the value instead, if it knows it and the route would need another kernel.
  void define(const ir::Variable* variable, const Route* route, const State& state);
  // False if the host does not know the value.
  bool give(const ir::Variable* variable, const State& state);
  void define_results(const Route* route, const std::vector<Result>& results, const State& state);

  // From a new field of the frame, which has no stores yet.
  Route load(const ir::Variable* variable, const State& state);
  void add_store(Route& load, std::size_t kernel, std::vector<const Route*> needs,
                 const Term* condition = nullptr);

  // Definitions can be taken back. Of the variables from before the mark, it gives those changed.
  [[nodiscard]] std::size_t mark() const { return history_.size(); }
  Definitions return_to(std::size_t mark);

  // Gives each kernel its actions: those that are wanted, and all that they need.
  static Demands assemble(const std::vector<const Route*>& wanted,
                          std::vector<KernelPlan>& kernels);

 private:
  bool give_members(const ir::Variable* variable, const State& state);
  const Route* with_given_pointers(const Route* load, const State& state);

  Terms& terms_;
  bool prefers_giving_;
  std::deque<Route> routes_;
  llvm::DenseMap<const ir::Variable*, const Route*> definitions_;
  std::vector<std::pair<const ir::Variable*, std::optional<const Route*>>> history_;
  std::size_t fields_ = 0;
};

}  // namespace avx2cuda::choose
