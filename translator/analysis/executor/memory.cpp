#include <llvm/ADT/STLExtras.h>

#include "analysis/executor/executor.h"
#include "analysis/terms/values.h"

namespace avx2cuda::analysis {
namespace {

using ir::ExprKind;
using ir::TypeKind;

constexpr std::int64_t kMaxTableEntries = 256;
constexpr std::size_t kMaxPeekedLeaves = 32;
constexpr std::uint64_t kMaxFollowedConstant = 4096;

bool is_single_value(const ir::Type& type) {
  return !type.is(TypeKind::Record) && !type.is(TypeKind::Array);
}

std::optional<Bytes> fixed_part(const ir::Variable& variable, const Term* offset,
                                std::int64_t size) {
  if (!offset->is_constant() || offset->value < 0 ||
      offset->value > size_of(*variable.type) - size) {
    return std::nullopt;
  }
  return Bytes{offset->value, size};
}

// A read at a run-time offset from an array of fixed integers; else null.
const Term* look_up(Terms& terms, const ir::Type& array, const Term* contents, const Term* offset,
                    const ir::Type& type) {
  const ir::Type& entry = strip_arrays(array);
  if (!entry.is(TypeKind::Integer) || size_of(array) > kMaxTableEntries * size_of(entry) ||
      type.size % entry.size != 0 || !is_single_value(type)) {
    return nullptr;
  }
  const Element element = Element::of(entry);
  const Term* index = terms.divide_exactly(offset, element.bytes);
  std::vector<std::int64_t> table;
  for (const Term* number : lanes_of(terms, contents, size_of(array), element)) {
    if (index == nullptr || !number->is_constant()) return nullptr;
    table.push_back(number->value);
  }
  TermList lanes;
  for (std::int64_t k = 0; k < size_of(type) / element.bytes; ++k) {
    lanes.push_back(terms.lookup(table, terms.add(index, k)));
  }
  return vector_of(terms, lanes, element);
}

// Whether a local of this type keeps a vector as its elements, of which every lane needs all.
bool holds_scalars(const ir::Type& type) {
  if (type.is(TypeKind::Array)) return holds_scalars(*type.element);
  return type.is(TypeKind::Record) ? type.record->is_union : !type.is(TypeKind::Vector);
}

}  // namespace

Executor::Place Executor::place(const ir::Expr& expr) {
  const Term* pointer = nullptr;
  switch (expr.kind) {
    case ExprKind::Local:
      pointer = terms_.as_pointer(terms_.object(*expr.variable));
      break;
    case ExprKind::Global: {
      const ir::Variable& variable = expr.constant->variable;
      if (!constants_.contains(&variable)) {
        constants_[&variable] = variable.type->size <= kMaxFollowedConstant && state.is_reachable
                                    ? evaluate(*expr.constant->value)
                                    : terms_.opaque({});
      }
      pointer = terms_.as_pointer(terms_.object(variable));
      break;
    }
    case ExprKind::Deref:
      pointer = terms_.as_pointer(evaluate(*expr.operands[0]));
      break;
    case ExprKind::Member:
      pointer = terms_.advance(place(*expr.operands[0]).pointer,
                               terms_.constant(static_cast<std::int64_t>(expr.field->offset)));
      break;
    default: {
      const Term* start = evaluate(*expr.operands[0]);
      const Term* index = terms_.without_overflow(evaluate(*expr.operands[1]));
      pointer = terms_.advance(start, terms_.scale(index, size_of(*expr.type)));
    }
  }
  return {pointer, &expr};
}

const Term* Executor::load(const Place& place) {
  const ir::Expr& expr = *place.expr;
  if (!place.is_bit_field()) return load(place.pointer, *expr.type, expr.location);
  const Term* unit = terms_.constant(size_of(*expr.type));
  return as_type(terms_, touch(place.pointer, unit, nullptr, false, expr.location), *expr.type);
}

void Executor::store(const Place& place, const Term* value) {
  const ir::Expr& expr = *place.expr;
  if (!place.is_bit_field()) return store(place.pointer, *expr.type, value, expr.location);
  load(place);
  touch(place.pointer, terms_.constant(size_of(*expr.type)), value, true, expr.location);
}

const Term* Executor::load(const Term* pointer, const ir::Type& type,
                           const ir::Location& location) {
  const Term* base = pointer->operands[0];
  const Term* offset = pointer->operands[1];
  const Term* value = terms_.constant(0);
  if (!state.is_reachable || type.size == 0) return as_type(terms_, value, type);
  if (base->is(TermKind::Select)) {
    const Term* other = value;
    fork(
        base->operands[0],
        [&] { value = load(terms_.advance(base->operands[1], offset), type, location); },
        [&] { other = load(terms_.advance(base->operands[2], offset), type, location); });
    return terms_.select(base->operands[0], value, other);
  }
  note_alignment(pointer, type);
  value = base->is(TermKind::Object) ? load_local(*base->object, offset, type, location)
                                     : load_shared(pointer, type, location);
  return as_type(terms_, value, type);
}

const Term* Executor::load_local(const ir::Variable& variable, const Term* offset,
                                 const ir::Type& type, const ir::Location& location) {
  if (const auto part = fixed_part(variable, offset, size_of(type))) {
    return read_local(variable, *part, location);
  }
  effects_.workload.indexes_locals |= !constants_.contains(&variable);
  note_index(variable, offset, terms_.constant(size_of(type)));
  observe({offset});
  const Term* contents = read_local(variable, Bytes::all_of(variable), location);
  const Term* entry = look_up(terms_, *variable.type, contents, offset, type);
  return entry != nullptr ? entry
                          : terms_.opaque({contents, offset}, Element::of(type), contents->bases);
}

const Term* Executor::read_local(const ir::Variable& variable, Bytes bytes,
                                 const ir::Location& location) {
  if (const auto constant = constants_.find(&variable); constant != constants_.end()) {
    return terms_.slice(constant->second, size_of(*variable.type), bytes.offset, bytes.size);
  }
  // A jump has passed over the declaration.
  if (!state.has(variable)) declare(variable, nullptr);
  const Cell cell = state.read(terms_, variable, bytes);
  effects_.reads.push_back(
      {.variable = &variable, .bytes = bytes, .written = cell.written, .location = location});
  return cell.value;
}

const Term* Executor::peek(const Term* pointer, const ir::Type& type,
                           const ir::Location& location) {
  const bool is_pointer = type.is(TypeKind::Pointer);
  if (!unstable_ || is_pointer) {
    using enum Peeks::Occasion;
    const Term* value = peeks_.peek(terms_, pointer, type, location,
                                    unstable_     ? ForInspector
                                    : passes_ > 0 ? InLoop
                                                  : Once,
                                    fence);
    if (!unstable_ || value != nullptr) return value;
  }
  const auto is_unstable = [&](const Term* root) {
    return llvm::is_contained(*unstable_, root->has_inspected_load ? terms_.foreign() : root);
  };
  if (!pointer->is_known() || pointer->bases.empty() || llvm::any_of(pointer->bases, is_unstable))
    return nullptr;
  if (is_pointer) return terms_.as_pointer(terms_.inspected(terms_.peek(pointer, type)));
  if (type.is(TypeKind::Integer)) return terms_.inspected(terms_.peek(pointer, type));
  if (!type.is(TypeKind::Vector) || !type.element->is_integral()) return nullptr;
  const ir::Type index{.kind = TypeKind::Integer, .size = 4, .is_signed = true};
  TermList lanes;
  for (std::int64_t offset = 0; offset < size_of(type); offset += size_of(index))
    lanes.push_back(peek(terms_.advance(pointer, terms_.constant(offset)), index, location));
  return llvm::is_contained(lanes, nullptr) ? nullptr
                                            : vector_of(terms_, lanes, Element::of(index));
}

const Term* Executor::load_shared(const Term* pointer, const ir::Type& type,
                                  const ir::Location& location) {
  const Term* bytes = terms_.constant(size_of(type));
  if (llvm::any_of(pointer->bases, [](const Term* base) { return base->is(TermKind::Object); })) {
    return touch(pointer, bytes, nullptr, false, location);
  }
  const auto key = std::pair(pointer, type.size);
  if (const auto earlier = loaded_.find(key); earlier != loaded_.end()) {
    const TermList& guard = earlier->second.guard;
    if (std::ranges::mismatch(guard, state.guard).in1 == guard.end()) return earlier->second.value;
  }
  record_access(pointer, bytes, false, false, location);
  if (holds_pointer(type)) unite(pointers.tables, pointer->bases);

  const auto data = [&](const ir::Type& part) {
    return terms_.opaque({pointer}, Element::of(part),
                         holds_pointer(part) ? TermList{terms_.foreign()} : TermList{});
  };
  const Term* value = peek(pointer, type, location);
  if (const std::vector<Leaf> leaves = leaves_of(type);
      !is_single_value(type) && leaves.size() <= kMaxPeekedLeaves) {
    const ir::Variable object{.type = &type};
    State parts;
    parts.declare(object, terms_.constant(0), 0);
    for (const Leaf& leaf : leaves) {
      const Term* at = terms_.advance(pointer, terms_.constant(leaf.bytes.offset));
      const Term* peeked = peek(at, *leaf.type, location);
      parts.write(terms_, object, {leaf.bytes, peeked != nullptr ? peeked : data(*leaf.type)});
    }
    value = parts.read(terms_, object, Bytes::all_of(object)).value;
  }
  if (value == nullptr) value = data(type);
  loaded_[key] = {value, state.guard};
  return value;
}

void Executor::store(const Term* pointer, const ir::Type& type, const Term* value,
                     const ir::Location& location) {
  if (!state.is_reachable || type.size == 0) return;
  const Term* base = pointer->operands[0];
  const Term* offset = pointer->operands[1];
  if (base->is(TermKind::Select)) {
    return fork(
        base->operands[0],
        [&] { store(terms_.advance(base->operands[1], offset), type, value, location); },
        [&] { store(terms_.advance(base->operands[2], offset), type, value, location); });
  }
  note_alignment(pointer, type);
  effects_.workload.unpacks_vectors |=
      type.is(TypeKind::Vector) && base->is(TermKind::Object) && holds_scalars(*base->object->type);
  const auto part =
      base->is(TermKind::Object) ? fixed_part(*base->object, offset, size_of(type)) : std::nullopt;
  if (!part) {
    touch(pointer, terms_.constant(size_of(type)), value, false, location);
    return;
  }
  for (const Leaf& leaf : leaves_of(type)) {
    write_local(*base->object, {part->offset + leaf.bytes.offset, leaf.bytes.size},
                is_single_value(*leaf.type) ? leaf.type : nullptr,
                terms_.slice(value, size_of(type), leaf.bytes.offset, leaf.bytes.size), location);
  }
}

void Executor::write_local(const ir::Variable& variable, Bytes bytes, const ir::Type* type,
                           const Term* value, const ir::Location& location) {
  if (constants_.contains(&variable)) return;
  if (!state.has(variable)) declare(variable, nullptr);
  if (&variable != being_declared_) terms_.note_assignment(variable);
  state.write(terms_, variable, {bytes, value, ++time_});
  effects_.writes.push_back(
      {.variable = &variable, .bytes = bytes, .location = location, .type = type});
}

const Term* Executor::touch(const Term* pointer, const Term* bytes, const Term* written,
                            bool is_uncertain, const ir::Location& location) {
  if (!state.is_reachable) return terms_.constant(0);
  const Term* base = pointer->operands[0];
  observe({pointer, bytes});
  TermList inputs = {pointer};
  TermList bases;
  bool is_shared = base->bases.empty() && !base->is_constant();
  for (const Term* target : base->bases) {
    if (!target->is(TermKind::Object)) {
      is_shared = true;
      continue;
    }
    const ir::Variable& variable = *target->object;
    if (variable.type->size == 0) continue;
    effects_.workload.indexes_locals |= !constants_.contains(&variable);
    note_index(variable, base == target ? pointer->operands[1] : terms_.opaque({}), bytes);
    const bool is_fixed = base == target && bytes->is_constant() && bytes->value > 0;
    const auto fixed =
        is_fixed ? fixed_part(variable, pointer->operands[1], bytes->value) : std::nullopt;
    const Bytes part = fixed.value_or(Bytes::all_of(variable));
    const Term* old = read_local(variable, part, location);
    inputs.push_back(old);
    unite(bases, old->bases);
    if (written == nullptr) continue;
    unite(bases, written->bases);
    write_local(variable, part, nullptr, terms_.opaque({old, written, pointer}, {}, bases),
                location);
  }
  if (is_shared) {
    record_access(pointer, bytes, written != nullptr, is_uncertain, location);
    if (written != nullptr) {
      observe({written});
      if (!base->is_constant()) note_stored(written, location);
    }
  }
  return terms_.opaque(inputs, {}, bases);
}

void Executor::record_access(const Term* pointer, const Term* bytes, bool writes, bool is_uncertain,
                             const ir::Location& location) {
  const Term* base = pointer->operands[0];
  // Only dead code can get past a null pointer.
  if (base->is_constant()) return;
  observe({pointer, bytes});
  observe(state.guard);
  Footprint access{.location = location,
                   .guard = state.guard,
                   .base = base,
                   .offset = pointer->operands[1],
                   .bytes = bytes,
                   .writes = writes,
                   .is_uncertain = is_uncertain};
  for (const Term* root : base->bases) {
    const auto start = extent_starts.find(root);
    if (start == extent_starts.end() || !state.has(*start->second)) continue;
    access.extent_starts[root] =
        terms_.as_pointer(state.read(terms_, *start->second, Bytes::all_of(*start->second)).value);
  }
  effects_.footprints.push_back(access);
  if (writes) {
    effects_.writes_memory = true;
    loaded_.clear();
    const bool may_be_new = is_sketching && llvm::is_contained(base->bases, terms_.foreign());
    if (!unstable_ && !may_be_new) peeks_.note_write(pointer, bytes);
  }
}

// For the write that has just been recorded.
void Executor::note_stored(const Term* value, const ir::Location& location) {
  unite(pointers.escaped, value->bases);
  for (const Term* base : value->bases) {
    if (!base->is(TermKind::Object)) {
      effects_.footprints.back().stores_address = true;
    } else if (!constants_.contains(base->object) && location.line != 0) {
      throw Unanalysable{
          location, "the address of '" + base->object->source().name + "' is stored in memory"};
    }
  }
}

void Executor::note_alignment(const Term* pointer, const ir::Type& type) {
  for (const Term* base : pointer->bases) {
    if (!base->is(TermKind::Object)) continue;
    const ir::Variable& variable = *base->object;
    if (base == pointer->operands[0] && type.size == variable.type->size &&
        type.kind == variable.type->kind)
      continue;
    const bool is_aligned =
        std::max(variable.alignment, variable.type->alignment) >=
            std::min<std::uint64_t>(type.size, 4) &&
        base == pointer->operands[0] &&
        is_word_aligned(terms_, pointer->operands[1], terms_.constant(size_of(type)));
    effects_.workload.has_unaligned_local |= !is_aligned;
  }
}

void Executor::note_index(const ir::Variable& variable, const Term* offset, const Term* bytes) {
  const std::int64_t size = size_of(*variable.type);
  if (!bytes->range.within({0, size}) || !offset->range.within({0, size - bytes->range.high}))
    unite(effects_.hazards.overrun, {terms_.object(variable)});
}

void Executor::observe(const TermList& terms) {
  for (const Term* term : terms) unite(effects_.observed, term->carried);
}

}  // namespace avx2cuda::analysis
