// Objects whose life ends with some work: variables, temporaries, members and bases.
#include "frontend/lower/lowering.h"
#include "frontend/lower/throws.h"
#include "ir/jumps.h"

namespace avx2cuda::frontend {

using Ends = Lifetimes::Ends;

bool needs_destructor(clang::QualType type) {
  const clang::CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (record == nullptr || !record->hasDefinition() || record->hasTrivialDestructor()) return false;
  const clang::CXXDestructorDecl* destructor = record->getDestructor();
  if (destructor == nullptr || !(destructor->isDefaulted() || has_empty_body(*destructor)))
    return true;
  const auto does_work = [](const auto& part) { return needs_destructor(part->getType()); };
  return !record->isUnion() &&
         (llvm::any_of(llvm::make_pointer_range(record->bases()), does_work) ||
          llvm::any_of(record->fields(), does_work));
}

Node Lowering::destruction(Node object, clang::QualType type) {
  if (!needs_destructor(type)) return make_.nothing();
  if (const auto* array = context_.getAsConstantArrayType(type)) {
    return each_backwards(make_.decay(object),
                          make_.integer(types_.size_type(), array->getZExtSize()),
                          array->getElementType());
  }
  const clang::CXXDestructorDecl& destructor = *type->getAsCXXRecordDecl()->getDestructor();
  if (runs_on_host(destructor)) return destruction_on_host(object, destructor);
  return call_function(destructor, {make_.address_of(object)}, {}, types_.void_type());
}

// Destroys so many elements. Both operands are repeatable.
Node Lowering::each_backwards(Node first, Node count, clang::QualType element) {
  return for_each_index(count, [&](Node done) {
    const Node last =
        make_.binary(ir::Op::Sub, make_.substitute(count), make_.integer(count->type, 1));
    return destruction(make_.index(first, make_.binary(ir::Op::Sub, last, done)), element);
  });
}

Node Lowering::for_each_index(Node count, llvm::function_ref<Node(Node index)> work) {
  const ir::Variable* index = make_.variable("element", count->type);
  Statements body;
  full_expression(body, [&](Statements& own) { add_effect(work(make_.load(index)), own); });
  ir::Expr* loop = make_.node(ir::ExprKind::Statements, types_.void_type());
  loop->body = make_.block({make_.counting_loop(index, count, {body.begin(), body.end()})});
  return loop;
}

Lifetimes::Life Lowering::begin_life(Node ending, Statements& out, Ends ends) {
  const Lifetimes::Life life = lives_.add(ending, ends);
  out.push_back(lives_.begin(life));
  return life;
}

void Lowering::full_expression(Statements& out, llvm::function_ref<void(Statements&)> lower) {
  const llvm::SaveAndRestore outer(temporaries_, {});
  Statements own;
  lower(own);
  const bool jumps = !own.empty() && ends_in_jump(*own.back());
  llvm::append_range(out, temporaries_.start);
  llvm::append_range(out, own);
  for (const auto& [life, ending] : llvm::reverse(temporaries_.lives))
    out.push_back(jumps ? lives_.drop(life) : lives_.end(life));
}

// For a condition or a step, whose temporaries end before the statement does.
Node Lowering::ended_at_once(llvm::function_ref<Node()> lower) {
  const std::size_t earlier = temporaries_.lives.size();
  Node result = lower();
  Nodes steps;
  for (const auto& [life, ending] : llvm::reverse(llvm::drop_begin(temporaries_.lives, earlier))) {
    if (ending == nullptr) continue;
    if (steps.empty() && result->type->is(ir::TypeKind::Void)) {
      steps.push_back(std::exchange(result, make_.nothing()));
    } else if (steps.empty()) {
      result = make_.stable(result, steps);
    }
    steps.push_back(make_.substitute(ending));
  }
  return make_.after(steps, result);
}

// A flag says whether it has been made, since that may depend on a condition or on an exception.
Node Lowering::temporary_object(const clang::Expr& init, bool outlives_statement) {
  const clang::QualType type = init.getType();
  const bool is_on_host = is_host_type(type);
  if (!is_on_host && !needs_destructor(type)) return materialized(value(init));
  const auto declared = [&](const char* name, const ir::Type* own) {
    temporaries_.start.push_back(make_.declare(make_.variable(name, own), make_.zero(own)));
    return temporaries_.start.back()->variable;
  };
  const ir::Type* lowered = types_.lower(type.getUnqualifiedType());
  const ir::Variable* holder =
      declared("temporary", is_on_host ? types_.pointer_to(lowered, false) : lowered);
  const auto object = [&] {
    return is_on_host ? make_.deref(make_.load(holder)) : make_.local(holder);
  };
  Nodes steps;
  if (is_on_host) steps.push_back(make_.assign(make_.local(holder), room_for(type, "temporary")));
  steps.push_back(construct_at(object(), init));

  const ir::Variable* is_alive = declared("is_alive", types_.boolean());
  const auto set = [&](bool value) {
    return make_.assign(make_.local(is_alive), make_.integer(is_alive->type, value));
  };
  steps.push_back(set(true));
  Nodes last = {set(false), destruction(object(), type)};
  if (is_on_host) last.push_back(release(Allocator::Stack, make_.load(holder)));
  const Node ending =
      make_.conditional(make_.load(is_alive), make_.after(last, make_.nothing()), make_.nothing());
  const Lifetimes::Life life = begin_life(ending, temporaries_.start);
  if (!outlives_statement) temporaries_.lives.emplace_back(life, ending);
  return make_.after(steps, object());
}

// A destructor's members and bases end as if they were its first variables.
void Lowering::begin_parts(const clang::CXXRecordDecl& owner, Statements& out) {
  if (owner.isUnion() || !check_type(context_.getRecordType(&owner))) return;
  set_table_pointers(owner, out);
  for (const clang::CXXBaseSpecifier& base : owner.bases()) {
    if (needs_destructor(base.getType()))
      begin_life(destruction(base_place(owner, base.getType()), base.getType()), out);
  }
  for (const clang::FieldDecl* field : owner.fields()) {
    if (needs_destructor(field->getType()))
      begin_life(destruction(field_place(make_.substitute(object_), *field), field->getType()),
                 out);
  }
}

Node Lowering::base_place(const clang::CXXRecordDecl& owner, clang::QualType base) {
  const Node object = make_.substitute(object_);
  if (const ir::Field* field = types_.base(owner, base)) return make_.member(object, field);
  const clang::CharUnits offset =
      context_.getASTRecordLayout(&owner).getBaseClassOffset(base->getAsCXXRecordDecl());
  return make_.displaced(object, offset.getQuantity(), types_.lower(base));
}

// No handler can stop an exception, but one may tidy up and pass it on, as containers do.
void Lowering::try_statement(const clang::CXXTryStmt& source, Statements& out) {
  ir::Stmt* body = block(source.getTryBlock());
  out.push_back(body);
  if (!contains(*body, may_throw)) return;
  const clang::CXXCatchStmt& handler = *source.getHandler(0);
  const auto& code = llvm::cast<clang::CompoundStmt>(*handler.getHandlerBlock());
  const auto* last = dyn_cast_or_null<clang::CXXThrowExpr>(code.body_back());
  if (handler.getExceptionDecl() == nullptr && last != nullptr && last->getSubExpr() == nullptr) {
    Statements steps;
    statement_list({code.body_begin(), code.size() - 1}, steps);
    const ir::Stmt& ending = *make_.block({steps.begin(), steps.end()});
    const bool may_leave = has_jump(ending, ir::StmtKind::Break) ||
                           has_jump(ending, ir::StmtKind::Continue) ||
                           has_node<clang::ReturnStmt>(&code) || has_node<clang::GotoStmt>(&code);
    if (!may_leave && !contains(ending, may_throw)) {
      body->children.insert(body->children.begin(),
                            lives_.begin(lives_.add(ending, Ends::OnThrow)));
      return;
    }
  }
  refuse(refusal::kException, "a port cannot catch an exception");
}

}  // namespace avx2cuda::frontend
