// Virtual functions. An object's pointer to its table is compared with that of each known class.
#include <clang/AST/VTableBuilder.h>
#include <clang/Basic/TargetInfo.h>

#include "frontend/lower/linker.h"
#include "frontend/lower/lowering.h"

namespace avx2cuda::frontend {
namespace {

constexpr std::size_t kMostClasses = 64;

clang::ItaniumVTableContext& tables_of(const clang::CXXRecordDecl& record) {
  return *llvm::cast<clang::ItaniumVTableContext>(record.getASTContext().getVTableContext());
}

// Each base that has a table, the class itself included, with the entry at which that starts.
struct Part {
  std::int64_t offset = 0;
  std::uint64_t entry = 0;
  std::string table;

  auto operator<=>(const Part&) const = default;
};

std::set<Part> parts_of(const clang::CXXRecordDecl& record) {
  const clang::VTableLayout& layout = tables_of(record).getVTableLayout(&record);
  std::set<Part> parts;
  for (const auto& [base, point] : layout.getAddressPoints()) {
    parts.insert({base.getBaseOffset().getQuantity(),
                  layout.getVTableOffset(point.VTableIndex) + point.AddressPointIndex,
                  virtual_table_of(*base.getBase())});
  }
  return parts;
}

Node moved_pointer(Builder& make, Node pointer, std::int64_t bytes, const ir::Type* type) {
  return make.address_of(make.displaced(make.deref(make.substitute(pointer)), bytes, type));
}

}  // namespace

// What a call runs for objects of one class.
struct Lowering::Overrider {
  Unit* home = nullptr;
  const clang::CXXRecordDecl* record = nullptr;
  std::int64_t offset = 0;  // Of the base that is called.
  std::uint64_t first_entry = 0;
  std::uint64_t entry = 0;
  const clang::CXXMethodDecl* method = nullptr;
  clang::ThunkInfo thunk{};
};

Node Lowering::table_pointer(Unit& home, const clang::CXXRecordDecl& record, std::uint64_t entry) {
  ir::Import& import = unit_.linker.import_of_table(home, record);
  import.table_entries = tables_of(record).getVTableLayout(&record).vtable_components().size();
  result_.imports.emplace_back(&import, make_.here);
  return make_.binary(ir::Op::Add, make_.load(import.stand_in),
                      make_.integer(import.stand_in->type, entry * sizeof(void*)));
}

Nodes Lowering::table_stores(const clang::CXXRecordDecl& record, Node object) {
  if (!record.isDynamicClass() || record.getNumVBases() != 0) return {};
  Nodes stores;
  std::set<std::int64_t> done;
  for (const Part& part : parts_of(record)) {
    if (!done.insert(part.offset).second) continue;
    const Node pointer = table_pointer(unit_, record, part.entry);
    stores.push_back(
        make_.assign(make_.part(make_.substitute(object), part.offset, pointer->type), pointer));
  }
  return stores;
}

void Lowering::set_table_pointers(const clang::CXXRecordDecl& record, Statements& out) {
  for (const Node store : table_stores(record, object_)) out.push_back(make_.evaluate(store));
}

std::vector<Lowering::Overrider> Lowering::overriders_of(const clang::CXXMethodDecl& method) {
  const clang::CXXRecordDecl& base = *method.getParent();
  const auto* destructor = dyn_cast<clang::CXXDestructorDecl>(&method);
  const std::uint64_t slot = tables_of(base).getMethodVTableIndex(
      destructor != nullptr ? clang::GlobalDecl(destructor, clang::Dtor_Complete)
                            : clang::GlobalDecl(&method));
  Linker& linker = unit_.linker;
  linker.workspace.note(unit_.file, unit_.source);
  const std::string base_table = virtual_table_of(base);
  std::vector<Overrider> overriders;
  for (const Workspace::Target& heir : linker.workspace.heirs_of(base_table, unit_.file)) {
    Unit* home = linker.unit_of(heir.file);
    const clang::CXXRecordDecl* record =
        home != nullptr ? home->class_of(heir.function.symbol) : nullptr;
    if (record == nullptr || (!base.isExternallyVisible() && home != &unit_)) continue;
    const clang::VTableLayout& layout = tables_of(*record).getVTableLayout(record);
    for (const Part& part : parts_of(*record)) {
      if (part.table != base_table) continue;
      const auto* found = llvm::cast<clang::CXXMethodDecl>(
          layout.vtable_components()[part.entry + slot].getFunctionDecl());
      // Nothing has made an object of an instance whose functions were never needed.
      if (found->isPureVirtual() || (found->isTemplateInstantiation() && !found->hasBody() &&
                                     !isa<clang::CXXDestructorDecl>(found)))
        continue;
      Overrider& overrider =
          overriders.emplace_back(home, record, part.offset, part.entry, part.entry + slot, found);
      for (const auto& [entry, thunk] : layout.vtable_thunks()) {
        if (entry == overrider.entry) overrider.thunk = thunk;
      }
    }
  }
  return overriders;
}

Node Lowering::call_overrider(Dispatch& call, const Overrider& overrider, Node object,
                              Nodes operands) {
  const clang::CXXMethodDecl& method = *overrider.method;
  if (isa<clang::CXXDestructorDecl>(method) &&
      !needs_destructor(method.getFunctionObjectParameterType())) {
    call.has_target = true;
    return make_.nothing();
  }

  Definition found{overrider.home, method.getDefinition()};
  if (!method.hasBody()) found = unit_.linker.definition_of(method);
  const auto* definition = dyn_cast_or_null<clang::FunctionDecl>(found.decl);
  if (definition == nullptr)
    return unported_target(call, method, "it has no definition in these sources");
  const ir::Type* owner = overrider.home->types.lower(method.getFunctionObjectParameterType());
  operands.insert(operands.begin(),
                  moved_pointer(make_, object, overrider.thunk.This.NonVirtual, owner));
  const Node made = call_target(call, *found.unit, *definition, operands);
  if (made == nullptr) return unported_target(call, method, "it has other types there");
  const std::int64_t to_base = overrider.thunk.Return.NonVirtual;
  if (to_base == 0) return made;
  Nodes steps;
  const Node derived = make_.stable(made, steps);
  const Node base =
      make_.convert(moved_pointer(make_, derived, to_base, derived->type->element), derived->type);
  return make_.after(steps, make_.conditional(make_.convert(derived, types_.boolean()), base,
                                              make_.zero(base->type)));
}

// `object` is a repeatable pointer.
Node Lowering::by_class(const clang::CXXMethodDecl& method, Node object, const ir::Type* result,
                        llvm::function_ref<Node(Dispatch&, const Overrider&)> branch) {
  const std::string name = "'" + qualified_name(method) + "'";
  const std::vector<Overrider> overriders = overriders_of(method);
  if (overriders.size() > kMostClasses) {
    refuse(refusal::kVirtualCall,
           "more than " + std::to_string(kMostClasses) + " classes may have their own " + name);
    return make_.zero(result);
  }
  Nodes steps;
  const Node table = make_.stable(
      make_.load(make_.part(make_.deref(make_.substitute(object)), 0, types_.size_type())), steps);
  Dispatch call{"a call of " + name, result};
  Node choice = failure_of(call, "a class that is not in the port's sources");
  for (const Overrider& each : llvm::reverse(overriders)) {
    const Node own = table_pointer(*each.home, *each.record, each.first_entry);
    if (each.thunk.isEmpty() && !isa<clang::CXXDestructorDecl>(method))
      unit_.linker.import_of_table(*each.home, *each.record).overriders[each.entry] =
          symbol_of(*each.method);
    choice = make_.conditional(make_.binary(ir::Op::Equal, make_.substitute(table), own),
                               branch(call, each), choice);
  }
  if (!call.has_target && call.blocked != nullptr)
    result_.calls.push_back({call.blocked, make_.here});
  if (!call.has_target && call.blocked == nullptr)
    refuse(refusal::kVirtualCall, "no class in these sources defines " + name);
  return make_.after(steps, choice);
}

Node Lowering::virtual_call(const clang::CallExpr& source, const clang::CXXMethodDecl& method,
                            Arguments arguments, const ir::Type* result) {
  const auto has_source = [&](const Overrider& each) {
    return each.method->hasBody() || each.method->isDefaulted() ||
           !unit_.linker.is_in_no_source(*each.home, *each.method);
  };
  if (!check_type(method.getFunctionObjectParameterType())) return make_.zero(result);
  if (source.getDirectCallee() != nullptr && llvm::none_of(overriders_of(method), has_source))
    return library_host_call(method, source);
  Nodes steps;
  const Node object = make_.stable(object_argument(source, method), steps);
  Nodes operands = passed_values(method.getType(), arguments);
  for (Node& operand : operands) operand = make_.stable(operand, steps);
  return make_.after(steps,
                     by_class(method, object, result, [&](Dispatch& call, const Overrider& each) {
                       return call_overrider(call, each, object, operands);
                     }));
}

Node Lowering::virtual_deletion(const clang::CXXDeleteExpr& source,
                                const clang::CXXDestructorDecl& destructor) {
  if (!check_type(source.getDestroyedType())) return make_.nothing();
  Nodes steps;
  const Node object = make_.stable(value(*source.getArgument()), steps);
  const auto end_and_free = [&](Dispatch& call, const Overrider& each) {
    const clang::ASTContext& own = each.home->context;
    const clang::TypeInfoChars whole = own.getTypeInfoInChars(own.getRecordType(each.record));
    const auto number = [&](clang::CharUnits bytes) {
      return make_.integer(types_.size_type(), bytes.getQuantity());
    };
    const Node block = moved_pointer(make_, object, -each.offset, types_.integer(1, false));
    const Node ending = call_overrider(call, each, object, {});
    const clang::FunctionDecl* deallocator =
        llvm::cast<clang::CXXDestructorDecl>(each.method)->getOperatorDelete();
    if (deallocator == nullptr || !deallocator->isDefined() || is_in_system_header(*deallocator)) {
      if (llvm::isa_and_nonnull<clang::CXXMethodDecl>(deallocator))
        return unported_target(call, *deallocator, "its definition is in another file");
      const bool is_aligned = own.getLangOpts().AlignedAllocation &&
                              own.toBits(whole.Align) > own.getTargetInfo().getNewAlign();
      return make_.comma(
          ending, release(Allocator::New, block, is_aligned ? number(whole.Align) : nullptr));
    }
    Nodes operands = {block};
    for (const clang::ParmVarDecl* parameter : deallocator->parameters().drop_front())
      operands.push_back(number(parameter->getType()->isAlignValT() ? whole.Align : whole.Width));
    const Node freed = call_target(call, *each.home, *deallocator->getDefinition(), operands);
    return freed != nullptr ? make_.comma(ending, freed)
                            : unported_target(call, *deallocator, "it destroys the object itself");
  };
  const Node exists = make_.convert(make_.substitute(object), types_.boolean());
  return make_.after(
      steps,
      make_.conditional(exists, by_class(destructor, object, types_.void_type(), end_and_free),
                        make_.nothing()));
}

}  // namespace avx2cuda::frontend
