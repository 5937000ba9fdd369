#include "carry/walks.h"

#include "carry/arithmetic.h"
#include "dataflow/bounds.h"
#include "dataflow/maker.h"

namespace avx2cuda::carry {
namespace {

using analysis::Range;
using dataflow::Declined, dataflow::is_choice;
using ir::ExprKind;
using ir::TypeKind;

constexpr std::int64_t kFarthest = 1 << 16;

// Flags, and whether each holds.
using Facts = std::map<const Node*, bool>;

void add_fact(Facts& facts, const Node* flag, bool holds) {
  if (flag == nullptr) return;
  const ExprKind kind = flag->is(Node::Kind::Compute) ? flag->model->kind : ExprKind::Local;
  facts[flag] = holds;
  if (kind == ExprKind::Unary) add_fact(facts, flag->operands[0], !holds);
  if (kind != (holds ? ExprKind::LogicalAnd : ExprKind::LogicalOr)) return;
  for (const Node* part : flag->operands) add_fact(facts, part, holds);
}

bool follows_from(const Facts& facts, const Node* flag, bool holds) {
  if (flag == nullptr) return true;
  if (const auto found = facts.find(flag); found != facts.end()) return found->second == holds;
  const ExprKind kind = flag->is(Node::Kind::Compute) ? flag->model->kind : ExprKind::Local;
  if (kind == ExprKind::Unary) return follows_from(facts, flag->operands[0], !holds);
  return holds && kind == ExprKind::LogicalAnd &&
         llvm::all_of(flag->operands,
                      [&](const Node* part) { return follows_from(facts, part, true); });
}

// base + scale * anchor + offset. An anchor is the position's start, a choice or a step by data.
struct Place {
  const Node* anchor = nullptr;
  std::int64_t offset = 0;
  std::int64_t scale = 1;
  const Node* base = nullptr;
};

// An anchor that is a step by data.
struct Advance {
  Place from{};
  Range by{};
};

class Position {
 public:
  Position(const Cell& cell, dataflow::Bounds& bounds)
      : cell_(cell), bounds_(bounds), reach_(Cells{&cell}) {}

  // Nothing unless the value is such a sum, which lies at or after the position's start.
  std::optional<Place> place_of(const Node& node) {
    if (&node == cell_.start) return Place{&node};
    if (!node.is(Node::Kind::Compute) || !reach_.includes(node)) return std::nullopt;
    if (const auto found = places_.find(&node); found != places_.end()) return found->second;
    const std::optional<Place> place = find_place(node);
    return places_[&node] = place;
  }

  // How far `to` lies past the anchor where the facts hold, if it surely comes after that.
  std::optional<Range> distance(const Node* anchor, const Place& to, const Facts& facts) {
    std::map<const Node*, std::optional<Range>> known = {{anchor, Range{0, 0}}};
    const std::function<std::optional<Range>(const Place&)> of = [&](const Place& place) {
      if (!known.contains(place.anchor)) {
        std::optional<Range> all;
        bool is_lost = place.anchor == cell_.start;
        for (const auto& [from, by] : ways_to(*place.anchor, facts)) {
          const std::optional<Range> own = of(from);
          is_lost |= !own;
          if (own)
            all = {std::min(own->low + by.low, all ? all->low : INT64_MAX),
                   std::max(own->high + by.high, all ? all->high : 0)};
        }
        known[place.anchor] = is_lost ? std::nullopt : all;
      }
      const std::optional<Range> range = known[place.anchor];
      return range ? std::optional(Range{range->low + place.offset, range->high + place.offset})
                   : range;
    };
    return of(to);
  }

  std::vector<Advance> ways_to(const Node& anchor, const Facts& facts) {
    std::vector<Advance> ways;
    if (!ways_.contains(&anchor)) return ways;
    for (const auto& [side, way] : llvm::enumerate(ways_[&anchor])) {
      if (!is_choice(anchor) || !follows_from(facts, anchor.operands[0], side != 0))
        ways.push_back(way);
    }
    return ways;
  }

 private:
  static bool is_bare(const std::optional<Place>& place) {
    return place && place->scale == 1 && place->base == nullptr;
  }

  std::optional<Place> moved(const Node& node, const Node& from, Range by) {
    std::optional<Place> place = place_of(from);
    if (!place || !by.within({0, kFarthest})) return std::nullopt;
    if (by.low == by.high) {
      place->offset += by.low;
      return place;
    }
    if (!is_bare(place)) return std::nullopt;
    ways_[&node] = {{*place, by}};
    return Place{&node};
  }

  static std::optional<Place> scaled(std::optional<Place> place, Range factor) {
    if (!place || place->base != nullptr || factor.low != factor.high ||
        !factor.within({1, kFarthest / place->scale}))
      return std::nullopt;
    return Place{place->anchor, place->offset * factor.low, place->scale * factor.low};
  }

  Range range_times(const Node& node, std::int64_t factor) {
    const Range range = bounds_.range_of(node);
    if (reach_.includes(node) || !range.within({-kFarthest, kFarthest})) return {};
    return factor > 0 ? Range{range.low * factor, range.high * factor}
                      : Range{range.high * factor, range.low * factor};
  }

  std::optional<Place> pointer_sum(const Node& node) {
    const Node& pointer = *node.operands[0];
    const std::int64_t size = std::max<std::int64_t>(analysis::size_of(*pointer.type->element), 1);
    const bool subtracts = node.model->op == ir::Op::Sub;
    if (reach_.includes(pointer))
      return moved(node, pointer, range_times(*node.operands[1], subtracts ? -size : size));
    std::optional<Place> place = scaled(place_of(*node.operands[1]), {size, size});
    const Node* base = &pointer;
    while (base->is(Node::Kind::Compute) && base->model->kind == ExprKind::Convert)
      base = base->operands[0];
    if (!place || subtracts || !base->is(Node::Kind::Input)) return std::nullopt;
    place->base = base;
    return place;
  }

  std::optional<Place> find_place(const Node& node) {
    const dataflow::Nodes& in = node.operands;
    const ExprKind kind = node.model->kind;
    if (!node.type->is(TypeKind::Pointer) &&
        (!node.type->is(TypeKind::Integer) || node.bytes() < cell_.start->bytes()))
      return std::nullopt;
    if (kind == ExprKind::Convert)
      return in[0]->type->kind == node.type->kind ? place_of(*in[0]) : std::nullopt;
    if (kind == ExprKind::PointerAdd) return pointer_sum(node);
    if (is_choice(node)) {
      const std::optional<Place> a = place_of(*in[1]);
      const std::optional<Place> b = place_of(*in[2]);
      if (!is_bare(a) || !is_bare(b) || reach_.includes(*in[0])) return std::nullopt;
      ways_[&node] = {{a.value(), {0, 0}}, {b.value(), {0, 0}}};
      return Place{&node};
    }
    if (kind != ExprKind::Binary) return std::nullopt;
    const bool is_first = reach_.includes(*in[0]);
    const Node& own = *in[is_first ? 0 : 1];
    const Node& other = *in[is_first ? 1 : 0];
    if (node.model->op == ir::Op::Add) return moved(node, own, range_times(other, 1));
    if (node.model->op == ir::Op::Sub && is_first) return moved(node, own, range_times(other, -1));
    const bool may_wrap = node.bytes() < 8 && !node.type->is_signed;
    return node.model->op == ir::Op::Mul && !may_wrap ? scaled(place_of(own), range_times(other, 1))
                                                      : std::nullopt;
  }

  const Cell& cell_;
  dataflow::Bounds& bounds_;
  Reach reach_;
  std::map<const Node*, std::optional<Place>> places_;
  std::map<const Node*, std::vector<Advance>> ways_;
};

// Of one buffer.
class StoreChecker {
 public:
  struct Store {
    const Node* node = nullptr;
    Place place{};
  };

  StoreChecker(Position& position, const Place& end, const std::vector<Store>& stores)
      : position_(position), end_(end), stores_(stores), scale_(stores[0].place.scale) {}

  bool stays_behind() {
    return llvm::all_of(
        stores_, [&](const Store& store) { return lies_after(store, end_, store.node->bytes()); });
  }

  // The last iteration that stores then covers the excess of all earlier ones.
  bool cover_any_excess() {
    std::int64_t least = kFarthest;
    for (const Store& store : stores_) least = std::min(least, store.node->bytes());
    return llvm::all_of(stores_, [&](const Store& store) {
      return lies_after(store, end_, store.node->bytes() - least);
    });
  }

  bool fill_all() { return are_filled({end_, {0, 0}}, {}); }

 private:
  bool lies_after(const Store& store, const Place& place, std::int64_t gap) {
    Facts facts;
    add_fact(facts, store.node->condition, true);

    const std::optional<Range> distance = position_.distance(store.place.anchor, place, facts);
    return distance && distance->low * scale_ >= store.place.offset + gap;
  }

  // Whether all bytes from the start to there are written, where the facts hold.
  bool are_filled(const Advance& way, const Facts& facts) {
    constexpr int kMostSteps = 20000;
    const Node* anchor = way.from.anchor;
    std::int64_t filled = 0;
    for (const Store& store : stores_) {
      if (store.place.anchor == anchor && store.place.offset <= filled &&
          follows_from(facts, store.node->condition, true))
        filled = std::max(filled, store.place.offset + store.node->bytes());
    }
    if (filled < (way.from.offset + way.by.high) * scale_ || ++steps_ > kMostSteps) return false;
    if (!always_filled_.contains(anchor)) {
      const bool holds = are_ways_filled(*anchor, {});
      always_filled_[anchor] = holds;
    }
    return always_filled_[anchor] || (!facts.empty() && are_ways_filled(*anchor, facts));
  }

  bool are_ways_filled(const Node& anchor, const Facts& facts) {
    for (const auto& [side, way] : llvm::enumerate(position_.ways_to(anchor, {}))) {
      Facts own = facts;
      if (is_choice(anchor) && follows_from(facts, anchor.operands[0], side != 0)) continue;
      if (is_choice(anchor)) add_fact(own, anchor.operands[0], side == 0);
      if (!are_filled(way, own)) return false;
    }
    return true;
  }

  Position& position_;
  Place end_;
  const std::vector<Store>& stores_;
  std::int64_t scale_;
  std::map<const Node*, bool> always_filled_;
  int steps_ = 0;
};

Walk walk_through(const analysis::Term* root, const Cell& cell, Position& position,
                  const std::vector<Access>& accesses) {
  const std::string name = "'" + cell.start->name + "'";
  const std::optional<Place> end = position.place_of(*cell.end);
  const auto step = end && end->scale == 1 ? position.distance(cell.start, *end, {}) : std::nullopt;
  if (!end || !step)
    throw Declined{"nothing shows that " + name + " moves forward by a bounded step",
                   cell.cell->location};
  Walk walk{.position = &cell, .root = root, .most_step = step->high};
  std::vector<StoreChecker::Store> stores;
  for (const Access& access : accesses) {
    if (!access.reaches({root})) continue;
    if (access.pointer != nullptr && access.pointer->is_free) {
      walk.shares_root = true;
      continue;
    }
    const std::optional<Place> place =
        access.pointer != nullptr ? position.place_of(*access.pointer) : std::nullopt;
    const bool is_first = walk.reach == 0;
    if (!place || access.roots.size() != 1 ||
        (!is_first && (place->base != walk.base || place->scale != walk.scale ||
                       access.writes() == stores.empty())))
      throw Declined{"it uses '" + root->text + "' both at " + name + " and in another way",
                     access.node->location};
    walk.base = place->base;
    walk.scale = place->scale;
    // An anchor that the end does not follow may lie past it.
    const std::int64_t lead = position.distance(cell.start, {place->anchor}, {}).value().high;
    walk.reach = std::max(walk.reach, (lead * walk.scale) + place->offset + access.node->bytes());
    if (!access.writes()) continue;
    stores.push_back({access.node, *place});
    walk.stores.push_back(access.node);
  }
  if (stores.empty()) return walk;
  StoreChecker checker(position, *end, stores);
  walk.has_excess = !checker.stays_behind();
  if (walk.has_excess && !(checker.cover_any_excess() && checker.fill_all()))
    throw Declined{
        "it stores past " + name + ", and nothing shows that later stores overwrite that",
        stores[0].node->location};
  return walk;
}

}  // namespace

std::vector<Walk> find_walks(const dataflow::Iteration& iteration, const Cells& carried) {
  const std::vector<Access> accesses = accesses_of(iteration);
  dataflow::Bounds bounds;
  std::vector<Walk> walks;
  for (const Cell* cell : carried) {
    if (cell->start->bytes() < 4) continue;
    Position position(*cell, bounds);
    for (const Access& access : accesses) {
      if (access.pointer == nullptr || access.roots.empty() || access.node->is_in_constant ||
          !position.place_of(*access.pointer))
        continue;
      const auto known = std::ranges::find(walks, access.roots[0], &Walk::root);
      if (known == walks.end() || known->position != cell)
        walks.push_back(walk_through(access.roots[0], *cell, position, accesses));
    }
  }
  return walks;
}

}  // namespace avx2cuda::carry
