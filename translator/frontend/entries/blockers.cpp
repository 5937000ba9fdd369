#include "frontend/entries/blockers.h"

#include "frontend/syntax/refusal.h"
#include "ir/builtin.h"

namespace avx2cuda::frontend {
namespace {

// A function, and the shortest way to it.
struct Reached {
  const LoweredFunction* function;
  std::size_t caller;
  ir::Location call;
};

std::vector<Reached> reach_from(const LoweredFunction& root) {
  std::vector<Reached> reached = {{&root, 0, {}}};
  std::set<const LoweredFunction*> seen = {&root};
  for (std::size_t i = 0; i < reached.size(); ++i) {
    for (const LoweredFunction::Call& call : reached[i].function->calls) {
      if (seen.insert(call.callee).second) reached.push_back({call.callee, i, call.location});
    }
  }
  return reached;
}

// What goes wrong inside the standard library is reported where the user calls it.
ir::Diagnostic with_call_chain(ir::Diagnostic diagnostic, const std::vector<Reached>& reached,
                               std::size_t position) {
  const LoweredFunction* library = nullptr;
  for (; position != 0 && is_standard(*reached[position].function->source);
       position = reached[position].caller) {
    diagnostic.location = reached[position].call;
    library = reached[position].function;
  }
  if (library != nullptr) {
    const std::string name = "'" + library->function->source_name + "'";
    diagnostic.message = "in " + name + ": " + diagnostic.message;
  }
  for (; position != 0; position = reached[position].caller) {
    diagnostic.call_chain.push_back(
        {reached[reached[position].caller].function->function->source_name,
         reached[position].call});
  }
  return diagnostic;
}

auto place_key(const ir::Location& location) {
  return std::tuple(location.file, location.line, location.column);
}

// One cause often shows several times, as an AVX-512 intrinsic does with its types.
void drop_repeats(std::vector<ir::Diagnostic>& diagnostics) {
  std::set<std::tuple<std::string_view, std::string_view, unsigned>> explained;
  for (const ir::Diagnostic& each : diagnostics) {
    if (each.id == refusal::kUnsupportedIntrinsic.id)
      explained.emplace(refusal::kUnsupportedType.id, each.location.file, each.location.line);
    if (each.id != refusal::kOwnThreads.id) continue;
    for (const Refusal& part : {refusal::kHostCode, refusal::kVirtualCall})
      explained.emplace(part.id, each.location.file, each.location.line);
  }
  std::set<std::tuple<std::string, std::string_view, unsigned, unsigned>> seen;
  std::erase_if(diagnostics, [&](const ir::Diagnostic& each) {
    const auto [file, line, column] = place_key(each.location);
    return explained.contains({each.id, file, line}) ||
           !seen.emplace(each.id, file, line, column).second;
  });
}

// A call inside the standard library counts at each place where the user's code leads to it.
std::vector<ir::LibmCall> find_libm_calls(const std::vector<Reached>& reached) {
  std::set<const ir::Function*> standard;
  for (const Reached& each : llvm::drop_begin(reached)) {
    if (is_standard(*each.function->source)) standard.insert(each.function->function);
  }
  std::map<std::pair<decltype(place_key({})), std::string>, ir::LibmCall> found;
  std::set<std::pair<const ir::Function*, const ir::Expr*>> seen;
  const std::function<void(const ir::Function&, const ir::Expr*)> search =
      [&](const ir::Function& function, const ir::Expr* users_call) {
        if (function.body == nullptr || !seen.emplace(&function, users_call).second) return;
        ir::walk(*function.body, {.on_expr = [&](const ir::Expr& expr) {
          const ir::Expr* site = users_call != nullptr ? users_call : &expr;
          if (standard.contains(expr.function)) search(*expr.function, site);
          if (expr.kind != ir::ExprKind::Builtin) return;
          const ir::builtin::ErrorBound bound = ir::builtin::error_bound(expr.builtin);
          if (bound.double_ulps == 0) return;
          const ir::Type& operand = *expr.operands[0]->type;
          const bool is_float = operand.size == (operand.is(ir::TypeKind::Record) ? 8 : 4);
          const std::string name = expr.builtin + (is_float ? "f" : "");
          found[{place_key(site->location), name}] = {
              name, site->location, is_float, is_float ? bound.float_ulps : bound.double_ulps};
        }});
      };
  for (const Reached& each : reached) {
    if (!standard.contains(each.function->function)) search(*each.function->function, nullptr);
  }
  std::vector<ir::LibmCall> calls;
  llvm::append_range(calls, llvm::make_second_range(found));
  return calls;
}

}  // namespace

void check_boundary(Unit& unit, const ir::Function& function, ir::Entry& entry) {
  if (unit.escapes.gives_out_constant(function)) {
    entry.diagnostics.push_back(refusal::kKeptAddress.at(
        entry.location,
        "the caller may get a pointer to a constant, which in a port is on the GPU"));
  }
  const auto is_wide = [&](const ir::Variable* each) { return is_wide_integer(*each->type); };
  if (is_wide_integer(*function.result) || llvm::any_of(function.parameters, is_wide)) {
    entry.diagnostics.push_back(refusal::kUnsupportedType.at(
        entry.location, "a chosen function cannot take or return a 128-bit integer"));
  }
}

void gather_warnings(const LoweredFunction& root, ir::Entry& entry) {
  const std::vector<Reached> reached = reach_from(root);
  for (const auto [position, each] : llvm::enumerate(reached)) {
    for (const ir::Diagnostic& warning : each.function->warnings)
      entry.diagnostics.push_back(with_call_chain(warning, reached, position));
  }
}

void gather_findings(const LoweredFunction& root, ir::Entry& entry) {
  const std::vector<Reached> reached = reach_from(root);
  std::vector<ir::Diagnostic>& diagnostics = entry.diagnostics;
  for (std::size_t i = 0; i < reached.size(); ++i) {
    const LoweredFunction& function = *reached[i].function;
    for (const auto& [name, count] : function.intrinsics) entry.intrinsics[name] += count;
    for (const ir::Diagnostic& each : function.diagnostics) {
      diagnostics.push_back(with_call_chain(each, reached, i));
    }
  }
  entry.libm_calls = find_libm_calls(reached);
  const auto outermost = [](const ir::Diagnostic& each) {
    return std::pair(
        place_key(each.call_chain.empty() ? each.location : each.call_chain.back().location),
        place_key(each.location));
  };
  std::ranges::stable_sort(diagnostics, {}, outermost);
  drop_repeats(diagnostics);
  if (!diagnostics.empty()) return;
  if (root.call_depth > kMaxCallDepth) {
    diagnostics.push_back(refusal::kLimit.at(
        entry.location, "calls nest more than " + std::to_string(kMaxCallDepth) + " deep"));
  } else if (root.inlined_nodes > kMaxInlinedNodes) {
    diagnostics.push_back(
        refusal::kLimit.at(entry.location, "with its calls inlined, the function has more than " +
                                               std::to_string(kMaxInlinedNodes) + " operations"));
  }
}

}  // namespace avx2cuda::frontend
