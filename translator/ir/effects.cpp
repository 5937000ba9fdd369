#include "ir/effects.h"

#include <algorithm>
#include <map>

#include "ir/builtin.h"
#include "ir/intrinsic.h"
#include "ir/walk.h"

namespace avx2cuda::ir {
namespace {

// All others are pure.
const std::map<std::string_view, Effect>& builtin_effects() {
  static const std::map<std::string_view, Effect> kTable = {
      {builtin::kCopy, {.reads = {1}, .writes = {0}}},
      {builtin::kMove, {.reads = {1}, .writes = {0}}},
      {builtin::kFill, {.writes = {0}}},
      {builtin::kCompare, {.reads = {0, 1}}},
      {builtin::kFail, {.fails = true}},
      {builtin::kAllocate, {.needs_host = true}},
      {builtin::kReallocate, {.needs_host = true}},
      {builtin::kRelease, {.needs_host = true}},
      {builtin::kHostCall, {.needs_host = true}},
      {builtin::kHasThrown, {.needs_host = true}},
      {builtin::kLife, {.is_hint = true}},
      {builtin::kUseMxcsr, {.sets_modes = true}}};
  return kTable;
}

}  // namespace

Effect effect_of(const Expr& node) {
  if (is_store(node)) return {.stored = node.operands[0]};
  if (node.kind == ExprKind::Builtin) {
    const auto row = builtin_effects().find(node.builtin);
    return row != builtin_effects().end() ? row->second : Effect{};
  }
  Effect effect{.runs_statements = node.function != nullptr || node.body != nullptr};
  if (node.kind == ExprKind::Intrinsic) {
    for (const IntrinsicAccess& access : node.intrinsic->accesses)
      (access.writes ? effect.writes : effect.reads).push_back(access.pointer);
    effect.is_hint = node.type->is(TypeKind::Void) && effect.writes.empty();
  }
  return effect;
}

const Expr* written_operand(const Expr& node) {
  const Effect effect = effect_of(node);
  return effect.writes.empty() ? effect.stored : node.operands[effect.writes[0]];
}

bool writes_through_pointer(const Expr& node) {
  if (node.function != nullptr) return node.function->writes_memory;
  const Effect effect = effect_of(node);
  return !effect.writes.empty() || effect.needs_host;
}

bool is_heap_call(const Expr& node) {
  return node.builtin == builtin::kAllocate || node.builtin == builtin::kRelease;
}

bool has_effect(const Expr* expr) {
  return effect_of(*expr).matters() || std::ranges::any_of(expr->operands, has_effect);
}

bool writes_memory(const Stmt& body) {
  return contains(body, [](const Expr& expr) {
    return is_store(expr) ? root_of(expr.operands[0])->kind != ExprKind::Local
                          : writes_through_pointer(expr);
  });
}

const Expr* root_of(const Expr* place) {
  if (place->kind == ExprKind::Member || place->kind == ExprKind::Element) {
    return root_of(place->operands[0]);
  }
  if (!place->operands.empty() && place->operands[0]->kind == ExprKind::Decay) {
    return root_of(place->operands[0]->operands[0]);
  }
  return place;
}

}  // namespace avx2cuda::ir
