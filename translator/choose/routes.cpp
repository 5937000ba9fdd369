#include "choose/routes.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/terms/values.h"

namespace avx2cuda::choose {
namespace {

constexpr std::uint64_t kLargestStruct = 256;

}  // namespace

Route* Routes::add(Route route) {
  std::erase(route.needs, nullptr);
  route.order = routes_.size();
  route.is_free = !route.home && route.stores.empty() && route.action.kind != Action::Kind::Load &&
                  llvm::all_of(route.needs, std::mem_fn(&Route::is_free));
  return &routes_.emplace_back(std::move(route));
}

std::vector<const Route*> Routes::definitions(const ir::Variables& variables) const {
  std::vector<const Route*> found;
  for (const ir::Variable* variable : variables) found.push_back(definition(variable));
  return found;
}

void Routes::define(const ir::Variable* variable, const Route* route) {
  history_.emplace_back(variable,
                        is_defined(variable) ? std::optional(definition(variable)) : std::nullopt);
  definitions_[variable] = route;
}

void Routes::define(const ir::Variable* variable, const Route* route, const State& state) {
  if (prefers_giving_ && (give(variable, state) || give_members(variable, state))) return;
  if (route->is_free || !give(variable, state)) define(variable, with_given_pointers(route, state));
}

bool Routes::give_members(const ir::Variable* variable, const State& state) {
  if (variable->type->record == nullptr || variable->type->size > kLargestStruct ||
      !state.has(*variable))
    return false;
  std::vector<Action> parts;
  for (const analysis::Leaf& leaf : analysis::leaves_of(*variable->type)) {
    const bool is_pointer = leaf.type->is(ir::TypeKind::Pointer);
    const Term* value = state.read(terms_, *variable, leaf.bytes).value;
    if (!value->is_known() || !(is_pointer || (leaf.type->is_integral() && value->bases.empty())))
      return false;
    parts.push_back({.kind = Action::Kind::Given,
                     .variable = variable,
                     .term = as_type(terms_, value, *leaf.type),
                     .part = leaf});
  }
  const Route* route = nullptr;
  for (const Action& part : parts) route = add({.action = part, .needs = {route}});
  define(variable, route);
  return true;
}

// The pointers of a struct in the frame may lead to a copy that has gone, so the host renews them.
const Route* Routes::with_given_pointers(const Route* load, const State& state) {
  const ir::Variable* variable = load->action.variable;
  if (!load->carries_pointer || variable->type->size > kLargestStruct) return load;
  std::vector<Action> parts;
  for (const analysis::Leaf& leaf : analysis::leaves_of(*variable->type)) {
    const Term* value = state.read(terms_, *variable, leaf.bytes).value;
    if (value->bases.empty()) continue;
    if (!leaf.type->is(ir::TypeKind::Pointer) || !value->is_known()) return load;
    parts.push_back({.kind = Action::Kind::Given,
                     .variable = variable,
                     .term = terms_.as_pointer(value),
                     .part = leaf});
  }
  routes_[load->order].carries_pointer = false;
  for (const Action& part : parts) load = add({.action = part, .needs = {load}});
  return load;
}

// The host has the caller's addresses, so an integer that holds one is left to the kernels.
bool Routes::give(const ir::Variable* variable, const State& state) {
  const bool is_pointer = variable->type->is(ir::TypeKind::Pointer);
  if (!is_pointer && !variable->type->is_integral()) return false;
  const Term* value = value_of(terms_, state, *variable);
  if (!value->is_known() || (!is_pointer && !value->bases.empty())) return false;
  define(variable, add({{.kind = Action::Kind::Given, .variable = variable, .term = value}}));
  return true;
}

void Routes::define_results(const Route* route, const std::vector<Result>& results,
                            const State& state) {
  for (const auto& [variable, is_whole] : results) {
    if (!is_defined(variable)) continue;
    const Route* own = is_whole ? route : add({.needs = {route, definition(variable)}});
    if (route->home) {
      Route loaded = load(variable, state);
      add_store(loaded, *route->home, {own});
      loaded.original = own;
      own = add(std::move(loaded));
    }
    define(variable, own, state);
  }
}

// The iterations of a nest have no frames of their own.
Route Routes::load(const ir::Variable* variable, const State& state) {
  Route route{.action = {.kind = Action::Kind::Load, .variable = variable, .field = fields_++},
              .nest = nest};
  for (const Term* base : value_of(terms_, state, *variable)->bases) {
    route.carries_pointer |= base->is(TermKind::Root) || base->is(TermKind::Foreign);
    route.carries_local_address |= base->is(TermKind::Object);
  }
  return route;
}

void Routes::add_store(Route& load, std::size_t kernel, std::vector<const Route*> needs,
                       const Term* condition) {
  llvm::append_range(needs, guards);
  load.stores.push_back(add({.action = {.kind = Action::Kind::Store,
                                        .variable = load.action.variable,
                                        .term = condition,
                                        .field = load.action.field},
                             .needs = std::move(needs),
                             .home = kernel}));
}

Routes::Definitions Routes::return_to(std::size_t mark) {
  Definitions changed;
  for (const auto& [variable, old] : llvm::drop_begin(history_, mark))
    changed.insert({variable, definition(variable)});
  for (; history_.size() > mark; history_.pop_back()) {
    const auto& [variable, old] = history_.back();
    if (old) {
      definitions_[variable] = *old;
    } else {
      definitions_.erase(variable);
    }
  }
  changed.remove_if([&](const auto& entry) { return !is_defined(entry.first); });
  return changed;
}

Demands Routes::assemble(const std::vector<const Route*>& wanted,
                         std::vector<KernelPlan>& kernels) {
  Demands demands;
  std::vector<std::map<std::size_t, const Route*>> chosen(kernels.size());
  std::vector<std::pair<std::size_t, const Route*>> pending;
  const auto want = [&](const Route* route) {
    pending.emplace_back(route->home.value_or(0), route);
  };
  llvm::for_each(wanted, want);
  while (!pending.empty()) {
    auto [kernel, route] = pending.back();
    pending.pop_back();
    if (route->original != nullptr && route->stores[0]->home == kernel) route = route->original;
    if (!chosen[kernel].emplace(route->order, route).second) continue;
    if (route->lost_in != nullptr) {
      demands.needs.temporaries.emplace(route->lost_in, route->action.variable);
    } else if (route->parallel_loop != nullptr) {
      demands.needs.last_values.emplace(route->parallel_loop,
                                        route->action.variable->source().name);
    } else if (route->nest != nullptr) {
      demands.needs.whole_iterations.insert(route->nest);
    } else if (route->carries_local_address && demands.local_address == nullptr) {
      demands.local_address = route->action.variable;
    }
    if (route->carries_pointer) {
      demands.frame_holds_pointers = kernels[kernel].passes_pointers = true;
      for (const Route* store : route->stores)
        kernels[store->home.value_or(0)].passes_pointers = true;
    }
    for (const Route* need : route->needs) pending.emplace_back(kernel, need);
    llvm::for_each(route->stores, want);
  }
  for (auto [kernel, routes] : llvm::zip(kernels, chosen)) {
    for (const auto& [order, route] : routes) {
      if (route->action.kind != Action::Kind::Nothing) kernel.actions.push_back(route->action);
    }
  }
  return demands;
}

}  // namespace avx2cuda::choose
