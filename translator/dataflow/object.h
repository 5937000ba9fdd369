// The bytes of a variable or of a value, as parts of nodes.
#pragma once

#include <vector>

#include "analysis/terms/state.h"
#include "dataflow/maker.h"

namespace avx2cuda::dataflow {

using analysis::Bytes;

struct Part {
  Bytes bytes{};
  Node* node = nullptr;   // Null if no node can stand for them.
  std::int64_t skip = 0;  // The node's bytes before them.

  bool operator==(const Part&) const = default;
};

// A byte that is in no part has never been written.
class Object {
 public:
  Object() = default;
  explicit Object(Node* whole) : parts_{{{0, whole->bytes()}, whole}} {}
  explicit Object(Part part) : parts_{part} {}

  [[nodiscard]] const std::vector<Part>& parts() const { return parts_; }
  [[nodiscard]] Object slice(Bytes bytes) const;
  void write(Bytes bytes, const Object& value);
  // A scalar or a vector.
  Node* read(Maker& maker, std::int64_t offset, const ir::Type* type) const;

  // `a` where the condition holds.
  static Object choice(Maker& maker, Node* condition, const Object& a, const Object& b);

  bool operator==(const Object&) const = default;

 private:
  std::vector<Part> parts_;  // In order.
};

inline bool is_single(const ir::Type& type) {
  return !type.is(ir::TypeKind::Record) && !type.is(ir::TypeKind::Array);
}

}  // namespace avx2cuda::dataflow
