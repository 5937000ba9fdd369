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

  // Whether host code may get one. With no object: a pointer to any constant.
  bool reaches_host(const ir::Function& function, const ir::Variable* object);

  // Whether a chosen function may hand its caller a pointer to a constant of the port's.
  bool gives_out_constant(const ir::Function& function);

 private:
  class Trace;
  // What a value may hold. Each includes those before it.
  enum class Lead : std::uint8_t {
    None,
    Object,  // A pointer into the object.
    Holder,  // A pointer to a variable that holds a lead.
  };
  struct Outcome {
    bool is_stored = false;
    Lead returned = Lead::None;
    bool reaches_host = false;
  };
  // With no parameter, it follows all constants.
  Outcome outcome_in(const ir::Function& function, const ir::Variable* parameter = nullptr,
                     Lead lead = Lead::None);

  std::map<std::tuple<const ir::Function*, const ir::Variable*, Lead>, Outcome> known_;
};

}  // namespace avx2cuda::frontend
