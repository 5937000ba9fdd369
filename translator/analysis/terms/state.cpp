#include "analysis/terms/state.h"

#include <llvm/ADT/Hashing.h>

#include <algorithm>
#include <limits>
#include <set>
#include <span>
#include <stdexcept>

namespace avx2cuda::analysis {
namespace {

constexpr std::uint64_t kMaxSplitElements = 64;
constexpr std::uint64_t kMaxSplitBytes = 2048;

std::size_t path_to(const ir::Variable& variable) { return llvm::hash_value(&variable); }

const std::vector<Cell>& declared(const std::vector<Cell>* cells) {
  if (cells == nullptr) throw std::out_of_range("a variable is used outside its scope");
  return *cells;
}

Cell part_of(Terms& terms, const Cell& cell, std::int64_t from, std::int64_t to) {
  return {{from, to - from},
          terms.slice(cell.value, cell.bytes.size, from - cell.bytes.offset, to - from),
          cell.written};
}

bool is_kept_whole(const ir::Type& type) {
  if (type.is(ir::TypeKind::Array)) {
    return type.count > kMaxSplitElements || type.size > kMaxSplitBytes;
  }
  return !type.is(ir::TypeKind::Record) || type.record->is_union ||
         std::ranges::any_of(type.record->fields,
                             [](const ir::Field& field) { return field.bit_width != 0; });
}

void add_leaves(const ir::Type& type, std::uint64_t offset, const std::string& path,
                std::vector<Leaf>& leaves) {
  if (type.size == 0) return;
  if (is_kept_whole(type)) {
    leaves.push_back(
        {{static_cast<std::int64_t>(offset), static_cast<std::int64_t>(type.size)}, &type, path});
  } else if (type.is(ir::TypeKind::Array)) {
    for (std::uint64_t k = 0; k < type.count; ++k) {
      add_leaves(*type.element, offset + (k * type.element->size),
                 path + "[" + std::to_string(k) + "]", leaves);
    }
  } else {
    for (const ir::Field& field : type.record->fields) {
      add_leaves(*field.type, offset + field.offset, path + "." + field.name, leaves);
    }
  }
}

}  // namespace

std::vector<Leaf> leaves_of(const ir::Type& type) {
  std::vector<Leaf> leaves;
  add_leaves(type, 0, "", leaves);
  return leaves;
}

const State::Cells* State::cells_of(const ir::Variable& variable) const {
  const Object* object = root_.get();
  for (std::size_t path = path_to(variable); object != nullptr; path /= 2) {
    if (object->variable == &variable) return object->cells.get();
    object = object->below[path % 2].get();
  }
  return nullptr;
}

State::Object& State::own(const ir::Variable& variable) {
  std::shared_ptr<Object>* link = &root_;
  for (std::size_t path = path_to(variable);; path /= 2) {
    if (link->use_count() != 1)
      *link = std::make_shared<Object>(*link ? **link : Object{&variable});
    if ((*link)->variable == &variable) return **link;
    link = &(*link)->below[path % 2];
  }
}

void State::find_changed(const Object* ours, const Object* theirs,
                         std::vector<const Object*>& changed) const {
  if (theirs == nullptr || theirs == ours) return;
  if (theirs->cells && theirs->cells.get() != cells_of(*theirs->variable))
    changed.push_back(theirs);
  for (const std::size_t side : {0, 1}) {
    find_changed(ours != nullptr ? ours->below[side].get() : nullptr, theirs->below[side].get(),
                 changed);
  }
}

void State::declare(const ir::Variable& variable, const Term* value, Time time) {
  Object& object = own(variable);
  object.declared = time;
  object.cells = std::make_shared<Cells>(Cells{{Bytes::all_of(variable), value, time}});
}

Cell State::read(Terms& terms, const ir::Variable& variable, Bytes bytes) const {
  TermList parts;
  std::vector<std::int64_t> sizes;
  Time written = std::numeric_limits<Time>::max();
  const Cells& cells = declared(cells_of(variable));
  const auto is_before = [&](const Cell& cell) { return cell.bytes.end() <= bytes.offset; };
  for (const Cell& cell : std::span(std::ranges::partition_point(cells, is_before), cells.end())) {
    if (!cell.bytes.overlaps(bytes)) break;
    const Cell part = part_of(terms, cell, std::max(cell.bytes.offset, bytes.offset),
                              std::min(cell.bytes.end(), bytes.end()));
    parts.push_back(part.value);
    sizes.push_back(part.bytes.size);
    written = std::min(written, cell.written);
  }
  return {bytes, terms.bundle(parts, sizes), written};
}

void State::write(Terms& terms, const ir::Variable& variable, const Cell& cell) {
  std::shared_ptr<const Cells>& object = own(variable).cells;
  Cells cells;
  for (const Cell& old : declared(object.get())) {
    if (!old.bytes.overlaps(cell.bytes)) {
      cells.push_back(old);
      continue;
    }
    if (old.bytes.offset < cell.bytes.offset) {
      cells.push_back(part_of(terms, old, old.bytes.offset, cell.bytes.offset));
    }
    if (old.bytes.offset <= cell.bytes.offset) cells.push_back(cell);
    if (old.bytes.end() > cell.bytes.end()) {
      cells.push_back(part_of(terms, old, cell.bytes.end(), old.bytes.end()));
    }
  }
  object = std::make_shared<Cells>(std::move(cells));
}

void State::assume(const Term* condition) {
  if (condition->is_constant()) {
    is_reachable &= condition->value != 0;
  } else if (condition->is(TermKind::BitAnd) && condition->operands[0]->is_flag() &&
             condition->operands[1]->is_flag()) {
    for (const Term* part : condition->operands) assume(part);
  } else if (std::ranges::find(guard, condition) == guard.end()) {
    guard.push_back(condition);
  }
}

namespace {

void add_consequences(Terms& terms, const Term* flag, bool holds,
                      std::map<const Term*, bool>& known) {
  if (!flag->is_flag() || !flag->is_data || !known.emplace(flag, holds).second) return;
  const TermList& parts = flag->operands;
  add_consequences(terms, terms.negation(flag), !holds, known);
  if (flag->is(holds ? TermKind::BitAnd : TermKind::BitOr) && parts[0]->is_flag() &&
      parts[1]->is_flag()) {
    for (const Term* part : parts) add_consequences(terms, part, holds, known);
  }
  if (!flag->is(TermKind::Select)) return;
  for (const int side : {1, 2}) {
    if (!parts[side]->equals(holds ? 0 : 1)) continue;
    add_consequences(terms, parts[0], side == 2, known);
    add_consequences(terms, parts[3 - side], holds, known);
  }
}

}  // namespace

void State::settle(Terms& terms, const Term* condition) {
  std::map<const Term*, bool> known;
  add_consequences(terms, condition, true, known);
  std::vector<const Object*> objects;
  if (!known.empty()) State().find_changed(nullptr, root_.get(), objects);
  sort_by_age(objects);
  std::vector<std::pair<const ir::Variable*, Cell>> settled;
  for (const Object* object : objects) {
    for (const Cell& cell : *object->cells) {
      if (!cell.value->is_data || cell.value->is_flag()) continue;
      const Term* value = terms.rewrite(cell.value, [&](const Term* part) -> const Term* {
        if (known.contains(part)) return terms.constant(known[part] ? 1 : 0);
        return part->is_data && !part->is(TermKind::Opaque) && !part->is(TermKind::Operation)
                   ? nullptr
                   : part;
      });
      if (value->is_known())
        settled.push_back({object->variable, {cell.bytes, value, cell.written}});
    }
  }
  for (const auto& [variable, cell] : settled) write(terms, *variable, cell);
}

// The tree's order comes from addresses, and must not reach the order of terms.
void State::sort_by_age(std::vector<const Object*>& objects) {
  std::ranges::sort(objects, {}, [](const Object* object) {
    return std::tie(object->declared, object->variable->name);
  });
}

void State::merge(Terms& terms, const State& other) {
  if (!other.is_reachable) return;
  if (!is_reachable) {
    *this = other;
    return;
  }
  const auto [own_rest, other_rest] = std::ranges::mismatch(guard, other.guard);
  const Term* own_path = terms.all({own_rest, guard.end()});
  const Term* other_path = terms.all({other_rest, other.guard.end()});
  // The two paths exclude each other, so the first point at which they part tells them apart.
  const bool forks = own_rest != guard.end() && other_rest != other.guard.end() &&
                     *own_rest == terms.negation(*other_rest);
  const Term* is_own = forks ? *own_rest : own_path;
  guard.erase(own_rest, guard.end());
  assume(terms.either(own_path, other_path));

  std::vector<const Object*> changed;
  find_changed(root_.get(), other.root_.get(), changed);
  sort_by_age(changed);
  for (const Object* theirs : changed) {
    const ir::Variable& variable = *theirs->variable;
    Object& ours = own(variable);
    if (!ours.cells) {
      ours.declared = theirs->declared;
      ours.cells = theirs->cells;
      continue;
    }
    std::set<std::int64_t> ends;
    for (const Cells* side : {ours.cells.get(), theirs->cells.get()}) {
      for (const Cell& cell : *side) ends.insert(cell.bytes.end());
    }
    Cells merged;
    std::int64_t start = 0;
    for (const std::int64_t end : ends) {
      const Cell a = read(terms, variable, {start, end - start});
      const Cell b = other.read(terms, variable, a.bytes);
      merged.push_back(
          {a.bytes, terms.select(is_own, a.value, b.value), std::min(a.written, b.written)});
      start = end;
    }
    ours.cells = std::make_shared<Cells>(std::move(merged));
  }
}

}  // namespace avx2cuda::analysis
