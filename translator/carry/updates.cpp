#include "carry/updates.h"

namespace avx2cuda::carry {
namespace {

// An address, as a number of bytes and some other values, each times its scale.
class LinearAddress {
 public:
  explicit LinearAddress(const Node& pointer) { add(pointer, 1); }

  // Nothing unless it is a constant.
  [[nodiscard]] std::optional<std::int64_t> distance_from(const LinearAddress& other) const {
    const auto is_same = [](const Part& a, const Part& b) {
      return a.second == b.second && are_alike(a.first, b.first);
    };
    if (!std::ranges::equal(parts_, other.parts_, is_same)) return std::nullopt;
    return bytes_ - other.bytes_;
  }

 private:
  using Part = std::pair<const Node*, std::int64_t>;

  // An unsigned index that wraps leads somewhere else, so only a signed or a wide one is taken
  // apart.
  static bool is_exact(const Node& node) {
    return node.type->is(ir::TypeKind::Pointer) ||
           (node.type->is(ir::TypeKind::Integer) && node.bytes() >= (node.type->is_signed ? 4 : 8));
  }

  void add(const Node& node, std::int64_t scale) {
    const dataflow::Nodes& in = node.operands;
    const ir::ExprKind kind = node.is(Node::Kind::Compute) ? node.model->kind : ir::ExprKind::Zero;
    const bool is_sum = kind == ir::ExprKind::Binary && node.model->op == ir::Op::Add;
    if (is_number(node)) {
      bytes_ += node.term->value * scale;
    } else if (kind == ir::ExprKind::PointerAdd && node.model->op == ir::Op::Add) {
      add(*in[0], scale);
      add(*in[1], scale * std::max<std::int64_t>(analysis::size_of(*node.type->element), 1));
    } else if (is_sum && is_exact(node)) {
      add(*in[0], scale);
      add(*in[1], scale);
    } else if (kind == ir::ExprKind::Binary && node.model->op == ir::Op::Mul && is_exact(node) &&
               is_number(*in[1])) {
      add(*in[0], scale * in[1]->term->value);
    } else if (is_cast(node) && is_exact(node) && is_exact(*in[0]) &&
               in[0]->bytes() <= node.bytes()) {
      add(*in[0], scale);
    } else {
      parts_.emplace_back(&node, scale);
    }
  }

  static bool is_number(const Node& node) {
    return node.is(Node::Kind::Given) && node.term->is_constant() &&
           node.term->range.within({-(1 << 15), 1 << 15});
  }

  std::vector<Part> parts_;
  std::int64_t bytes_ = 0;
};

dataflow::Declined no_update(const Access& access) {
  return {"it does more to '" + access.roots[0]->text + "' than add to it", access.node->location};
}

// Takes its load from those that wait for their stores.
void add_store(const Access& store, std::vector<Access>& waiting, Updates& updates) {
  const LinearAddress address(*store.pointer);
  const auto distance_to = [&](const Access& load) {
    return LinearAddress(*load.pointer).distance_from(address);
  };
  const auto own = llvm::find_if(waiting, [&](const Access& load) {
    return distance_to(load) == 0 && load.node->bytes() == store.node->bytes() &&
           (load.node->condition == nullptr || load.node->condition == store.node->condition);
  });
  if (own == waiting.end()) throw no_update(store);
  const auto steps = find_steps(*own->node, *store.node->operands[0]);
  const auto element_of = [](const Access& access) {
    return analysis::Element::of(*access.node->type);
  };
  if (!steps || element_of(*own).bytes != element_of(store).bytes ||
      element_of(*own).is_float != element_of(store).is_float)
    throw no_update(store);
  updates.of_stores[store.node] = *steps;
  updates.old_values.insert(own->node);
  waiting.erase(own);
  for (const Access& other : waiting) {
    const std::optional<std::int64_t> distance = distance_to(other);
    if (distance && (*distance >= store.node->bytes() || -*distance >= other.node->bytes()))
      continue;
    if (other.reaches(store.roots)) {
      throw dataflow::Declined{"it loads two cells of '" + store.roots[0]->text +
                                   "', which may be one, before it stores either",
                               store.node->location};
    }
    updates.mixes_roots = true;
  }
}

void check_other_uses(const dataflow::Iteration& code, const Updates& updates) {
  Reach reach(updates.old_values);
  const auto check = [&](const Node* node) {
    if (node != nullptr && reach.includes(*node))
      throw dataflow::Declined{"it uses a sum before that is complete", node->location};
  };
  const auto check_steps = [&](const std::vector<SumStep>& steps) {
    for (const SumStep& step : steps) {
      check(step.term);
      check(step.factor);
      for (const SumStep::Condition& condition : step.conditions) check(condition.node);
    }
  };
  for (const Node* node : code.flow->body) {
    if (!node->is(Node::Kind::Load) && !node->is(Node::Kind::Store)) continue;
    const auto own = updates.of_stores.find(node);
    if (own != updates.of_stores.end()) check_steps(own->second);
    for (const Node* input : inputs_of(*node)) {
      if (own == updates.of_stores.end() || input != node->operands[0]) check(input);
    }
  }
  for (const Cell& cell : code.cells) {
    const auto own = updates.of_variables.find(&cell);
    own != updates.of_variables.end() ? check_steps(own->second) : check(cell.end);
  }
}

}  // namespace

Updates find_updates(const dataflow::Iteration& code, const analysis::TermList& tables,
                     const ir::Variables& accumulators) {
  Updates updates;
  std::vector<Access> waiting;
  for (const Access& access : accesses_of(code)) {
    if (!access.reaches(tables)) continue;
    if (access.pointer == nullptr || !llvm::all_of(access.roots, [&](const analysis::Term* root) {
          return llvm::is_contained(tables, root);
        }))
      throw no_update(access);
    access.writes() ? add_store(access, waiting, updates) : waiting.push_back(access);
  }
  if (!waiting.empty()) throw no_update(waiting[0]);
  for (const Cell& cell : code.cells) {
    if (!llvm::is_contained(accumulators, cell.cell->variable)) continue;
    const auto steps =
        cell.end == cell.start ? std::vector<SumStep>() : find_steps(*cell.start, *cell.end);
    if (!steps)
      throw dataflow::Declined{"it does more to '" + cell.start->name + "' than add to it",
                               cell.end->location};
    updates.of_variables[&cell] = *steps;
    updates.old_values.insert(cell.start);
  }
  check_other_uses(code, updates);
  return updates;
}

}  // namespace avx2cuda::carry
