#include "carry/sums.h"

#include "carry/arithmetic.h"
#include "ir/intrinsic.h"

namespace avx2cuda::carry {
namespace {

using Steps = std::optional<std::vector<SumStep>>;

class ChainFinder {
 public:
  explicit ChainFinder(const Node& start)
      : start_(start), element_(analysis::Element::of(*start.type)), reach_(std::set{&start}) {}

  const Steps& steps_to(const Node& node) {
    if (const auto found = known_.find(&node); found != known_.end()) return found->second;
    Steps steps = find_steps_to(node);
    return known_[&node] = std::move(steps);
  }

 private:
  bool is_apart(const Node* node) { return node == nullptr || !reach_.includes(*node); }

  Steps find_steps_to(const Node& node) {
    if (&node == &start_) return std::vector<SumStep>();
    if (!node.is(Node::Kind::Compute) || node.bytes() != start_.bytes()) return std::nullopt;
    const bool changes_sign = node.model->kind == ir::ExprKind::Convert && !element_.is_float &&
                              node.type->is(ir::TypeKind::Integer);
    if (node.model->kind == ir::ExprKind::BitCast || changes_sign)
      return steps_to(*node.operands[0]);
    const ir::IntrinsicInfo* info = node.model->intrinsic;
    if (info != nullptr && info->meaning.kind == ir::Meaning::Kind::Accumulate)
      return unevenly(node, *info);
    const Arithmetic how = arithmetic_of(node);
    if (how.element.bytes != element_.bytes || !is_apart(how.factor) || !is_apart(how.choice))
      return std::nullopt;
    if (how.operation == Operation::Blend) return either_way(how);
    const bool subtracts = how.operation == Operation::Sub;
    if (how.element.is_float != element_.is_float ||
        (how.operation != Operation::Add && !subtracts))
      return std::nullopt;
    const bool is_swapped = !is_apart(how.b);
    if (is_swapped && (subtracts || how.factor != nullptr || !is_apart(how.a))) return std::nullopt;
    Steps steps = steps_to(*(is_swapped ? how.b : how.a));
    if (steps) {
      steps->push_back({.term = is_swapped ? how.a : how.b,
                        .factor = how.factor,
                        .subtracts = subtracts,
                        .is_term_first = is_swapped || how.factor != nullptr});
    }
    return steps;
  }

  // `addsub`, and `add` or `sub` on the first element.
  Steps unevenly(const Node& node, const ir::IntrinsicInfo& info) {
    const Node* term = node.operands[1];
    if (info.meaning.bytes != element_.bytes || !is_apart(term)) return std::nullopt;
    Steps steps = steps_to(*node.operands[0]);
    if (!steps) return steps;
    const bool alternates = info.name.find("addsub") != std::string_view::npos;
    const bool subtracts = info.name.find("sub") != std::string_view::npos;
    steps->push_back({.term = term,
                      .subtracts = subtracts,
                      .left_out = alternates ? std::uint8_t{0xaa} : std::uint8_t{0xfe}});
    if (alternates) steps->push_back({.term = term, .left_out = 0x55});
    return steps;
  }

  Steps either_way(const Arithmetic& choice) {
    const Steps& then = steps_to(*choice.a);
    const Steps& otherwise = steps_to(*choice.b);
    if (!then || !otherwise) return std::nullopt;
    const auto common = std::ranges::mismatch(*then, *otherwise).in1 - then->begin();
    std::vector<SumStep> steps(then->begin(), then->begin() + common);
    for (const bool holds : {true, false}) {
      for (SumStep step : llvm::drop_begin(holds ? *then : *otherwise, common)) {
        step.conditions.push_back({choice.choice, holds});
        steps.push_back(step);
      }
    }
    return steps;
  }

  const Node& start_;
  analysis::Element element_;
  Reach reach_;
  std::map<const Node*, Steps> known_;
};

}  // namespace

std::optional<std::vector<SumStep>> find_steps(const Node& start, const Node& end) {
  constexpr std::size_t kMostSteps = 64;
  const ir::Type& type = *start.type;
  const bool fits = analysis::Element::of(type).is_float
                        ? !type.is(ir::TypeKind::Vector) || type.size >= 16
                        : type.is(ir::TypeKind::Integer) && type.size >= 4;
  if (!fits) return std::nullopt;
  Steps steps = ChainFinder(start).steps_to(end);
  return steps && !steps->empty() && steps->size() <= kMostSteps ? steps : std::nullopt;
}

std::optional<Sum> find_sum(const Cell& cell) {
  if (!analysis::Element::of(*cell.start->type).is_float) return std::nullopt;
  const Steps steps = find_steps(*cell.start, *cell.end);
  return steps ? std::optional(Sum{&cell, *steps}) : std::nullopt;
}

}  // namespace avx2cuda::carry
