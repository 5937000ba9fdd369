// What the printers know about a whole program.
#pragma once

#include <vector>

#include "emit/alignment.h"
#include "emit/forms.h"
#include "emit/inventory.h"
#include "emit/type_names.h"
#include "emit/variable_uses.h"

namespace avx2cuda::emit {

class Context {
 public:
  using Functions = std::vector<const ir::Function*>;

  Context(const Functions& entries, const Functions& extra_functions);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

 private:
  const Functions defined_;  // The entries and all that anything calls, callees first.
  const Functions all_;

 public:
  const Forms forms;
  const Alignments alignments;
  const VariableUses uses;
  const Inventory inventory;
  const TypeNames types;
  // For kernels, whose own members and types could hide the user's.
  const TypeNames qualified_types;
};

}  // namespace avx2cuda::emit
