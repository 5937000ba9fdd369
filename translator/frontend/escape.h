// Follows the address of an object that the port keeps somewhere else than the source does: one
// under construction, which is then copied, a computed constant, which becomes a local, or any
// other constant, which is in the GPU's memory.
#pragma once

#include <map>

#include "ir/tree.h"

namespace avx2cuda::frontend {

class EscapeAnalysis {
 public:
  // Whether a pointer into `object` may be stored or returned.
  bool address_escapes(const ir::Function& function, const ir::Variable& object);

  // Whether a chosen function may hand its caller a pointer to a constant of the port's.
  bool gives_out_constant(const ir::Function& function);

 private:
  class Trace;
  struct Outcome {
    bool is_stored = false;
    bool is_returned = false;
  };
  Outcome of_argument(const ir::Function& function, std::size_t position);

  Outcome of_constants(const ir::Function& function);

  std::map<const ir::Variable*, Outcome> parameters_;
  std::map<const ir::Function*, Outcome> constants_;
};

}  // namespace avx2cuda::frontend
