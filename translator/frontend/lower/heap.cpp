// Memory that is allocated at run time: `malloc` and its kin, `new`, `alloca` and arrays of
// variable length.
#include <cerrno>

#include "frontend/host/thunk.h"
#include "frontend/lower/linker.h"
#include "frontend/lower/lowering.h"
#include "frontend/lower/throws.h"
#include "ir/builtin.h"
#include "ir/rewrite.h"

namespace avx2cuda::frontend {
namespace {

using ir::Op;

constexpr std::uint64_t kPageAlignment = 4096;

// The program's own definition is a function like any other.
bool is_library_allocator(const clang::FunctionDecl& function) {
  return !function.isDefined() || is_in_system_header(*function.getDefinition());
}

// `new[]` keeps the number of elements before them if `delete[]` needs it.
std::uint64_t cookie_bytes(const clang::ASTContext& context, clang::QualType element) {
  if (element.isDestructedType() == clang::QualType::DK_none) return 0;
  return std::max<std::uint64_t>(sizeof(std::size_t), context.getTypeAlign(element) / 8);
}

}  // namespace

Node Lowering::heap_node(std::string_view name, Allocator allocator, Nodes operands) {
  const ir::Type* pointer = types_.pointer_to(types_.void_type(), false);
  const bool gives_block = name != ir::builtin::kRelease;
  if (operands[1] == nullptr) operands[1] = make_.zero(types_.size_type());
  operands[0] =
      make_.convert(operands[0], name == ir::builtin::kAllocate ? types_.size_type() : pointer);
  operands[1] = make_.convert(operands[1], types_.size_type());
  return make_.node({.kind = ir::ExprKind::Builtin,
                     .type = gives_block ? pointer : types_.void_type(),
                     .operands = std::move(operands),
                     .bits = static_cast<std::uint64_t>(allocator),
                     .spelling = block_name_,
                     .builtin = std::string(name)});
}

Node Lowering::allocation(Allocator allocator, Node bytes, Node alignment) {
  return heap_node(ir::builtin::kAllocate, allocator, {bytes, alignment});
}

Node Lowering::release(Allocator allocator, Node block, Node alignment) {
  return heap_node(ir::builtin::kRelease, allocator, {block, alignment});
}

Node Lowering::room_for(const ir::Type* type, std::uint64_t alignment, Node count,
                        const std::string& name) {
  const llvm::SaveAndRestore named(block_name_, name);
  Node bytes = make_.integer(types_.size_type(), type->size);
  if (count != nullptr) bytes = make_.binary(Op::Mul, make_.convert(count, bytes->type), bytes);
  const Node aligned = make_.integer(bytes->type, std::max(alignment, type->alignment));
  return make_.convert(allocation(Allocator::Stack, bytes, aligned),
                       types_.pointer_to(type, false));
}

Node Lowering::room_for(clang::QualType type, const std::string& name) {
  return room_for(types_.lower(type.getUnqualifiedType()), 0, nullptr, name);
}

// All ones, for which there is never room, if it overflows.
Node Lowering::checked_product(Node count, Node size, Nodes& steps) {
  const ir::Type* type = types_.size_type();
  count = make_.stable(make_.convert(count, type), steps);
  size = make_.stable(make_.convert(size, type), steps);
  const Node most = make_.integer(type, INT64_MAX);
  const Node divisor = make_.binary(
      Op::Or, make_.substitute(size),
      make_.convert(make_.binary(Op::Equal, make_.substitute(size), make_.zero(type)), type));
  return make_.conditional(make_.binary(Op::Greater, count, make_.binary(Op::Div, most, divisor)),
                           make_.substitute(most),
                           make_.binary(Op::Mul, make_.substitute(count), size));
}

// The host code throws; without any, it is std::bad_alloc.
Node Lowering::failed_new(const std::string& assembly) {
  if (!context_.getLangOpts().CXXExceptions) {
    return make_.named(make_.builtin(ir::builtin::kFail, types_.void_type(), {}),
                       "'new' has found no memory");
  }
  const Node code = assembly.empty() || unit_.request.stands_alone
                        ? make_.zero(types_.size_type())
                        : make_.load(unit_.linker.import_of_code(assembly).stand_in);
  return make_.node(
      {.kind = ir::ExprKind::Builtin,
       .type = types_.void_type(),
       .operands = {code},
       .bits = ir::builtin::kMayThrow | ir::builtin::kAlwaysThrows | ir::builtin::kIsUnlikely,
       .builtin = std::string(ir::builtin::kHostCall)});
}

Node Lowering::or_bad_alloc(Node block, Nodes& steps) {
  block = make_.stable(block, steps);
  steps.push_back(make_.conditional(make_.convert(make_.substitute(block), types_.boolean()),
                                    make_.nothing(), failed_new("")));
  return block;
}

Node Lowering::allocation_operator(bool allocates, Allocator allocator, Arguments arguments) {
  Nodes steps;
  const Node first = make_.stable(value(*arguments[0]), steps);
  Node alignment = nullptr;
  bool throws = true;
  for (const clang::Expr* argument : arguments.drop_front()) {
    if (argument->getType()->isAlignValT()) {
      alignment = make_.stable(value(*argument), steps);
    } else if (argument->getType()->isRecordType()) {
      throws = false;
    } else {
      steps.push_back(effect(*argument));
    }
  }
  if (!allocates) return make_.after(steps, release(allocator, first, alignment));
  Node block = allocation(allocator, first, alignment);
  if (throws) block = or_bad_alloc(block, steps);
  return make_.after(steps, block);
}

// It lasts until the function returns. Of those in a loop, all but the last wait for the call's
// end.
Node Lowering::stack_allocation(Node bytes) {
  const Node block = allocation(Allocator::Stack, bytes);
  const ir::Variable* holder = make_.variable("on_stack", block->type);
  prologue_.push_back(make_.declare(holder, make_.zero(block->type)));
  first_marks_.push_back(lives_.begin(lives_.add(release(Allocator::Stack, make_.load(holder)))));
  return make_.assign(make_.local(holder), block);
}

Node Lowering::c_allocation(llvm::StringRef name, Nodes operands) {
  const auto allocate = [&](Node bytes, Node alignment = nullptr) {
    return allocation(Allocator::Malloc, bytes, alignment);
  };
  if (name == "malloc") return allocate(operands[0]);
  if (name == "_mm_malloc") return allocate(operands[0], operands[1]);
  if (name == "valloc")
    return allocate(operands[0], make_.integer(types_.size_type(), kPageAlignment));
  if (name == "free" || name == "_mm_free") return release(Allocator::Malloc, operands[0]);
  if (name == "realloc") return heap_node(ir::builtin::kReallocate, Allocator::Malloc, operands);
  if (name == "alloca") return stack_allocation(operands[0]);
  Nodes steps;
  for (Node& operand : operands) operand = make_.stable(operand, steps);
  if (name == "aligned_alloc" || name == "memalign")
    return make_.after(steps, allocate(operands[1], operands[0]));

  const bool clears = name == "calloc";
  const Node bytes =
      clears ? make_.stable(checked_product(operands[0], operands[1], steps), steps) : operands[2];
  const Node block = make_.stable(allocate(bytes, clears ? nullptr : operands[1]), steps);
  const auto exists = [&] { return make_.convert(make_.substitute(block), types_.boolean()); };
  const Node use = clears ? cleared(make_.substitute(block), make_.substitute(bytes))
                          : make_.assign(make_.deref(operands[0]), make_.substitute(block));
  steps.push_back(
      make_.conditional(exists(), make_.convert(use, types_.void_type()), make_.nothing()));
  if (clears) return make_.after(steps, block);
  const ir::Type* status = types_.integer(4, true);
  const Node alignment = make_.convert(make_.substitute(operands[1]), types_.size_type());
  const Node is_odd = make_.convert(make_.binary(Op::And, alignment,
                                                 make_.binary(Op::Sub, make_.substitute(alignment),
                                                              make_.integer(alignment->type, 1))),
                                    types_.boolean());
  const Node failure =
      make_.conditional(is_odd, make_.integer(status, EINVAL), make_.integer(status, ENOMEM));
  return make_.after(steps, make_.conditional(exists(), make_.zero(status), failure));
}

Node Lowering::cleared(Node block, Node bytes) {
  block = make_.convert(block, types_.pointer_to(types_.integer(1, false), false));
  const ir::Type* pointer = types_.pointer_to(types_.void_type(), false);
  return make_.builtin(ir::builtin::kFill, pointer,
                       {block, make_.zero(types_.integer(4, true)), bytes});
}

Node Lowering::heap_call(const clang::FunctionDecl& callee, const clang::CallExpr& source) {
  static const std::map<llvm::StringRef, unsigned> kOperands = {
      {"malloc", 1},   {"calloc", 2},         {"realloc", 2},   {"free", 1},
      {"valloc", 1},   {"aligned_alloc", 2},  {"memalign", 2},  {"alloca", 1},
      {"_mm_free", 1}, {"posix_memalign", 3}, {"_mm_malloc", 2}};
  if (!is_library_allocator(callee)) return nullptr;
  const Arguments arguments(source.getArgs(), source.getNumArgs());
  llvm::StringRef name = plain_name(&callee);
  name.consume_front("__builtin_");
  const clang::OverloadedOperatorKind kind = callee.getOverloadedOperator();
  Node result = nullptr;
  if (callee.isReplaceableGlobalAllocationFunction() ||
      (callee.getBuiltinID() != 0 && name.starts_with("operator_"))) {
    const bool is_array = kind == clang::OO_Array_New || kind == clang::OO_Array_Delete;
    result = allocation_operator(!source.getType()->isVoidType(),
                                 is_array ? Allocator::NewArray : Allocator::New, arguments);
  } else if (const auto row = kOperands.find(name);
             row != kOperands.end() && row->second == arguments.size() &&
             (callee.getBuiltinID() != 0 || callee.isExternC() || name.starts_with("_mm_"))) {
    result = c_allocation(name, values(arguments));
  }
  return result != nullptr ? make_.convert(result, type_of(source)) : nullptr;
}

// Null unless it is an operator of the source's own that takes these operands.
Node Lowering::own_operator(const clang::FunctionDecl& function, Nodes operands) {
  const clang::FunctionDecl* definition = function.getDefinition();
  if (definition == nullptr || definition->getNumParams() > operands.size()) return nullptr;
  const LoweredFunction* lowered = lower_callee(unit_, *definition, {});
  operands.resize(definition->getNumParams());
  return lowered != nullptr ? make_.call(callable(*lowered), operands) : nullptr;
}

Node Lowering::construct_elements(Node first, Node count, const clang::CXXNewExpr& source) {
  const clang::Expr* init = source.getInitializer();
  if (init == nullptr || leaves_bytes(init)) return make_.nothing();
  const auto* list = dyn_cast<clang::InitListExpr>(init);
  const auto* construction = dyn_cast<clang::CXXConstructExpr>(init);
  if (list != nullptr && list->getNumInits() == 0) init = list->getArrayFiller();
  const bool is_zero = init == nullptr || isa<clang::ImplicitValueInitExpr>(init) ||
                       (construction != nullptr && construction->getConstructor()->isTrivial());
  if (is_zero) {
    return cleared(first, make_.binary(Op::Mul, count,
                                       make_.integer(count->type, first->type->element->size)));
  }
  if (init == list || source.getAllocatedType()->isArrayType() ||
      is_host_type(source.getAllocatedType()))
    return unsupported(source);
  return for_each_index(count, [&](Node index) {
    const Node made = construction == nullptr
                          ? value(*init)
                          : call_function(*construction->getConstructor(), {},
                                          {construction->getArgs(), construction->getNumArgs()},
                                          first->type->element);
    return make_.assign(make_.index(first, index), made);
  });
}

Node Lowering::new_expression(const clang::CXXNewExpr& source) {
  const clang::FunctionDecl& allocator = *source.getOperatorNew();
  if (allocator.isReservedGlobalPlacementOperator()) return placement(source);
  const clang::QualType element = source.getAllocatedType();
  const bool is_library =
      allocator.isReplaceableGlobalAllocationFunction() && is_library_allocator(allocator);
  if ((source.isArray() && !source.getArraySize()) ||
      (!is_library && (source.getNumPlacementArgs() != 0 || source.passAlignment())))
    return unsupported(source);
  const ir::Type* size = types_.size_type();
  Nodes steps;
  Node bytes = make_.integer(size, types_.lower(element)->size);
  Node count = nullptr;
  const std::uint64_t cookie = source.isArray() ? cookie_bytes(context_, element) : 0;
  if (source.isArray()) {
    count = make_.stable(make_.convert(value(**source.getArraySize()), size), steps);
    const Node most = make_.integer(size, INT64_MAX / std::max<std::uint64_t>(bytes->bits, 1));
    if (!source.shouldNullCheckAllocation() && !is_literal(count)) {
      const std::string thrower =
          "\t.text\n" + kThunkName.str() + ":\n\tjmp __cxa_throw_bad_array_new_length@PLT\n";
      steps.push_back(make_.conditional(make_.binary(Op::Greater, make_.substitute(count), most),
                                        failed_new(thrower), make_.nothing()));
    }
    bytes = checked_product(make_.substitute(count), bytes, steps);
    if (cookie != 0) bytes = make_.binary(Op::Add, bytes, make_.integer(size, cookie));
  }
  const Allocator kind = source.isArray() ? Allocator::NewArray : Allocator::New;
  const auto alignment = [&] {
    return make_.integer(size, source.passAlignment() ? context_.getTypeAlign(element) / 8 : 0);
  };
  Node block = is_library ? allocation(kind, bytes, alignment()) : own_operator(allocator, {bytes});
  if (block == nullptr) return unsupported(source);
  const bool may_be_null = source.shouldNullCheckAllocation();
  block = is_library && !may_be_null ? or_bad_alloc(block, steps) : make_.stable(block, steps);

  const ir::Type* pointer = types_.pointer_to(types_.lower(element.getUnqualifiedType()), false);
  const auto at = [&](std::uint64_t offset, const ir::Type* type) {
    return make_.displaced(make_.deref(make_.convert(make_.substitute(block), pointer)),
                           static_cast<std::int64_t>(offset), type);
  };
  Nodes made;
  if (cookie != 0)
    made.push_back(make_.assign(at(cookie - size->size, size), make_.substitute(count)));
  if (count != nullptr) {
    made.push_back(
        construct_elements(make_.address_of(at(cookie, pointer->element)), count, source));
  } else if (source.hasInitializer() && !leaves_bytes(source.getInitializer())) {
    made.push_back(construct_at(at(0, pointer->element), *source.getInitializer()));
  }
  if (is_library && !made.empty() && contains(*made.back(), may_throw)) {
    const ir::Variable* unfinished = make_.variable("unfinished", block->type);
    temporaries_.start.push_back(make_.declare(unfinished, make_.zero(block->type)));
    temporaries_.lives.emplace_back(begin_life(release(kind, make_.load(unfinished), alignment()),
                                               temporaries_.start, Lifetimes::Ends::OnThrow),
                                    nullptr);
    made.insert(made.begin(), make_.assign(make_.local(unfinished), make_.substitute(block)));
    made.push_back(make_.assign(make_.local(unfinished), make_.zero(block->type)));
  }
  Node result = make_.convert(make_.after(made, make_.address_of(at(cookie, pointer->element))),
                              type_of(source));
  if (may_be_null) {
    result = make_.conditional(make_.convert(make_.substitute(block), types_.boolean()), result,
                               make_.zero(result->type));
  }
  return make_.after(steps, result);
}

Node Lowering::delete_expression(const clang::CXXDeleteExpr& source) {
  const clang::FunctionDecl& deallocator = *source.getOperatorDelete();
  const clang::QualType element = source.getDestroyedType();
  const clang::CXXRecordDecl* record = element->getAsCXXRecordDecl();
  if (element->isIncompleteType() || deallocator.isDestroyingOperatorDelete())
    return unsupported(source);
  if (record != nullptr && !source.isArrayForm() && record->getDestructor() != nullptr &&
      record->getDestructor()->isVirtual() && !record->isEffectivelyFinal()) {
    return virtual_deletion(source, *record->getDestructor());
  }
  const ir::Type* size = types_.size_type();
  Nodes steps;
  const Node pointer = make_.stable(value(*source.getArgument()), steps);
  const auto at = [&](std::uint64_t before, const ir::Type* type) {
    return make_.displaced(make_.deref(make_.substitute(pointer)),
                           -static_cast<std::int64_t>(before), type);
  };
  const std::uint64_t cookie = source.isArrayForm() ? cookie_bytes(context_, element) : 0;
  Nodes work;
  if (!source.isArrayForm()) {
    work.push_back(destruction(make_.deref(make_.substitute(pointer)), element));
  } else if (needs_destructor(element)) {
    const Node count = make_.stable(make_.load(at(size->size, size)), work);
    work.push_back(each_backwards(make_.substitute(pointer), count, element));
  }
  const Node block = make_.convert(make_.address_of(at(cookie, types_.integer(1, false))),
                                   types_.pointer_to(types_.void_type(), false));
  const bool is_aligned =
      llvm::any_of(deallocator.parameters(),
                   [](const clang::ParmVarDecl* each) { return each->getType()->isAlignValT(); });
  const bool is_library =
      deallocator.isReplaceableGlobalAllocationFunction() && is_library_allocator(deallocator);
  Nodes operands = {block};
  if (!source.isArrayForm() && !is_aligned)
    operands.push_back(make_.integer(size, types_.lower(element)->size));
  const Node freed =
      is_library ? release(source.isArrayForm() ? Allocator::NewArray : Allocator::New, block,
                           make_.integer(size, is_aligned ? context_.getTypeAlign(element) / 8 : 0))
                 : own_operator(deallocator, operands);
  if (freed == nullptr) return unsupported(source);
  return make_.after(steps,
                     make_.conditional(make_.convert(make_.substitute(pointer), types_.boolean()),
                                       make_.after(work, freed), make_.nothing()));
}

// One of variable length, or one that only host code can make. Its variable points to it.
void Lowering::heap_variable(const clang::VarDecl& decl, clang::QualType type,
                             const clang::Expr* init, Statements& out) {
  const bool has_length = type->isVariableArrayType();
  if (has_length && ((init != nullptr && !leaves_bytes(init)) || needs_destructor(type))) {
    refuse(refusal::kVariableLengthArray,
           "the elements of '" + decl.getNameAsString() + "' need an initialiser or a destructor");
  }
  const ir::Type* lowered = types_.lower(type.getUnqualifiedType());
  const Node count = has_length ? scaled(make_.integer(types_.integer(8, true), 1), type) : nullptr;
  const Node block =
      room_for(lowered, context_.getDeclAlign(&decl).getQuantity(), count, decl.getNameAsString());
  ir::Variable* pointer = make_.variable(decl.getName(), block->type);
  pointer->is_const = true;
  out.push_back(make_.declare(pointer, block));
  begin_life(release(Allocator::Stack, make_.load(pointer)), out);
  places_[&decl] = make_.deref(make_.load(pointer));
  if (has_length || init == nullptr) return;
  add_effect(construct_at(make_.deref(make_.load(pointer)), *init), out);
  begin_life(destruction(make_.deref(make_.load(pointer)), type), out);
}

// A thread's stack is out of the host's reach.
const ir::Stmt* Lowering::with_locals_on_host(const ir::Stmt& body) {
  ir::Function& function = *result_.function;
  function.body = &body;
  llvm::SetVector<const ir::Variable*> exposed;
  ir::walk(body, {.on_expr = [&](const ir::Expr& expr) {
             if (expr.kind == ir::ExprKind::AddressOf || expr.kind == ir::ExprKind::Decay)
               exposed.insert(root_of(expr.operands[0])->variable);
           }});
  exposed.remove_if([&](const ir::Variable* variable) {
    return variable == nullptr || !unit_.escapes.reaches_host(function, variable);
  });
  if (exposed.empty()) return &body;
  Statements start;
  std::map<const ir::Variable*, const ir::Variable*> pointers;
  for (const ir::Variable* variable : exposed) {
    const Node block = room_for(variable->type, variable->alignment, nullptr, variable->name);
    const ir::Variable* pointer = pointers[variable] =
        make_.variable(variable->name + "_on_host", block->type);
    start.push_back(make_.declare(pointer, block));
    begin_life(release(Allocator::Stack, make_.load(pointer)), start);
    if (llvm::is_contained(function.parameters, variable))
      start.push_back(make_.store(make_.deref(make_.load(pointer)), make_.load(variable)));
  }
  const auto moved = [&](const ir::Variable* variable) {
    return make_.deref(make_.load(pointers.at(variable)));
  };
  const auto whole_expr = [&](const ir::Expr& expr) -> Node {
    make_.here = expr.location;
    return pointers.contains(expr.variable) ? moved(expr.variable) : nullptr;
  };
  const auto on_stmt = [&](const ir::Stmt& stmt) -> const ir::Stmt* {
    if (!pointers.contains(stmt.variable)) return &stmt;
    make_.here = stmt.location;
    return stmt.expr != nullptr ? make_.store(moved(stmt.variable), stmt.expr) : make_.block({});
  };
  ir::Stmt* result =
      make_.copy(*rewrite(unit_.program, body, {.whole_expr = whole_expr, .on_stmt = on_stmt}));
  result->children.insert(result->children.begin(), start.begin(), start.end());
  return lives_.place_endings(*result, nullptr);
}

}  // namespace avx2cuda::frontend
