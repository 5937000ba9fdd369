#include "emit/assembly.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "emit/code.h"

namespace avx2cuda::emit {

std::string assembly_statement(llvm::StringRef assembly, const std::string& tag) {
  std::string text = "__asm__(\".pushsection .text\\n\"\n";
  for (llvm::StringRef line : llvm::split(assembly, '\n')) {
    line = line.trim();
    if (line.empty() || line.starts_with(".file") || line.starts_with(".ident")) continue;
    std::string code = line.str();
    if (!line.starts_with(".asci")) {
      for (const std::string stem : {".L", "GCC_except_table", "DW.ref."}) {
        std::string renamed = stem;
        renamed.append(tag).push_back('_');
        code = llvm::join(llvm::split(code, stem), renamed);
      }
      std::ranges::replace(code, '\t', ' ');
    }
    text += string_literal(code + "\n") + "\n";
  }
  return text + "\".popsection\\n\");\n";
}

}  // namespace avx2cuda::emit
