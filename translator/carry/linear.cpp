#include "carry/linear.h"

#include <llvm/Support/MathExtras.h>

#include "ir/intrinsic.h"

namespace avx2cuda::carry {
namespace {

using Kind = Algebra::Kind;

// What no linear form describes, unless none of its inputs depends on the cells.
Atom mixture(const Node& node, const Atoms& inputs) {
  for (const Atom& input : inputs) {
    if (input.obstacle != nullptr) return input;
  }
  return llvm::all_of(inputs, std::mem_fn(&Atom::is_free)) ? Atom{} : Atom{.obstacle = &node};
}

// Of the elements of a comparison's mask, all of whose bytes are alike; else 0.
unsigned mask_bits(const Node& mask) {
  if (!mask.is(Node::Kind::Compute)) return 0;
  if (mask.model->kind == ir::ExprKind::BitCast) return mask_bits(*mask.operands[0]);
  const ir::IntrinsicInfo* info = mask.model->intrinsic;
  return info != nullptr && info->meaning.kind == ir::Meaning::Kind::Compare
             ? 8 * info->meaning.bytes
             : 0;
}

bool is_checksum(const Node& node) {
  return node.is(Node::Kind::Compute) && node.model->intrinsic != nullptr &&
         node.model->intrinsic->name.find("crc32") != std::string_view::npos;
}

}  // namespace

LinearForms::LinearForms(Algebra algebra, const Cells& cells, Reach& reach, Moves& moves)
    : algebra_(algebra), reach_(reach), moves_(moves) {
  unsigned column = 0;
  for (const Cell* cell : cells) {
    const bool fits = cell->start->type->bits() >= algebra.width;
    for (std::size_t k = 0; k < atoms_in(*cell->start); ++k) {
      atoms_[cell->start].push_back(fits ? Atom{{{column, 1}}} : Atom{.obstacle = cell->start});
      ++column;
    }
  }
}

std::size_t LinearForms::atoms_in(const Node& node) const {
  return llvm::divideCeil(node.type->bits(), algebra_.width);
}

const Atoms& LinearForms::of(const Node& node) {
  if (const auto found = atoms_.find(&node); found != atoms_.end()) return found->second;
  Atoms atoms = reach_.includes(node) ? evaluate(node) : independent(node);
  return atoms_[&node] = std::move(atoms);
}

std::optional<std::uint64_t> LinearForms::constant_atom(const Node& node, std::size_t k) {
  const auto first = static_cast<std::int64_t>(k * algebra_.width);
  const std::int64_t bytes = std::clamp<std::int64_t>(algebra_.width / 8, 1, node.bytes());
  const auto value = moves_.constant_at(node, first / 8, bytes);
  return value ? std::optional(*value >> first % 8 & llvm::maxUIntN(algebra_.width)) : value;
}

Atoms LinearForms::independent(const Node& node) {
  Atoms atoms(atoms_in(node));
  for (auto [k, atom] : llvm::enumerate(atoms)) atom.is_zero = constant_atom(node, k) == 0;
  return atoms;
}

Atom LinearForms::sum_of(const Atom& a, const Atom& b, std::uint64_t factor) const {
  if (a.obstacle != nullptr || b.obstacle != nullptr) return a.obstacle != nullptr ? a : b;
  Atom sum{.row = a.row, .is_zero = a.is_zero && b.is_zero, .varying = a.varying};
  sum.varying.insert(b.varying.begin(), b.varying.end());
  add_multiple(algebra_, sum.row, b.row, factor);
  return sum;
}

Atom LinearForms::with_any_coefficients(const Atom& a, const Atom& b) {
  Atom any;
  for (const Atom* each : {&a, &b}) {
    if (each->obstacle != nullptr) return *each;
    any.varying.insert(each->varying.begin(), each->varying.end());
    for (const auto& [column, coefficient] : each->row) any.varying.insert(column);
  }
  return any;
}

Atoms LinearForms::moved(const Node& node, const ByteSources& sources) {
  const std::int64_t width = algebra_.width;
  const auto atom_at = [&](const ByteSource& source, std::int64_t bit) {
    return source.node == nullptr
               ? Atom{.is_zero = true}
               : of(*source.node)[((8 * source.byte) + (source.is_sign ? 7 : bit)) / width];
  };
  Atoms atoms;
  for (std::int64_t bit = 0; bit < 8 * node.bytes(); bit += width) {
    const ByteSource& first = sources[bit / 8];
    if (width == 1) {
      atoms.push_back(atom_at(first, bit % 8));
      continue;
    }
    Atoms parts;
    bool is_whole =
        first.node != nullptr && 8 * first.byte % width == 0 && 8 * node.bytes() >= width;
    for (std::int64_t k = 0; k < std::min(width / 8, node.bytes()); ++k) {
      const ByteSource& source = sources[(bit / 8) + k];
      is_whole &= source.node == first.node && source.byte == first.byte + k && !source.is_sign;
      parts.push_back(atom_at(source, 0));
    }
    const bool is_zero = llvm::all_of(parts, std::mem_fn(&Atom::is_zero));
    atoms.push_back(is_whole || is_zero ? parts[0] : mixture(node, parts));
  }
  return atoms;
}

// By whole atoms. Empty for any other.
Atoms LinearForms::shifted(const Arithmetic& shift) {
  const bool is_left = shift.operation == Operation::Shl;
  const std::int64_t width = algebra_.width;
  const std::int64_t count = 8 * std::int64_t{shift.element.bytes} / width;
  const bool is_each = shift.b->type->is(ir::TypeKind::Vector);
  const bool fills_with_sign = !is_left && shift.element.is_signed;
  if (count == 0 || (fills_with_sign && width != 1)) return {};
  const Atoms& in = of(*shift.a);
  Atoms atoms;
  for (std::int64_t k = 0; k < std::ssize(in); ++k) {
    const auto by =
        is_each ? moves_.constant_at(*shift.b, k / count * shift.element.bytes, shift.element.bytes)
                : moves_.constant_at(*shift.b, 0, shift.b->bytes());
    if (!by || *by >= 8U * shift.element.bytes || *by % width != 0) return {};
    const std::int64_t distance = static_cast<std::int64_t>(*by) / width;
    const std::int64_t from = (k % count) + (is_left ? -distance : distance);
    const bool is_filled = from < 0 || (from >= count && !fills_with_sign);
    atoms.push_back(is_filled ? Atom{.is_zero = true}
                              : in[(k / count * count) + std::min(from, count - 1)]);
  }
  return atoms;
}

// CRC-32C, a bit at a time.
Atoms LinearForms::checksum(const Node& node) {
  constexpr std::uint32_t kPolynomial = 0x82f63b78;
  Atoms state = of(*node.operands[0]);
  state.resize(32);
  for (const Atom& bit : of(*node.operands[1])) {
    const Atom out = sum_of(state[0], bit);
    state.erase(state.begin());
    state.push_back({.is_zero = true});
    for (unsigned k = 0; k < 32; ++k) {
      if ((kPolynomial >> k & 1) != 0) state[k] = sum_of(state[k], out);
    }
  }
  state.resize(atoms_in(node), {.is_zero = true});
  return state;
}

Atom LinearForms::bitwise(const Node& node, const Arithmetic& how, std::size_t k) {
  const Operation operation = how.operation;
  const Atom& a = of(*how.a)[k];
  if (how.b == nullptr) {
    if (algebra_.kind == Kind::Xor) return sum_of({}, a);
    return algebra_.kind == Kind::Add ? sum_of({}, a, -1) : mixture(node, {a});
  }
  const Atom& b = of(*how.b)[k];
  const std::uint64_t ones = llvm::maxUIntN(algebra_.width);
  if (operation == Operation::And || operation == Operation::AndNot) {
    const bool is_negated = operation == Operation::AndNot;
    const auto mask = constant_atom(*how.a, k);
    if (b.is_zero || (is_negated ? mask == ones : a.is_zero)) return {.is_zero = true};
    if (is_negated ? a.is_zero : mask == ones) return b;
    if (!is_negated && constant_atom(*how.b, k) == ones) return a;
    const bool is_own = algebra_.kind == Kind::And && (!is_negated || a.is_free());
    return is_own ? sum_of(a, b) : mixture(node, {a, b});
  }
  if (a.is_zero || b.is_zero) return a.is_zero ? b : a;
  const bool is_own = algebra_.kind == (operation == Operation::Or ? Kind::Or : Kind::Xor);
  return is_own ? sum_of(a, b) : mixture(node, {a, b});
}

// The lowest atom of an element, which no carry reaches.
Atom LinearForms::wrapping(const Node& node, const Arithmetic& how, std::size_t k) {
  const Atom& a = of(*how.a)[k];
  if (how.operation == Operation::Negate) return sum_of({}, a, -1);
  if (how.operation == Operation::Shl) {
    const auto by = how.b->type->is(ir::TypeKind::Vector)
                        ? constant_atom(*how.b, k)
                        : moves_.constant_at(*how.b, 0, how.b->bytes());
    if (by && *by < algebra_.width) return sum_of({}, a, std::uint64_t{1} << *by);
    return reach_.includes(*how.b) ? Atom{.obstacle = &node} : mixture(node, {a});
  }
  const Atom& b = of(*how.b)[k];
  if (how.operation != Operation::Mul)
    return sum_of(a, b, how.operation == Operation::Sub ? -1 : 1);
  if (const auto factor = constant_atom(*how.b, k)) return sum_of({}, a, *factor);
  if (const auto factor = constant_atom(*how.a, k)) return sum_of({}, b, *factor);
  return a.is_free() || b.is_free() ? with_any_coefficients(a, b) : mixture(node, {a, b});
}

Atom LinearForms::combined(const Node& node, const Arithmetic& how, std::size_t k) {
  using enum Operation;
  if (llvm::is_contained({And, Or, Xor, AndNot}, how.operation)) return bitwise(node, how, k);
  const unsigned element = 8 * how.element.bytes;
  const unsigned width = algebra_.width;
  if (how.operation == Blend && !reach_.includes(*how.choice)) {
    const Atom& a = of(*how.a)[k];
    const Atom& b = of(*how.b)[k];
    const bool is_whole = !how.choice->type->is(ir::TypeKind::Vector) ||
                          std::max(element, mask_bits(*how.choice)) >= width;
    if (!is_whole) return mixture(node, {a, b});
    if (a.row == b.row && a.varying.empty() && b.varying.empty() && a.obstacle == nullptr &&
        b.obstacle == nullptr)
      return {a.row};
    return algebra_.kind == Kind::Add ? with_any_coefficients(a, b) : mixture(node, {a, b});
  }
  if (!how.element.is_float && element >= width && k * width % element == 0) {
    if (algebra_.kind == Kind::Add &&
        llvm::is_contained({Add, Sub, Mul, Shl, Negate}, how.operation))
      return wrapping(node, how, k);
    const bool is_own = (how.operation == Min && algebra_.kind == Kind::Min) ||
                        (how.operation == Max && algebra_.kind == Kind::Max);
    if (is_own && element == width && how.element.is_signed == algebra_.is_signed)
      return sum_of(of(*how.a)[k], of(*how.b)[k]);
  }
  Atoms inputs;
  const std::size_t count = std::max(element / width, 1U);
  for (const Node* operand : {how.a, how.b, how.factor, how.choice}) {
    if (operand == nullptr || !reach_.includes(*operand)) continue;
    const Atoms& all = of(*operand);
    const auto first = static_cast<std::ptrdiff_t>(k / count * count);
    if (operand->bytes() != node.bytes()) llvm::append_range(inputs, all);
    if (operand->bytes() == node.bytes())
      inputs.insert(inputs.end(), all.begin() + first, all.begin() + first + std::ptrdiff_t(count));
  }
  return mixture(node, inputs);
}

Atoms LinearForms::evaluate(const Node& node) {
  if (const ByteSources& sources = moves_.sources_of(node); !sources.empty())
    return moved(node, sources);
  // Only positions are carried pointers, and their steps owe nothing to them.
  if (node.type->is(ir::TypeKind::Pointer) && algebra_.width == 64 &&
      node.model->kind != ir::ExprKind::Conditional &&
      node.operands[0]->type->is(ir::TypeKind::Pointer) &&
      (node.operands.size() == 1 || !reach_.includes(*node.operands[1])))
    return of(*node.operands[0]);
  if (is_checksum(node) && algebra_.width == 1) return checksum(node);
  const Arithmetic how = arithmetic_of(node);
  Atoms atoms;
  if (how.operation == Operation::Shl || how.operation == Operation::Shr) atoms = shifted(how);
  if (!atoms.empty()) return atoms;
  if (how.operation != Operation::None) {
    for (std::size_t k = 0; k < atoms_in(node); ++k) atoms.push_back(combined(node, how, k));
    return atoms;
  }
  for (const Node* input : inputs_of(node)) {
    if (reach_.includes(*input)) llvm::append_range(atoms, of(*input));
  }
  return Atoms(atoms_in(node), mixture(node, atoms));
}

}  // namespace avx2cuda::carry
