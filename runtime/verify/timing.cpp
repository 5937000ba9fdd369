#include "verify/timing.h"

#include <avx2cuda/host.h>

#include <algorithm>
#include <chrono>
#include <memory>

#include "verify/check.h"
#include "verify/original.h"
#include "verify/text.h"
#include "verify/watch.h"

namespace avx2cuda::detail::verify {
namespace {

// Sizes go up by a factor of four in bytes, to far more than any cache holds.
constexpr std::int64_t kFirstBytes = 1 << 11;
constexpr std::int64_t kLastBytes = 1 << 29;
// Where buffers must be fitted, the instrumented original has to run at each size.
constexpr std::int64_t kLastFittedBytes = 1 << 25;
constexpr double kLongestMicroseconds = 100'000;
constexpr std::int64_t kPeriod = 1 << 20;  // of the data
constexpr std::int64_t kTimingFuel = 100'000'000;

template <class Action>
double microseconds_of(const Action& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

// After one call to warm up: of 21 calls, or of fewer, down to 3, if they are slow.
template <class Action>
double median_microseconds(const Action& action) {
  action();
  std::vector<double> times;
  double total = 0;
  while (times.size() < 3 || (times.size() < 21 && total < kLongestMicroseconds)) {
    total += times.emplace_back(microseconds_of(action));
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

double copy_microseconds(std::int64_t bytes) {
  const std::int64_t half = (bytes / 2 / 256 + 1) * 256;
  const std::unique_ptr<char, void (*)(void*)> memory(
      static_cast<char*>(avx2cuda_device_alloc(2 * half)), avx2cuda_device_free);
  if (!memory) throw std::bad_alloc();
  return median_microseconds([&] { avx2cuda_copy(memory.get() + half, memory.get(), half); });
}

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

class Timer {
 public:
  Timer(const Model& model, const Settings& settings) : model_(model), settings_(settings) {}

  // Only a thorough measurement repeats its calls, and makes the comparisons.
  Timing measure(Call call, bool is_thorough) const {
    Timing timing;
    std::vector<std::string> sizes;
    for (std::size_t i = 0; const Knob& knob : model_.knobs) {
      if (knob.role == Role::Size)
        sizes.push_back(knob.name + "=" + knob.type.decimal(call.knobs[i]));
      ++i;
    }
    timing.sizes = joined(sizes);
    for (const Buffer& buffer : call.buffers) {
      timing.bytes_read += (buffer.is_known ? buffer.read : buffer.bytes).size();
      timing.bytes_written += buffer.written.size();
    }
    const Image input = call.image(kPeriod);
    const Watch watch(model_.program(), Side::Port, call.description(), kTimingFuel);
    call.recipe.memory = Memory::Device;
    const std::vector<double> times = time_variants(call, input, is_thorough);
    timing.device = times.front();
    if (model_.program().tunes) timing.widths = times;
    if (!is_thorough) return timing;
    timing.copy = copy_microseconds(timing.bytes_read + timing.bytes_written);
    if (!compares_with_cpu()) return timing;

    call.recipe.memory = Memory::Plain;
    timing.with_transfers = time_variants(call, input, true).front();
    const Watch original_watch(model_.program(), Side::Original, call.description(), kTimingFuel);
    Placement placement(call, Side::Original);
    placement.load(input);
    timing.cpu = median_microseconds(
        [&] { call_original(model_, model_.subject().optimised, placement.frame()); });
    return timing;
  }

  bool compares_with_cpu() const {
    return !model_.program().tunes && settings_.timing == Settings::Timing::Full;
  }

 private:
  std::vector<double> time_variants(const Call& call, const Image& input, bool is_thorough) const {
    Placement placement(call, Side::Port);
    std::vector<double> times;
    for (const Variant& variant : model_.subject().variants) {
      placement.load(input);
      const ErasedPort port = model_.port(variant);
      const auto run = [&] {
        call_port(model_.program().backend(), port, placement.frame(), placement.result());
      };
      times.push_back(is_thorough ? median_microseconds(run) : microseconds_of(run));
    }
    return times;
  }

  const Model& model_;
  const Settings& settings_;
};

double slowest(const Timing& timing) {
  const double widths = timing.widths.empty() ? 0 : std::ranges::max(timing.widths);
  return std::max({timing.cpu / 2, timing.device, widths});
}

void climb(const Model& model, const Settings& settings, Fitter& fitter, const Call& small,
           Outcome& outcome) {
  const bool needs_fitting = !small.all_known() || small.has_extents();
  const bool has_ladder = model.has_free_sizes() && settings.size == 0;
  const Timer timer(model, settings);
  Case recipe = small.recipe;
  if (recipe.multiple != kPowerOfTwo) recipe.multiple = std::max<std::int64_t>(recipe.multiple, 8);
  std::optional<Call> last;
  for (std::int64_t bytes = kFirstBytes;; bytes *= 4) {
    recipe.size = has_ladder ? size_for(model, recipe, bytes) : settings.size;
    std::optional<Call> call(std::in_place, model, recipe);
    if (needs_fitting) {
      Fit fit = fitter.fit(recipe, true);
      if (!fit.trial) break;
      call = std::move(fit.trial->call);
    }
    if (call->short_file() >= 0 || call->is_endless) break;
    const bool is_last = !has_ladder || bytes >= (needs_fitting ? kLastFittedBytes : kLastBytes) ||
                         call->total_bytes() >= kLastBytes;
    if (!last || last->knobs != call->knobs) {
      last = std::move(call);
      if (is_last && !timer.compares_with_cpu()) break;
      const Timing timing = timer.measure(*last, timer.compares_with_cpu());
      if (timer.compares_with_cpu()) outcome.timings.push_back(timing);
      // The first call also loads the kernels.
      if (had_port_error() || (bytes > kFirstBytes && slowest(timing) > kLongestMicroseconds))
        break;
    }
    if (is_last) break;
  }
  if (outcome.timings.empty()) outcome.timings.push_back(timer.measure(last.value_or(small), true));
}

}  // namespace

void time_port(const Model& model, const Settings& settings, Bits seed, Outcome& outcome) {
  Fitter fitter(model);
  // These values give no NaNs or denormals, which would slow the CPU down.
  const Fit small = fitter.fit(
      {.size = kSubstantialSize, .values = Values::Positive, .is_square = true, .seed = seed},
      true);
  if (!small.trial) {
    if (model.program().tunes) outcome = without_inputs(model, small);
    outcome.notes.emplace_back("not timed, since the original does not accept the inputs");
    return;
  }
  climb(model, settings, fitter, small.trial->call, outcome);
  if (const auto error = take_port_error()) {
    outcome.verdict = Verdict::Different;
    outcome.message = "the port failed while it was timed: " + *error;
    outcome.call = outcome.timings.back().sizes;
    outcome.timings.clear();
  }
}

}  // namespace avx2cuda::detail::verify
