// Whether a `static` variable that may change can live in the library, where the program's own
// copy is out of reach. Only ported code may touch it, or one function must fill it once.
#pragma once

#include "frontend/lower/linker.h"

namespace avx2cuda::frontend {

class StaticJudge {
 public:
  struct Finding {
    std::optional<ir::Diagnostic> refusal{};
    const LoweredFunction* filler = nullptr;  // The library must run it before the first call.
  };

  explicit StaticJudge(Linker& linker) : linker_(linker) {}

  // For a use in what the entry reaches.
  Finding judge(const ir::Import& import, const ir::Location& use,
                const clang::FunctionDecl& entry);

 private:
  using Functions = std::set<const clang::FunctionDecl*>;

  const Functions& chosen_in(Unit& unit);
  // The first of them that the program may run without a port. Null stands for start-up code.
  std::optional<const clang::FunctionDecl*> find_unported(Unit& unit, const Functions& users,
                                                          const clang::FunctionDecl& entry);
  const LoweredFunction* as_filler(Unit& unit, const clang::FunctionDecl& function);

  Linker& linker_;
  std::map<const Unit*, Functions> chosen_;
};

}  // namespace avx2cuda::frontend
