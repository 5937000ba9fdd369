#include "dataflow/maker.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/ScopeExit.h>

#include <bit>
#include <set>

#include "ir/intrinsic.h"

namespace avx2cuda::dataflow {
namespace {

using ir::ExprKind;
using ir::TypeKind;
using Kind = Node::Kind;

// More would take nvcc too long, and would not fit the GPU's cache of instructions.
constexpr std::size_t kMostNodes = 6000;

bool is_a(const Node* node, ExprKind kind, ir::Op op = ir::Op::None) {
  return node->is(Kind::Compute) && node->model->kind == kind && node->model->op == op;
}

}  // namespace

bool is_zero(const Node& node) {
  return node.is(Kind::Given)
             ? node.term->equals(0)
             : node.is(Kind::Compute) && node.operands.empty() && ir::is_all_zero(node.model);
}

bool in_callers_memory(const Node& pointer) {
  const auto is_root = [](const Term* base) { return base->is(TermKind::Root); };
  return pointer.is(Kind::Given) && !pointer.term->bases.empty() &&
         llvm::all_of(pointer.term->bases, is_root);
}

bool is_choice(const Node& node) { return is_a(&node, ExprKind::Conditional); }

Node* Maker::add(Node node) {
  if (flow_.nodes.size() >= kMostNodes) throw Declined{"it is too large"};
  node.location = make.here;
  if (node.type != nullptr) node.type = make.types().with_const(node.type, false);
  Node* made = &flow_.nodes.emplace_back(std::move(node));
  if (!made->is_free && !made->is(Kind::Carried)) list->push_back(made);
  return made;
}

void Maker::within(Nodes& inner, const std::function<void()>& code) {
  Nodes* outer = std::exchange(list, &inner);
  const auto leave = llvm::make_scope_exit([&] {
    list = outer;
    forget(inner);
  });
  code();
}

void Maker::take_back(std::size_t count) {
  forget(std::span(*list).subspan(count));
  list->resize(count);
}

void Maker::forget(std::span<Node* const> nodes) {
  const std::set<const Node*> gone(nodes.begin(), nodes.end());
  std::erase_if(made_, [&](const auto& entry) { return gone.contains(entry.second); });
}

Node* Maker::once(const Key& key, Node node) {
  const auto found = made_.find(key);
  return found != made_.end() ? found->second : made_[key] = add(std::move(node));
}

Node* Maker::given(const Term* term, const ir::Type* type) {
  return once({Kind::Given, type, term, 0, 0, 0, "", {}},
              {.kind = Kind::Given, .type = type, .term = term, .is_free = true});
}

Node* Maker::number(const ir::Type* type, std::int64_t value) {
  return given(terms.constant(value), type);
}

Node* Maker::zero(const ir::Type* type) {
  return type->is_integral() ? number(type, 0) : compute(make.zero(type), {});
}

Node* Maker::compute(ir::Node model, const Nodes& operands) {
  const void* what = model->is_place() || model->kind == ExprKind::Load
                         ? static_cast<const void*>(model)
                         : model->intrinsic;
  if (model->operands.size() != operands.size() && !operands.empty()) {
    ir::Expr* whole = make.node(*model);
    for (const Node* operand : operands) whole->operands.push_back(make.zero(operand->type));
    model = whole;
  }
  return once(
      {Kind::Compute, model->type, what, static_cast<int>(model->kind), static_cast<int>(model->op),
       model->bits, model->builtin, operands},
      {.type = model->type,
       .model = model,
       .operands = operands,
       .is_free = llvm::all_of(operands, std::mem_fn(&Node::is_free)),
       .is_in_constant = model->type->is(TypeKind::Pointer) && !operands.empty() &&
                         model->kind != ExprKind::Conditional && operands[0]->is_in_constant});
}

Node* Maker::compute(ExprKind kind, const ir::Type* type, const Nodes& operands, ir::Op op) {
  return compute(make.node(kind, type, {}, op), operands);
}

Node* Maker::intrinsic(std::string_view name, const ir::Type* type, const Nodes& operands) {
  return compute(make.intrinsic(ir::find_intrinsic(name), type, {}), operands);
}

Node* Maker::convert(Node* value, const ir::Type* type) {
  return is_same_type(*value->type, *type) ? value : compute(ExprKind::Convert, type, {value});
}

Node* Maker::bit_cast(Node* value, const ir::Type* type) {
  if (is_a(value, ExprKind::BitCast)) value = value->operands[0];
  if (is_same_type(*value->type, *type)) return value;
  const auto both_are = [&](TypeKind kind) { return value->type->is(kind) && type->is(kind); };
  if (both_are(TypeKind::Pointer) || both_are(TypeKind::Integer)) {
    if (type->is(TypeKind::Pointer) && is_choice(*value)) {
      const Nodes& sides = value->operands;
      return select(sides[0], bit_cast(sides[1], type), sides[2]);
    }
    if (!value->is(Kind::Given)) return convert(value, type);
    if (type->is(TypeKind::Integer))
      return given(terms.wrap(value->term, analysis::Element::of(*type)), type);
    Node* pointer = given(value->term, type);
    pointer->is_in_constant = value->is_in_constant;
    pointer->model = value->model;
    return pointer;
  }
  for (const ir::Type* each : {value->type, type}) {
    if (each->is(TypeKind::Pointer) || each->is(TypeKind::Bool))
      throw Declined{"it looks at the bytes of a pointer or a flag"};
  }
  return compute(ExprKind::BitCast, type, {value});
}

const ir::Type* Maker::type_of_bytes(std::int64_t bytes) {
  if (bytes > 32 || !std::has_single_bit(static_cast<std::uint64_t>(bytes)))
    throw Declined{"it copies " + std::to_string(bytes) + " bytes"};
  ir::Types& types = make.types();
  return bytes <= 8 ? types.integer(bytes, false)
                    : types.filled_with(types.integer(8, true), bytes);
}

Node* Maker::slice(Node* whole, std::int64_t offset, const ir::Type* type) {
  const auto size = static_cast<std::int64_t>(type->size);
  if (is_zero(*whole) && !type->is(TypeKind::Pointer)) return zero(type);
  if (size == whole->bytes()) return bit_cast(whole, type);
  if (offset % size != 0 || type->is(TypeKind::Pointer) || type->is(TypeKind::Bool))
    throw Declined{"it reads an odd part of a variable"};
  ir::Types& types = make.types();
  const ir::Type* index = types.integer(4, true);
  if (!whole->type->is(TypeKind::Vector)) {
    const ir::Type* wide = types.integer(8, false);
    Node* bits = convert(bit_cast(whole, type_of_bytes(whole->bytes())), wide);
    Node* moved = compute(ExprKind::Binary, wide, {bits, number(index, 8 * offset)}, ir::Op::Shr);
    return bit_cast(convert(moved, type_of_bytes(size)), type);
  }
  if (!type->is(TypeKind::Vector)) {
    Node* elements = bit_cast(whole, types.filled_with(type, whole->bytes()));
    return compute(ExprKind::Extract, type, {elements, number(index, offset / size)});
  }
  const ir::Type* element = types.floating(4);
  return bit_cast(
      intrinsic("_mm256_extractf128_ps", types.filled_with(element, 16),
                {bit_cast(whole, types.filled_with(element, 32)), number(index, offset / size)}),
      type);
}

// The parts are of one size.
Node* Maker::join(const Nodes& parts, const ir::Type* type) {
  ir::Types& types = make.types();
  const std::int64_t size = parts[0]->bytes();
  Nodes alike;
  if (!type->is(TypeKind::Vector)) {
    const ir::Type* wide = types.integer(8, false);
    Node* all = nullptr;
    for (const auto [k, part] : llvm::enumerate(parts)) {
      Node* count = number(types.integer(4, true), 8 * size * static_cast<std::int64_t>(k));
      Node* bits = convert(bit_cast(part, type_of_bytes(size)), wide);
      Node* moved = compute(ExprKind::Binary, wide, {bits, count}, ir::Op::Shl);
      all = all != nullptr ? compute(ExprKind::Binary, wide, {all, moved}, ir::Op::Or) : moved;
    }
    return bit_cast(convert(all, type_of_bytes(static_cast<std::int64_t>(type->size))), type);
  }
  if (size == 16) {
    const ir::Type* half = types.filled_with(types.floating(4), 16);
    return bit_cast(intrinsic("_mm256_setr_m128", types.filled_with(types.floating(4), 32),
                              {bit_cast(parts[0], half), bit_cast(parts[1], half)}),
                    type);
  }
  const ir::Type* element =
      std::cmp_equal(type->element->size, size) ? type->element : type_of_bytes(size);
  for (Node* part : parts) alike.push_back(bit_cast(part, element));
  return bit_cast(compute(ExprKind::Aggregate, types.filled_with(element, type->size), alike),
                  type);
}

Node* Maker::select(Node* condition, Node* a, Node* b) {
  if (condition == nullptr || a == b) return a;
  b = bit_cast(b, a->type);
  if (condition->is(Kind::Given) && condition->term->is_constant())
    return condition->term->value != 0 ? a : b;
  if (condition->is(Kind::Given) && a->is(Kind::Given) && b->is(Kind::Given) &&
      (!a->type->is(TypeKind::Pointer) || (in_callers_memory(*a) && in_callers_memory(*b)))) {
    return given(terms.select(condition->term, a->term, b->term), a->type);
  }
  return compute(ExprKind::Conditional, a->type, {condition, a, b});
}

Node* Maker::negation(Node* flag) {
  if (flag->is(Kind::Given)) return given(terms.negation(flag->term), flag->type);
  if (is_a(flag, ExprKind::Unary, ir::Op::Not)) return flag->operands[0];
  return compute(ExprKind::Unary, flag->type, {flag}, ir::Op::Not);
}

Node* Maker::both(Node* a, Node* b) {
  if (a == nullptr || b == nullptr) return a != nullptr ? a : b;
  if (a->is(Kind::Given) && b->is(Kind::Given)) return given(terms.both(a->term, b->term), a->type);
  return compute(ExprKind::LogicalAnd, a->type, {a, b});
}

Node* Maker::either(Node* a, Node* b) {
  const auto are_opposite = [&](const Node* one, const Node* other) {
    return is_a(other, ExprKind::Unary, ir::Op::Not) && other->operands[0] == one;
  };
  if (a == nullptr || b == nullptr || are_opposite(a, b) || are_opposite(b, a)) return nullptr;
  if (!a->is(Kind::Given) || !b->is(Kind::Given))
    return compute(ExprKind::LogicalOr, a->type, {a, b});
  const Term* any = terms.either(a->term, b->term);
  return any->equals(1) ? nullptr : given(any, a->type);
}

}  // namespace avx2cuda::dataflow
