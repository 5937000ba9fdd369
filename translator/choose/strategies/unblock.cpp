// Nests that are blocked for a CPU's cache. A loop over blocks and the loop within a block become
// one level, and the loops that write one place again and again move inside. Every element keeps
// its order of operations, because each call checks that the new iterations do not meet.
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

#include "analysis/loops/sampling.h"
#include "choose/loop_code.h"
#include "choose/strategies/list.h"
#include "choose/strategies/perfect_nest.h"

namespace avx2cuda::choose {
namespace {

using ir::Node;
using ir::Op;
using Levels = std::vector<NestLevel>;

// A level of the new nest. Without blocks, its two loops are the same.
struct Axis {
  unsigned blocks = 0;
  unsigned elements = 0;
  std::int64_t size = 1;  // Of each block but the last.
  const Term* stride = nullptr;
};

// By which each level moves the first write, if no index wraps. Empty if that has no place.
TermList write_strides(const Site& site, const Levels& levels) {
  Terms& terms = site.pass.terms;
  const Term* offset = nullptr;
  for_each_access(levels.back().summary->body.footprints, [&](const Footprint& access) {
    if (access.writes && offset == nullptr && !access.is_indirect) offset = access.offset;
  });
  if (offset == nullptr) return {};
  const std::function<const Term*(const Term*)> unwrapped = [&](const Term* part) {
    return part->is(TermKind::Wrap) ? terms.rewrite(part->operands[0], unwrapped) : nullptr;
  };
  offset = terms.rewrite(offset, unwrapped);
  TermList strides;
  for (unsigned depth = 0; depth < levels.size(); ++depth) {
    strides.push_back(terms.subtract(terms.at_iteration(offset, depth, terms.constant(1)),
                                     terms.at_iteration(offset, depth, terms.constant(0))));
  }
  return strides;
}

// The one whose elements are neighbours in memory comes last. Empty unless other strategies would
// leave some of them serial.
std::vector<Axis> find_axes(Terms& terms, const Levels& levels, const TermList& strides) {
  std::vector<Axis> axes;
  unsigned moving = 0;
  bool is_beyond_nests = false;
  for (unsigned depth = 0; depth < strides.size(); ++depth) {
    if (strides[depth]->equals(0)) continue;
    const Term* count = levels[depth].summary->count;
    is_beyond_nests |= moving != depth || moving == kMaxRank || count->counters != 0;
    ++moving;
    const auto outer = llvm::find_if(axes, [&](Axis& axis) {
      if (axis.blocks != axis.elements || (count->counters & ~(1U << axis.blocks)) != 0)
        return false;
      axis.size =
          analysis::likely_value(terms, terms.at_iteration(count, axis.blocks, terms.constant(0)));
      return axis.size > 0 && axis.stride == terms.scale(strides[depth], axis.size);
    });
    if (outer != axes.end()) {
      *outer = {outer->blocks, depth, outer->size, strides[depth]};
    } else if (count->is_for_host()) {
      axes.push_back({depth, depth, 1, strides[depth]});
    } else {
      return {};
    }
  }
  std::ranges::stable_sort(axes, std::greater{}, [](const Axis& axis) {
    return axis.stride->is_constant() ? std::abs(axis.stride->value) : INT64_MAX;
  });
  return is_beyond_nests && axes.size() < moving && axes.size() <= kMaxRank ? axes
                                                                            : std::vector<Axis>{};
}

class Unblocker {
 public:
  Unblocker(const Site& site, const Levels& levels, Path& path)
      : pass_(site.pass),
        make_(site.pass.scratch),
        terms_(site.pass.terms),
        levels_(levels),
        path_(path),
        index_(make_.types().integer(4, true)) {}

  // The new nest's outermost loop. What it needs is added to the path.
  const ir::Stmt* build(const std::vector<Axis>& axes) {
    ir::Statements body;
    ir::Variables counters;
    for (const Axis& axis : axes) {
      make_.here = levels_[axis.elements].loop->location;
      const Node counter = make_.load(counters.emplace_back(make_.variable("position", index_)));
      turns_[axis.elements] = {counter, total_of(axis)};
      require_int(total_of(axis));
      if (axis.blocks == axis.elements) continue;
      // In an address that steps evenly from block to block, the quotients cancel.
      const Node size = make_.integer(index_, axis.size);
      const ir::Variable* block = make_.variable("block", index_);
      body.push_back(make_.declare(block, make_.binary(Op::Div, counter, size)));
      turns_[axis.blocks] = {make_.load(block), count_at(axis.blocks)};
      turns_[axis.elements] = {
          make_.binary(Op::Sub, counter, make_.binary(Op::Mul, make_.load(block), size)),
          terms_.constant(axis.size)};
    }
    make_.here = levels_[0].loop->location;
    for (const LoopCell& cell : levels_[0].summary->cells) {
      if (!cell.counts()) continue;
      const ir::Variable* first =
          make_.variable(cell.variable->source().name + "_first", cell.type);
      run_whole(pass_, *make_.declare(first, make_.load(cell.variable)), path_);
      body.push_back(make_.store(make_.local(cell.variable), make_.load(first)));
    }
    ir::Renaming renaming;
    body.push_back(make_.fresh(*make_.block(code_from(0)), renaming));
    for (const auto [axis, counter] : llvm::reverse(llvm::zip(axes, counters))) {
      make_.here = levels_[axis.elements].loop->location;
      body = {make_.counting_loop(counter, given(total_of(axis), index_), body)};
    }
    require_counts(axes);
    return body[0];
  }

 private:
  // Which of its iterations a level runs.
  struct Turns {
    Node number = nullptr;
    const Term* most = nullptr;
  };

  Node given(const Term* term, const ir::Type* type) {
    if (term->is_constant()) return make_.integer(type, term->value);
    const ir::Variable* amount = make_.variable("amount", type);
    run_whole(pass_, *make_.declare(amount), path_);
    pass_.give(path_, *amount, terms_.wrap_undefined(term, analysis::Element::of(*type)));
    return make_.load(amount);
  }

  void require_int(const Term* term) {
    const Term* fits = terms_.equal(term, terms_.wrap(term, analysis::Element::of(*index_)));
    if (fits->equals(1)) return;
    path_.tasks.push_back({Require{{analysis::parallel_requirement(
        fits, make_.here, "a counter would wrap or miss its end", path_.state.guard)}}});
  }

  [[nodiscard]] const Term* count_at(unsigned depth) const { return levels_[depth].summary->count; }

  const Term* total_of(const Axis& axis) {
    if (axis.blocks == axis.elements) return count_at(axis.blocks);
    const Term* last = terms_.add(count_at(axis.blocks), -1);
    const Term* total = terms_.add(terms_.scale(last, axis.size),
                                   terms_.at_iteration(count_at(axis.elements), axis.blocks, last));
    return terms_.select(terms_.less(last, terms_.constant(0)), terms_.constant(0), total);
  }

  // The loops that are gone must have had the counts that stand for them.
  void require_counts(const std::vector<Axis>& axes) {
    Footprints within;
    for (unsigned depth = turns_.rbegin()->first + 1; depth-- > 0;) {
      const ir::Location& location = levels_[depth].loop->location;
      for (const Axis& axis : axes) {
        if (axis.blocks != depth || axis.elements == depth) continue;
        const Term* count = count_at(axis.elements);
        const Term* is_last = terms_.equal(terms_.add(terms_.counter(depth), 1), count_at(depth));
        const Term* fits =
            terms_.select(is_last, terms_.less(count, terms_.constant(axis.size + 1)),
                          terms_.equal(count, terms_.constant(axis.size)));
        if (!fits->equals(1))
          within.push_back(
              analysis::parallel_requirement(fits, location, "its blocks differ in size"));
      }
      Footprints own = requirements_of(*levels_[depth].summary, location, {});
      if (!within.empty()) {
        own.push_back({.kind = Footprint::Kind::Loop,
                       .location = location,
                       .depth = depth,
                       .count = count_at(depth),
                       .children = within});
      }
      within = own;
    }
    for (Footprint& each : within) each.guard = path_.state.guard;
    path_.tasks.push_back({Require{within}});
  }

  // An `int` moves in its own arithmetic, so that the analysis still knows that it does not wrap.
  const ir::Stmt* advance(const LoopCell& cell, const Turns& turns) {
    const bool is_int =
        cell.type->is_integral() && cell.element.bytes == 4 && cell.element.is_signed;
    const ir::Type* type = is_int ? index_ : make_.types().integer(8, true);
    if (is_int) require_int(terms_.multiply(cell.steps[0], turns.most));
    const Node distance =
        make_.binary(Op::Mul, make_.convert(turns.number, type), given(cell.steps[0], type));
    const bool is_pointer = cell.type->is(ir::TypeKind::Pointer);
    const Node start = make_.convert(
        make_.load(cell.variable),
        is_pointer ? make_.types().pointer_to(make_.types().integer(1, false), false) : type);
    return make_.store(make_.local(cell.variable),
                       make_.convert(is_pointer ? make_.pointer_add(start, distance)
                                                : make_.binary(Op::Add, start, distance),
                                     cell.type));
  }

  // A level that is part of an axis runs one of its iterations.
  ir::Statements code_from(unsigned depth) {
    const NestLevel& level = levels_[depth];
    make_.here = level.loop->location;
    const bool is_last = depth == turns_.rbegin()->first;
    ir::Statements code;
    for (const LoopCell& cell : level.summary->cells) {
      if (cell.counts() && turns_.contains(depth)) code.push_back(advance(cell, turns_.at(depth)));
    }
    if (is_last) {
      code.push_back(iteration_of(make_, *level.loop, level.summary->cells));
      return code;
    }
    llvm::append_range(code, level.before);
    llvm::append_range(code, code_from(depth + 1));
    if (turns_.contains(depth)) return code;
    llvm::append_range(code, level.after);
    make_.here = level.loop->location;
    ir::Stmt* loop = make_.statement(ir::StmtKind::While, level.loop->expr);
    loop->body = make_.block(code);
    return {loop};
  }

  Pass& pass_;
  ir::Builder& make_;
  Terms& terms_;
  const Levels& levels_;
  Path& path_;
  const ir::Type* index_;
  std::map<unsigned, Turns> turns_;  // By depth.
};

Verdict judge_unblock(const Site& site) {
  Pass& pass = site.pass;
  if (!site.summary->body.workload.has_loop) return Verdict::no("it holds no loop");
  if (site.start.nest || site.start.stands_for != nullptr) return Verdict::no("it lies in a nest");
  if (pass.needs.whole_iterations.contains(&site.stmt) ||
      pass.needs.last_values.contains(&site.stmt))
    return Verdict::no("a value would have to pass between the kernels of an iteration, or out");
  const Levels levels = perfect_nest(site);
  const std::vector<Axis> axes = levels.empty()
                                     ? std::vector<Axis>{}
                                     : find_axes(pass.terms, levels, write_strides(site, levels));
  if (axes.empty()) return Verdict::no("it is not blocked");

  Path path = site.start;
  path.stands_for = &site.stmt;
  const wrap::Regions nest =
      wrap::regions_of(pass.scratch, *Unblocker(site, levels, path).build(axes));
  follow(pass, nest[0].start, path);
  // An axis that ran in order would reorder the iterations with nothing to check that.
  const auto is_spread = [&](std::size_t level) {
    const std::string_view strategy =
        level < path.decisions.size() ? path.decisions[level].strategy : "";
    return strategy == kNest.name || (strategy == kMap.name && level + 1 == axes.size());
  };
  if (!follow_loop(pass, nest[0], path) || !llvm::all_of(llvm::seq(axes.size()), is_spread))
    return Verdict::no("without its blocks, it would not be parallel");
  return {std::move(path)};
}

}  // namespace

const Strategy kUnblock{.name = "unblock", .judge = judge_unblock, .keeps_iterations_whole = false};

}  // namespace avx2cuda::choose
