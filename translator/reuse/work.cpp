#include "reuse/work.h"

#include "floats/float_use.h"
#include "ir/builtin.h"
#include "reuse/panels.h"

namespace avx2cuda::reuse {
namespace {

using ir::ExprKind;
using ir::FloatUse;

constexpr double kLibraryCall = 40;
constexpr double kQuotient = 10;
constexpr double kIndirectLoad = 6;

bool only_renames(const ir::Expr& model) {
  using enum ir::Meaning::Kind;
  if (model.intrinsic == nullptr) {
    return model.kind == ExprKind::BitCast || model.kind == ExprKind::Splat ||
           model.kind == ExprKind::Aggregate || model.kind == ExprKind::Extract ||
           model.kind == ExprKind::Shuffle;
  }
  const ir::Meaning::Kind kind = model.intrinsic->meaning.kind;
  return (kind != None && kind <= InsertHalf) || model.intrinsic->floats == FloatUse::Moves;
}

// How far it moves bits, in bytes.
std::int64_t reach_of(const Node& node) {
  using enum ir::Meaning::Kind;
  const ir::Expr& model = *node.model;
  const bool takes_vector =
      !node.operands.empty() && node.operands[0]->type->is(ir::TypeKind::Vector);
  if (!takes_vector) return 0;
  if (!node.type->is(ir::TypeKind::Vector) || model.kind == ExprKind::Shuffle) return 32;
  if (model.builtin.ends_with("sum_distances")) return 8;
  if (model.intrinsic == nullptr || model.intrinsic->meaning.kind == Cast) return 0;
  return std::int64_t{4} << static_cast<int>(model.intrinsic->reach);
}

double instructions_per_word(const ir::Expr& model) {
  if (only_renames(model)) return 0;
  const ir::IntrinsicInfo* row = model.intrinsic;
  const std::string_view name = row != nullptr ? row->name : model.builtin;
  if (name.starts_with(ir::builtin::kIdiom)) return name.find("signs") != name.npos ? 6 : 1;
  if (floats::use_of(model) != FloatUse::Computes) {
    const bool is_packed = row != nullptr && (name.ends_with("8") || name.ends_with("16"));
    return is_packed || floats::use_of(model) == FloatUse::Examines ? 2 : 1;
  }
  if (model.op == ir::Op::Div || name.find("div") != name.npos || name.find("sqrt") != name.npos ||
      name.find("rcp") != name.npos) {
    return kQuotient;
  }
  return model.kind == ExprKind::Builtin && name != "fma" ? kLibraryCall : 1;
}

}  // namespace

void Work::add(const Work& other, double times) {
  instructions += times * other.instructions;
  integer += times * other.integer;
  shuffles += times * other.shuffles;
}

Work work_of(const Node& node, unsigned lanes) {
  if (node.model == nullptr || node.is_free) return {};
  const std::int64_t words = (share_of(*node.type, lanes) + 3) / 4;
  if (node.is(Node::Kind::Load)) {
    const double count = kIndirectLoad * static_cast<double>(words);
    return {count, count / 2, count / 2};
  }
  const double count = instructions_per_word(*node.model) * static_cast<double>(words);
  const double shuffles = reach_of(node) > 32 / lanes ? static_cast<double>(words) : 0;
  return {count + (2 * shuffles), floats::use_of(*node.model) == FloatUse::Computes ? 0 : count,
          shuffles};
}

}  // namespace avx2cuda::reuse
