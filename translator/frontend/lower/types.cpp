#include "frontend/lower/types.h"

#include "frontend/syntax/refusal.h"

namespace avx2cuda::frontend {
namespace {

std::string written_spelling(clang::QualType type, llvm::StringRef builtin) {
  while (const auto* alias = type->getAs<clang::TypedefType>()) {
    const llvm::StringRef name = alias->getDecl()->getName();
    if (name != builtin && builtin.compare(ir::builtin_spelling(name)) == 0) return name.str();
    type = alias->desugar();
  }
  return builtin.str();
}

std::uint64_t end_in_bits(const ir::Field& field) {
  return field.offset * 8 +
         (field.bit_width != 0 ? field.bit_offset + field.bit_width : field.type->size * 8);
}

std::uint64_t start_in_bits(const ir::Field& field) { return field.offset * 8 + field.bit_offset; }

// Whether it is an empty class, or is made of nothing else.
bool holds_no_data(clang::QualType type) {
  const clang::CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  return record != nullptr && !record->isDynamicClass() &&
         llvm::all_of(record->bases(), [](auto& base) { return holds_no_data(base.getType()); }) &&
         llvm::all_of(record->fields(),
                      [](auto* field) { return holds_no_data(field->getType()); });
}

std::string field_name(const clang::FieldDecl& field) {
  if (!field.getName().empty()) return field.getName().str();
  const auto* closure = dyn_cast<clang::CXXRecordDecl>(field.getParent());
  if (closure == nullptr || !closure->isLambda()) return "anonymous";
  const clang::LambdaCapture& capture = *closure->getCapture(field.getFieldIndex());
  return capture.capturesVariable() ? capture.getCapturedVar()->getName().str() : "self";
}

}  // namespace

const ir::Type* Types::lower(clang::QualType type) {
  const void* key = type.getTypePtr();
  if (const ir::Type* known = lowered_.lookup(key)) return known;
  const ir::Type* lowered = lower_uncached(type);
  if (!type->isIncompleteType() && type->isObjectType() && type->isConstantSizeType()) {
    lowered = with_alignment(lowered, context_.getTypeAlignInChars(type).getQuantity());
  }
  return lowered_[key] = lowered;
}

const ir::Type* Types::lower_uncached(clang::QualType type) {
  if (type->isVoidType()) return void_type();
  if (type->isNullPtrType()) return pointer_to(void_type(), false);
  // A function's address is only ever compared.
  if (type->isFunctionType()) return integer(8, false);
  if (type->isPointerType() || type->isReferenceType()) {
    const clang::QualType pointee = type->getPointeeType();
    if (pointee->isFunctionType()) return lower(pointee);
    return pointer_to(lower(pointee), context_.getBaseElementType(pointee).isConstQualified());
  }
  if (const auto* enumeration = type->getAs<clang::EnumType>()) {
    const clang::QualType underlying = enumeration->getDecl()->getIntegerType();
    return lower(underlying.isNull() ? context_.UnsignedIntTy : underlying);
  }
  if (type->isBuiltinType()) return lower_arithmetic(type);
  if (type->isAnyComplexType()) return lower_complex(type);
  if (const clang::RecordDecl* record = type->getAsRecordDecl()) return lower_record(*record);
  if (const clang::ArrayType* array = context_.getAsArrayType(type)) {
    // An array of unknown length is only ever indexed, so its first element stands for it.
    const auto* sized = dyn_cast<clang::ConstantArrayType>(array);
    if (sized == nullptr || sized->isZeroSize()) return lower(array->getElementType());
    const ir::Type* element = lower(array->getElementType());
    return intern({.kind = ir::TypeKind::Array,
                   .size = element->size * sized->getZExtSize(),
                   .alignment = element->alignment,
                   .element = element,
                   .count = sized->getZExtSize()});
  }
  if (const auto* vector = type->getAs<clang::VectorType>()) {
    const ir::Type* element = lower(vector->getElementType().getCanonicalType());
    const std::uint64_t size = element->size * vector->getNumElements();
    if (!element->is(ir::TypeKind::Integer) && !element->is(ir::TypeKind::Float)) {
      return opaque(type, "its elements are not integers, floats or doubles");
    }
    if (size == 16 || size == 32) return filled_with(element, size);
    return opaque(type, "only vectors of 128 and 256 bits are supported");
  }
  return opaque(type, type->isAtomicType() ? "it is atomic" : "it has no counterpart on a GPU");
}

const ir::Type* Types::lower_arithmetic(clang::QualType type) {
  using Builtin = clang::BuiltinType;
  const Builtin::Kind kind = type->castAs<Builtin>()->getKind();
  if (kind == Builtin::Int128 || kind == Builtin::UInt128)
    return wide_integer(kind == Builtin::Int128);
  const bool is_float = kind == Builtin::Float || kind == Builtin::Double;
  if (!is_float && !(type->isIntegerType() && context_.getTypeSize(type) <= 64)) {
    return opaque(type, "a GPU has no arithmetic that gives its results");
  }
  const std::uint64_t size = context_.getTypeSize(type.getCanonicalType()) / 8;
  if (is_float) return floating(size);
  if (kind == Builtin::Bool) return boolean();
  ir::Type lowered = *integer(size, type->isSignedIntegerType());
  if (kind == Builtin::Char_S) lowered.spelling = "char";
  if (kind == Builtin::LongLong) lowered.spelling = "long long";
  if (kind == Builtin::ULongLong) lowered.spelling = "unsigned long long";
  lowered.spelling = written_spelling(type, lowered.spelling);
  return intern(lowered);
}

const ir::Type* Types::lower_complex(clang::QualType type) {
  const clang::Type* key = type.getCanonicalType().getTypePtr();
  const ir::Type* part = lower(key->castAs<clang::ComplexType>()->getElementType());
  if (part->record != nullptr) return opaque(type, "a GPU has no arithmetic on its parts");
  if (shared_.complex_numbers.contains(part)) return shared_.complex_numbers[part];
  auto* record = program_.make<ir::Record>();
  record->name = program_.names.global("complex_" + part->spelling);
  record->fields = {{.name = "re", .type = part},
                    {.name = "im", .type = part, .offset = part->size}};
  record->size = 2 * part->size;
  record->alignment = part->alignment;
  record->is_complex = true;
  return shared_.complex_numbers[part] = record_type(*record);
}

const ir::Type* Types::opaque(clang::QualType written, llvm::StringRef obstacle) {
  const clang::QualType type = written.getCanonicalType().getUnqualifiedType();
  if (const ir::Type* known = records_.lookup(type.getTypePtr())) return known;
  auto* record = program_.make<ir::Record>();
  record->size = 1;
  if (!type->isIncompleteType() && !type->isPlaceholderType() && !type->isDependentType()) {
    record->size = context_.getTypeSizeInChars(type).getQuantity();
    record->alignment = context_.getTypeAlignInChars(type).getQuantity();
  }
  record->name = program_.names.global("Opaque" + std::to_string(record->size));
  const clang::QualType bytes =
      context_.getConstantArrayType(context_.UnsignedCharTy, llvm::APInt(64, record->size), nullptr,
                                    clang::ArraySizeModifier::Normal, 0);
  record->fields = {{.name = "bytes", .type = lower(bytes)}};
  shared_.obstacles[record] = obstacle;
  return records_[type.getTypePtr()] = record_type(*record);
}

const ir::Type* Types::lower_record(const clang::RecordDecl& decl) {
  const clang::QualType type = context_.getRecordType(&decl).getCanonicalType();
  if (const ir::Type* known = records_.lookup(type.getTypePtr())) return known;
  const clang::RecordDecl* definition = decl.getDefinition();
  const auto* cxx = dyn_cast_or_null<clang::CXXRecordDecl>(definition);
  if (cxx != nullptr && cxx->getNumVBases() != 0) return opaque(type, "it has a virtual base");
  if (const SharedRecords::Owner owner = shared_.find_or_add(*this, decl); owner.types != nullptr)
    return records_[type.getTypePtr()] = borrow(decl, owner);
  auto* record = program_.make<ir::Record>();
  record->name = program_.names.global(suggested_name(decl));
  record->is_union = decl.isUnion();
  record->is_complete = definition != nullptr;
  if (definition == nullptr) return records_[type.getTypePtr()] = record_type(*record);

  const clang::ASTRecordLayout& layout = context_.getASTRecordLayout(definition);
  record->size = layout.getSize().getQuantity();
  record->alignment = layout.getAlignment().getQuantity();
  // Registered first, because a field may point back to the record.
  const ir::Type* lowered = records_[type.getTypePtr()] = record_type(*record);
  add_fields(*definition, *record);
  if (record->size == 0) shared_.obstacles[record] = "its size is zero";
  return lowered;
}

const ir::Type* Types::borrow(const clang::RecordDecl& decl, const SharedRecords::Owner& owner) {
  Types& other = *owner.types;
  if (const clang::RecordDecl* own = decl.getDefinition()) {
    const clang::RecordDecl& theirs = *owner.decl->getDefinition();
    for (const auto [a, b] : llvm::zip(own->fields(), theirs.fields()))
      fields_[{own, a}] = other.field(*b);
    for (const auto [a, b] : llvm::zip(bases_of(*own), bases_of(theirs)))
      fields_[{own, a.getType()->getAsCXXRecordDecl()->getDefinition()}] =
          other.base(theirs, b.getType());
  }
  return other.lower_record(*owner.decl);
}

void Types::add_fields(const clang::RecordDecl& decl, ir::Record& record) {
  const clang::ASTRecordLayout& layout = context_.getASTRecordLayout(&decl);
  std::vector<std::pair<ir::Field, const clang::Decl*>> members;
  ir::NamePool scope;
  const auto add = [&](const clang::Decl* origin, llvm::StringRef name, const ir::Type* type,
                       std::uint64_t bit, unsigned width) {
    ir::Field field{.name = program_.names.local(name, scope), .type = type, .offset = bit / 8};
    if (width != 0) {
      field.offset = llvm::alignDown(field.offset, type->size);
      field.bit_offset = static_cast<unsigned>(bit - field.offset * 8);
      field.bit_width = width;
      if (field.bit_offset + width > type->bits() || field.offset + type->size > record.size) {
        shared_.obstacles[&record] = "a packed bit-field straddles its unit";
      }
      if (!type->is_integral())
        shared_.obstacles[&record] = "a bit-field's type has more than 64 bits";
    }
    field.type = with_alignment(type, llvm::MinAlign(record.alignment, field.offset));
    members.emplace_back(field, origin);
  };

  if (isa<clang::CXXRecordDecl>(decl) && layout.hasOwnVFPtr())
    add(nullptr, "virtual_table", size_type(), 0, 0);
  for (const clang::CXXBaseSpecifier& specifier : bases_of(decl)) {
    const clang::CXXRecordDecl* base = specifier.getType()->getAsCXXRecordDecl();
    if (base->isEmpty()) continue;
    const ir::Type* type = lower(specifier.getType());
    const std::uint64_t start = context_.toBits(layout.getBaseClassOffset(base));
    const std::uint64_t used = context_.getASTRecordLayout(base).getNonVirtualSize().getQuantity();
    if (!base->isDynamicClass() || used == type->size || !obstacle(type).empty()) {
      add(base->getDefinition(), "base", type, start, 0);
      continue;
    }
    // Later members may lie in its padding. Only its constructor stores all of such a base.
    for (const ir::Field& part : type->record->fields)
      add(nullptr, part.name, part.type, start + start_in_bits(part), part.bit_width);
  }
  for (const clang::FieldDecl* field : decl.fields()) {
    const clang::QualType type = field->getType();
    if (field->isUnnamedBitField() || field->isZeroSize(context_) ||
        type->isIncompleteArrayType() || context_.getTypeSize(type) == 0) {
      continue;
    }
    add(field, field_name(*field), lower(type), layout.getFieldOffset(field->getFieldIndex()),
        field->isBitField() ? field->getBitWidthValue(context_) : 0);
  }

  llvm::stable_sort(members, [](const auto& a, const auto& b) {
    return start_in_bits(a.first) < start_in_bits(b.first);
  });
  record.fields.reserve(members.size());
  std::uint64_t end = 0;
  for (const auto& [field, origin] : members) {
    if (!record.is_union && start_in_bits(field) < end) {
      const auto* member = dyn_cast_or_null<clang::FieldDecl>(origin);
      if (member != nullptr && holds_no_data(member->getType())) continue;
      shared_.obstacles[&record] = "a member lies in the padding of its base";
    }
    end = end_in_bits(field);
    fields_[{&decl, origin}] = &record.fields.emplace_back(field);
  }
  // Later passes visit the members of members, of which there can be exponentially many.
  std::uint64_t nested = 0;
  for (const ir::Field& field : record.fields) {
    nested += 1 + shared_.nested_fields[strip_arrays(*field.type).record];
  }
  shared_.nested_fields[&record] = std::min<std::uint64_t>(nested, kMaxNestedFields);
  if (nested > kMaxNestedFields) shared_.obstacles[&record] = "it has too many nested members";
  // What stays is only pointed to, and must still print as a struct of the right size.
  if (shared_.obstacles.contains(&record)) {
    record.fields.clear();
    for (const auto& member : members) fields_.erase({&decl, member.second});
  }
}

llvm::StringRef Types::obstacle(const ir::Type* type) const {
  return shared_.obstacles.lookup(strip_arrays(*type).record);
}

const ir::Field* Types::field(const clang::FieldDecl& field) {
  lower_record(*field.getParent());
  return fields_.lookup({field.getParent(), &field});
}

const ir::Field* Types::base(const clang::RecordDecl& derived, clang::QualType base) {
  lower_record(derived);
  return fields_.lookup({derived.getDefinition(), base->getAsCXXRecordDecl()->getDefinition()});
}

const ir::Type* Types::wide_integer(bool is_signed) {
  if (shared_.wide_integers.contains(is_signed)) return shared_.wide_integers[is_signed];
  auto* record = program_.make<ir::Record>();
  record->name = program_.names.global(is_signed ? "Int128" : "UInt128");
  record->fields = {{.name = "low", .type = integer(8, false)},
                    {.name = "high", .type = integer(8, is_signed), .offset = 8}};
  record->size = record->alignment = 16;
  record->is_wide_integer = true;
  return shared_.wide_integers[is_signed] = record_type(*record);
}

}  // namespace avx2cuda::frontend
