#include "reuse/folds.h"

#include <llvm/ADT/STLExtras.h>

#include <set>

#include "ir/intrinsic.h"
#include "reuse/stretches.h"
#include "reuse/work.h"

namespace avx2cuda::reuse {
namespace {

using Kind = Node::Kind;

bool counts_at(const Node& node, unsigned depth) {
  return node.is(Kind::Given)
             ? node.term->counts_at(depth)
             : node.is_free && llvm::any_of(node.operands, [&](const Node* operand) {
                 return counts_at(*operand, depth);
               });
}

// The most lanes at which it needs no shuffle; 0 if it does at any width but 1.
unsigned lanes_without_shuffles(const Node& node) {
  const auto is_vector = [](const Node* each) { return each->type->is(ir::TypeKind::Vector); };
  const auto has_pairs = [&](const Node* each) {
    return is_vector(each) && each->type->element->size == 8;
  };
  if (!node.is(Kind::Compute) || llvm::none_of(node.operands, is_vector)) return 8;
  const ir::Expr& model = *node.model;
  if (!is_vector(&node) || model.kind == ir::ExprKind::Shuffle ||
      model.kind == ir::ExprKind::Convert)
    return 0;
  if (model.intrinsic != nullptr) {
    const ir::Reach reach = model.intrinsic->reach;
    return reach == ir::Reach::Word ? 8 : reach == ir::Reach::Pair ? 4 : 0;
  }
  // The type of an integer vector does not tell its elements.
  return model.kind != ir::ExprKind::BitCast && has_pairs(&node) ? 4 : 8;
}

// With the free nodes that it needs, which it computes itself.
unsigned fold_lanes(const Node& node) {
  unsigned lanes = lanes_without_shuffles(node);
  for (const Node* operand : node.operands) {
    if (operand->is_free) lanes = std::min(lanes, fold_lanes(*operand));
  }
  return lanes;
}

std::map<const Node*, ir::Meaning> find_extremes(const Node& loop,
                                                 const std::set<const Node*>& folded) {
  std::map<const Node*, ir::Meaning> extremes;
  std::set<const Node*> unexplained = folded;
  for (const Node* carried : loop.carried) {
    const Node* last = carried->operands[1];
    for (const Node* link = last; link != carried;) {
      if (unexplained.erase(link) == 0 || !link->is(Kind::Compute) ||
          link->model->intrinsic == nullptr)
        return {};
      const ir::Meaning& meaning = link->model->intrinsic->meaning;
      using enum ir::Meaning::Kind;
      if ((meaning.kind != Max && meaning.kind != Min) || !meaning.is_float ||
          link->model->intrinsic != last->model->intrinsic) {
        return {};
      }
      const std::size_t side = folded.contains(link->operands[0]) ? 1 : 0;
      const Node* term = link->operands[side];
      if (folded.contains(term) || !llvm::is_contained(loop.body, term) ||
          !extremes.emplace(term, meaning).second) {
        return {};
      }
      link = link->operands[1 - side];
    }
    unexplained.erase(carried);
  }
  return unexplained.empty() ? extremes : decltype(extremes){};
}

}  // namespace

void hoist_invariants(Nodes& list) {
  Nodes all;
  for (Node* node : list) {
    std::set<const Node*> varying(node->carried.begin(), node->carried.end());
    std::erase_if(node->body, [&](Node* inner) {
      const auto varies = [&](const Node* input) {
        return varying.contains(input) || counts_at(*input, node->depth);
      };
      const bool is_invariant = inner->is(Kind::Compute) && llvm::none_of(inner->operands, varies);
      if (is_invariant) all.push_back(inner);
      if (!is_invariant) varying.insert(inner);
      varying.insert(inner->carried.begin(), inner->carried.end());
      return is_invariant;
    });
    all.push_back(node);
  }
  list = all;
}

Split split_loop(const Node& loop, const std::function<bool(const Node&)>& has_slot) {
  std::set<const Node*> folded(loop.carried.begin(), loop.carried.end());
  std::set<const Node*> own;
  std::map<const Node*, Nodes> users;
  for (Node* node : loop.body) {
    Nodes inputs = node->is(Kind::Loop) ? inputs_within(*node) : inputs_of(*node);
    for (const Node* carried : node->carried) inputs.push_back(carried->operands[0]);
    for (const Node* input : inputs) users[input].push_back(node);
    own.insert(node);
    own.insert(node->carried.begin(), node->carried.end());
    if (llvm::none_of(inputs, [&](const Node* input) { return folded.contains(input); })) continue;
    if (!node->is(Kind::Compute)) throw Declined{"an inner loop needs what its earlier steps give"};
    folded.insert(node);
  }
  Split split{.fold_lanes = 8, .extremes = find_extremes(loop, folded)};
  // One instruction on a value that has a slot is cheaper than a slot of its own.
  for (const Node* node : split.extremes.empty() ? loop.body : Nodes{}) {
    const auto is_at_hand = [&](const Node* operand) {
      return !own.contains(operand) || has_slot(*operand);
    };
    if (node->is(Kind::Compute) && work_of(*node, 8).instructions <= 1 && fold_lanes(*node) == 8 &&
        llvm::all_of(node->operands, is_at_hand) &&
        llvm::all_of(users[node], [&](const Node* user) { return folded.contains(user); })) {
      folded.insert(node);
    }
  }

  const auto hand = [&](Node* input) {
    if (own.contains(input) && !folded.contains(input) && !llvm::is_contained(split.handed, input))
      split.handed.push_back(input);
  };
  for (Node* node : loop.body) {
    (folded.contains(node)   ? split.fold
     : node->is(Kind::Store) ? split.stores
                             : split.terms)
        .push_back(node);
    if (!folded.contains(node)) {
      const bool is_simple = node->is(Kind::Compute) || node->is_plain_access();
      split.term_lanes = std::min(split.term_lanes, is_simple ? fold_lanes(*node) : 0);
      continue;
    }
    llvm::for_each(node->operands, hand);
    split.fold_lanes = std::min(split.fold_lanes, fold_lanes(*node));
  }
  for (const Node* carried : loop.carried) {
    Node* next = carried->operands[1];
    hand(next);
    if (next->is_free) split.fold_lanes = std::min(split.fold_lanes, fold_lanes(*next));
  }
  return split;
}

}  // namespace avx2cuda::reuse
