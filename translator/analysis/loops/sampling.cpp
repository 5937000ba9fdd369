#include "analysis/loops/sampling.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/xxhash.h>

#include <array>

#include "analysis/terms/print.h"

namespace avx2cuda::analysis {
namespace {

using Kind = Footprint::Kind;

constexpr unsigned kSamples = 16;
constexpr std::int64_t kShortCount = 128;
constexpr std::int64_t kOuterIterations = 300;
constexpr std::int64_t kInnerIterations = 12;
constexpr std::size_t kEnoughAccesses = 1500;
constexpr double kUnknownCount = 1000;

// The first two samples give all arguments one value. Every other sample leaves a tail.
class Sample {
 public:
  explicit Sample(unsigned number, bool is_early = false) : number_(number), is_early_(is_early) {
    counters_.fill(1);
  }

  void count(unsigned depth, std::int64_t iteration) {
    counters_.at(depth) = iteration;
    moving_.clear();
  }

  std::int64_t operator()(const Term* term) {
    if (term->is_constant()) return term->value;
    auto& values = term->counters == 0 ? fixed_ : moving_;
    if (const auto found = values.find(term); found != values.end()) return found->second;
    const std::int64_t value = compute_anew(term);
    return values[term] = value;
  }

 private:
  // By its text, which no edit elsewhere in the source changes.
  [[nodiscard]] std::uint64_t draw(const Term* term) const {
    return llvm::xxh3_64bits(std::to_string(number_) + "arguments." + to_string(term));
  }

  [[nodiscard]] std::int64_t made_up_address(const Term* term) const {
    constexpr unsigned kSpacing = 40;
    constexpr std::uint64_t kPlaces = 1 << 22;
    return static_cast<std::int64_t>(1 + (draw(term) % kPlaces)) << kSpacing;
  }

  [[nodiscard]] std::int64_t made_up(const Term* term) const {
    constexpr std::int64_t kSizes[] = {2048, 512, 8192, 1 << 16, 1 << 20, 1 << 28};
    constexpr std::int64_t kTail = 13;
    const std::int64_t size = kSizes[number_ < 2 ? 0 : draw(term) % std::size(kSizes)];
    return std::min(size + (number_ % 2 == 0 ? kTail : 0), term->range.high);
  }

  // Two pointers that are subtracted are the ends of one buffer, as in std::vector::size().
  void bring_ends_near(const Term& sum, std::vector<std::int64_t>& operands) const {
    std::vector<std::size_t> ends;
    for (const auto& [k, operand] : llvm::enumerate(sum.operands)) {
      if (operand->is(TermKind::Address)) ends.push_back(k);
    }
    if (ends.size() != 2 || (sum.numbers[ends[0]] > 0) == (sum.numbers[ends[1]] > 0)) return;
    if (sum.numbers[ends[0]] > 0) std::swap(ends[0], ends[1]);
    operands[ends[1]] = operands[ends[0]] + made_up(sum.operands[ends[1]]);
  }

  std::int64_t compute_anew(const Term* term) {
    if (is_early_ && term->is_counter_of_rounds()) return term->numbers[0];
    switch (term->kind) {
      case TermKind::Counter:
        return counters_.at(term->value);
      case TermKind::Argument:
      case TermKind::CallersMode:
      case TermKind::HostFloat:
      case TermKind::Peek:
      case TermKind::HostVariable:
      case TermKind::Root:
        return term->is_pointer_like() ? made_up_address(term) : made_up(term);
      case TermKind::Address:
        return (*this)(term->operands[0]);
      case TermKind::Pointer:
        return static_cast<std::int64_t>(static_cast<std::uint64_t>((*this)(term->operands[0])) +
                                         (*this)(term->operands[1]));
      default:
        std::vector<std::int64_t> operands;
        for (const Term* operand : term->operands) operands.push_back((*this)(operand));
        if (term->is(TermKind::Sum)) bring_ends_near(*term, operands);
        return compute(*term, operands);
    }
  }

  unsigned number_;
  bool is_early_;  // The counters of the host's loops are still small.
  std::array<std::int64_t, 64> counters_{};
  llvm::DenseMap<const Term*, std::int64_t> fixed_;
  llvm::DenseMap<const Term*, std::int64_t> moving_;
};

struct Touch {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::int64_t iteration = 0;
  const Footprint* access = nullptr;
};

void collect(Sample& sample, const Footprints& footprints, std::int64_t iteration,
             std::size_t limit, std::vector<Touch>& touches) {
  for (const Footprint& footprint : footprints) {
    if (!llvm::all_of(footprint.guard,
                      [&](const Term* condition) { return sample(condition) != 0; }))
      continue;
    if (footprint.kind == Kind::Loop) {
      const std::int64_t count = std::min(sample(footprint.count), kInnerIterations);
      for (std::int64_t k = 0; k < count && (k == 0 || touches.size() < limit); ++k) {
        sample.count(footprint.depth, k);
        collect(sample, footprint.children, iteration, limit, touches);
      }
    } else if (footprint.kind == Kind::Access && footprint.offset != nullptr &&
               sample(footprint.bytes) > 0) {
      const std::uint64_t begin =
          static_cast<std::uint64_t>(sample(footprint.base)) + sample(footprint.offset);
      touches.push_back({begin, begin + sample(footprint.bytes), iteration, &footprint});
    }
  }
}

// Of several, it is one through the earliest parameter, wherever that was made to point.
const Footprint* find_conflict(std::vector<Touch>& touches) {
  const auto parameter = [](const Footprint* access) { return access->base->bases[0]->id; };
  std::ranges::stable_sort(touches, {}, &Touch::begin);
  std::vector<Touch> open;
  const Footprint* conflict = nullptr;
  for (const Touch& touch : touches) {
    if (conflict != nullptr && parameter(touch.access) >= parameter(conflict)) continue;
    std::erase_if(open, [&](const Touch& other) { return other.end <= touch.begin; });
    const auto met = llvm::find_if(open, [&](const Touch& other) {
      return other.iteration != touch.iteration && (touch.access->writes || other.access->writes);
    });
    if (met != open.end()) conflict = (touch.access->writes ? touch : *met).access;
    open.push_back(touch);
  }
  return conflict;
}

double accesses_in(Sample& sample, const Footprints& footprints) {
  double total = 0;
  for (const Footprint& footprint : footprints) {
    if (footprint.kind == Kind::Access) ++total;
    if (footprint.kind != Kind::Loop) continue;
    total += static_cast<double>(std::max<std::int64_t>(sample(footprint.count), 0)) *
             accesses_in(sample, footprint.children);
  }
  return total;
}

const Footprint* sample_dependence(const Term* count, unsigned depth, const Footprints& body,
                                   bool is_early) {
  const TermList written = written_roots(body);
  const Footprint* dependence = nullptr;
  for (unsigned number = 0; number < kSamples && !written.empty(); ++number) {
    Sample sample(number, is_early);
    const std::int64_t iterations = std::min(sample(count), kOuterIterations);
    std::vector<Touch> touches;
    for (std::int64_t k = 0; k < iterations && (k < 4 || touches.size() < kEnoughAccesses); ++k) {
      sample.count(depth, k);
      collect(sample, body, k, touches.size() + (kEnoughAccesses / 4), touches);
    }
    std::erase_if(touches, [&](const Touch& touch) {
      return llvm::none_of(touch.access->base->bases,
                           [&](const Term* root) { return llvm::is_contained(written, root); });
    });
    const bool says_nothing =
        iterations < 2 ||
        llvm::none_of(touches, [](const Touch& touch) { return touch.access->writes; });
    if (says_nothing) continue;
    dependence = find_conflict(touches);
    if (dependence == nullptr) break;
  }
  return dependence;
}

}  // namespace

std::int64_t likely_value(Terms& terms, const Term* count) {
  constexpr std::int64_t kSize = 3 << 12;
  const auto is_leaf = [](const Term* part) {
    return part->kind > TermKind::Lookup ||
           (part->kind > TermKind::Sum && part->kind < TermKind::Product);
  };
  return terms
      .rewrite(count,
               [&](const Term* part) { return is_leaf(part) ? terms.constant(kSize) : nullptr; })
      ->value;
}

bool is_short(const Term* count) {
  for (unsigned number = 0; number < kSamples; ++number) {
    if (Sample{number}(count) > kShortCount) return false;
  }
  return !count->is_constant();
}

bool may_hold(const Term* condition) {
  for (unsigned number = 0; number < kSamples; ++number) {
    if (Sample{number}(condition) != 0) return true;
  }
  return false;
}

bool may_hold_early(const Term* condition) {
  for (unsigned number = 0; number < kSamples; ++number) {
    if (Sample{number, true}(condition) != 0) return true;
  }
  return false;
}

double weight_of(const Term* count, const Footprints& body, const Workload& workload) {
  double weight = 0;
  for (unsigned number = 0; number < kSamples && weight == 0; ++number) {
    Sample sample(number);
    const double iterations = count != nullptr ? static_cast<double>(sample(count)) : kUnknownCount;
    weight = std::max(iterations, 0.0) *
             (accesses_in(sample, body) + static_cast<double>(workload.operations));
  }
  return weight;
}

// A made-up round may lie so late that part of an iteration no longer runs.
const Footprint* find_dependence(const Term* count, unsigned depth, const Footprints& body) {
  if (const Footprint* found = sample_dependence(count, depth, body, false)) return found;
  TermList terms;
  add_terms(body, terms);
  bool lies_in_rounds = false;
  for_each_term(terms, [&](const Term* term) { lies_in_rounds |= term->is_counter_of_rounds(); });
  return lies_in_rounds ? sample_dependence(count, depth, body, true) : nullptr;
}

}  // namespace avx2cuda::analysis
