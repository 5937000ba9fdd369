// What the text of some code does with variables. That is all, unless their addresses are taken.
#pragma once

#include <set>

#include "choose/strategy.h"

namespace avx2cuda::choose {

using VariableSet = std::set<const ir::Variable*>;

bool meet(const VariableSet& a, const VariableSet& b);

struct Mentions {
  VariableSet all, written, addressed, declared;
  bool touches_memory = false;

  void add(const ir::Stmt& stmt);
  // All but that loop and its initialisation.
  void add_around(const wrap::Regions& regions, const wrap::Region& left_out);

  static Mentions in(const ir::Stmt& stmt);
};

// By the variables from before the loop that it reads.
VariableSet variables_pointed_to(const Site& site);

bool leaves_or_is_entered(const ir::Stmt& stmt);

}  // namespace avx2cuda::choose
