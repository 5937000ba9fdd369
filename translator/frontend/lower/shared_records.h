// Makes a struct that several files define alike one type of the tree.
#pragma once

#include "frontend/syntax/clang.h"
#include "ir/type.h"

namespace avx2cuda::frontend {

class Types;

class SharedRecords {
 public:
  struct Owner {
    Types* types = nullptr;
    const clang::RecordDecl* decl = nullptr;
  };

  // Null `types` if no other file has lowered it. It then belongs to this one.
  Owner find_or_add(Types& types, const clang::RecordDecl& decl);

  llvm::DenseMap<const ir::Record*, llvm::StringRef> obstacles;
  std::map<const ir::Record*, std::uint64_t> nested_fields;
  std::map<bool, const ir::Type*> wide_integers;               // By sign.
  std::map<const ir::Type*, const ir::Type*> complex_numbers;  // By the type of their parts.

 private:
  std::multimap<std::string, Owner> owners_;  // By name.
};

}  // namespace avx2cuda::frontend
