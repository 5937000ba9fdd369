#include "verify/check.h"

#include <algorithm>
#include <set>
#include <utility>

#include "schedule/fallbacks.h"
#include "verify/original.h"
#include "verify/promise.h"
#include "verify/text.h"
#include "verify/user_check.h"
#include "verify/watch.h"

namespace avx2cuda::detail::verify {
namespace {

// Large given sizes leave time for only the first few cases.
constexpr std::int64_t kTotalFuel = 400'000'000;
// Bounds the original where the instrumented build returns but the other does not.
constexpr std::int64_t kFittingFuel = 20'000'000;
constexpr int kMostRejectionsAtFirst = 6;
constexpr std::size_t kMostNamed = 4;

std::string first_few(std::vector<std::string> items, const char* separator = ", ") {
  if (items.size() <= kMostNamed) return joined(items, separator);
  items.resize(kMostNamed);
  return joined(items, separator) + " ...";
}

// The options that would take the place of guesses.
std::string suggested_arguments(const Model& model, bool with_scalars) {
  std::vector<std::string> options;
  for (const Knob& knob : model.knobs) {
    if (with_scalars && !knob.given) options.push_back("--arg " + knob.name + "=VALUE");
  }
  for (const Kind kind : {Kind::Signed, Kind::Unsigned, Kind::Float}) {
    for (const Region& region : model.regions) {
      const auto guessed = std::ranges::find_if(region.leaves, [&](const Leaf& leaf) {
        return leaf.knob < 0 && !leaf.given && leaf.type.kind != Kind::Pointer;
      });
      if (guessed == region.leaves.end() || guessed->type.kind != kind || region.file != nullptr ||
          region.end_of >= 0 || (kind == Kind::Float && !options.empty())) {
        continue;
      }
      options.push_back(region.parent < 0 ? "--arg " + guessed->path + "=VALUE"
                                          : "--arg " + region.name + "=LOW..HIGH|@FILE");
    }
  }
  return first_few(options, " ");
}

Outcome mismatch_of(const Trial& trial, const Image& actual, const std::vector<Spot>& spots) {
  const Call& call = trial.call;
  const Spot& spot = spots.front();
  std::string message = spot.name(call) + " differs";
  if (spots.size() > 1) message += text(", and ", spots.size() - 1, " more");
  if (call.rests_on_promise()) {
    message +=
        "; the promise that the loop at " + promised_loop(call) + " is parallel may be false";
  }
  Outcome outcome = failure(message, call.description());
  outcome.mismatch = mismatch_at(call, spots, trial.expected, actual);
  return outcome;
}

class Checker {
 public:
  explicit Checker(const Model& model) : model_(model), fitter_(model), user_check_(model) {}

  Outcome check(Bits seed) {
    for (const Case& recipe : standard_cases(model_, seed)) {
      const bool is_hopeless = outcome_.cases == 0 && rejections_ >= kMostRejectionsAtFirst;
      if (is_hopeless || (has_substance_ && fuel_ > kTotalFuel)) break;
      if (auto failed = try_case(recipe, false)) return *failed;
    }
    if (!has_substance_) return without_inputs(model_, rejected_);
    for (const Case& recipe : searching_cases(model_, seed)) {
      if (unreached().empty() || fuel_ > kTotalFuel) break;
      if (auto failed = try_case(recipe, true)) return *failed;
    }
    for (const Case& recipe : mode_cases(model_, seed)) {
      if (fuel_ > kTotalFuel) break;
      if (auto failed = try_mode(recipe)) return *failed;
    }
    return conclusion();
  }

 private:
  Fit fit(const Case& recipe) {
    const Watch watch(model_.program(), Side::Original, "", kFittingFuel + 100 * largest_fuel_);
    return fitter_.fit(recipe);
  }

  // These give an outcome only for a failure.
  std::optional<Outcome> try_case(Case recipe, bool only_if_new) {
    const Fit found = fit(recipe);
    if (found.is_failure) return without_inputs(model_, found);
    if (!found.trial) {
      // Few functions mean to take a negative size, so it is not missed.
      if (!only_if_new && recipe.size >= 0 && rejections_++ == 0) rejected_ = found;
      return std::nullopt;
    }
    const Trial& trial = *found.trial;
    if (only_if_new && !reaches_new_place(trial)) {
      fuel_ += trial.fuel / 4;
      return std::nullopt;
    }
    Image actual;
    if (std::optional<Outcome> failed = compare(trial, actual)) {
      // Vector loops often count on whole rows, and overlap without them.
      if (!trial.call.rests_on_promise() || recipe.multiple != 1 || !model_.has_free_sizes() ||
          had_port_error()) {
        return with_promise_hint(*failed, trial.call);
      }
      recipe.multiple = kSubstantialSize;
      const int cases = outcome_.cases;
      if (try_case(recipe, false) || outcome_.cases == cases) {
        return with_promise_hint(*failed, trial.call);
      }
      note_once(promise_noted_,
                text("the promise holds for sizes that are multiples of ", kSubstantialSize,
                     ", but not with ", joined(trial.call.scalars()), ": ", failed->message));
      return std::nullopt;
    }
    record(recipe, found);
    const UserCheck::Finding finding = user_check_.compare(trial, actual);
    return finding.plainer_case ? try_case(*finding.plainer_case, false) : finding.failure;
  }

  // Buffers were sized, and the user's compiler has folded constants, for the default mode. So
  // neither has a say here.
  std::optional<Outcome> try_mode(const Case& recipe) {
    const Fit found = fit(recipe);
    if (!found.trial || found.trial->call.rests_on_promise()) return std::nullopt;
    Image actual;
    std::optional<Outcome> failed = compare(*found.trial, actual);
    record(recipe, found);
    return failed;
  }

  // The cases are too small for the forms for blocks to pay, so these are asked for.
  std::optional<Outcome> compare(const Trial& trial, Image& actual) {
    constexpr const char* kVariable = "AVX2CUDA_REUSE";
    if (model_.subject().has_blocks && std::getenv(kVariable) == nullptr) {
      setenv(kVariable, "always", 1);
      std::optional<Outcome> failed = compare_once(trial, actual);
      unsetenv(kVariable);
      if (failed) return failed;
    }
    return compare_once(trial, actual);
  }

  std::optional<Outcome> compare_once(const Trial& trial, Image& actual) {
    const Call& call = trial.call;
    std::optional<std::string> conflict;
    {
      const Watch watch(model_.program(), Side::Port, call.description(), trial.fuel);
      Placement placement(call, Side::Port);
      placement.load(trial.input);
      {
        const ModeScope scope(call.recipe.mode);
        model_.call(model_.variant(), placement.frame(), placement.result());
      }
      if (!had_port_error()) actual = placement.save(trial.input);
      if (!had_port_error() && call.rests_on_promise()) conflict = find_write_conflict(trial);
      check_memory_sufficed();
    }
    if (auto error = take_port_error())
      return failure("the port failed: " + *error, call.description());

    const Judgement judgement = judge(trial, actual, model_.subject().inexact);
    if (!judgement.unexplained.empty()) return mismatch_of(trial, actual, judgement.unexplained);
    if (conflict) return failure(*conflict, call.description());
    outcome_.nans_differ |= judgement.nans_differ;
    units_.insert(units_.end(), judgement.tolerated_units.begin(), judgement.tolerated_units.end());
    return std::nullopt;
  }

  Outcome with_promise_hint(Outcome outcome, const Call& call) const {
    const std::string arguments = suggested_arguments(model_, false);
    if (call.rests_on_promise() && (call.has_extents() || !call.all_known()) &&
        !arguments.empty()) {
      outcome.notes.push_back("if real data keeps the iterations apart, give it: " + arguments);
    }
    return outcome;
  }

  void record(const Case& asked, const Fit& found) {
    const Trial& trial = *found.trial;
    ++outcome_.cases;
    fuel_ += trial.fuel;
    largest_fuel_ = std::max(largest_fuel_, trial.fuel);
    has_substance_ |= asked.size >= kSubstantialSize;
    has_effect_ |= !differences(trial.call, trial.input, trial.expected).empty();
    for (const Place& place : model_.subject().places) {
      if (reaches(trial, place)) reached_.insert(place.id);
    }
    note_fallback(trial.call);
    if (!found.objection) return;
    const Case& used = trial.call.recipe;
    if (used.multiple != asked.multiple) {
      note_once(rounding_noted_, "sizes were rounded up where " + found.objection->message);
    } else if (used.narrowing != Narrowing::None) {
      note_once(narrowing_noted_, "data was kept small where " + found.objection->message);
    }
  }

  // Buffers that overlap or are misaligned are meant to make a call fall back.
  void note_fallback(const Call& call) {
    if (call.recipe.overlap != Overlap::None || call.recipe.misaligned) return;
    const std::vector<FallenLoop> fallbacks = fallbacks_in(call.survey);
    if (fallbacks.empty() || !fallbacks_noted_.insert(fallbacks.front().where).second) return;
    outcome_.notes.push_back(
        text("with ", joined(call.scalars()), ", ", describe(fallbacks.front())));
  }

  void note_once(bool& noted, std::string note) {
    if (!std::exchange(noted, true)) outcome_.notes.push_back(std::move(note));
  }

  static bool reaches(const Trial& trial, const Place& place) {
    return place.id < std::ssize(trial.reached) && trial.reached[place.id];
  }

  bool reaches_new_place(const Trial& trial) const {
    return std::ranges::any_of(model_.subject().places, [&](const Place& place) {
      return reaches(trial, place) && !reached_.contains(place.id);
    });
  }

  std::vector<std::string> unreached() const {
    std::vector<std::string> lines;
    for (const Place& place : model_.subject().places) {
      if (place.where != nullptr && !reached_.contains(place.id)) lines.emplace_back(place.where);
    }
    return lines;
  }

  bool misses_all_vectors() const {
    bool has_vectors = false;
    for (const Place& place : model_.subject().places) {
      if (place.has_vectors && reached_.contains(place.id)) return false;
      has_vectors |= place.has_vectors;
    }
    return has_vectors;
  }

  Outcome conclusion() {
    if (!has_effect_ || misses_all_vectors()) {
      const char* lack = has_effect_ ? "no input reaches the original's vector code"
                                     : "no input makes the original change or return anything";
      return without_inputs(model_, {std::nullopt, Objection{Objection::Kind::Crash, lack, ""}});
    }
    if (rejections_ > 0) {
      outcome_.notes.push_back(
          text(rejections_, " more ", rejections_ == 1 ? "case was" : "cases were",
               " left out; with ", rejected_.objection->call, ", ", rejected_.objection->message));
    }
    if (const auto lines = unreached(); !lines.empty()) {
      outcome_.notes.push_back("no input reached " + first_few(lines));
    }
    const std::string causes = joined(tolerance_causes(model_.subject()));
    outcome_.message = text(outcome_.cases, outcome_.cases == 1 ? " case, " : " cases, ");
    if (!units_.empty()) {
      outcome_.tolerated = spread_of(units_);
      outcome_.message +=
          text("within the tolerance for ", causes, "; median difference ",
               outcome_.tolerated->median, " ULP, largest ", outcome_.tolerated->largest);
    } else {
      outcome_.message += "bit-exact";
      if (outcome_.nans_differ) {
        const bool is_choice = (model_.subject().inexact & (kNanBits | kLibrary)) == 0;
        outcome_.message +=
            is_choice ? " but for which of two NaNs survives" : " but for the bits of NaNs";
      }
      if (!causes.empty()) outcome_.message += "; the tolerance for " + causes + " was not needed";
    }
    user_check_.conclude(outcome_);
    return outcome_;
  }

  const Model& model_;
  Fitter fitter_;
  UserCheck user_check_;
  Outcome outcome_;
  std::set<int> reached_;
  std::set<std::string> fallbacks_noted_;
  std::vector<Bits> units_;
  Fit rejected_;  // the first
  int rejections_ = 0;
  std::int64_t fuel_ = 0;
  std::int64_t largest_fuel_ = 0;
  bool has_substance_ = false;
  bool has_effect_ = false;
  bool rounding_noted_ = false;
  bool narrowing_noted_ = false;
  bool promise_noted_ = false;
};

}  // namespace

Outcome without_inputs(const Model& model, const Fit& fit) {
  Outcome outcome = failure(fit.objection->message, fit.objection->call);
  const std::string arguments = suggested_arguments(model, !fit.is_failure);
  if (!fit.is_failure) {
    outcome.verdict = Verdict::Unverified;
    if (!arguments.empty()) outcome.message += "; say which inputs it takes: " + arguments;
  } else if (fit.objection->kind == Objection::Kind::BeyondExtent && !arguments.empty()) {
    outcome.notes.push_back("if real data stays within the extent, give it: " + arguments);
  }
  return outcome;
}

Outcome check_port(const Model& model, Bits seed) { return Checker(model).check(seed); }

}  // namespace avx2cuda::detail::verify
