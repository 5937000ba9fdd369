#include "verify/timing.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "verify/check.h"
#include "verify/text.h"
#include "verify/timer.h"
#include "verify/watch.h"

namespace avx2cuda::detail::verify {
namespace {

// Sizes go up by a factor of four in bytes, to far more than any cache holds.
constexpr std::int64_t kFirstBytes = 1 << 11;
constexpr std::int64_t kLastBytes = 1 << 29;
// Where buffers must be fitted, the instrumented original has to run at each size.
constexpr std::int64_t kLastFittedBytes = 1 << 25;
// One group gets through this much in well under a second.
constexpr std::int64_t kOneGroupBytes = 1 << 22;
constexpr double kMostExpectedSeconds = 2;

// The largest size whose buffers fit in these bytes.
std::int64_t size_for(const Model& model, Case recipe, std::int64_t bytes) {
  std::int64_t fitting = 1;
  std::int64_t too_large = bytes + 1;
  while (too_large - fitting > 1) {
    recipe.size = fitting + (too_large - fitting) / 2;
    const Call call(model, recipe);
    (call.total_bytes() <= bytes && call.short_file() < 0 ? fitting : too_large) = recipe.size;
  }
  return fitting;
}

double slowest(const Timing& timing) {
  const double widths = timing.widths.empty() ? 0 : std::ranges::max(timing.widths);
  return std::max({timing.cpu / 2, timing.device, widths});
}

// Then the time of the smaller call says nothing about the larger.
bool falls_to_one_group(const Call& smaller, const Call& larger) {
  return smaller.survey.verdict == detail::Verdict::Parallel &&
         larger.survey.verdict != detail::Verdict::Parallel &&
         larger.total_bytes() > kOneGroupBytes;
}

std::string fall_at(const Call& call) {
  return text("at ", sizes_of(call), " the port falls to one group, which would take too long");
}

// A kernel cannot be interrupted, so no call is made before a smaller one has shown it to be short.
class Ladder {
 public:
  Ladder(Fitter& fitter, const Call& small, Effort effort)
      : model_(small.model()),
        fitter_(fitter),
        small_(small),
        effort_(effort),
        needs_fitting_(!small.all_known() || small.has_extents()) {}

  // A full effort times every size on the way, and any other only the last.
  void climb(Outcome& outcome) {
    std::optional<Call> last;
    for (std::int64_t bytes = kFirstBytes;; bytes *= 4) {
      std::optional<Call> call = call_at(size_for(model_, recipe_at(0), bytes));
      if (!call) break;
      if (last && falls_to_one_group(*last, *call)) {
        outcome.notes.push_back("timing stopped: " + fall_at(*call));
        break;
      }
      const bool is_last = bytes >= (needs_fitting_ ? kLastFittedBytes : kLastBytes) ||
                           call->total_bytes() >= kLastBytes;
      if (!last || last->knobs != call->knobs) {
        last = std::move(call);
        if (is_last && effort_ != Effort::Full) break;
        const Timing timing = time_call(*last, effort_ == Effort::Full ? effort_ : Effort::Glance);
        if (effort_ == Effort::Full) outcome.timings.push_back(timing);
        // The first call also loads the kernels.
        if (bytes > kFirstBytes && slowest(timing) > kLongMicroseconds) break;
      }
      if (is_last) break;
    }
    if (outcome.timings.empty()) {
      outcome.timings.push_back(time_call(last.value_or(small_), effort_));
    }
  }

  // Throws std::runtime_error if that would take too long.
  Timing time_at(std::int64_t size) {
    const Call wanted(model_, recipe_at(size));
    std::vector<std::int64_t> rungs;
    for (std::int64_t rung = size / 4; rung > kSubstantialSize; rung /= 4) rungs.push_back(rung);
    std::optional<Call> last;
    for (auto rung = rungs.rbegin(); rung != rungs.rend(); ++rung) {
      last = step_up(last.value_or(small_), *rung);
      check_expected_time(*last, wanted);
    }
    return time_call(step_up(last.value_or(small_), size), effort_);
  }

  // For a function that has no size to choose.
  Timing time_as_given() { return time_call(call_at(0).value_or(small_), effort_); }

 private:
  Case recipe_at(std::int64_t size) const {
    Case recipe = small_.recipe;
    recipe.size = size;
    if (recipe.multiple == 1) recipe.multiple = 8;
    return recipe;
  }

  std::optional<Call> call_at(std::int64_t size) {
    if (needs_fitting_) {
      Fit fit = fitter_.fit(recipe_at(size), true);
      return fit.trial ? std::optional(std::move(fit.trial->call)) : std::nullopt;
    }
    Call call(model_, recipe_at(size));
    if (call.short_file() >= 0 || call.is_endless) return std::nullopt;
    return call;
  }

  Call step_up(const Call& smaller, std::int64_t size) {
    std::optional<Call> call = call_at(size);
    if (!call) throw std::runtime_error(text("no input of size ", size, " suits the original"));
    if (falls_to_one_group(smaller, *call)) throw std::runtime_error(fall_at(*call));
    return std::move(*call);
  }

  static void check_expected_time(const Call& smaller, const Call& wanted) {
    const auto ratio = [](double a, double b) { return a / std::max(b, 1.0); };
    const double growth = std::max(ratio(wanted.recipe.size, smaller.recipe.size),
                                   ratio(wanted.total_bytes(), smaller.total_bytes()));
    double time = 0;
    // One slow call may be chance, or the loading of the kernels.
    for (int round = 0; round < 2; ++round) {
      time = slowest(time_call(smaller, Effort::Glance));
      if (time <= kLongMicroseconds || time * growth / 1e6 <= kMostExpectedSeconds) return;
    }
    throw std::runtime_error(
        text("a call takes ", std::llround(time / 1e3), " ms at ", sizes_of(smaller), ", so at ",
             sizes_of(wanted), " it would take about ", std::llround(time * growth / 1e6), " s"));
  }

  const Model& model_;
  Fitter& fitter_;
  const Call& small_;
  Effort effort_;
  bool needs_fitting_;
};

}  // namespace

void time_port(const Model& model, const Settings& settings, Bits seed, Outcome& outcome) try {
  const bool tunes = model.program().tunes;
  Fitter fitter(model);
  // These values give no NaNs or denormals, which would slow the CPU down.
  const Fit small = fitter.fit(
      {.size = kSubstantialSize, .values = Values::Positive, .is_square = true, .seed = seed},
      true);
  if (!small.trial) {
    if (tunes) outcome = without_inputs(model, small);
    outcome.notes.emplace_back("not timed, since the original does not accept the inputs");
    return;
  }
  const bool is_full = !tunes && settings.timing == Settings::Timing::Full;
  Ladder ladder(fitter, small.trial->call, is_full ? Effort::Full : Effort::Device);
  if (!model.has_free_sizes()) {
    outcome.timings.push_back(ladder.time_as_given());
  } else if (settings.size > 0) {
    outcome.timings.push_back(ladder.time_at(settings.size));
  } else {
    ladder.climb(outcome);
  }
  if (const auto error = take_port_error()) throw PortFailure{*error, outcome.timings.back().sizes};
} catch (const PortFailure& failure) {
  outcome.verdict = Verdict::Different;
  outcome.message = "the port failed while it was timed: " + failure.cause;
  outcome.call = failure.sizes;
  outcome.timings.clear();
}

}  // namespace avx2cuda::detail::verify
