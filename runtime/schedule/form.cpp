#include "schedule/form.h"

#include <algorithm>
#include <limits>

namespace avx2cuda::detail {
namespace {

using indexing::Index;

// Far more than any split budget could cover, yet safe to add up.
constexpr Wide kVast = Wide{1} << 120;

// How far the form moves from a counter's first value to its last.
Wide travel(const Form& form, int level, const Counters& loops) {
  return std::clamp(form.coefficients[level] * (loops.counts[level] - 1), -kVast, kVast);
}

// A count of leading iterations at this level that parts those where the form's sign is settled
// from the rest; 0 if it is settled nowhere.
std::int64_t sign_boundary(const Form& form, const Bounds& range, int level,
                           const Counters& loops) {
  const Wide step = form.coefficients[level];
  const Wide moved = travel(form, level, loops);
  const Wide low = range.low - std::min<Wide>(moved, 0);
  const Wide high = range.high - std::max<Wide>(moved, 0);
  const std::array<Wide, 2> boundaries =
      step > 0 ? std::array{ceil_quotient(-high, step), ceil_quotient(-low, step)}
               : std::array{floor_quotient(low, -step) + 1, floor_quotient(high, -step) + 1};
  for (const Wide boundary : boundaries) {
    if (boundary > 0 && boundary < loops.counts[level]) return static_cast<std::int64_t>(boundary);
  }
  return 0;
}

// Splits where the sign changes if some counter shows where that is, else halves a range. Of
// several counters it takes the one that moves the form furthest.
void split_by_sign(const Form& form, const Bounds& range, Wide expected) {
  Counters& loops = counters();
  std::optional<Counters::Split> best;
  std::pair<bool, Wide> best_merit{false, 0};
  for (int level = 0; level < loops.depth; ++level) {
    const Wide moved = travel(form, level, loops);
    if (moved == 0) continue;
    const std::int64_t boundary = sign_boundary(form, range, level, loops);
    if (boundary == 0 && form.slack != 0) continue;
    const std::pair merit{boundary != 0, moved < 0 ? -moved : moved};
    if (merit <= best_merit) continue;
    best_merit = merit;
    best = {level, boundary != 0 ? boundary : loops.counts[level] / 2};
  }
  if (best) loops.request(*best, expected);
}

// Keeps the terms that the divisor divides, and bounds the others.
Form approximate_quotient(Form form, Wide divisor) {
  Form whole;
  for (int level = 0; level < kMaxRank; ++level) {
    if (form.coefficients[level] % divisor != 0) continue;
    whole.coefficients[level] = form.coefficients[level] / divisor;
    form.coefficients[level] = 0;
  }
  const Bounds rest = bounds(form);
  whole.constant = floor_quotient(rest.low, divisor);
  whole.slack = floor_quotient(rest.high, divisor) - whole.constant;
  return whole;
}

}  // namespace

void Counters::request(Split wanted, Wide expected) {
  if (split) return;
  if (expected > splits_left) return give_up();
  --splits_left;
  split = wanted;
}

void Counters::give_up() {
  if (!split) approximated = true;
}

Counters& counters() {
  thread_local Counters loops;
  return loops;
}

Form operator+(Form form, Wide number) {
  form.constant += number;
  return form;
}

Form operator-(const Form& form) { return Form{} - form; }

Form operator-(const Form& a, const Form& b) {
  Form difference{a.constant - b.constant - b.slack, a.slack + b.slack, {}};
  for (int level = 0; level < kMaxRank; ++level) {
    difference.coefficients[level] = a.coefficients[level] - b.coefficients[level];
  }
  return difference;
}

Bounds bounds(const Form& form) {
  const Counters& loops = counters();
  Bounds range{form.constant, form.constant + form.slack};
  for (int level = 0; level < loops.depth; ++level) {
    const Wide moved = travel(form, level, loops);
    (moved < 0 ? range.low : range.high) += moved;
  }
  return range;
}

Index to_index(const Form& form) {
  Index x = static_cast<std::int64_t>(form.constant);
  x.slack = static_cast<std::uint64_t>(
      std::min<Wide>(form.slack, std::numeric_limits<std::uint64_t>::max()));
  for (int level = 0; level < kMaxRank; ++level) {
    x.coefficients[level] = static_cast<std::int64_t>(form.coefficients[level]);
  }
  return x;
}

Form to_form(const Index& x, int bits, bool is_signed) {
  Form form{x.constant, x.slack, {}};
  std::ranges::copy(x.coefficients, form.coefficients.begin());
  const Wide values = Wide{1} << bits;
  const Wide lowest = is_signed ? -values / 2 : 0;
  const Bounds range = bounds(form);
  if (range.low >= lowest && range.high < lowest + values) return form;
  return divide(form + -lowest, values).remainder + lowest;
}

std::optional<bool> is_nonnegative(const Form& form) {
  const Bounds range = bounds(form);
  if (range.low >= 0) return true;
  if (range.high < 0) return false;
  split_by_sign(form, range, 1);
  return std::nullopt;
}

std::optional<bool> is_nonzero(const Index& x) {
  if (is_constant(x)) return x.constant != 0;
  const Form form = to_form(x);
  const std::optional<bool> positive = is_nonnegative(form + -1);
  if (positive == true) return true;
  const std::optional<bool> negative = is_nonnegative(-form + -1);
  if (negative == true) return true;
  return positive && negative ? std::optional(false) : std::nullopt;
}

Wide variety(const Index& x) {
  constexpr Wide kCountless = std::numeric_limits<std::int64_t>::max();
  if (x.slack != 0) return kCountless;
  const Counters& loops = counters();
  Wide iterations = 1;
  for (int level = 0; level < loops.depth; ++level) {
    if (x.coefficients[level] != 0) {
      iterations = std::min(iterations * loops.counts[level], kCountless);
    }
  }
  return iterations;
}

std::optional<std::int64_t> enumerate(const Index& x) {
  if (is_constant(x)) return x.constant;
  Counters& loops = counters();
  for (int level = 0; level < loops.depth; ++level) {
    if (x.coefficients[level] == 0) continue;
    loops.request({level, 1}, variety(x) - 1);
    break;
  }
  return std::nullopt;
}

Division divide(const Form& form, Wide divisor) {
  // Leaving each counter the smallest residue makes the remainder wrap least often.
  Division parts{{}, form};
  for (int level = 0; level < kMaxRank; ++level) {
    if (form.coefficients[level] == 0) continue;
    const Wide nearest = floor_quotient(form.coefficients[level] + (divisor - 1) / 2, divisor);
    parts.quotient.coefficients[level] = nearest;
    parts.remainder.coefficients[level] -= nearest * divisor;
  }
  const Bounds range = bounds(parts.remainder);
  parts.quotient.constant = floor_quotient(range.low, divisor);
  parts.remainder.constant -= parts.quotient.constant * divisor;
  const Wide wraps = floor_quotient(range.high, divisor) - parts.quotient.constant;
  if (wraps == 0) return parts;

  if (wraps <= counters().splits_left) {
    const Form excess = parts.remainder + -divisor;
    split_by_sign(excess, bounds(excess), wraps);
  } else {
    // The residues may be so large that there are fewer iterations than wraps.
    enumerate(to_index(parts.remainder));
    counters().give_up();
  }
  return {approximate_quotient(form, divisor), Form::between(0, divisor - 1)};
}

}  // namespace avx2cuda::detail
