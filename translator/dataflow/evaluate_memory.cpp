#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "dataflow/evaluator.h"
#include "ir/builtin.h"
#include "ir/intrinsic.h"

namespace avx2cuda::dataflow {

using ir::ExprKind;
using ir::TypeKind;
using Kind = Node::Kind;

Node* Evaluator::displaced(Node* pointer, Node* index, std::int64_t scale) {
  ir::Types& types = make_.types();
  const ir::Type* bytes = types.pointer_to(types.integer(1, false), true);
  const ir::Type* wide = types.integer(8, true);
  if (pointer->is(Kind::Given) && index->is(Kind::Given)) {
    const Term* move = terms_.scale(terms_.without_overflow(index->term), scale);
    return known(terms_.advance(pointer->term, move), bytes);
  }
  if (is_choice(*pointer)) {
    const Nodes& sides = pointer->operands;
    return maker_.select(sides[0], displaced(sides[1], index, scale),
                         displaced(sides[2], index, scale));
  }
  if (is_iteration_ && analysis::size_of(*pointer->type->element) == scale)
    return maker_.compute(ExprKind::PointerAdd, pointer->type, {pointer, index}, ir::Op::Add);
  Node* move =
      maker_.compute(ExprKind::Binary, wide,
                     {maker_.convert(index, wide), maker_.number(wide, scale)}, ir::Op::Mul);
  return maker_.compute(ExprKind::PointerAdd, bytes, {maker_.bit_cast(pointer, bytes), move},
                        ir::Op::Add);
}

Node* Evaluator::displaced(Node* pointer, std::int64_t bytes) {
  return bytes == 0 ? pointer
                    : displaced(pointer, maker_.number(make_.types().integer(8, true), bytes), 1);
}

Node* Evaluator::place(const ir::Expr& expr) {
  const auto address_of = [&](const ir::Variable& variable) {
    return known(terms_.as_pointer(terms_.object(variable)),
                 make_.types().pointer_to(variable.type, true));
  };
  switch (expr.kind) {
    case ExprKind::Local:
      return address_of(*expr.variable);
    case ExprKind::Global:
      constants_[&expr.constant->variable] = expr.constant;
      return address_of(expr.constant->variable);
    case ExprKind::Deref:
      return single(*expr.operands[0]);
    case ExprKind::Member:
      if (expr.field->bit_width != 0) throw Declined{"it has bit-fields"};
      return displaced(place(*expr.operands[0]), static_cast<std::int64_t>(expr.field->offset));
    default: {
      Node* start =
          expr.kind == ExprKind::Element ? place(*expr.operands[0]) : single(*expr.operands[0]);
      return displaced(start, single(*expr.operands[1]), analysis::size_of(*expr.type));
    }
  }
}

std::optional<std::pair<Object*, std::int64_t>> Evaluator::local_at(const Node* pointer,
                                                                    std::int64_t bytes) {
  if (!pointer->is(Kind::Given) || !pointer->term->is(TermKind::Pointer)) return std::nullopt;
  const auto found = variables_.find(pointer->term->operands[0]->object);
  if (found == variables_.end()) return std::nullopt;
  const Term* offset = pointer->term->operands[1];
  if (!offset->is_constant() || offset->value < 0 ||
      offset->value + bytes > analysis::size_of(*found->first->type)) {
    throw Declined{"it indexes '" + found->first->source().name + "' at run time"};
  }
  return std::pair(&found->second, offset->value);
}

Object Evaluator::load(Node* pointer, const ir::Type& type) {
  const std::int64_t size = analysis::size_of(type);
  // As from `std::max`, which returns a reference.
  if (const Nodes& sides = pointer->operands; is_choice(*pointer))
    return fork(
        sides[0], [&] { return load(sides[1], type); }, [&] { return load(sides[2], type); });
  if (const auto local = local_at(pointer, size)) return local->first->slice({local->second, size});
  Object whole;
  for (const analysis::Leaf& leaf : analysis::leaves_of(type)) {
    const ir::Type* piece =
        is_single(*leaf.type) ? leaf.type : maker_.type_of_bytes(leaf.bytes.size);
    whole.write(leaf.bytes, Object(load_single(displaced(pointer, leaf.bytes.offset), piece)));
  }
  return whole;
}

Object Evaluator::load_typed(Node* pointer, const ir::Type& type) {
  const llvm::SaveAndRestore aligned(is_aligned_, is_iteration_ && is_single(type));
  return load(pointer, type);
}

void Evaluator::store_typed(Node* pointer, const ir::Type& type, const Object& value) {
  const llvm::SaveAndRestore aligned(is_aligned_, is_iteration_ && is_single(type));
  store(pointer, type, value);
}

// By the table's own elements, so that its alignment stays known.
Node* Evaluator::load_constant(Node* pointer, const ir::Type* type) {
  const Term* offset = pointer->term->operands[1];
  const ir::Node table = pointer->model;
  if (offset->is_constant() && offset->value >= 0 &&
      offset->value + type->size <= table->type->size) {
    const ir::Node part = make_.part(table, offset->value, type);
    return maker_.bit_cast(maker_.compute(make_.node(ExprKind::Load, part->type, {part}), {}),
                           type);
  }
  const Term* index = terms_.divide_exactly(offset, analysis::size_of(*type));
  if (index == nullptr || !is_same_type(strip_arrays(*table->type), *type)) return nullptr;
  const ir::Type* typed = make_.types().pointer_to(type, true);
  Node* first = known(terms_.as_pointer(pointer->term->operands[0]), typed);
  Node* at =
      maker_.compute(ExprKind::PointerAdd, typed,
                     {first, maker_.given(index, make_.types().integer(8, true))}, ir::Op::Add);
  return maker_.add({.kind = Kind::Load,
                     .type = type,
                     .model = make_.node(ExprKind::Deref, type),
                     .operands = {at},
                     .condition = condition_,
                     .is_in_constant = true});
}

// Null unless the host has it.
const Term* Evaluator::term_of(const Node& pointer) {
  if (pointer.is(Kind::Load)) return pointer.loaded_pointer;
  if (!pointer.is(Kind::Compute))
    return pointer.term != nullptr && pointer.term->is_for_host() ? pointer.term : nullptr;
  const ExprKind kind = pointer.model->kind;
  const Nodes& in = pointer.operands;
  if (in.empty() || !in[0]->type->is(TypeKind::Pointer)) return nullptr;
  const Term* start = term_of(*in[0]);
  if (start == nullptr || kind == ExprKind::BitCast || kind == ExprKind::Convert) return start;
  if (kind != ExprKind::PointerAdd || pointer.model->op != ir::Op::Add) return nullptr;
  const Node* index = in[1];
  std::int64_t scale = analysis::size_of(*pointer.type->element);
  if (index->is(Kind::Compute) && index->model->op == ir::Op::Mul &&
      index->operands[1]->is(Kind::Given)) {
    scale *= index->operands[1]->term->value;
    index = index->operands[0];
  }
  if (!index->is(Kind::Given) || !index->term->is_constant()) return nullptr;
  return terms_.advance(terms_.as_pointer(start), terms_.scale(index->term, scale));
}

// As of a member of a struct that is passed by address. The loop's footprints name it as a root.
const Term* Evaluator::peeked_pointer(const Node& place, const ir::Type& type) {
  const Term* at = is_iteration_ ? term_of(place) : nullptr;
  const Term* root = at != nullptr ? terms_.peek(terms_.as_pointer(at), type) : nullptr;
  if (!llvm::is_contained(roots_, root)) throw Declined{"it follows pointers that it loads"};
  return terms_.as_pointer(root);
}

Node* Evaluator::load_single(Node* pointer, const ir::Type* type) {
  const Term* at = in_callers_memory(*pointer) ? pointer->term : nullptr;
  if (at != nullptr) {
    const bool may_be_peeked =
        at->is_for_host() && (type->is(TypeKind::Integer) || type->is(TypeKind::Pointer));
    const Term* peek = may_be_peeked ? terms_.peek(at, *type) : nullptr;
    if (llvm::is_contained(peeks_, peek))
      return maker_.given(type->is(TypeKind::Pointer) ? terms_.as_pointer(peek) : peek, type);
  }
  const Term* loaded_pointer =
      type->is(TypeKind::Pointer) ? peeked_pointer(*pointer, *type) : nullptr;
  if (pointer->is(Kind::Given) && pointer->is_in_constant) {
    if (Node* entry = load_constant(pointer, type)) return entry;
  }
  if (at != nullptr && condition_ == nullptr)
    return maker_.add({.kind = Kind::Load, .type = type, .term = at});
  ir::Types& types = make_.types();
  const ir::Type* loose = is_aligned_ ? type : types.with_alignment(type, 1);
  const bool is_in_constant = pointer->is_in_constant;
  pointer = maker_.bit_cast(pointer, types.pointer_to(loose, true));
  if (const auto earlier = loaded_.find(pointer); earlier != loaded_.end()) return earlier->second;
  Node* load = maker_.add({.kind = Kind::Load,
                           .type = type,
                           .term = at,
                           .loaded_pointer = loaded_pointer,
                           .model = make_.node(ExprKind::Deref, loose),
                           .operands = {pointer},
                           .condition = condition_,
                           .is_in_constant = is_in_constant});
  if (is_iteration_ && condition_ == nullptr) loaded_[pointer] = load;
  return load;
}

void Evaluator::store(Node* pointer, const ir::Type& type, const Object& value) {
  const std::int64_t size = analysis::size_of(type);
  if (const auto local = local_at(pointer, size)) {
    for (const Part& part : value.parts()) {
      if (part.node != nullptr && part.node->name.empty())
        part.node->name = pointer->term->operands[0]->object->source().name;
    }
    return local->first->write({local->second, size}, value);
  }
  loaded_.clear();
  std::int64_t stored = 0;
  for (const analysis::Leaf& leaf : analysis::leaves_of(type)) {
    Node* at = displaced(pointer, leaf.bytes.offset);
    if (!is_iteration_ && !in_callers_memory(*at))
      throw Declined{"where it stores depends on data"};
    if (holds_pointer(*leaf.type)) throw Declined{"it stores a pointer"};
    const ir::Type* piece =
        is_single(*leaf.type) ? leaf.type : maker_.type_of_bytes(leaf.bytes.size);
    Node* node = maker_.add({.kind = Kind::Store,
                             .type = piece,
                             .term = is_iteration_ ? nullptr : at->term,
                             .operands = {value.read(maker_, leaf.bytes.offset, piece)},
                             .condition = condition_});
    if (is_iteration_) {
      const ir::Type* held = is_aligned_ ? piece : make_.types().with_alignment(piece, 1);
      node->operands.push_back(maker_.bit_cast(at, make_.types().pointer_to(held, false)));
    }
    stored += leaf.bytes.size;
  }
  if (stored != size) throw Declined{"it stores a struct with padding"};
}

Object Evaluator::access(const ir::Expr& expr, const Nodes& operands) {
  using enum ir::Meaning::Kind;
  const ir::IntrinsicAccess& access = expr.intrinsic->accesses[0];
  const ir::Meaning::Kind kind = expr.intrinsic->meaning.kind;
  const std::int64_t bytes = access.bytes;
  if (kind == CopyHalves) {
    const ir::Type* half = make_.types().filled_with(expr.type->element, bytes);
    Node* low = load(operands[1], *half).read(maker_, 0, half);
    return Object(maker_.join({low, load(operands[0], *half).read(maker_, 0, half)}, expr.type));
  }
  if (access.shape == ir::IntrinsicAccess::Shape::Masked && access.writes) {
    const ir::Type* element = make_.types().integer(access.element_bytes, true);
    // The data is the operand that is neither of the others.
    Node* data = operands[3 - access.pointer - access.mask];
    for (std::int64_t offset = 0; offset < bytes; offset += access.element_bytes) {
      Node* is_set = maker_.compute(
          ExprKind::Binary, make_.types().boolean(),
          {maker_.slice(operands[access.mask], offset, element), maker_.number(element, 0)},
          ir::Op::Less);
      fork(
          is_set,
          [&] {
            store(displaced(operands[access.pointer], offset), *element,
                  Object(maker_.slice(data, offset, element)));
            return Object();
          },
          [] { return Object(); });
    }
    return {};
  }
  if (kind != Copy && kind != CopyLow && kind != CopyEach) {
    if (llvm::any_of(expr.intrinsic->accesses, std::mem_fn(&ir::IntrinsicAccess::writes)))
      throw Declined{"it stores with " + std::string(expr.intrinsic->name)};
    return Object(maker_.add({.kind = Kind::Load,
                              .type = expr.type,
                              .model = &expr,
                              .operands = operands,
                              .condition = condition_,
                              .is_in_constant = expr.intrinsic->accesses.size() == 1 &&
                                                operands[access.pointer]->is_in_constant}));
  }
  const ir::Type* whole = access.writes ? operands.back()->type : expr.type;
  const ir::Type* type = kind == Copy ? whole
                         : bytes % analysis::size_of(*whole->element) == 0 &&
                                 (bytes == 16 || bytes == analysis::size_of(*whole->element))
                             ? make_.types().filled_with(whole->element, bytes)
                             : maker_.type_of_bytes(bytes);
  Node* pointer = operands[access.pointer];
  if (access.writes) {
    store(pointer, *type, Object(operands.back()));
    return {};
  }
  Node* loaded = load(pointer, *type).read(maker_, 0, type);
  if (kind == Copy) return Object(loaded);
  if (bytes == 16) return Object(maker_.join({loaded, loaded}, whole));
  return Object(maker_.compute(kind == CopyLow ? ExprKind::Aggregate : ExprKind::Splat,
                               make_.types().filled_with(type, whole->size), {loaded}));
}

void Evaluator::copy_bytes(const ir::Expr& expr) {
  Node* to = single(*expr.operands[0]);
  Node* from = single(*expr.operands[1]);
  const Node* count = single(*expr.operands[2]);
  if (!count->is(Kind::Given) || !count->term->is_constant() || count->term->value <= 0)
    throw Declined{"it calls " + expr.builtin + " for a varying size"};
  const std::int64_t size = count->term->value;
  const ir::Type* byte = make_.types().integer(1, false);
  // In the widest pieces that fit.
  const auto for_each_piece = [&](const std::function<void(Bytes, const ir::Type&)>& visit) {
    for (std::int64_t offset = 0, piece = 32; offset < size; offset += piece) {
      while (offset + piece > size) piece /= 2;
      visit({offset, piece}, *maker_.type_of_bytes(piece));
    }
  };
  Object bytes;
  if (expr.builtin == ir::builtin::kFill) {
    if (!is_zero(*from)) throw Declined{"it fills memory with other bytes than 0"};
    bytes = Object(Part{{0, size}, maker_.number(byte, 0)});
  } else {
    for_each_piece([&](Bytes piece, const ir::Type& type) {
      bytes.write(piece, load(displaced(from, piece.offset), type));
    });
  }
  for_each_piece([&](Bytes piece, const ir::Type& type) {
    store(displaced(to, piece.offset), type, bytes.slice(piece));
  });
}

}  // namespace avx2cuda::dataflow
