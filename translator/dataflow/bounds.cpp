#include "dataflow/bounds.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <bit>

#include "dataflow/maker.h"
#include "ir/intrinsic.h"
#include "ir/packing.h"
#include "ir/types.h"

namespace avx2cuda::dataflow {
namespace {

using ir::ExprKind;
using ir::Op;
using Meaning = ir::Meaning::Kind;

// No sum or product of two such numbers overflows.
constexpr Range kModerate{INT32_MIN, INT32_MAX};

bool is_operator(const Node& node, Op op) {
  return node.is(Node::Kind::Compute) && node.model->op == op;
}

bool is_number(const Node& node, std::int64_t value) {
  return node.is(Node::Kind::Given) && node.term->equals(value);
}

bool calls(const Node& node, Meaning meaning, std::string_view builtin) {
  if (!node.is(Node::Kind::Compute)) return false;
  const ir::IntrinsicInfo* info = node.model->intrinsic;
  return info != nullptr ? info->meaning.kind == meaning : node.model->builtin == builtin;
}

bool calls(const Node& node, std::string_view name) {
  return node.is(Node::Kind::Compute) && node.model->intrinsic != nullptr &&
         node.model->intrinsic->name.find(name) != std::string_view::npos;
}

bool converts_integer(const Node& node) {
  return node.is(Node::Kind::Compute) && node.model->kind == ExprKind::Convert &&
         node.type->is(ir::TypeKind::Integer) && node.operands[0]->type->is_integral();
}

// Without the conversions that keep so many low bytes.
const Node& low_part(const Node& node, std::int64_t bytes) {
  const bool keeps =
      converts_integer(node) && node.bytes() >= bytes && node.operands[0]->bytes() >= bytes;
  return keeps ? low_part(*node.operands[0], bytes) : node;
}

// Whether it is the lowest bit that is set in `whole`, if there is one.
bool is_lowest_bit(const Node& bit, const Node& whole) {
  const auto is_whole = [&](const Node* each) { return &low_part(*each, whole.bytes()) == &whole; };
  const Node& node = low_part(bit, whole.bytes());
  if (calls(node, "blsi")) return is_whole(node.operands[0]);
  if (is_operator(node, Op::Shl)) {
    const Node& count = low_part(*node.operands[1], 1);
    return is_number(*node.operands[0], 1) && calls(count, Meaning::TrailingZeros, "ctz") &&
           is_whole(count.operands[0]);
  }
  const auto negates = [&](const Node* each) {
    const Node& own = low_part(*each, whole.bytes());
    return is_operator(own, Op::Negate) && is_whole(own.operands[0]);
  };
  return is_operator(node, Op::And) && llvm::any_of(node.operands, is_whole) &&
         llvm::any_of(node.operands, negates);
}

// What it clears the lowest bit of, or null.
const Node* cleared_by(const Node& node) {
  if (calls(node, "blsr")) return node.operands[0];
  if (!is_operator(node, Op::And) && !is_operator(node, Op::Xor)) return nullptr;
  for (const int side : {0, 1}) {
    const Node& whole = low_part(*node.operands[side], node.bytes());
    const Node& other = low_part(*node.operands[1 - side], node.bytes());
    const bool is_one_less = is_operator(other, Op::Sub) && is_number(*other.operands[1], 1) &&
                             &low_part(*other.operands[0], node.bytes()) == &whole;
    const bool clears = node.model->op == Op::Xor
                            ? is_lowest_bit(other, whole)
                            : is_one_less || (is_operator(other, Op::Complement) &&
                                              is_lowest_bit(*other.operands[0], whole));
    if (clears) return &whole;
  }
  return nullptr;
}

// Of all that a constant array holds.
std::optional<Range> range_of_table(const Node& load) {
  const Node* pointer = load.operands[0];
  while (pointer->is(Node::Kind::Compute)) pointer = pointer->operands[0];
  if (pointer->model == nullptr || !is_same_type(strip_arrays(*pointer->model->type), *load.type))
    return std::nullopt;
  std::string bytes;
  ir::pack(*pointer->model->constant->value, 0, bytes);
  bytes.resize(pointer->model->type->size);
  Range range{0, 0};
  for (std::size_t at = 0; at < bytes.size(); at += load.type->size) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &bytes[at], load.type->size);
    const std::int64_t value = load.type->is_signed ? llvm::SignExtend64(bits, load.type->bits())
                                                    : static_cast<std::int64_t>(bits);
    range = {std::min(range.low, value), std::max(range.high, value)};
  }
  return range;
}

}  // namespace

Range Bounds::range_of(const Node& node) {
  if (!node.type->is_integral()) return {};
  if (const auto found = ranges_.find(&node); found != ranges_.end()) return found->second;
  const Range whole = node.type->is(ir::TypeKind::Bool)
                          ? Range{0, 1}
                          : Range::of(analysis::Element::of(*node.type));
  const Range range = find_range(node);
  return ranges_[&node] = range.within(whole) ? range : whole;
}

Range Bounds::find_range(const Node& node) {
  if (node.is(Node::Kind::Given) || node.is(Node::Kind::Input)) return node.term->range;
  if (node.is(Node::Kind::Load) && node.is_in_constant)
    return range_of_table(node).value_or(Range{});
  if (!node.is(Node::Kind::Compute)) return {};
  const Nodes& in = node.operands;
  if (converts_integer(node)) return range_of(*in[0]);
  if (node.model->kind == ExprKind::Convert && in[0]->type->is_integral())
    return {0, ones_in(*in[0]) > 0 ? 1 : 0};
  if (is_choice(node)) {
    const Range a = range_of(*in[1]);
    const Range b = range_of(*in[2]);
    return {std::min(a.low, b.low), std::max(a.high, b.high)};
  }
  return node.model->kind == ExprKind::Binary || node.model->kind == ExprKind::Unary
             ? of_operator(node)
             : of_call(node);
}

Range Bounds::of_call(const Node& node) {
  if (node.operands.empty()) return {};
  const Node& operand = *node.operands[0];
  if (calls(node, Meaning::Popcount, "popcount")) return {0, ones_in(operand)};
  if (calls(node, Meaning::TrailingZeros, "ctz") || calls(node, Meaning::LeadingZeros, "clz"))
    return {0, operand.type->bits()};
  if (calls(node, "bzhi") && range_of(*node.operands[1]).within({0, 31}))
    return {0, (std::int64_t{1} << range_of(*node.operands[1]).high) - 1};
  if (calls(node, Meaning::Signs, "signs"))
    return {0, (std::int64_t{1} << operand.bytes() / node.model->intrinsic->meaning.bytes) - 1};
  return {};
}

Range Bounds::of_operator(const Node& node) {
  const Range a = range_of(*node.operands[0]);
  const Range b = range_of(*node.operands.back());
  const Op op = node.model->op;
  if (op == Op::And && std::max(a.low, b.low) >= 0)
    return {0, std::min(a.low >= 0 ? a.high : INT64_MAX, b.low >= 0 ? b.high : INT64_MAX)};
  if (op == Op::Shr && a.low >= 0 && b.within({0, 63})) return {0, a.high >> b.low};
  if (op == Op::Shr && !node.type->is_signed && b.within({1, 63}))
    return {0, INT64_MAX >> (b.low - 1)};
  if (op == Op::Div && a.low >= 0 && b.low > 0) return {a.low / b.high, a.high / b.low};
  if (ir::is_comparison(op) && a.low >= 0 && b.low >= 0 &&
      ((op == Op::GreaterEqual && a.high < b.low) || (op == Op::LessEqual && a.low > b.high)))
    return {0, 0};
  if (op == Op::NotEqual && is_number(*node.operands[1], 0))
    return {0, ones_in(*node.operands[0]) > 0 ? 1 : 0};
  if (op == Op::Greater && a.low >= 0 && b.low >= 0 && a.high <= b.low) return {0, 0};
  if (!a.within(kModerate) || !b.within(kModerate)) return {};
  const bool are_natural = a.low >= 0 && b.low >= 0;
  switch (op) {
    case Op::Add:
      return {a.low + b.low, a.high + b.high};
    case Op::Sub:
      return {a.low - b.high, a.high - b.low};
    case Op::Negate:
      return {-a.high, -a.low};
    case Op::Mul:
      return are_natural ? Range{a.low * b.low, a.high * b.high} : Range{};
    case Op::Shl:
      return are_natural && b.high < 32 ? Range{a.low << b.low, a.high << b.high} : Range{};
    case Op::Or:
    case Op::Xor:
      return are_natural
                 ? Range{0, (std::int64_t{1}
                             << std::bit_width(static_cast<std::uint64_t>(a.high | b.high))) -
                                1}
                 : Range{};
    case Op::Less:
      return {0, a.low < b.high ? 1 : 0};
    case Op::Greater:
      return {0, a.high > b.low && (b.low < 0 || ones_in(*node.operands[0]) > 0) ? 1 : 0};
    default:
      return {};
  }
}

std::int64_t Bounds::ones_in(const Node& node) {
  if (const auto found = ones_.find(&node); found != ones_.end()) return found->second;
  const Range range = range_of(node);
  const std::int64_t by_range =
      range.low >= 0 ? std::bit_width(static_cast<std::uint64_t>(range.high)) : node.type->bits();
  const std::int64_t most = std::min(by_range, count_ones(node));
  return ones_[&node] = most;
}

std::int64_t Bounds::count_ones(const Node& node) {
  if (!node.is(Node::Kind::Compute)) return INT64_MAX;
  const Nodes& in = node.operands;
  if (const Node* whole = cleared_by(node)) return std::max<std::int64_t>(ones_in(*whole) - 1, 0);
  if (converts_integer(node) && (node.bytes() <= in[0]->bytes() || range_of(*in[0]).low >= 0))
    return ones_in(*in[0]);
  if (is_operator(node, Op::And)) return std::min(ones_in(*in[0]), ones_in(*in[1]));
  return INT64_MAX;
}

}  // namespace avx2cuda::dataflow
