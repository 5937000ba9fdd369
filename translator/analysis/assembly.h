// Puts kernels together from the pieces of a function that each of them needs.
//
// A piece with effects runs once, in its home kernel. Any other is replayed in each kernel that
// needs its values, so most of a prologue costs no launch. Pieces run in the order of their making.
#pragma once

#include <llvm/ADT/SetVector.h>

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "analysis/builder.h"
#include "analysis/schedule.h"

namespace avx2cuda::analysis {

// Why a value cannot be had, and what the next attempt at a plan must do without.
struct Obstacle {
  enum class Kind : std::uint8_t {
    ParallelLoop,  // The loop leaves `variable` to whichever iteration last wrote it.
    SpreadNest,    // An iteration of the loop cannot be split among kernels.
    LocalAddress,  // `variable` holds the address of a local variable.
  };

  Kind kind = Kind::LocalAddress;
  ir::Location loop{};
  const ir::Variable* variable = nullptr;
};

struct Piece {
  Actions actions{};
  std::vector<const Piece*> needs{};  // In the same kernel. A null one is an undefined value.
  Kernel* home = nullptr;

  // For a piece that loads a value from the frame.
  std::vector<const Piece*> stores{};  // What puts it there.
  const Piece* original = nullptr;     // What stands in for it in the kernel of its one store.
  bool carries_pointer = false;
  std::optional<Obstacle> obstacle{};

  // Set by the Assembly.
  unsigned order = 0;
  bool is_free = true;  // It needs nothing from another kernel.
};

class Assembly {
 public:
  explicit Assembly(Builder& builder) : builder_(builder) {}

  Piece* add(Piece piece);
  // A variable that lives between pieces, so that kernels declare it as they need it.
  void share(const ir::Variable& variable) { shared_.insert(&variable); }
  [[nodiscard]] bool is_shared(const ir::Variable& variable) const {
    return shared_.contains(&variable);
  }

  [[nodiscard]] llvm::ArrayRef<const ir::Variable*> shared() const { return shared_.getArrayRef(); }

  // Gives each kernel the actions of its pieces, among these and what they need.
  std::optional<Obstacle> assemble(const std::vector<const Piece*>& wanted);
  [[nodiscard]] bool frame_holds_pointers() const { return frame_holds_pointers_; }

  // The same actions, with a declaration before the first use of each variable that they do not
  // declare.
  Actions declared(const Actions& actions);

 private:
  Builder& builder_;
  std::deque<Piece> pieces_;
  llvm::SetVector<const ir::Variable*> shared_;
  bool frame_holds_pointers_ = false;
};

Actions actions_of(const Statements& statements);

}  // namespace avx2cuda::analysis
