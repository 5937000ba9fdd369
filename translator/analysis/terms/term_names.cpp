// What the source calls a term, for generated code and for messages.
#include <llvm/ADT/STLExtras.h>

#include "analysis/terms/term.h"
#include "ir/tree.h"

namespace avx2cuda::analysis {
namespace {

// Such as `.size.width`. If the offset `varies`, the first array takes the blame.
std::string path_at(const ir::Type& type, std::uint64_t offset, bool varies) {
  if (type.is(ir::TypeKind::Array) && type.element->size != 0) {
    return "[" + (varies ? "..." : std::to_string(offset / type.element->size)) + "]" +
           path_at(*type.element, offset % type.element->size, false);
  }
  if (!type.is(ir::TypeKind::Record)) return "";
  for (const ir::Field& field : type.record->fields) {
    if (offset < field.offset || offset >= field.offset + field.type->size) continue;
    const std::string rest = path_at(*field.type, offset - field.offset, varies);
    // A base class, or a library's wrapper, adds nothing for the reader.
    const bool is_wrapper = type.record->fields.size() == 1 && rest.starts_with('.');
    return is_wrapper ? rest : "." + field.name + rest;
  }
  return "";
}

}  // namespace

std::string Terms::spelling_of(const Term* pointer) const {
  const Term* root = pointer->bases[0];
  const std::string& name =
      pointer->operands[0]->text.empty() ? root->text : pointer->operands[0]->text;
  const Term* offset = pointer->operands[1];
  const auto found = pointees_.find(root);
  if (found == pointees_.end() || found->second->size == 0) return name + "[...]";
  const auto size = static_cast<std::int64_t>(found->second->size);
  const std::int64_t fixed = offset->is(TermKind::Sum) ? offset->value : 0;
  const std::int64_t within = ((fixed % size) + size) % size;
  const bool varies = !offset->is_constant();
  const bool skips_objects =
      varies && (size == 1 ||
                 (offset->is(TermKind::Sum) &&
                  llvm::all_of(offset->numbers, [&](auto factor) { return factor % size == 0; })));
  const std::string path = path_at(*found->second, within, varies && !skips_objects);
  if (path.starts_with('.') && !skips_objects && fixed == within)
    return name + "->" + path.substr(1);
  return name + "[" + (varies ? "..." : std::to_string((fixed - within) / size)) + "]" + path;
}

void Terms::note_declaration(const ir::Variable& variable, const Term* value) {
  const bool is_computed = !value->operands.empty() && value->text.empty() && !value->is_flag() &&
                           !(value->is(TermKind::Pointer) && value->operands[1]->equals(0));
  const auto [first, last] = holders_.equal_range(value);
  const auto is_same = [&](const auto& holder) { return holder.second == &variable.source(); };
  if (is_computed && value->is_for_host() && std::none_of(first, last, is_same))
    holders_.emplace(value, &variable.source());
}

std::string Terms::name_of(const Term* term) const {
  if (term->is(TermKind::Pointer) && term->operands[1]->equals(0))
    return name_of(term->operands[0]);
  for (const auto& [value, variable] : llvm::make_range(holders_.equal_range(term))) {
    if (!assigned_.contains(variable)) return variable->name;
  }
  return term->is(TermKind::HostFloat) ? "" : term->text;
}

}  // namespace avx2cuda::analysis
