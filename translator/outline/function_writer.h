// Writes one function of a kernel from statements of the call. It has copies of their variables.
#pragma once

#include <map>

#include "ir/builder.h"
#include "outline/port.h"

namespace avx2cuda::outline {

class FunctionWriter {
 public:
  // What these variables stand for comes from the launch, wherever a statement mentions them.
  using Bound = std::map<const ir::Variable*, Binding>;

  FunctionWriter(ir::Program& program, const Bound& bound, const ir::Location& location);

  void run(const ir::Statements& statements);
  void set(const ir::Variable& variable, ir::Node value);
  void receive(const ir::Variable& variable, const Binding& binding);

  KernelFunction finish(const std::string& name, bool is_chain = false);

 private:
  // A copy that is a plain variable, whatever the source declared.
  ir::Variable* assignable(const ir::Variable& variable, ir::Renaming& renaming);
  void add_parameter(const ir::Variable* parameter, const Binding& binding);
  const ir::Stmt* own_copy(const ir::Stmt& stmt);

  ir::Builder make_;
  const Bound& bound_;
  ir::Renaming renaming_;
  ir::Variables parameters_;
  std::vector<Binding> bindings_;
  ir::Statements body_;
};

}  // namespace avx2cuda::outline
