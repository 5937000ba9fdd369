#include "ir/imports.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/builder.h"
#include "ir/rewrite.h"

namespace avx2cuda::ir {

const ImportPasser::Passed& ImportPasser::pass_to(const Function& function) {
  if (const auto known = passed_.find(&function); known != passed_.end()) return known->second;
  Passed passed{&function};
  if (program_.imports.empty()) return passed_[&function] = passed;
  Builder make(program_);
  for (const Variable* parameter : function.parameters) make.avoid_name(parameter->name);
  make.avoid_names_in(*function.body);
  Variables parameters;
  const auto parameter_for = [&](const Import& import) {
    const auto position = llvm::find(passed.imports, &import) - passed.imports.begin();
    if (position == std::ssize(parameters)) {
      passed.imports.push_back(&import);
      Variable* parameter = make.variable(import.stand_in->name, import.stand_in->type);
      parameter->is_table = import.kind == Import::Kind::Table;
      parameters.push_back(parameter);
    }
    return parameters[position];
  };
  const auto on_expr = [&](const Expr& expr, const Expr& /*original*/) -> Node {
    make.here = expr.location;
    if (expr.variable != nullptr) {
      const auto import = std::ranges::find(program_.imports, expr.variable, &Import::stand_in);
      if (import != program_.imports.end()) return make.local(parameter_for(*import));
    }
    const Constant* text = expr.kind == ExprKind::Decay ? expr.operands[0]->constant : nullptr;
    if (text != nullptr && text_import_ && expr.type->element->spelling == "char")
      return make.convert(make.load(parameter_for(text_import_(*text))), expr.type);
    if (expr.function == nullptr || pass_to(*expr.function).imports.empty()) return &expr;
    const Passed& callee = pass_to(*expr.function);
    Expr* call = make.call(*callee.function, expr.operands);
    for (const Import* import : callee.imports)
      call->operands.push_back(make.load(parameter_for(*import)));
    return call;
  };
  const Stmt* body = rewrite(program_, *function.body, {.on_expr = on_expr});
  if (!parameters.empty()) {
    Function* copy = program_.make(function);
    copy->body = body;
    if (text_import_) copy->name = program_.names.global(function.name);
    llvm::append_range(copy->parameters, parameters);
    passed.function = copy;
  }
  return passed_[&function] = passed;
}

}  // namespace avx2cuda::ir
