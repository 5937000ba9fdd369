// The stage `wrap`: what one call of a host entry does, as code of its own.
#pragma once

#include <memory>
#include <vector>

#include "wrap/region.h"
#include "wrap/scratch.h"

namespace avx2cuda::wrap {

// What `--extent` says of a parameter, or of a member.
struct Extent {
  ir::Node pointer = nullptr;
  const ir::Variable* start = nullptr;  // In a batch: the parameter, as the current item gets it.
  ir::Node elements = nullptr;
};

struct Call {
  const ir::Entry* entry = nullptr;
  bool is_batch = false;
  ir::Variables parameters{};
  const ir::Variable* result = nullptr;  // Null if there is none.
  std::vector<Extent> extents{};

  const ir::Stmt* statement = nullptr;   // Calls the function, or loops over a batch's items.
  Regions regions{};                     // The same code.
  const ir::Stmt* stray_jump = nullptr;  // A `goto` that keeps the function from being divided.

  // The same call, but that `regions` have these arrays in memory that all groups share.
  std::shared_ptr<const Call> with_scratch{};
  std::vector<Scratch> scratch{};

  // If the function reads or sets the floating-point modes: them, and their parts as the call
  // begins.
  const ir::Variable* modes = nullptr;
  ir::Variables callers_modes{};
  bool sets_modes = false;
  const ir::Stmt* mode_check = nullptr;  // If it may restore them: fails unless it has.
};

// For each entry that the host can call: one call, and then its batch if it has one.
std::vector<Call> wrap_entries(ir::Program& program);

}  // namespace avx2cuda::wrap
