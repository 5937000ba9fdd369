// Prints known terms on plain integers, for kernels and inspectors.
#pragma once

#include <llvm/ADT/MapVector.h>

#include <functional>
#include <string>

#include "analysis/terms/term.h"
#include "ir/names.h"

namespace avx2cuda::emit {

// What all generated code calls the counter of the loop at this depth.
std::string counter_name(unsigned depth);

std::string integer_text(std::int64_t value);
std::string integer_type_text(analysis::Element element);
// Its name in <avx2cuda/port/plain_index.h>, and in the headers that follow that.
const char* index_function(analysis::TermKind kind);

std::string operation_text(const analysis::Term& term,
                           const std::function<std::string(const analysis::Term*)>& print);

// What does not change with a kernel's counters is computed once, by the host, and given to it.
class KernelTerms {
 public:
  using Given = llvm::MapVector<const analysis::Term*, std::string>;

  explicit KernelTerms(analysis::Terms& terms) : terms_(terms) {}

  // An integer, or a `char*`.
  std::string print(const analysis::Term* term);
  [[nodiscard]] const Given& given() const { return given_; }

 private:
  analysis::Terms& terms_;
  Given given_;
  ir::NamePool names_;
};

}  // namespace avx2cuda::emit
