#include "reuse/separations.h"

#include <llvm/ADT/STLExtras.h>

#include "dataflow/affine.h"

namespace avx2cuda::reuse {
namespace {

constexpr std::size_t kMostPairs = 200;  // Each call checks them all.
constexpr const char* kNoStrides = "one of its stores may meet an access that has no fixed strides";

}  // namespace

std::vector<Access> accesses_in(const Nodes& list, const Nodes& around) {
  std::vector<Access> accesses;
  dataflow::for_each_node(list, [&](Node& node, Nodes loops) {
    loops.insert(loops.begin(), around.begin(), around.end());
    if ((node.is(Node::Kind::Load) && !node.is_in_constant) || node.is(Node::Kind::Store))
      accesses.push_back({&node, loops});
  });
  return accesses;
}

bool is_same_place(const Node& a, const Node& b) {
  return a.term != nullptr && a.term == b.term && a.bytes() == b.bytes();
}

Reach Separations::reach_of(const Access& access) {
  const Term* place = access.node->term;
  const Nodes loops = dataflow::without_laps(access.loops);
  const auto form =
      place != nullptr ? dataflow::affine_form(*terms_, place, rank_ + loops.size()) : std::nullopt;
  if (!form) throw Declined{kNoStrides};
  Reach reach{
      form->start, access.node->bytes(), {form->strides.begin(), form->strides.begin() + rank_}};
  for (const Node* loop : loops) {
    if (!form->strides[loop->depth]->equals(0))
      reach.loops.emplace_back(form->strides[loop->depth], loop->term);
  }
  return reach;
}

// No lap is longer than the first, and the last may well be shorter.
std::vector<Reach> Separations::reaches_of(const Access& access) {
  const Reach reach = reach_of(access);
  const auto varies = [](const auto& loop) { return loop.second->counters != 0; };
  if (reach.first->counters == 0 && llvm::none_of(reach.loops, varies)) return {reach};
  if (access.loops.empty() || !access.loops[0]->runs_laps()) throw Declined{kNoStrides};
  const auto in_lap = [&](const Term* lap) {
    Reach one = reach;
    one.first = terms_->at_iteration(one.first, dataflow::kLapDepth, lap);
    for (auto& [stride, count] : one.loops)
      count = terms_->at_iteration(count, dataflow::kLapDepth, lap);
    return one;
  };
  const auto form = dataflow::affine_form(*terms_, in_lap(terms_->counter(0)).first, 1);
  if (!form) throw Declined{kNoStrides};
  const Term* last = terms_->add(access.loops[0]->term, -1);
  Reach earlier = in_lap(terms_->constant(0));
  earlier.loops.emplace_back(form->strides[0], last);
  return {earlier, in_lap(last)};
}

const Term* Separations::distance(const Reach& from, const Reach& to) {
  if (from.first->operands[0] != to.first->operands[0] || from.strides != to.strides ||
      from.loops != to.loops) {
    return nullptr;
  }
  const Term* gap = terms_->subtract(to.first->operands[1], from.first->operands[1]);
  return gap->is_constant() ? gap : nullptr;
}

// A pair that lies beside an earlier one widens that.
void Separations::add(const Reach& a, const Reach& b, bool may_be_in_step) {
  const auto touches = [&](const Reach& known, const Reach& more) {
    const Term* gap = distance(known, more);
    return gap != nullptr && gap->value <= known.bytes && -gap->value <= more.bytes;
  };
  const auto widen = [&](Reach& known, const Reach& more) {
    const std::int64_t gap = distance(known, more)->value;
    known.bytes = std::max(known.bytes, gap + more.bytes) - std::min<std::int64_t>(gap, 0);
    if (gap < 0) known.first = more.first;
  };
  for (Separation& pair : pairs_) {
    if (pair.may_be_in_step != may_be_in_step || !touches(pair.reaches[0], a) ||
        !touches(pair.reaches[1], b)) {
      continue;
    }
    Separation wider = pair;
    widen(wider.reaches[0], a);
    widen(wider.reaches[1], b);
    const auto fits_step = [](const Reach& each) {
      return each.bytes <= std::abs(each.loops[0].first->value);
    };
    if (may_be_in_step && !llvm::all_of(wider.reaches, fits_step)) continue;
    pair = wider;
    return;
  }
  if (pairs_.size() == kMostPairs) throw Declined{"it stores in too many places"};
  pairs_.push_back({{a, b}, may_be_in_step});
}

void Separations::keep_apart(const Access& a, const Access& b) {
  for (const Reach& first : reaches_of(a)) {
    for (const Reach& second : reaches_of(b)) keep_apart(first, second);
  }
}

void Separations::keep_apart(const Reach& first, const Reach& second) {
  const Term* gap = distance(first, second);
  if (gap == nullptr) {
    if (first.first == second.first && first.strides == second.strides)
      throw Declined{"a store overlaps another access"};
    return add(first, second, false);
  }
  // Within loops, they must also fit side by side in one step.
  const std::int64_t span =
      std::max(first.bytes, gap->value + second.bytes) - std::min<std::int64_t>(gap->value, 0);
  const auto has_room = [&](const auto& loop) {
    return loop.first->is_constant() && std::abs(loop.first->value) >= span;
  };
  if (gap->value < first.bytes && -gap->value < second.bytes)
    throw Declined{"a store overlaps another access"};
  if (first.loops.size() > 1 || !llvm::all_of(first.loops, has_room)) add(first, second, false);
}

void Separations::keep_steps_apart(const Access& a, const Access& b) {
  const Reach first = reach_of(a);
  const Reach second = reach_of(b);
  const bool step_alike =
      first.loops == second.loops && first.loops.size() == 1 &&
      first.loops[0].first->is_constant() &&
      std::abs(first.loops[0].first->value) >= std::max(first.bytes, second.bytes);
  if (step_alike && a.node->term == b.node->term) return;
  if (a.node == b.node) throw Declined{"the steps of an inner loop may store at one place"};
  if (!step_alike || distance(first, second) != nullptr) return keep_apart(a, b);
  add(first, second, true);
}

std::vector<Separation> Separations::all() const {
  // Reaches that are all apart from each other take one check.
  std::vector<Separation> sets;
  const auto has_pair = [&](const Reach& a, const Reach& b) {
    return llvm::is_contained(pairs_, Separation{{a, b}}) ||
           llvm::is_contained(pairs_, Separation{{b, a}});
  };
  for (const Separation& pair : pairs_) {
    const auto covers = [&](const Separation& set) {
      return !set.may_be_in_step && llvm::all_of(pair.reaches, [&](const Reach& reach) {
        return llvm::is_contained(set.reaches, reach);
      });
    };
    if (llvm::any_of(sets, covers)) continue;
    Separation& set = sets.emplace_back(pair);
    for (const Separation& other : pairs_) {
      const Reach& more = other.reaches[1];
      if (!set.may_be_in_step &&
          llvm::all_of(set.reaches, [&](const Reach& reach) { return has_pair(reach, more); }))
        set.reaches.push_back(more);
    }
  }
  return sets;
}

}  // namespace avx2cuda::reuse
