#include "analysis/loops/inner_checks.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/loops/widening.h"

namespace avx2cuda::analysis {
namespace {

// The bytes that an access moves over, in all iterations of a loop.
struct Sweep {
  const Term* first = nullptr;  // The address in the first iteration.
  std::int64_t stride = 0;
  const Term* bytes = nullptr;
  const Term* low = nullptr;
  const Term* high = nullptr;
};

std::optional<Sweep> sweep_of(Terms& terms, const Footprint& access, const Footprint& loop) {
  const unsigned depth = loop.depth;
  if (access.kind != Footprint::Kind::Access || access.base->counts_at(depth) ||
      access.bytes->counts_at(depth))
    return std::nullopt;
  const Term* offset = terms.at_iteration(access.offset, depth, terms.constant(0));
  const Term* stride =
      terms.subtract(terms.at_iteration(access.offset, depth, terms.constant(1)), offset);
  if (!stride->is_constant() ||
      terms.add(offset, terms.multiply(stride, terms.counter(depth))) != access.offset)
    return std::nullopt;
  const Term* first = terms.address(terms.advance(access.base, offset));
  const Term* last = terms.add(first, terms.multiply(stride, terms.add(loop.count, -1)));
  const bool rises = stride->value >= 0;
  return Sweep{first, stride->value, access.bytes, rises ? first : last,
               terms.add(rises ? last : first, access.bytes)};
}

// They lie apart, or move in step within one stride.
const Term* never_meet(Terms& terms, const Sweep& a, const Sweep& b) {
  const auto is_at_most = [&](const Term* x, const Term* y) {
    return terms.negation(terms.less(y, x));
  };
  const Term* are_apart = terms.either(is_at_most(a.high, b.low), is_at_most(b.high, a.low));
  if (a.stride != b.stride) return are_apart;
  const auto ends_in_stride = [&](const Sweep& x, const Sweep& y) {
    return is_at_most(terms.subtract(terms.add(x.first, x.bytes), y.first),
                      terms.constant(std::abs(a.stride)));
  };
  return terms.either(are_apart, terms.both(ends_in_stride(a, b), ends_in_stride(b, a)));
}

bool writes(const Footprints& footprints) { return !written_roots(footprints).empty(); }

TermList without_counter(TermList guard, unsigned depth) {
  std::erase_if(guard, [&](const Term* condition) { return condition->counts_at(depth); });
  return guard;
}

// Holds the writes of one loop against accesses.
class LoopChecker {
 public:
  LoopChecker(Terms& terms, const Footprint& loop) : terms_(terms), loop_(loop) {}

  // False unless they lie in the loop itself, and each stays within its stride.
  bool find_writes() {
    for (const Footprint& part : loop_.children) {
      if (writes(part.children)) return false;
      if (!part.writes) continue;
      const std::optional<Sweep> sweep = sweep_of(terms_, part, loop_);
      if (!sweep || !sweep->bytes->is_constant() || sweep->bytes->value > std::abs(sweep->stride))
        return false;
      writes_.push_back(*sweep);
    }
    return true;
  }

  [[nodiscard]] bool moves_with(unsigned depth) const {
    return loop_.count->counts_at(depth) ||
           llvm::any_of(writes_, [&](const Sweep& write) { return write.first->counts_at(depth); });
  }

  // A loop that reads one row after another stays a loop here.
  bool add(const Footprints& parts, Footprints& checks) const {
    constexpr std::size_t kMostChecks = 256;
    for (const Footprint& part : parts) {
      Footprint check{.kind = part.kind,
                      .guard = without_counter(part.guard, loop_.depth),
                      .depth = part.depth,
                      .count = part.count};
      if (part.kind == Footprint::Kind::Loop) {
        if (part.depth == loop_.depth || part.count->counts_at(loop_.depth) ||
            !add(part.children, check.children))
          return false;
        checks.push_back(check);
      } else if (part.kind == Footprint::Kind::Access) {
        const std::optional<Sweep> own = sweep_of(terms_, part, loop_);
        if (!own) return false;
        check.kind = Footprint::Kind::Requirement;
        for (const Sweep& write : writes_) {
          check.condition = never_meet(terms_, write, *own);
          if (!check.condition->equals(1)) checks.push_back(check);
        }
      }
    }
    return checks.size() <= kMostChecks;
  }

 private:
  Terms& terms_;
  const Footprint& loop_;
  std::vector<Sweep> writes_;
};

void add_under(const TermList& guard, Footprints own, Footprints& checks) {
  for (Footprint& check : own) {
    check.guard.insert(check.guard.begin(), guard.begin(), guard.end());
    checks.push_back(std::move(check));
  }
}

// `outer` is to move inside each of its loops, so their iterations must not meet in any of its own.
bool check_turned_round(Terms& terms, const Footprint& outer, const TermList& written,
                        Footprints& checks) {
  Footprint all{.kind = Footprint::Kind::Loop,
                .guard = outer.guard,
                .depth = outer.depth,
                .count = outer.count};
  for (const Footprint& loop : outer.children) {
    if (loop.writes) return false;
    if (!writes(loop.children)) continue;
    LoopChecker checker(terms, loop);
    Footprints parts = loop.children;
    for (Footprint& part : parts)
      part.guard.insert(part.guard.begin(), loop.guard.begin(), loop.guard.end());
    for (const Footprint& other : outer.children) {
      if (&other != &loop) parts.push_back(other);
    }
    Footprints own;
    if (!checker.find_writes() || checker.moves_with(outer.depth) ||
        !checker.add(widened(terms, parts, written), own))
      return false;
    TermList guard = without_counter(loop.guard, outer.depth);
    guard.push_back(terms.less(terms.constant(0), loop.count));
    add_under(guard, std::move(own), all.children);
  }
  checks.push_back(all);
  return true;
}

}  // namespace

std::optional<Footprints> inner_loop_checks(Terms& terms, const Footprints& iteration,
                                            const TermList& written) {
  Footprints checks;
  for (const Footprint& loop : iteration) {
    if (!writes(loop.children)) continue;
    if (llvm::any_of(loop.children,
                     [](const Footprint& child) { return writes(child.children); })) {
      if (!check_turned_round(terms, loop, written, checks)) return std::nullopt;
      continue;
    }
    LoopChecker checker(terms, loop);
    Footprints own;
    if (!checker.find_writes() || !checker.add(widened(terms, loop.children, written), own))
      return std::nullopt;
    TermList guard = loop.guard;
    guard.push_back(terms.less(terms.constant(1), loop.count));
    add_under(guard, std::move(own), checks);
  }
  return checks;
}

}  // namespace avx2cuda::analysis
