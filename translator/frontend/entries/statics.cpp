#include "frontend/entries/statics.h"

#include "frontend/entries/blockers.h"
#include "frontend/entries/selection.h"
#include "frontend/syntax/refusal.h"
#include "frontend/syntax/syntax_walk.h"

namespace avx2cuda::frontend {
namespace {

using Variables = std::set<const clang::Decl*>;

// The variable that a place lies in, or that a pointer plainly points into.
const clang::Expr* root_name(const clang::Expr* expr) {
  for (;;) {
    expr = expr->IgnoreParenCasts();
    const auto* member = dyn_cast<clang::MemberExpr>(expr);
    const auto* sum = dyn_cast<clang::BinaryOperator>(expr);
    if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(expr)) {
      expr = element->getBase();
    } else if (const auto* unary = dyn_cast<clang::UnaryOperator>(expr);
               unary != nullptr && !unary->isIncrementDecrementOp()) {
      expr = unary->getSubExpr();
    } else if (member != nullptr || (sum != nullptr && sum->isAdditiveOp())) {
      expr = member != nullptr ? member->getBase() : sum->getLHS();
    } else {
      return expr;
    }
  }
}

const clang::Decl* variable_in(const clang::Stmt* node) {
  const auto* variable = named_by<clang::VarDecl>(node);
  return variable != nullptr ? variable->getCanonicalDecl() : nullptr;
}

int mentions_in(const clang::Stmt* code, const Variables& variables) {
  return count_where(
      code, [&](const clang::Stmt& node) { return variables.contains(variable_in(&node)); });
}

// Then running it again changes nothing.
bool only_overwrites(const Unit& unit, const clang::Stmt* code, const Variables& variables) {
  const int stores = count_where(code, [&](const clang::Stmt& node) {
    const clang::Expr* target = nullptr;
    if (const auto* store = dyn_cast<clang::BinaryOperator>(&node)) {
      if (store->getOpcode() == clang::BO_Assign) target = store->getLHS();
    } else if (const auto* call = dyn_cast<clang::CallExpr>(&node)) {
      const clang::FunctionDecl* callee = call->getDirectCallee();
      if (callee != nullptr && (unit.source.headers.intrinsic_name(*callee).contains("_store") ||
                                llvm::is_contained({"memcpy", "memset"}, plain_name(callee))))
        target = call->getArg(0);
    }
    return target != nullptr && variables.contains(variable_in(root_name(target)));
  });
  return stores == mentions_in(code, variables);
}

// The flag in `flag`, `!flag` or `flag == 0`, and whether the test holds once that is set.
std::pair<const clang::Decl*, bool> flag_in(const clang::Expr& source) {
  const clang::Expr* test = source.IgnoreParenImpCasts();
  const clang::Expr* negated = operand_of(test, clang::UO_LNot);
  if (const auto* comparison = dyn_cast<clang::BinaryOperator>(test);
      comparison != nullptr && comparison->getOpcode() == clang::BO_EQ) {
    const auto* zero = dyn_cast<clang::IntegerLiteral>(comparison->getRHS()->IgnoreParenImpCasts());
    if (zero != nullptr && zero->getValue() == 0) negated = comparison->getLHS();
  }
  return {variable_in((negated != nullptr ? negated : test)->IgnoreParenImpCasts()),
          negated == nullptr};
}

// `if (ready) return;` comes first, or all is within `if (!ready)`. What follows may return a
// table.
bool runs_once(const clang::FunctionDecl& function, const Variables& variables) {
  std::vector<const clang::Stmt*> code;
  llvm::copy_if(function.getBody()->children(), std::back_inserter(code),
                [&](const clang::Stmt* each) {
                  return mentions_in(each, variables) != 0 && !isa<clang::ReturnStmt>(each);
                });
  const auto* guard = code.empty() ? nullptr : dyn_cast<clang::IfStmt>(code[0]);
  if (guard == nullptr || guard->getElse() != nullptr) return false;
  const auto [flag, holds_when_set] = flag_in(*guard->getCond());
  const clang::Stmt* then = guard->getThen();
  if (const auto* block = dyn_cast<clang::CompoundStmt>(then);
      block != nullptr && block->size() == 1)
    then = block->body_front();
  const clang::Stmt* guarded = holds_when_set ? function.getBody() : guard->getThen();
  const bool always_sets_it =
      llvm::any_of(guarded->children(), [&, own = flag](const clang::Stmt* each) {
        const auto* store = dyn_cast_or_null<clang::BinaryOperator>(each);
        bool value = false;
        return store != nullptr && store->getOpcode() == clang::BO_Assign &&
               variable_in(store->getLHS()) == own &&
               store->getRHS()->EvaluateAsBooleanCondition(value, function.getASTContext()) &&
               value;
      });
  const clang::Stmt* last = llvm::cast<clang::CompoundStmt>(function.getBody())->body_back();
  const bool may_stop_short =
      has_node<clang::GotoStmt>(function) ||
      count_where<clang::ReturnStmt>(function, [&](const auto& exit) {
        return (&exit != last && !(holds_when_set && &exit == then)) ||
               (exit.getRetValue() != nullptr &&
                exit.getRetValue()->HasSideEffects(function.getASTContext()));
      }) != 0;
  return variables.contains(flag) && always_sets_it && !may_stop_short &&
         isa<clang::CompoundStmt>(guarded) && mentions_in(function.getBody(), {flag}) == 2 &&
         (holds_when_set ? isa<clang::ReturnStmt>(then) : code.size() == 1);
}

}  // namespace

const StaticJudge::Functions& StaticJudge::chosen_in(Unit& unit) {
  const auto [place, is_new] = chosen_.try_emplace(&unit);
  if (!is_new || !linker_.workspace.is_named(unit.file)) return place->second;
  Request request = unit.request;
  request.lists_helpers = false;
  Matches unheard;
  if (const auto chosen = llvm::expectedToOptional(
          choose_functions(unit.source, request, linker_.workspace, unheard)))
    place->second.insert(chosen->begin(), chosen->end());
  return place->second;
}

std::optional<const clang::FunctionDecl*> StaticJudge::find_unported(
    Unit& unit, const Functions& users, const clang::FunctionDecl& entry) {
  const StaticUses& uses = unit.static_uses();
  std::vector<const clang::FunctionDecl*> pending(users.begin(), users.end());
  std::optional<const clang::FunctionDecl*> first;
  for (Functions seen; !pending.empty();) {
    const clang::FunctionDecl* user = pending.back();
    pending.pop_back();
    if (user == nullptr) return user;
    if (user == &entry || chosen_in(unit).contains(user) || !seen.insert(user).second) continue;
    if (is_exported_definition(*user) || user->hasAttr<clang::ConstructorAttr>() ||
        user->hasAttr<clang::DestructorAttr>()) {
      if (!first || user->getLocation() < (*first)->getLocation()) first = user;
    } else {
      llvm::append_range(pending, uses.users_of(*user));
    }
  }
  return first;
}

const LoweredFunction* StaticJudge::as_filler(Unit& unit, const clang::FunctionDecl& function) {
  const clang::QualType result = function.getReturnType();
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&function);
  if (function.getNumParams() != 0 || (method != nullptr && !method->isStatic()) ||
      !(result->isVoidType() ||
        (!result->getPointeeType().isNull() && result->getPointeeType().isConstant(unit.context))))
    return nullptr;
  const LoweredFunction& lowered = unit.lower(function);
  ir::Entry findings;
  gather_findings(lowered, findings);
  Variables variables;
  bool has_table = false;
  for (const auto& [import, place] : imports_reached(lowered)) {
    if (import->is_number()) continue;
    const auto [home, decl] = linker_.source_of(*import);
    // One that has a first value of its own may be meant to be used without the function.
    if (import->kind != ir::Import::Kind::Static || home != &unit || !import->first_bytes.empty() ||
        unit.static_uses().writers_of(*decl) != Functions{&function})
      return nullptr;
    variables.insert(decl->getCanonicalDecl());
    has_table |= import->stand_in->type->element->size > sizeof(std::uint64_t);
  }
  const bool is_once = function.hasAttr<clang::ConstructorAttr>()
                           ? unit.static_uses().users_of(function).empty()
                           : has_table && (runs_once(function, variables) ||
                                           only_overwrites(unit, function.getBody(), variables));
  return findings.diagnostics.empty() && is_once && !lowered.function->needs_host ? &lowered
                                                                                  : nullptr;
}

StaticJudge::Finding StaticJudge::judge(const ir::Import& import, const ir::Location& use,
                                        const clang::FunctionDecl& entry) {
  const auto [unit, decl] = linker_.source_of(import);
  const StaticUses& uses = unit->static_uses();
  const std::string name = "'" + qualified_name(*decl) + "'";
  if (!unit->source.reading.unread_bodies.empty()) {
    return {
        refusal::kMutableGlobal.at(use, name + " may change in a function that Clang cannot read")};
  }
  const auto unported = find_unported(*unit, uses.users_of(*decl), entry);
  if (!unported) return {};
  if (const Functions writers = uses.writers_of(*decl);
      writers.size() == 1 && *writers.begin() != nullptr) {
    if (const LoweredFunction* filler = as_filler(*unit, **writers.begin()))
      return {.filler = filler};
  }
  return {refusal::kMutableGlobal.at(
      use, name + " is a static variable that " +
               (*unported != nullptr
                    ? "'" + qualified_name(**unported) + "' reaches too, outside the port"
                    : "an initialiser reaches too, outside the port"))};
}

}  // namespace avx2cuda::frontend
