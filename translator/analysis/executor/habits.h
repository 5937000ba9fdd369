// What a function and its callees may do to memory, as far as a look at each node can tell.
#pragma once

#include "ir/tree.h"

namespace avx2cuda::analysis {

// As far as the types tell.
bool may_point_into(const ir::Type& holder, const ir::Type& variable);

struct Habits {
  static Habits of(const ir::Function& function);

  // Whether a pointer into such a variable may be left in memory.
  [[nodiscard]] bool may_keep_pointer_to(const ir::Type& variable) const;

  bool writes = false;
  bool loads_pointers = false;
  bool converts_pointers = false;         // To integers.
  std::vector<const ir::Type*> stored{};  // The types with pointers that it writes.
  unsigned widest_vector = 0;             // In bits.
};

}  // namespace avx2cuda::analysis
