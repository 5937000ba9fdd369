// Follows bytes through the operations that only move them: casts, shuffles, extracts and the like.
#pragma once

#include <map>
#include <optional>

#include "dataflow/dataflow.h"

namespace avx2cuda::carry {

using dataflow::Node;

struct ByteSource {
  const Node* node = nullptr;  // Null for a zero.
  std::int64_t byte = 0;
  bool is_sign = false;  // Each of its bits is that byte's highest.
};

using ByteSources = std::vector<ByteSource>;

class Moves {
 public:
  explicit Moves(analysis::Terms& terms) : terms_(terms) {}

  // For each byte of the value. Empty unless the node moves them in a fixed way.
  const ByteSources& sources_of(const Node& node);
  // So many bytes of the value, if they are constant.
  std::optional<std::uint64_t> constant_at(const Node& node, std::int64_t offset,
                                           std::int64_t bytes);

 private:
  ByteSources of_intrinsic(const Node& node);
  ByteSources of_shuffle(const Node& node, std::string_view operation, std::int64_t element);
  ByteSources by_indices(const Node& node, std::int64_t element);
  std::optional<std::uint64_t> constant_byte(const Node& node, std::int64_t byte);

  analysis::Terms& terms_;
  std::map<const Node*, ByteSources> sources_;
};

}  // namespace avx2cuda::carry
