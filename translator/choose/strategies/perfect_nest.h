// Loops that hold nothing but each other, and statements that write no memory.
#pragma once

#include "choose/strategy.h"

namespace avx2cuda::choose {

struct NestLevel {
  const ir::Stmt* loop = nullptr;
  std::shared_ptr<const LoopSummary> summary{};
  // What an iteration runs around the next level's loop. The first includes its initialisation.
  ir::Statements before{};
  ir::Statements after{};
};

// From the site's loop inwards. Each level has a known count, hands only its own counters from one
// iteration to the next, and leaves nothing in a variable for the code after the site.
std::vector<NestLevel> perfect_nest(const Site& site);

}  // namespace avx2cuda::choose
