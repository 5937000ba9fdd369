#include "dataflow/object.h"

#include <llvm/ADT/STLExtras.h>

#include <numeric>

namespace avx2cuda::dataflow {

Object Object::slice(Bytes bytes) const {
  Object inside;
  for (const Part& part : parts_) {
    const std::int64_t from = std::max(part.bytes.offset, bytes.offset);
    const std::int64_t to = std::min(part.bytes.end(), bytes.end());
    if (from >= to) continue;
    inside.parts_.push_back(
        {{from - bytes.offset, to - from}, part.node, part.skip + from - part.bytes.offset});
  }
  return inside;
}

void Object::write(Bytes bytes, const Object& value) {
  std::vector<Part> all = slice({0, bytes.offset}).parts_;
  const auto append = [&](const Object& more, std::int64_t offset) {
    for (Part part : more.parts_) {
      part.bytes.offset += offset;
      all.push_back(part);
    }
  };
  append(value.slice({0, bytes.size}), bytes.offset);
  append(slice({bytes.end(), INT32_MAX}), bytes.end());
  parts_ = std::move(all);
}

Node* Object::read(Maker& maker, std::int64_t offset, const ir::Type* type) const {
  const std::int64_t size = analysis::size_of(*type);
  const Object inside = slice({offset, size});
  if (inside.parts_.empty()) return maker.zero(type);
  std::int64_t unit = size;
  for (const Part& part : inside.parts_) {
    if (part.node == nullptr) throw Declined{"it reads a union or a long array from outside"};
    unit = std::gcd(unit, std::gcd(part.bytes.offset, std::gcd(part.bytes.size, part.skip)));
  }
  if (unit == size) return maker.slice(inside.parts_[0].node, inside.parts_[0].skip, type);
  // Floats stay floats, so that nothing seems to look at their bits.
  const bool fits_elements =
      type->is(ir::TypeKind::Vector) && unit == analysis::size_of(*type->element);
  const ir::Type* piece = fits_elements ? type->element : maker.type_of_bytes(unit);
  Nodes pieces;
  for (std::int64_t at = 0; at < size; at += unit) pieces.push_back(inside.read(maker, at, piece));
  return maker.join(pieces, type);
}

Object Object::choice(Maker& maker, Node* condition, const Object& a, const Object& b) {
  if (a == b) return a;
  Object merged = b;
  for (const Part& part : a.parts_) {
    const Object own = a.slice(part.bytes);
    const Object other = b.slice(part.bytes);
    if (other.parts_.empty() || other == own) {
      merged.write(part.bytes, own);
      continue;
    }
    // The zeros of a whole array take the shape of what they are chosen against.
    const bool has_shape = part.node != nullptr && is_single(*part.node->type);
    const Object& shape = has_shape ? own : other;
    for (const Part& each : shape.parts_) {
      const bool is_whole = each.node != nullptr && is_single(*each.node->type) &&
                            each.node->bytes() == each.bytes.size;
      const ir::Type* type = is_whole ? each.node->type : maker.type_of_bytes(each.bytes.size);
      const std::int64_t offset = each.bytes.offset;
      merged.write({part.bytes.offset + offset, each.bytes.size},
                   Object(maker.select(condition, own.read(maker, offset, type),
                                       other.read(maker, offset, type))));
    }
  }
  return merged;
}

}  // namespace avx2cuda::dataflow
