// Makes the nodes of a dataflow. One operation on the same operands is one node.
#pragma once

#include <map>
#include <span>
#include <tuple>

#include "dataflow/dataflow.h"
#include "ir/builder.h"

namespace avx2cuda::dataflow {

class Maker {
 public:
  Maker(ir::Program& program, Terms& pool, Dataflow& flow)
      : make(program), terms(pool), list(&flow.body), flow_(flow) {}

  ir::Builder make;
  Terms& terms;
  Nodes* list;  // Takes the new nodes that are not free.

  Node* add(Node node);
  // Runs the code with another list. What it makes there is not seen again outside.
  void within(Nodes& inner, const std::function<void()>& code);
  // Leaves only so many nodes in the list.
  void take_back(std::size_t count);

  Node* given(const Term* term, const ir::Type* type);
  Node* number(const ir::Type* type, std::int64_t value);
  Node* zero(const ir::Type* type);
  // Of the model's own operands, if it has any, only the types matter.
  Node* compute(ir::Node model, const Nodes& operands);
  Node* compute(ir::ExprKind kind, const ir::Type* type, const Nodes& operands,
                ir::Op op = ir::Op::None);
  Node* intrinsic(std::string_view name, const ir::Type* type, const Nodes& operands);
  Node* convert(Node* value, const ir::Type* type);
  Node* bit_cast(Node* value, const ir::Type* type);
  // Some of a value's bytes, and the reverse.
  Node* slice(Node* whole, std::int64_t offset, const ir::Type* type);
  Node* join(const Nodes& parts, const ir::Type* type);

  // A null condition holds.
  Node* select(Node* condition, Node* a, Node* b);
  Node* negation(Node* flag);
  Node* both(Node* a, Node* b);
  Node* either(Node* a, Node* b);

  // An unsigned integer, or a vector of integers.
  const ir::Type* type_of_bytes(std::int64_t bytes);

 private:
  using Key = std::tuple<Node::Kind, const ir::Type*, const void*, int, int, std::uint64_t,
                         std::string, Nodes>;

  void forget(std::span<Node* const> nodes);
  Node* once(const Key& key, Node node);

  Dataflow& flow_;
  std::map<Key, Node*> made_;
};

bool is_zero(const Node& node);
bool is_choice(const Node& node);
// Whether the place that it points to is known, too.
bool in_callers_memory(const Node& pointer);

}  // namespace avx2cuda::dataflow
