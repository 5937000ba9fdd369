#include "emit/checked_call.h"

#include <avx2cuda/port/byte_kind.h>
#include <llvm/Support/FormatVariadic.h>

#include "emit/code.h"

namespace avx2cuda::emit {
namespace {

using detail::ByteKind;

char digit_of(ByteKind kind) { return static_cast<char>('0' + static_cast<int>(kind)); }

// Padding is not compared, nor are bit-fields and unions, which may have some.
void mark_bytes(const ir::Type& type, std::uint64_t offset, std::string& kinds) {
  if (type.record != nullptr) {
    for (const ir::Field& field : type.record->fields) {
      if (field.bit_width == 0 && !type.record->is_union)
        mark_bytes(*field.type, offset + field.offset, kinds);
    }
  } else if (type.count != 0) {
    for (std::uint64_t index = 0; index < type.count; ++index)
      mark_bytes(*type.element, offset + (index * type.element->size), kinds);
  } else {
    kinds.replace(offset, type.size, type.size, digit_of(ByteKind::Plain));
    if (type.is(ir::TypeKind::Float))
      kinds[offset] = digit_of(type.size == sizeof(float) ? ByteKind::Float : ByteKind::Double);
  }
}

}  // namespace

std::string checked_call(const ir::Entry& entry, const std::vector<std::string>& arguments,
                         const std::string& prepare, const std::string& original,
                         const std::string& port) {
  const ir::Function& function = *entry.function;
  std::string kinds(function.result->size, digit_of(ByteKind::None));
  mark_bytes(*function.result, 0, kinds);
  std::vector<std::string> pointers;
  const std::size_t own = function.parameters.size() - entry.imports.size();
  for (const auto [index, parameter] : llvm::enumerate(function.parameters)) {
    const ir::Variable& named = index < own ? *parameter : *entry.imports[index - own]->stand_in;
    if (parameter->type->is(ir::TypeKind::Pointer))
      pointers.push_back("{" + string_literal(named.name) + ", " + arguments[index] + "}");
  }
  std::string imports;
  for (const std::string& import : std::span(arguments).last(entry.imports.size()))
    imports += "reinterpret_cast<const void*>(" + import + "), ";
  return llvm::formatv(
      "[&] {{\nconst void* const avx2cuda_imports[] = {{{5}nullptr};\n"
      "return ::avx2cuda::detail::checked({{{0}, {1}, {2}, {3}, {{{4}}},\n"
      "[&] {{\n{6}(avx2cuda_imports);\nreturn {7};\n},\n[&] {{ return {8}; });\n}()",
      string_literal(entry.source_name), entry.is_exact, !entry.host_call.empty(),
      string_literal(kinds), join(pointers), imports, prepare, original, port);
}

}  // namespace avx2cuda::emit
