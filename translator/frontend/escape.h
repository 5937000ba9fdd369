// Follows the address of an object that the port keeps somewhere else than the source does: one
// under construction, which is then copied, or a computed constant, which becomes a local.
#pragma once

#include <map>

#include "ir/tree.h"

namespace avx2cuda::frontend {

class EscapeAnalysis {
 public:
  // Whether a pointer into `object` may be stored or returned.
  bool address_escapes(const ir::Function& function, const ir::Variable& object);

 private:
  class Trace;
  struct Outcome {
    bool is_stored = false;
    bool is_returned = false;
  };
  Outcome of_argument(const ir::Function& function, std::size_t position);

  std::map<const ir::Variable*, Outcome> parameters_;
};

}  // namespace avx2cuda::frontend
