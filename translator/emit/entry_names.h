// The names and symbols of the host functions that are generated for one chosen function.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/planner.h"

namespace avx2cuda::emit {

enum class EntryKind : std::uint8_t { Call, Async, Batch };

struct HostFunction {
  EntryKind kind = EntryKind::Call;
  std::string name;    // Unqualified, without template arguments.
  std::string symbol;  // What the linker sees.
  bool replaces_original = false;
  // Else callers reach it through the source's own declaration.
  bool is_in_header = true;
  // The function's own, then those of `result` or `results`, and of `stream` or `count`.
  std::vector<std::string> parameter_names;
};

// Empty if the plan has no host entry.
std::vector<HostFunction> host_functions(const analysis::Plan& plan, const std::string& suffix);

}  // namespace avx2cuda::emit
