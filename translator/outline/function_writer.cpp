#include "outline/function_writer.h"

#include <set>

#include "ir/walk.h"

namespace avx2cuda::outline {

FunctionWriter::FunctionWriter(ir::Program& program, const Bound& bound,
                               const ir::Location& location)
    : make_(program), bound_(bound) {
  make_.here = location;
}

ir::Variable* FunctionWriter::assignable(const ir::Variable& variable, ir::Renaming& renaming) {
  ir::Variable* own = make_.fresh(variable, renaming);
  own->is_const = own->is_reference = false;
  return own;
}

void FunctionWriter::add_parameter(const ir::Variable* parameter, const Binding& binding) {
  parameters_.push_back(parameter);
  bindings_.push_back(binding);
}

// First declares the variables that it uses without declaring them.
const ir::Stmt* FunctionWriter::own_copy(const ir::Stmt& stmt) {
  std::set<const ir::Variable*> declared;
  ir::walk(stmt, {.on_stmt = [&](const ir::Stmt& inner) { declared.insert(inner.variable); }});
  ir::walk(stmt, {.on_expr = [&](const ir::Expr& expr) {
             const ir::Variable* variable = expr.variable;
             if (variable == nullptr || declared.contains(variable) || renaming_.contains(variable))
               return;
             if (bound_.contains(variable)) {
               add_parameter(make_.fresh(*variable, renaming_), bound_.at(variable));
             } else {
               body_.push_back(make_.declare(assignable(*variable, renaming_)));
             }
           }});
  return make_.fresh(stmt, renaming_);
}

void FunctionWriter::run(const ir::Statements& statements) {
  for (const ir::Stmt* stmt : statements) body_.push_back(own_copy(*stmt));
}

void FunctionWriter::set(const ir::Variable& variable, ir::Node value) {
  if (renaming_.contains(&variable)) return run({make_.store(make_.local(&variable), value)});
  value = own_copy(*make_.evaluate(value))->expr;
  body_.push_back(make_.declare(assignable(variable, renaming_), value));
}

// A variable that has no value yet is itself the parameter.
void FunctionWriter::receive(const ir::Variable& variable, const Binding& binding) {
  if (!renaming_.contains(&variable) && variable.alignment == 0)
    return add_parameter(assignable(variable, renaming_), binding);
  ir::Renaming unused;
  ir::Variable* parameter = assignable(variable, unused);
  parameter->alignment = 0;
  add_parameter(renaming_[parameter] = parameter, binding);
  set(variable, make_.load(parameter));
}

KernelFunction FunctionWriter::finish(const std::string& name, bool is_chain) {
  const ir::Function function{.name = name,
                              .source_name = name,
                              .location = make_.here,
                              .result = make_.types().void_type(),
                              .parameters = parameters_,
                              .body = make_.block(body_),
                              .writes_memory = true,
                              .is_kernel = true,
                              .is_chain = is_chain};
  return {make_.program().make(function), bindings_};
}

}  // namespace avx2cuda::outline
