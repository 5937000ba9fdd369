#include "carry/moves.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include "analysis/terms/values.h"
#include "ir/builder.h"
#include "ir/intrinsic.h"

namespace avx2cuda::carry {
namespace {

using ir::ExprKind;
using ir::TypeKind;
using Offset = std::int64_t;

constexpr Offset kHalf = 16;

struct Element {
  const Node* node = nullptr;
  Offset index = 0;
};

// Element k of the result is pick(k). What lies past the end of a node is zero.
ByteSources gathered(const Node& result, Offset size, const std::function<Element(Offset)>& pick) {
  ByteSources sources;
  for (Offset byte = 0; byte < result.bytes(); ++byte) {
    const auto [node, index] = pick(byte / size);
    const Offset from = (index * size) + (byte % size);
    const bool exists = node != nullptr && from >= 0 && from < node->bytes();
    sources.push_back(exists ? ByteSource{node, from} : ByteSource{});
  }
  return sources;
}

ByteSources low_bytes(const Node& result) {
  return gathered(result, 1, [&](Offset k) { return Element{result.operands[0], k}; });
}

ByteSources side_by_side(const Node& result, Offset size, bool is_reversed) {
  const auto count = std::ssize(result.operands);
  return gathered(result, size, [&](Offset k) {
    return k < count ? Element{result.operands[is_reversed ? count - 1 - k : k]} : Element{};
  });
}

// `_mm256_shuffle_epi32` is "shuffle" on 4 bytes.
std::pair<llvm::StringRef, Offset> parse_name(llvm::StringRef name) {
  const auto [operation, type] = name.drop_front().split('_').second.split('_');
  return {operation, llvm::StringSwitch<Offset>(type)
                         .Case("epi8", 1)
                         .Case("epi16", 2)
                         .Cases("epi32", "ps", "ss", "si32", 4)
                         .Cases("epi64", "pd", "sd", "si64", 8)
                         .Default(kHalf)};
}

}  // namespace

ByteSources Moves::by_indices(const Node& node, Offset element) {
  const Node* a = node.operands[0];
  std::vector<Offset> indices;
  for (Offset at = 0; at < node.bytes(); at += element) {
    const auto index = constant_at(*node.operands[1], at, 1);
    if (!index) return {};
    indices.push_back(static_cast<Offset>(*index));
  }
  return gathered(node, element, [&](Offset k) {
    if (element == 4) return Element{a, indices[k] & 7};
    return indices[k] >= 0x80 ? Element{} : Element{a, (k & kHalf) + (indices[k] & 15)};
  });
}

// Those with an immediate.
ByteSources Moves::of_shuffle(const Node& node, std::string_view operation, Offset element) {
  const auto control = constant_at(*node.operands.back(), 0, 1);
  if (!control) return {};
  const auto imm = static_cast<Offset>(*control);
  const Node* a = node.operands[0];
  const Node* b = node.operands.size() > 2 ? node.operands[1] : a;
  const auto each = [&](Offset size, const std::function<Element(Offset)>& pick) {
    return gathered(node, size, pick);
  };
  const auto in_fours = [&](Offset k) { return (k & ~3) + (imm >> 2 * (k & 3) & 3); };
  // Bytes `by` and on of each half of `high:low`.
  const auto shifted = [&](const Node* high, const Node* low, Offset by) {
    return each(1, [=](Offset k) {
      const Offset from = (k % kHalf) + by;
      if (from < 0 || from >= 2 * kHalf) return Element{};
      return Element{from < kHalf ? low : high, (k & kHalf) + (from % kHalf)};
    });
  };
  if (operation == "shuffle" || operation == "permute") {
    if (element == 4)
      return each(4, [&](Offset k) { return Element{(k & 2) != 0 ? b : a, in_fours(k)}; });
    return each(8,
                [&](Offset k) { return Element{(k & 1) != 0 ? b : a, (k & ~1) + (imm >> k & 1)}; });
  }
  if (operation == "shufflelo" || operation == "shufflehi") {
    const bool is_high = operation == "shufflehi";
    return each(2,
                [&](Offset k) { return Element{a, ((k & 4) != 0) == is_high ? in_fours(k) : k}; });
  }
  if (operation == "permute4x64") return each(8, [&](Offset k) { return Element{a, in_fours(k)}; });
  if (operation == "permute2x128" || operation == "permute2f128") {
    return each(kHalf, [&](Offset k) {
      const Offset field = imm >> 4 * k;
      return (field & 8) != 0 ? Element{} : Element{(field & 2) != 0 ? b : a, field & 1};
    });
  }
  if (operation == "blend")
    return each(element, [&](Offset k) { return Element{(imm >> (k & 7) & 1) != 0 ? b : a, k}; });
  if (operation == "alignr") return shifted(a, b, imm);
  if (element == kHalf && (operation == "slli" || operation == "bslli"))
    return shifted(nullptr, a, -imm);
  if (element == kHalf && (operation == "srli" || operation == "bsrli"))
    return shifted(nullptr, a, imm);
  const bool is_half = operation.ends_with("128");
  const Offset size = is_half ? kHalf : element;
  const Offset chosen = imm % std::max<Offset>(a->bytes() / size, 1);
  if (operation.starts_with("extract"))
    return each(size, [&](Offset k) { return k == 0 ? Element{a, chosen} : Element{}; });
  if (operation.starts_with("insert") && (is_half || !b->type->is(TypeKind::Vector)))
    return each(size, [&](Offset k) { return k == chosen ? Element{b} : Element{a, k}; });
  return {};
}

ByteSources Moves::of_intrinsic(const Node& node) {
  using enum ir::Meaning::Kind;
  const ir::IntrinsicInfo& info = *node.model->intrinsic;
  const ir::Meaning::Kind kind = info.meaning.kind;
  if (kind == Zero) return ByteSources(node.bytes());
  if (node.operands.empty() || !info.name.starts_with("_mm")) return {};
  const Node* a = node.operands[0];
  if (kind == Set || kind == Setr) return side_by_side(node, info.meaning.bytes, kind == Set);
  if (kind == Set1) return gathered(node, info.meaning.bytes, [&](Offset) { return Element{a}; });
  if (kind == SetFirst || kind == Cast) return low_bytes(node);

  const auto [operation, element] = parse_name(info.name);
  if (operation.starts_with("zext") || (operation.starts_with("cvtsi") && node.type->is_integral()))
    return low_bytes(node);
  if ((operation == "set" || operation == "setr") && a->type->is(TypeKind::Vector))
    return side_by_side(node, kHalf, operation == "set");
  if (operation.starts_with("broadcast") && a->type->is(TypeKind::Vector) && info.accesses.empty())
    return gathered(node, element, [&](Offset) { return Element{a}; });
  if (operation == "unpacklo" || operation == "unpackhi") {
    const Offset count = kHalf / element;
    const Offset skip = operation == "unpackhi" ? count / 2 : 0;
    return gathered(node, element, [&](Offset k) {
      return Element{node.operands[k & 1], (k / count * count) + skip + (k % count / 2)};
    });
  }
  if (operation == "permutevar8x32" || (operation == "shuffle" && element == 1))
    return by_indices(node, element);
  return info.immediates != 0 ? of_shuffle(node, operation, element) : ByteSources{};
}

const ByteSources& Moves::sources_of(const Node& node) {
  if (const auto found = sources_.find(&node); found != sources_.end()) return found->second;
  ByteSources sources;
  const ExprKind kind = node.is(Node::Kind::Compute) ? node.model->kind : ExprKind::Local;
  const Node* a = node.operands.empty() ? nullptr : node.operands[0];
  const Offset element =
      node.type->is(TypeKind::Vector) ? analysis::size_of(*node.type->element) : node.bytes();
  const auto index_at = [&](std::size_t position) {
    return node.operands[position]->is(Node::Kind::Given) ? node.operands[position]->term->value
                                                          : -1;
  };
  if (kind == ExprKind::Zero) {
    sources.resize(node.bytes());
  } else if (kind == ExprKind::Intrinsic) {
    sources = of_intrinsic(node);
  } else if (kind == ExprKind::BitCast) {
    sources = low_bytes(node);
  } else if (kind == ExprKind::Convert && node.type->is(TypeKind::Integer) &&
             a->type->is(TypeKind::Integer)) {
    sources = low_bytes(node);
    for (Offset byte = a->bytes(); a->type->is_signed && byte < node.bytes(); ++byte)
      sources[byte] = {a, a->bytes() - 1, true};
  } else if (kind == ExprKind::Splat) {
    sources = gathered(node, element, [&](Offset) { return Element{a}; });
  } else if (kind == ExprKind::Aggregate) {
    sources = side_by_side(node, element, false);
  } else if (kind == ExprKind::Extract && node.operands.size() == 2 && index_at(1) >= 0) {
    sources = gathered(node, element, [&](Offset) { return Element{a, index_at(1)}; });
  } else if (kind == ExprKind::Shuffle) {
    const Offset count = a->bytes() / element;
    sources = gathered(node, element, [&](Offset k) {
      const Offset index = std::max<Offset>(index_at(2 + k), 0);
      return Element{node.operands[index / count % 2], index % count};
    });
  }
  return sources_[&node] = std::move(sources);
}

std::optional<std::uint64_t> Moves::constant_byte(const Node& node, Offset byte) {
  const auto of = [&](std::uint64_t bits) { return bits >> 8 * byte & 0xff; };
  if (node.is(Node::Kind::Given) || node.is(Node::Kind::Input)) {
    if (node.type->is(TypeKind::Pointer)) return std::nullopt;
    const analysis::Term* part = terms_.slice(node.term, node.bytes(), byte, 1);
    return part->is_constant() ? std::optional(part->value & 0xff) : std::nullopt;
  }
  if (!node.is(Node::Kind::Compute)) return std::nullopt;
  if (ir::is_literal(node.model)) return of(node.model->bits);
  const ByteSources& sources = sources_of(node);
  if (sources.empty()) return std::nullopt;
  const ByteSource source = sources[byte];
  const auto value = source.node != nullptr ? constant_byte(*source.node, source.byte) : 0;
  return value && source.is_sign ? (*value >> 7) * 0xff : value;
}

std::optional<std::uint64_t> Moves::constant_at(const Node& node, Offset offset, Offset bytes) {
  std::uint64_t value = 0;
  for (Offset k = 0; k < bytes; ++k) {
    const auto byte = constant_byte(node, offset + k);
    if (!byte) return std::nullopt;
    value |= *byte << 8 * k;
  }
  return value;
}

}  // namespace avx2cuda::carry
