// Calls of functions that are still being lowered.
//
// Such a call goes to a stand-in, which gets a stack of its own once all of the cycle is lowered.
// The outermost call stays an ordinary one, so its loops can be spread.
#pragma once

#include "frontend/lower/unit.h"

namespace avx2cuda::frontend {

class Recursion {
 public:
  explicit Recursion(ir::Program& program) : program_(program) {}

  // The function itself, unless it is still being lowered.
  const ir::Function& callable(const LoweredFunction& callee);

  // For each function that has been lowered. If it closes a cycle whose functions have taken too
  // little for granted of each other, this gives them, and they must be lowered again.
  std::vector<const LoweredFunction*> finish(LoweredFunction& lowered);

 private:
  struct Traits {
    bool needs_host = false;
    bool may_throw = false;

    bool operator==(const Traits&) const = default;
  };

  void close(LoweredFunction& outermost);

  ir::Program& program_;
  std::vector<std::pair<const LoweredFunction*, ir::Function*>> stand_ins_;
  llvm::SetVector<const LoweredFunction*> waiting_;  // They lead to one of those.
  std::map<const clang::FunctionDecl*, Traits> traits_;
};

}  // namespace avx2cuda::frontend
