#include "dataflow/slice_writer.h"

#include "dataflow/spelling.h"

namespace avx2cuda::dataflow {

ir::Node SliceWriter::computed(const Node& node) {
  if (node.is(Node::Kind::Carried) || given_.contains(&node)) return given_.at(&node);
  if (node.is(Node::Kind::Given)) {
    ir::Types& types = make_.types();
    const ir::Node table = make_.convert(make_.address_of(node.model),
                                         types.pointer_to(types.integer(1, false), true));
    const std::int64_t offset = node.term->operands[1]->value;
    return make_.convert(offset == 0
                             ? make_.address_of(node.model)
                             : make_.pointer_add(table, make_.number(types.size_type(), offset)),
                         node.type);
  }
  const ir::Node value = spell(make_, node, [&](const Node& each) { return value_of(each); });
  if (node.condition == nullptr) return value;
  return make_.conditional(value_of(*node.condition), value, make_.zero(value->type));
}

ir::Node SliceWriter::value_of(const Node& node) {
  if (is_literal(node)) return spell(make_, node, {});
  if (!variables_.contains(&node)) {
    const ir::Node value = computed(node);
    ir::Variable* variable = make_.variable(node.name.empty() ? "value" : node.name,
                                            make_.types().with_const(value->type, false));
    variable->is_const = true;
    code.push_back(make_.declare(variable, value));
    variables_[&node] = variable;
  }
  return make_.load(variables_[&node]);
}

}  // namespace avx2cuda::dataflow
