#include <llvm/ADT/STLExtras.h>

#include "analysis/terms/values.h"
#include "dataflow/evaluator.h"

namespace avx2cuda::dataflow {

using ir::StmtKind;

void check_pointers(const Node& node, std::set<const Node*>& seen) {
  if (!seen.insert(&node).second) return;
  const auto is_local = [](const Term* base) { return base->is(TermKind::Object); };
  if (node.is(Node::Kind::Given) && !node.is_in_constant &&
      llvm::any_of(node.term->bases, is_local))
    throw Declined{"it indexes a local variable at run time"};
  for (const Node* input : inputs_of(node)) {
    if (input->is_free) check_pointers(*input, seen);
  }
}

Evaluator::Evaluator(ir::Program& program, Terms& terms, const Surroundings& surroundings,
                     Dataflow& flow)
    : flow_(flow),
      maker_(program, terms, flow),
      make_(maker_.make),
      terms_(terms),
      peeks_(surroundings.peeks),
      interior_(terms, surroundings.counts),
      executor_(terms, all_peeks_),
      restructurer_(make_) {
  flow.rank = surroundings.counts.size();
}

Object Evaluator::input(const ir::Type& type, const Binding& binding) {
  Object whole;
  for (const analysis::Leaf& leaf : analysis::leaves_of(type)) {
    const std::string path = binding.name + leaf.path;
    const bool is_argument = binding.kind == Binding::Kind::Argument;
    Node* node = nullptr;
    if (is_argument && leaf.type->is(ir::TypeKind::Pointer)) {
      node = maker_.given(terms_.as_pointer(terms_.root(path, *leaf.type)), leaf.type);
    } else if (is_argument && leaf.type->is_integral()) {
      const Term* value = terms_.argument(path, analysis::Element::of(*leaf.type));
      node = maker_.given(as_type(terms_, value, *leaf.type), leaf.type);
    } else if (is_single(*leaf.type) && !leaf.type->is(ir::TypeKind::Pointer) &&
               type.alignment >= std::min<std::uint64_t>(leaf.type->size, 16) &&
               leaf.bytes.offset % std::min<std::int64_t>(leaf.bytes.size, 16) == 0) {
      node = maker_.add({.kind = Node::Kind::Input,
                         .type = leaf.type,
                         .binding = {binding.kind, path},
                         .is_free = true});
    }
    whole.write(leaf.bytes, Object(Part{{0, leaf.bytes.size}, node}));
  }
  return whole;
}

void Evaluator::run_kernel(const KernelFunction& kernel) {
  std::vector<Object> arguments;
  ir::Variables outside;
  for (const auto [parameter, binding] : llvm::zip(kernel.function->parameters, kernel.bindings)) {
    const ir::Type* type = parameter->type;
    if (binding.kind == Binding::Kind::Given) {
      Node* value = known(binding.term, type);
      if (value == nullptr) throw Declined{"it is given a float or an address"};
      arguments.emplace_back(value);
    } else if (binding.kind != Binding::Kind::Argument && binding.kind != Binding::Kind::Frame) {
      throw Declined{"it has a result"};
    } else if (parameter->is_reference) {
      const ir::Variable* object = outside.emplace_back(make_.variable("outside", type->element));
      variables_[object] = input(*type->element, binding);
      arguments.emplace_back(maker_.given(terms_.as_pointer(terms_.object(*object)), type));
    } else {
      arguments.push_back(input(*type, binding));
    }
  }
  const Variables before = variables_;
  call(*kernel.function, arguments);
  for (const ir::Variable* object : outside) {
    if (variables_[object] != before.lookup(object)) throw Declined{"it hands on a value"};
  }
  flow_.assumptions = interior_.assumptions;
  flow_.has_edges = interior_.has_edges;
}

Object Evaluator::call(const ir::Function& function, const std::vector<Object>& arguments) {
  const std::size_t outer = variables_.size();
  const bool has_result = !function.result->is(ir::TypeKind::Void);
  const ir::Variable* result = has_result ? make_.variable("result", function.result) : nullptr;
  if (has_result) variables_[result];
  ir::Renaming renaming;
  for (const auto [parameter, argument] : llvm::zip(function.parameters, arguments))
    variables_[make_.fresh(*parameter, renaming)] = argument;
  run(restructurer_.body_of(function, renaming, result));
  const Object value = variables_.lookup(result);
  while (variables_.size() > outer) variables_.pop_back();
  return value;
}

void Evaluator::run(const std::optional<ir::Statements>& list) {
  if (!list) throw Declined{"it jumps"};
  for (const ir::Stmt* stmt : *list) run(*stmt);
}

void Evaluator::run(const ir::Stmt& stmt) {
  constexpr std::size_t kMostSteps = 20000;
  if (++steps_ > kMostSteps) throw Declined{"it is too large"};
  if (stmt.location.line != 0) make_.here = stmt.location;
  const auto running = [&](const ir::Stmt* block) {
    return [this, block] {
      if (block != nullptr) run(*block);
      return Object();
    };
  };
  switch (stmt.kind) {
    case StmtKind::Block:
      return run(stmt.children);
    case StmtKind::Declare: {
      variables_[stmt.variable] = {};
      if (stmt.expr == nullptr) return;
      const Object initial = value(*stmt.expr);
      return store(place(*make_.local(stmt.variable)), *stmt.variable->type, initial);
    }
    case StmtKind::Evaluate:
      value(*stmt.expr);
      return;
    case StmtKind::If:
      fork(single(*stmt.expr), running(stmt.body), running(stmt.otherwise));
      return;
    case StmtKind::Switch:
      return run(restructurer_.without_breaks(stmt));
    case StmtKind::For:
    case StmtKind::While:
    case StmtKind::DoWhile:
      return run_loop(stmt);
    default:
      throw Declined{"it jumps"};
  }
}

Object Evaluator::fork(Node* condition, const std::function<Object()>& then,
                       const std::function<Object()>& otherwise) {
  const bool is_known = condition->is(Node::Kind::Given);
  if (is_known && condition->term->is_constant())
    return condition->term->value != 0 ? then() : otherwise();

  Node* const outer = condition_;
  const Variables before = variables_;
  const std::size_t nodes = maker_.list->size();
  const std::size_t assumptions = interior_.assumptions.size();
  Node* const flags[] = {condition, maker_.negation(condition)};
  Object results[2];
  Variables after[2];
  for (const int side : {0, 1}) {
    variables_ = before;
    condition_ = maker_.both(outer, flags[side]);
    try {
      results[side] = side == 0 ? then() : otherwise();
    } catch (const Declined&) {
      // A call that takes that side is left to the plain kernel.
      if (!is_known || condition->term->counters != 0) throw;
      variables_ = before;
      condition_ = outer;
      interior_.assumptions.resize(assumptions);
      interior_.assume(flags[1 - side]->term);
      maker_.take_back(nodes);
      return side == 0 ? otherwise() : then();
    }
    after[side] = variables_;
  }
  condition_ = outer;
  variables_ = before;
  for (auto& [variable, object] : variables_)
    object = Object::choice(maker_, condition, after[0][variable], after[1][variable]);
  return Object::choice(maker_, condition, results[0], results[1]);
}

std::unique_ptr<Dataflow> evaluate_kernel(ir::Program& program, Terms& terms,
                                          const KernelFunction& kernel,
                                          const Surroundings& surroundings) {
  auto flow = std::make_unique<Dataflow>();
  try {
    Evaluator(program, terms, surroundings, *flow).run_kernel(kernel);
  } catch (const analysis::Unanalysable& failure) {
    throw Declined{failure.cause};
  }
  prune(*flow);
  std::set<const Node*> seen;
  for_each_node(flow->body, [&](const Node& node, const Nodes&) {
    check_pointers(node, seen);
    for (const Node* carried : node.carried) check_pointers(*carried, seen);
  });
  return flow;
}

}  // namespace avx2cuda::dataflow
