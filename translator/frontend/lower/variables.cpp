// Variables with static storage that may change, or that another file defines.
#include "frontend/lower/linker.h"
#include "frontend/lower/lowering.h"
#include "ir/packing.h"

namespace avx2cuda::frontend {

// Null unless it is plain data there.
Node Lowering::constant_across(const clang::VarDecl& variable) {
  const auto [home, decl] = unit_.linker.definition_of(variable);
  const auto* definition = dyn_cast_or_null<clang::VarDecl>(decl);
  if (definition == nullptr || definition->getType()->isReferenceType() ||
      !home->never_changes(*definition))
    return nullptr;
  LoweredFunction scratch{.source = result_.source, .function = result_.function};
  const Node found = Lowering(*home, scratch, {}).global_place(*definition);
  if (found->kind != ir::ExprKind::Global || !scratch.diagnostics.empty()) return nullptr;
  const Node whole = make_.global(found->constant);
  const ir::Type* type = types_.lower(variable.getType());
  // The first element stands for an array of unknown length.
  return is_same_type(*whole->type, *type) ? whole : make_.displaced(whole, 0, type);
}

// Null if it is refused.
Node Lowering::imported_place(const clang::VarDecl& variable) {
  const std::string name = "'" + qualified_name(variable) + "'";
  const clang::QualType type = variable.getType();
  if (variable.getTLSKind() != clang::VarDecl::TLS_None) {
    refuse(refusal::kMutableGlobal, name + " is thread-local");
    return nullptr;
  }
  if (!type->isIncompleteType() && !check_type(type)) return nullptr;
  ir::Import& import = unit_.linker.import_of(unit_, variable);
  // A static local of an inline function is the program's own, but may not have been initialised.
  if ((import.kind == ir::Import::Kind::Static || variable.isStaticLocal()) &&
      !give_first_value(import, variable)) {
    refuse(refusal::kMutableGlobal,
           name + " may change, and its first value is an address or is computed at run time");
    return nullptr;
  }
  result_.imports.emplace_back(&import, make_.here);
  const Node address =
      make_.convert(make_.load(import.stand_in), types_.pointer_to(types_.lower(type), false));
  return referent(make_.deref(address), type);
}

bool Lowering::give_first_value(ir::Import& import, const clang::VarDecl& variable) {
  const clang::VarDecl* definition = nullptr;
  if (variable.getAnyInitializer(definition) == nullptr || leaves_bytes(definition->getInit()) ||
      !import.first_bytes.empty())
    return true;
  const Node data = table_value(*definition);
  if (data != nullptr) ir::pack(*data, 0, import.first_bytes);
  return data != nullptr;
}

}  // namespace avx2cuda::frontend
