#include "reuse/idioms.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <bit>
#include <set>

#include "ir/builtin.h"
#include "ir/intrinsic.h"

namespace avx2cuda::reuse {
namespace {

using analysis::Range;

constexpr Range kUnsignedByte{0, 255};
constexpr Range kSignedByte{-128, 127};

// Its intrinsic's name, without what tells the width; else empty.
llvm::StringRef operation_of(const Node* node) {
  if (!node->is(Node::Kind::Compute) || node->model->intrinsic == nullptr) return "";
  return llvm::StringRef(node->model->intrinsic->name).drop_front().split('_').second;
}

bool is_cast(const Node* node) {
  return node->is(Node::Kind::Compute) && node->model->kind == ir::ExprKind::BitCast &&
         node->operands[0]->type->is(ir::TypeKind::Vector);
}

Node* operand_of(const Node* node, std::size_t position) {
  Node* operand = node->operands[position];
  return is_cast(operand) ? operand_of(operand, 0) : operand;
}

// Of bytes.
bool is_absolute(const Node* node) {
  return operation_of(node) == "abs_epi8" ||
         (operation_of(node) == "sign_epi8" && operand_of(node, 0) == operand_of(node, 1));
}

// Holds each of its unsigned bytes, or each of its signed shorts.
Range range_of(const Node* node, unsigned bytes, int depth = 0) {
  const analysis::Element element{.bytes = static_cast<std::uint8_t>(bytes),
                                  .is_signed = bytes == 2};
  const Range all = Range::of(element);
  const llvm::StringRef operation = operation_of(node);
  constexpr int kDeepest = 6;
  if (dataflow::is_zero(*node) || operation.starts_with("setzero")) return {0, 0};
  if (operation.empty() || depth == kDeepest) return all;
  const auto of = [&](std::size_t position, unsigned size = 0) {
    return range_of(operand_of(node, position), size != 0 ? size : bytes, depth + 1);
  };
  const auto hull = [](Range a, Range b) {
    return Range{std::min(a.low, b.low), std::max(a.high, b.high)};
  };
  const ir::Meaning& meaning = node->model->intrinsic->meaning;
  using enum ir::Meaning::Kind;
  if ((meaning.kind == Set1 || meaning.kind == Set || meaning.kind == Setr) &&
      meaning.bytes >= bytes && meaning.bytes <= 8) {
    Range range{all.high, all.low};
    for (const Node* operand : node->operands) {
      if (!operand->is(Node::Kind::Given) || !operand->term->is_constant()) return all;
      for (unsigned byte = 0; byte < meaning.bytes; byte += bytes) {
        const std::int64_t bits = operand->term->value >> (8 * byte);
        const std::int64_t value =
            bytes == 1 ? static_cast<std::uint8_t>(bits) : static_cast<std::int16_t>(bits);
        range = hull(range, {value, value});
      }
    }
    return range;
  }
  if (operation.ends_with("_m128i") && operation.starts_with("set")) return hull(of(0), of(1));
  if (meaning.kind == InsertHalf) return hull(of(0), of(1));
  if (meaning.kind == ExtractHalf || operation == "castsi256_si128" ||
      operation == "broadcastsi128_si256")
    return of(0);
  if (meaning.kind == And) {
    const auto most = [&](Range range) { return range.low >= 0 ? range.high : INT64_MAX; };
    const std::int64_t high = std::min(most(of(0)), most(of(1)));
    return high <= all.high ? Range{0, high} : all;
  }
  if (bytes == 1) {
    if (meaning.kind == Or)
      return {0, static_cast<std::int64_t>(
                     std::bit_ceil<std::uint64_t>((of(0).high | of(1).high) + 1) - 1)};
    if (operation == "shuffle_epi8") return {0, of(0).high};
    if (operation == "min_epu8") return {0, std::min(of(0).high, of(1).high)};
    return is_absolute(node) ? Range{0, 128} : all;
  }
  if (operation == "cvtepu8_epi16") return kUnsignedByte;
  if (operation == "cvtepi8_epi16") return kSignedByte;
  if ((operation == "unpacklo_epi8" || operation == "unpackhi_epi8") && of(1, 1).high == 0)
    return kUnsignedByte;
  const Node* count = node->operands.back();
  if (!count->is(Node::Kind::Given) || count->term->range.low < 8) return all;
  return operation == "srli_epi16" ? kUnsignedByte : operation == "srai_epi16" ? kSignedByte : all;
}

class Matcher {
 public:
  Matcher(dataflow::Maker& maker, Dataflow& flow) : maker_(maker) {
    for (const Node& node : flow.nodes) {
      for (const Node* input : inputs_of(node)) users_[input].insert(&node);
    }
  }

  // Says whether it has changed the node. Those before it have been matched.
  bool match(Node& node) {
    const llvm::StringRef operation = operation_of(&node);
    if (node.operands.size() != 2 || operation.empty()) return false;
    Node* a = operand_of(&node, 0);
    Node* b = operand_of(&node, 1);
    if (operation == "madd_epi16") return match_products(node, a, b) || match_products(node, b, a);
    if (operation == "add_epi32") return match_sum(node, a, b) || match_sum(node, b, a);
    if (operation == "or_si128" || operation == "or_si256" || operation == "add_epi8" ||
        operation == "adds_epu8" || operation == "max_epu8") {
      return operation_of(a) == "subs_epu8" && operation_of(b) == "subs_epu8" &&
             operand_of(a, 0) == operand_of(b, 1) && operand_of(a, 1) == operand_of(b, 0) &&
             become(node, "byte_distances", a->operands);
    }
    return (operation == "sub_epi8" || operation == "subs_epu8") && operation_of(a) == "max_epu8" &&
           operation_of(b) == "min_epu8" && std::ranges::is_permutation(a->operands, b->operands) &&
           become(node, "byte_distances", a->operands);
  }

 private:
  bool become(Node& node, const std::string& name, const Nodes& operands) {
    ir::Nodes models;
    for (const Node* operand : operands) {
      if (!is_same_type(*operand->type, *node.type)) return false;
      models.push_back(maker_.make.zero(operand->type));
    }
    node.model = maker_.make.builtin(std::string(ir::builtin::kIdiom) + name, node.type, models);
    node.operands = Nodes(operands);
    return true;
  }

  bool become_dot(Node& node, const std::string& name, Node* a, Node* b) {
    return become(node, name, {a, b, maker_.zero(node.type)});
  }

  // The sum of `maddubs`' pairs.
  bool match_bytes(Node& node, Node* u, Node* s) {
    if (operation_of(s) == "sign_epi8" && is_absolute(u) && operand_of(u, 0) == operand_of(s, 1)) {
      Node* w = operand_of(u, 0);
      const bool subtracts = operation_of(w) == "sub_epi8";
      const Range offset = subtracts || operation_of(w) == "add_epi8"
                               ? range_of(operand_of(w, 1), 1)
                               : kUnsignedByte;
      const std::int64_t bias = subtracts ? offset.low : 256 - offset.low;
      const bool is_biased = offset.low == offset.high && bias > 0 && bias <= 128 &&
                             range_of(operand_of(w, 0), 1).high - bias <= 127;
      return become_dot(node, "dot_with_signs<" + std::to_string(is_biased ? bias : 0) + ">",
                        is_biased ? operand_of(w, 0) : w, operand_of(s, 0));
    }
    const Range factors = range_of(s, 1);
    const bool cannot_saturate =
        range_of(u, 1).high <= 128 || factors.high <= 64 || factors.low >= 192;
    return cannot_saturate && become_dot(node, "dot_bytes", u, s);
  }

  bool match_products(Node& node, Node* a, Node* b) {
    const Range of_a = range_of(a, 2);
    const Range of_b = range_of(b, 2);
    if (of_b.within({1, 1}) && operation_of(a) == "maddubs_epi16" &&
        match_bytes(node, operand_of(a, 0), operand_of(a, 1)))
      return true;
    const auto fits = [](Range range) {
      return range.within(kUnsignedByte) || range.within(kSignedByte);
    };
    const auto sign = [](Range range) { return std::string(range.low < 0 ? "true" : "false"); };
    if (!fits(of_b)) return false;
    return become_dot(node,
                      fits(of_a) ? "dot_widened<" + sign(of_a) + ", " + sign(of_b) + ">"
                                 : "dot_shorts<" + sign(of_b) + ">",
                      a, b);
  }

  // The instruction adds for nothing, unless something else needs the term alone.
  bool match_sum(Node& node, Node* term, Node* sum) {
    if (term == sum || !term->is(Node::Kind::Compute) || users_[term].size() != 1 ||
        term->type != node.type)
      return false;
    if (operation_of(term) == "sad_epu8")
      return become(node, "sum_distances", {term->operands[0], term->operands[1], sum});
    llvm::StringRef name = term->model->builtin;
    return name.consume_front(ir::builtin::kIdiom) && name.starts_with("dot") &&
           dataflow::is_zero(*term->operands[2]) &&
           become(node, name.str(), {term->operands[0], term->operands[1], sum});
  }

  dataflow::Maker& maker_;
  std::map<const Node*, std::set<const Node*>> users_;
};

}  // namespace

bool use_idioms(dataflow::Maker& maker, Dataflow& flow) {
  Matcher matcher(maker, flow);
  bool has_found = false;
  dataflow::for_each_node(flow.body,
                          [&](Node& node, const Nodes&) { has_found |= matcher.match(node); });
  prune(flow);
  return has_found;
}

}  // namespace avx2cuda::reuse
