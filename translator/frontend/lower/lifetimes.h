// Runs what ends an object's life wherever control leaves its scope.
//
// Lowering puts marks among the statements. A life lasts from its mark to the end of that block.
#pragma once

#include "frontend/syntax/nodes.h"

namespace avx2cuda::frontend {

class Lifetimes {
 public:
  using Life = std::size_t;
  enum class Ends : std::uint8_t { Always, OnThrow };

  // The label of a `return` that passes an exception on.
  static constexpr const char* kThrowing = "throwing";

  explicit Lifetimes(Builder& make) : make_(make) {}

  Life add(const ir::Stmt& ending, Ends ends = Ends::Always);
  Life add(Node ending, Ends ends = Ends::Always) { return add(*make_.evaluate(ending), ends); }

  ir::Stmt* begin(Life life) { return mark("begin", life); }
  // For the rest of the block it is over, with its ending or without.
  ir::Stmt* end(Life life) { return mark("end", life); }
  ir::Stmt* drop(Life life) { return mark("drop", life); }
  static bool begins_one(const ir::Stmt* stmt);

  // `thrown` is the place of the flag, or null if nothing throws.
  const ir::Stmt* place_endings(const ir::Stmt& body, Node thrown);

 private:
  class Placer;
  struct Ending {
    const ir::Stmt* code;
    Ends ends;
  };

  ir::Stmt* mark(const char* what, Life life);

  Builder& make_;
  std::vector<Ending> endings_;
};

}  // namespace avx2cuda::frontend
