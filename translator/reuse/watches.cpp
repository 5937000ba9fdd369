#include "reuse/watches.h"

#include <llvm/ADT/STLExtras.h>

#include "dataflow/spelling.h"
#include "floats/nan_flow.h"

namespace avx2cuda::reuse {
namespace {

using Kind = Node::Kind;

// Spells the list as statements, with a variable for each node.
class Watcher {
 public:
  explicit Watcher(ir::Program& program) : make_(program) {}

  Watches run(const Nodes& list, const Nodes& results) {
    const ir::Statements body = statements(list);
    for (const Node* result : results) variable_of(*result);
    llvm::append_range(first_, body);
    const floats::Trace trace = flow_.settle(*make_.block(first_));
    if (trace.exposure || flow_.is_exhausted()) throw Declined{"a NaN could steer it"};
    Watches watches;
    for (const ir::Node operand : trace.watched) watches.operands.insert(uses_.at(operand));
    for (const auto& [node, variable] : variables_) {
      floats::Contents contents;
      flow_.run(*make_.load(variable), contents);
      if (contents.is_marked) watches.marked.insert(node);
    }
    return watches;
  }

 private:
  const ir::Variable* new_variable(const Node& node) {
    return variables_[&node] = make_.program().make(ir::Variable{.type = node.type});
  }

  const ir::Stmt* declaration(const Node& node) {
    const ir::Node value = spell(make_, node, [&](const Node& operand) {
      const ir::Node use = make_.load(variable_of(operand));
      uses_[use] = {&node, &operand};
      return use;
    });
    if (node.condition == nullptr) return make_.declare(new_variable(node), value);
    const ir::Node condition = make_.load(variable_of(*node.condition));
    return make_.declare(new_variable(node), make_.conditional(condition, value, value));
  }

  const ir::Variable* variable_of(const Node& node) {
    if (variables_.contains(&node)) return variables_[&node];
    if (is_literal(node) || (node.is_free && node.is(Kind::Compute))) {
      first_.push_back(declaration(node));
    } else {
      flow_.assume_anything(*new_variable(node));
    }
    return variables_[&node];
  }

  ir::Statements statements(const Nodes& list) {
    ir::Statements code;
    for (const Node* node : list) {
      if (node->is_plain_access()) continue;
      if (!node->is(Kind::Loop)) {
        code.push_back(declaration(*node));
        continue;
      }
      for (const Node* carried : node->carried) {
        const ir::Node first = make_.load(variable_of(*carried->operands[0]));
        code.push_back(make_.declare(new_variable(*carried), first));
      }
      ir::Statements body = statements(node->body);
      for (const Node* carried : node->carried) {
        const ir::Node next = make_.load(variable_of(*carried->operands[1]));
        body.push_back(make_.store(make_.local(variables_[carried]), next));
      }
      ir::Stmt* loop = make_.statement(ir::StmtKind::For);
      loop->body = make_.block(body);
      code.push_back(loop);
    }
    return code;
  }

  ir::Builder make_;
  floats::NanFlow flow_;
  ir::Statements first_;
  std::map<const Node*, const ir::Variable*> variables_;
  std::map<ir::Node, std::pair<const Node*, const Node*>> uses_;
};

}  // namespace

Watches find_watches(ir::Program& program, const Nodes& list, const Nodes& results) {
  return Watcher(program).run(list, results);
}

}  // namespace avx2cuda::reuse
