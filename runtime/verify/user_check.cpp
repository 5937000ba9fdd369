#include "verify/user_check.h"

#include <bit>
#include <cmath>
#include <utility>

#include "verify/original.h"
#include "verify/text.h"
#include "verify/watch.h"

namespace avx2cuda::detail::verify {

// What UserFunction::thunk calls.
extern "C" {
void* avx2cuda_verify_callee;
}

namespace {

constexpr std::int64_t kLeastUserSeconds = 2;
constexpr std::int64_t kUserFuelPerSecond = 20'000'000;

// In the order of Undefined's flags.
constexpr const char* kUndefinedActs[] = {
    "overflows a signed integer",
    "shifts by the width of a type or more",
    "converts a float to an integer that cannot hold it",
    "counts the leading or trailing zeros of 0",
    "takes fmin or fmax of opposite zeros or of a signalling NaN",
    "breaks its own assumption"};

// What padding holds is each compiler's own affair.
std::vector<Spot> without_padding(std::vector<Spot> spots) {
  std::erase_if(spots, [](const Spot& spot) { return spot.is_padding; });
  return spots;
}

// Takes from a case what the source may forbid, and names it. Empty if there is nothing.
std::string remove_doubt(Case& recipe, unsigned undefined, bool has_crashed) {
  // Clang's unoptimised build is blind to `ivdep`, a callee's `restrict` and `assume_aligned`.
  if (std::exchange(recipe.overlap, Overlap::None) != Overlap::None) return "buffers overlap";
  if (has_crashed && std::exchange(recipe.misaligned, false)) return "buffers are misaligned";
  if (undefined == 0) return "";
  recipe.narrowing = recipe.narrowing < Narrowing::WideIntegers  ? Narrowing::WideIntegers
                     : recipe.narrowing < Narrowing::AllIntegers ? Narrowing::AllIntegers
                                                                 : Narrowing::Least;
  return text("the original ", kUndefinedActs[std::countr_zero(undefined)]);
}

}  // namespace

UserCheck::UserCheck(const Model& model)
    : model_(model), build_(model.subject().user_function.build) {
  if (build_ == nullptr) return;
  const char* symbol = model.subject().user_function.symbol;
  as_built_ = load_function(build_->as_built, symbol);
  // No freedom bears on a function that has only integers.
  const bool has_freedom = build_->literal.size > 0 && model.subject().has_floats;
  literal_ = has_freedom ? load_function(build_->literal, symbol) : as_built_;
}

std::string UserCheck::build_name() const { return text("the build by ", build_->compiler); }

UserCheck::Result UserCheck::run(const LoadedFunction& function, const Trial& trial) const {
  const Watch watch(model_.program(), Side::Original, trial.call.description(), trial.fuel);
  Placement placement(trial.call, Side::Original);
  placement.load(trial.input);
  avx2cuda_verify_callee = function.address;
  if (function.set_threads != nullptr) function.set_threads(1);
  const Run run = run_timed(
      [&] { call_original(model_, model_.subject().user_function.thunk, placement.frame()); },
      kLeastUserSeconds + trial.fuel / kUserFuelPerSecond);
  if (run.end != Run::End::Returned) return {std::nullopt, run.cause};
  return {placement.save(trial.input), ""};
}

UserCheck::Finding UserCheck::compare(const Trial& trial, const Image& port) {
  if (build_ == nullptr || lacks_constants_) return {};
  const Case& recipe = trial.call.recipe;
  std::optional<Outcome> failed = find_difference(trial, port);
  if (!failed) {
    ++cases_;
    has_substance_ |=
        !without_padding(differences(trial.call, trial.input, trial.expected)).empty();
    return {};
  }
  lacks_constants_ = model_.subject().has_start_up && !as_built_.is_started;
  if (lacks_constants_) return {};

  Case plainer = recipe;
  const std::string doubt = remove_doubt(plainer, trial.undefined, !failed->mismatch);
  if (doubt.empty()) return {failed, std::nullopt};
  if (doubt_.empty()) doubt_ = doubt;
  const bool is_plainer = plainer.overlap != recipe.overlap ||
                          plainer.misaligned != recipe.misaligned ||
                          plainer.narrowing != recipe.narrowing;
  return {std::nullopt, is_plainer ? std::optional(plainer) : std::nullopt};
}

// The build may be anywhere if it is only its flags that take it there. So the same text without
// them is what must agree.
std::optional<Outcome> UserCheck::find_difference(const Trial& trial, const Image& port) {
  const Call& call = trial.call;
  const Result built = run(as_built_, trial);
  if (built.image && without_padding(differences(call, trial.expected, *built.image)).empty()) {
    return std::nullopt;
  }
  const Result literal = literal_.address != as_built_.address ? run(literal_, trial) : built;
  if (!literal.image) {
    return failure(
        text(build_name(), " ", literal.cause, ", unlike the port and Clang's reference"),
        call.description());
  }

  Trial unfused = trial;
  unfused.expected = run_with_noise(trial, {.inexact = kUnfused}).value_or(trial.expected);
  // Padding is taken from the expectation, so that no time goes into explaining it.
  Image values = *literal.image;
  for (const Spot& spot : differences(call, unfused.expected, values)) {
    if (spot.is_padding)
      spot.type.store(&values[spot.region][spot.position], spot.in(unfused.expected));
  }
  const unsigned open = model_.subject().has_floats ? kUnfused | kNanBits | kBuiltins : 0;
  const Judgement judgement = judge(unfused, values, open);
  if (judgement.unexplained.empty()) {
    if (built.image) {
      note_freedom(trial, *built.image, values, unfused.expected, judgement);
    } else {
      ++crashes_;
      causes_.insert(build_->freedoms.begin(), build_->freedoms.end());
    }
    return std::nullopt;
  }

  const Mismatch mismatch = mismatch_at(call, judgement.unexplained, values, port);
  Outcome outcome =
      failure(text(mismatch.element, " differs from ", build_name(),
                   mismatch.count > 1 ? text(", and ", mismatch.count - 1, " more") : ""),
              call.description());
  outcome.mismatch = mismatch;
  outcome.notes.push_back(text("the port agrees with Clang's reference, so ", build_->compiler,
                               " reads the source or its flags in another way"));
  return outcome;
}

void UserCheck::note_freedom(const Trial& trial, const Image& built, const Image& literal,
                             const Image& unfused, const Judgement& judgement) {
  constexpr const char* kNans = "the choice of NaN";
  for (const Spot& spot : without_padding(differences(trial.call, trial.expected, built))) {
    ++values_;
    const Bits expected = spot.in(trial.expected);
    if (spot.is_nan_in(trial.expected) && spot.is_nan_in(built)) {
      causes_.emplace(kNans);
      continue;
    }
    if (spot.in(built) != spot.in(literal)) {
      causes_.insert(build_->freedoms.begin(), build_->freedoms.end());
    } else if (spot.in(unfused) != expected) {
      causes_.emplace("-ffp-contract=on");
    } else {
      causes_.emplace(judgement.tolerated_units.empty() ? kNans : "-fbuiltin");
    }
    if (std::isfinite(spot.type.value_of(expected) - spot.type.value_of(spot.in(built)))) {
      units_.push_back(spot.type.units_between(expected, spot.in(built)));
    }
  }
}

void UserCheck::conclude(Outcome& outcome) const {
  const auto leave_unverified = [&](const std::string& why) {
    outcome.verdict = Verdict::Unverified;
    outcome.message = "the port agrees with Clang's reference, but " + why;
  };
  if (build_ == nullptr) {
    const std::string problem = model_.subject().user_function.problem;
    if (!problem.empty()) return leave_unverified(problem);
    outcome.notes.emplace_back(
        "not compared with your compiler's build, whose variables and function pointers cannot be "
        "set from outside");
    return;
  }
  if (*build_->remark != 0) outcome.notes.emplace_back(build_->remark);
  if (lacks_constants_) {
    outcome.notes.push_back("not compared with " + build_name() +
                            ", whose start-up code cannot run outside its program");
    return;
  }
  if (!doubt_.empty()) {
    const std::string finding = build_name() + " differs where " + doubt_;
    if (!has_substance_) return leave_unverified(finding + ", as on every input that was tried");
    outcome.notes.push_back(finding + "; such inputs were left out for it");
  }
  outcome.user_cases = cases_;
  if (causes_.empty()) return;

  Freedom& freedom = outcome.freedom.emplace();
  freedom.causes = {causes_.begin(), causes_.end()};
  freedom.values = values_;
  outcome.message +=
      text("; ", build_name(), " differs only through ", joined(freedom.causes, " or "), ": in ",
           values_, values_ == 1 ? " value" : " values");
  if (!units_.empty()) {
    freedom.units = spread_of(units_);
    outcome.message += text(", by a median of ", freedom.units->median, " ULP and at most ",
                            freedom.units->largest);
  }
  if (const std::size_t others = values_ - units_.size(); others > 0) {
    outcome.message +=
        units_.empty() ? ", none of them finite" : text(" (", others, " not finite)");
  }
  if (crashes_ > 0) outcome.message += text(", and by a crash or a hang in ", crashes_, " cases");
}

}  // namespace avx2cuda::detail::verify
