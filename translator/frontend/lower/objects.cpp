// Initialiser lists, constructors and destructors.
#include "frontend/lower/lowering.h"

namespace avx2cuda::frontend {

bool has_empty_body(const clang::FunctionDecl& function) {
  const auto* body = dyn_cast_or_null<clang::CompoundStmt>(function.getBody());
  return body != nullptr && body->body_empty();
}

bool leaves_bytes(const clang::Expr* initializer) {
  const auto* construct = dyn_cast<clang::CXXConstructExpr>(initializer);
  return construct != nullptr && construct->getNumArgs() == 0 &&
         construct->getConstructor()->isTrivial() && !construct->requiresZeroInitialization();
}

Node Lowering::initializer_list(const clang::Expr& list, Arguments inits, const clang::Expr* filler,
                                const clang::FieldDecl* union_field) {
  const ir::Type* type = type_of(list);
  if (llvm::is_contained(inits, nullptr)) return unsupported(list);
  if (inits.empty() && filler == nullptr) return make_.zero(type);
  if (list.getType()->isRecordType()) return record_value(list, inits, union_field);
  if (list.getType()->isArrayType()) {
    return type->is(ir::TypeKind::Array) ? array_value(type, inits, filler) : make_.zero(type);
  }
  const bool is_vector = type->is(ir::TypeKind::Vector);
  if (inits.size() == 1 && (!is_vector || inits[0]->getType()->isVectorType())) {
    return value(*inits[0]);
  }
  Nodes parts;
  for (const clang::Expr* init : inits) {
    if (init->getType()->isVectorType()) return unsupported(list);
    parts.push_back(value(*init));
  }
  return make_.aggregate(type, std::move(parts));
}

Node Lowering::array_value(const ir::Type* type, Arguments inits, const clang::Expr* filler) {
  Nodes elements = values(inits.take_front(type->count));
  while (filler != nullptr && elements.size() < type->count) {
    const Node element = value(*filler);
    if (is_all_zero(element) || !check_expansion(type->count - inits.size())) break;
    elements.push_back(element);
  }
  return make_.aggregate(type, std::move(elements));
}

// `inits` are for the bases and then the named fields, or for one field of a union.
Node Lowering::record_value(const clang::Expr& list, Arguments inits,
                            const clang::FieldDecl* union_field) {
  const ir::Type* type = type_of(list);
  const clang::RecordDecl& record = *list.getType()->getAsRecordDecl();
  std::vector<std::pair<const ir::Field*, clang::QualType>> members;
  for (const clang::CXXBaseSpecifier& base : bases_of(record)) {
    members.emplace_back(types_.base(record, base.getType()), base.getType());
  }
  for (const clang::FieldDecl* field : record.fields()) {
    if (record.isUnion() ? field == union_field : !field->isUnnamedBitField()) {
      members.emplace_back(types_.field(*field), field->getType());
    }
  }

  // A default initialiser may read the members before it. Then, and where a member without a field
  // has an effect, the object is built in steps.
  const auto reads_object = [](const clang::Expr* init) {
    return isa<clang::CXXDefaultInitExpr>(init) && has_node<clang::CXXThisExpr>(init);
  };
  Nodes steps;
  Node object = nullptr;
  const auto start_object = [&] { object = make_.temporary(make_.zero(type), steps, "object"); };
  if (llvm::any_of(inits, reads_object)) {
    start_object();
    relocated_.emplace_back(object->variable, "an object under construction");
  }
  std::vector<std::pair<const ir::Field*, Node>> parts;
  for (const auto [member, init] : llvm::zip(members, inits)) {
    const llvm::SaveAndRestore self(object_, reads_object(init) ? object : object_);
    const Node part = member.first == nullptr && member.second->isArrayType()
                          ? make_.nothing()
                          : initial_value(*init, member.second);
    parts.emplace_back(member.first, part);
    if (object == nullptr && member.first == nullptr && has_effect(part)) start_object();
  }
  if (object != nullptr) {
    for (const auto& [field, part] : parts) {
      steps.push_back(field != nullptr ? make_.initialize(make_.member(object, field), part)
                                       : part);
    }
    return make_.after(steps, make_.load(object));
  }
  llvm::erase_if(parts, [](const auto& part) { return part.first == nullptr; });
  if (parts.empty()) return make_.zero(type);
  if (record.isUnion()) return make_.aggregate(type, {parts[0].second}, parts[0].first);
  Nodes operands;
  for (const ir::Field& field : type->record->fields) operands.push_back(make_.zero(field.type));
  for (const auto& [field, part] : parts) operands[field - type->record->fields.data()] = part;
  return make_.aggregate(type, std::move(operands));
}

Node Lowering::array_copy(const clang::ArrayInitLoopExpr& loop) {
  const ir::Type* type = type_of(loop);
  Nodes steps;
  const Node source = make_.pinned(place(*loop.getCommonExpr()->getSourceExpr()), steps);
  if (loop.getType().isTriviallyCopyableType(context_) && type->count > 4) {
    return make_.after(steps, make_.load(source));
  }
  if (!check_expansion(type->count)) return make_.zero(type);
  saved_[loop.getCommonExpr()] = source;
  Nodes elements;
  for (std::uint64_t i = 0; i < type->count; ++i) {
    const llvm::SaveAndRestore index(array_index_, make_.integer(types_.size_type(), i));
    elements.push_back(value(*loop.getSubExpr()));
  }
  if (llvm::any_of(steps, has_effect) && !elements.empty()) {
    elements[0] = make_.after(steps, elements[0]);
  }
  return make_.aggregate(type, std::move(elements));
}

Node Lowering::construction(const clang::CXXConstructExpr& source) {
  const clang::CXXConstructorDecl& constructor = *source.getConstructor();
  const ir::Type* type = type_of(source);
  // The temporary is the object itself, and so has no end of its own.
  if (source.isElidable()) return value(*source.getArg(0)->IgnoreImplicit());
  if (constructor.isTrivial()) {
    return source.getNumArgs() == 0 ? make_.zero(type) : value(*source.getArg(0));
  }
  if (runs_on_host(constructor) && !type->is(ir::TypeKind::Array))
    return host_call(source, nullptr);

  if (const Node constant = constructor.isConstexpr() ? evaluated(source) : nullptr)
    return constant;
  const std::function<Node(const ir::Type*)> build = [&](const ir::Type* of) {
    if (!of->is(ir::TypeKind::Array)) {
      return call_function(constructor, {}, {source.getArgs(), source.getNumArgs()}, of);
    }
    Nodes elements = {build(of->element)};
    if (is_all_zero(elements[0]) ||
        !check_expansion(of->size /
                         types_.lower(constructor.getFunctionObjectParameterType())->size)) {
      return make_.zero(of);
    }
    while (elements.size() < of->count) elements.push_back(build(of->element));
    return make_.aggregate(of, std::move(elements));
  };
  return build(type);
}

// The parameters of the inheriting constructor go to the base's as they are.
Node Lowering::inherited_construction(const clang::CXXInheritedCtorInitExpr& source) {
  Nodes operands;
  for (const clang::ParmVarDecl* parameter : result_.source->parameters()) {
    if (!result_.parameters.contains(parameter)) return unsupported(source);
    operands.push_back(make_.load(result_.parameters[parameter]));
  }
  return call_function(*source.getConstructor(), std::move(operands), {}, type_of(source));
}

Node Lowering::standard_list(const clang::CXXStdInitializerListExpr& source) {
  const ir::Type* type = type_of(source);
  const std::vector<ir::Field>& fields = type->record->fields;
  if (fields.size() != 2 || !fields[1].type->is_integral()) return unsupported(source);
  const Node array = place(*source.getSubExpr());
  return make_.aggregate(type, {make_.convert(make_.decay(array), fields[0].type),
                                make_.integer(fields[1].type, array->type->count)});
}

Node Lowering::placement(const clang::CXXNewExpr& source) {
  if (source.isArray()) return unsupported(source);
  Nodes steps;
  const Node address =
      make_.stable(make_.convert(value(*source.getPlacementArg(0)), type_of(source)), steps);
  if (source.hasInitializer() && !leaves_bytes(source.getInitializer())) {
    steps.push_back(construct_at(make_.deref(address), *source.getInitializer()));
  }
  return make_.after(steps, address);
}

// A constructor builds a local object and returns it, or just returns its members if it can.
void Lowering::initialize_members(const clang::CXXConstructorDecl& constructor, Statements& out) {
  const ir::Type* type = result_.function->result;
  const clang::CXXRecordDecl& owner = *constructor.getParent();
  if (!types_.obstacle(type).empty()) return;
  const auto field_of = [&](const clang::CXXCtorInitializer& init) {
    return init.isBaseInitializer() ? types_.base(owner, clang::QualType(init.getBaseClass(), 0))
                                    : types_.field(*init.getAnyMember());
  };
  const auto part_of = [&](const clang::CXXCtorInitializer& init) {
    const Visit visit(*this, init.getSourceLocation());
    return init.isAnyMemberInitializer()
               ? initial_value(*init.getInit(), init.getAnyMember()->getType())
               : value(*init.getInit());
  };
  const auto is_plain = [&](const clang::CXXCtorInitializer* init) {
    return (init->isBaseInitializer() || init->isMemberInitializer()) &&
           field_of(*init) != nullptr && !has_node<clang::CXXThisExpr>(init->getInit()) &&
           !has_node<clang::CXXBindTemporaryExpr>(init->getInit()) &&
           (owner.getNumBases() + llvm::range_size(owner.fields()) == 1 ||
            !needs_destructor(init->getInit()->getType()));
  };
  if (has_empty_body(constructor) && !owner.isUnion() && !owner.isDynamicClass() &&
      llvm::all_of(constructor.inits(), is_plain)) {
    Nodes parts;
    for (const ir::Field& field : type->record->fields) parts.push_back(make_.zero(field.type));
    for (const clang::CXXCtorInitializer* init : constructor.inits()) {
      parts[field_of(*init) - type->record->fields.data()] = part_of(*init);
    }
    return out.push_back(make_.statement(ir::StmtKind::Return, make_.aggregate(type, parts)));
  }

  const ir::Variable* self = make_.variable("self", type);
  relocated_.emplace_back(self, "an object under construction");
  out.push_back(make_.declare(self, make_.zero(type)));
  object_ = make_.local(self);
  bool has_tables = constructor.isDelegatingConstructor();
  for (const clang::CXXCtorInitializer* init : constructor.inits()) {
    if (!init->isBaseInitializer() && !std::exchange(has_tables, true))
      set_table_pointers(owner, out);
    Node target = object_;
    if (init->isIndirectMemberInitializer()) {
      for (const clang::NamedDecl* link : init->getIndirectMember()->chain()) {
        target = field_place(target, *llvm::cast<clang::FieldDecl>(link));
      }
    } else if (!init->isDelegatingInitializer()) {
      const ir::Field* field = field_of(*init);
      target = field != nullptr ? make_.member(target, field) : nullptr;
      if (init->isBaseInitializer() && !init->getBaseClass()->getAsCXXRecordDecl()->isEmpty())
        target = base_place(owner, clang::QualType(init->getBaseClass(), 0));
    }
    full_expression(out, [&](Statements& own) {
      const Node part = part_of(*init);
      add_effect(target != nullptr ? make_.initialize(target, part) : part, own);
    });
    const clang::QualType made = init->isAnyMemberInitializer() ? init->getAnyMember()->getType()
                                                                : init->getInit()->getType();
    if (target != nullptr && needs_destructor(made) && !init->isIndirectMemberInitializer())
      begin_life(destruction(make_.substitute(target), made), out, Lifetimes::Ends::OnThrow);
  }
  if (!has_tables) set_table_pointers(owner, out);
}

}  // namespace avx2cuda::frontend
