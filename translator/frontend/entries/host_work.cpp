#include "frontend/entries/host_work.h"

#include "ir/builtin.h"

namespace avx2cuda::frontend {

void describe_host_work(const ir::Function& function, ir::Entry& entry) {
  namespace builtin = ir::builtin;
  std::string thrown;
  const auto on_expr = [&](const ir::Expr& expr) {
    if (!effect_of(expr).needs_host || expr.builtin == builtin::kHasThrown) return;
    if (expr.builtin != builtin::kHostCall) {
      entry.uses_heap = true;
    } else if ((expr.bits & builtin::kAlwaysThrows) != 0) {
      thrown = "it may throw";
    } else if (entry.host_call.empty()) {
      entry.host_call = "the host runs " + expr.spelling + " for it";
    }
  };
  for (const ir::Function* each : ir::reachable_functions({&function}))
    ir::walk(*each->body, {.on_expr = on_expr});
  entry.host_work = !entry.host_call.empty() ? entry.host_call
                    : entry.uses_heap        ? "it allocates or frees memory"
                                             : thrown;
}

bool may_move_ownership(const ir::Function& function) {
  return function.needs_host ||
         llvm::any_of(ir::reachable_functions({&function}), [](const ir::Function* each) {
           return contains(*each->body, [](const ir::Expr& expr) {
             return is_store(expr) && holds_pointer(*expr.type) &&
                    root_of(expr.operands[0])->kind != ir::ExprKind::Local;
           });
         });
}

ir::ImportPasser::Passed with_own_flag(ir::Program& program, ir::ImportPasser::Passed passed) {
  const auto import =
      std::ranges::find(passed.imports, ir::Import::Kind::Thrown, &ir::Import::kind);
  if (import == passed.imports.end()) return passed;
  ir::Function* function = program.make(*passed.function);
  Builder make(program);
  make.here = function->location;
  for (const ir::Variable* parameter : function->parameters) make.avoid_name(parameter->name);
  make.avoid_names_in(*function->body);
  const auto parameter = function->parameters.end() - (passed.imports.end() - import);
  const ir::Variable* flag = make.variable("has_thrown", make.types().boolean());
  ir::Stmt* body = make.copy(*function->body);
  body->children.insert(body->children.begin(),
                        {make.declare(flag, make.zero(flag->type)),
                         make.declare(*parameter, make.address_of(make.local(flag)))});
  function->body = body;
  function->name = program.names.global(function->name + "_call");
  function->parameters.erase(parameter);
  passed.imports.erase(import);
  passed.function = function;
  return passed;
}

}  // namespace avx2cuda::frontend
