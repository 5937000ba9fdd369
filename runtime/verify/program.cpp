// The main function of the program that `avx2cuda verify` and `tune` build.
#include <avx2cuda/host.h>
#include <sched.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <csignal>
#include <iostream>
#include <map>

#include "verify/check.h"
#include "verify/roles.h"
#include "verify/text.h"
#include "verify/timing.h"
#include "verify/tuning.h"
#include "verify/watch.h"
#include "verify/workers.h"

namespace avx2cuda::detail::verify {
namespace {

constexpr int kUsageStatus = 2;
constexpr const char* kUsage =
    "Options: --format text|json, --timing full|device|none, --size N, --seed N, --tuning FILE\n";

template <class Integer>
bool parse_integer(const std::string& value, Integer& number) {
  const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
  return error == std::errc() && end == value.data() + value.size();
}

bool apply_option(const std::string& name, const std::string& value, Settings& settings) {
  using enum Settings::Timing;
  if (name == "--seed") return parse_integer(value, settings.seed);
  if (name == "--size") return parse_integer(value, settings.size) && settings.size >= 0;
  if (name == "--tuning") {
    settings.tuning_path = value;
    return !value.empty();
  }
  if (name == "--format") {
    settings.json = value == "json";
    return settings.json || value == "text";
  }
  settings.timing = value == "full" ? Full : value == "device" ? Device : None;
  return name == "--timing" && (settings.timing != None || value == "none");
}

std::optional<Settings> parse_settings(const std::vector<std::string>& words) {
  Settings settings;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::size_t equals = words[i].find('=');
    const std::string name = words[i].substr(0, equals);
    const std::string value = equals != std::string::npos ? words[i].substr(equals + 1)
                              : i + 1 < words.size()      ? words[++i]
                                                          : "";
    if (apply_option(name, value, settings)) continue;
    std::cerr << "avx2cuda: error: cannot use '" << name << " " << value << "'\n" << kUsage;
    return std::nullopt;
  }
  return settings;
}

int require_gpu() {
  LastWords unused;
  start_watch(unused);
  avx2cuda_device_free(avx2cuda_device_alloc(1));
  const std::optional<std::string> error = take_port_error();
  if (error) std::cerr << "avx2cuda: error: " << *error << "\n";
  return error ? kUsageStatus : 0;
}

Outcome examine(const Program& program, const Subject& subject, const Settings& settings) {
  Outcome outcome;
  if (subject.variants.size() == 0) {
    outcome.verdict = subject.verdict;
    outcome.message = subject.message;
    return outcome;
  }
  // A function gets the same inputs whichever others are in the run.
  Bits seed = settings.seed;
  for (const char character : std::string(subject.name)) seed = mix(seed, character);
  bool is_timing = false;
  try {
    Model model(program, subject);
    {
      const Watch watch(program, Side::Port, "", 0);
      discover_roles(model);
    }
    if (!program.tunes) outcome = check_port(model, seed);
    is_timing = program.on_gpu && outcome.verdict == Verdict::Passed &&
                (program.tunes || settings.timing != Settings::Timing::None);
    if (is_timing) time_port(model, settings, seed, outcome);
    if (program.tunes && !settings.tuning_path.empty() && !outcome.timings.empty())
      store_tuning(settings.tuning_path, subject, outcome.timings.back());
  } catch (const std::exception& error) {
    const std::string cause = take_port_error().value_or(
        dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of memory" : error.what());
    if (is_timing && !program.tunes) {
      outcome.notes.push_back("timing stopped: " + cause);
    } else {
      outcome.verdict = Verdict::Unverified;
      outcome.message = cause;
      outcome.timings.clear();
    }
  }
  return outcome;
}

int processors() {
  cpu_set_t usable;
  return sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : 1;
}

// Prints reports as they come, and a summary.
class Printer {
 public:
  Printer(const Program& program, const Settings& settings)
      : program_(program), json_(settings.json) {
    if (!json_) return;
    std::cout << R"({"version": 1, "backend": ")" << (program.on_gpu ? "cuda" : "emulator")
              << R"(", "seed": )" << settings.seed << R"(, "functions": [)";
  }

  void print(const Subject& subject, const Report& report) {
    ++counts_[report.verdict];
    const std::string progress = text("[", ++printed_, "/", program_.subjects.size(), "] ");
    if (!json_) {
      std::cout << (program_.subjects.size() > 1 ? progress : "") << report.text << std::flush;
      return;
    }
    std::cout << (printed_ > 1 ? ",\n  " : "\n  ") << report.text;
    if (Clock::now() < next_progress_) return;
    next_progress_ = Clock::now() + std::chrono::seconds(1);
    std::cerr << progress << subject.name << "\n";
  }

  // Gives the exit status.
  int finish() {
    std::vector<std::string> totals;
    for (const auto& [verdict, count] : counts_) {
      const bool is_timed = program_.tunes && verdict == Verdict::Passed;
      totals.push_back(text(count, " ", is_timed ? "timed" : verdict_name(verdict)));
    }
    const char* place = program_.on_gpu ? " on the GPU" : " on the emulator, which times nothing";
    std::cout << (json_ ? "\n]}" : joined(totals) + place) << std::endl;
    const std::size_t passed = counts_[Verdict::Passed];
    return std::cout && passed > 0 && passed + counts_[Verdict::Skipped] == printed_ ? 0 : 1;
  }

 private:
  using Clock = std::chrono::steady_clock;

  const Program& program_;
  bool json_;
  std::map<Verdict, std::size_t> counts_;
  std::size_t printed_ = 0;
  Clock::time_point next_progress_ = Clock::now() + std::chrono::seconds(2);
};

}  // namespace

int run_program(const Program& program, int argc, char** argv) try {
  std::vector<std::string> words(program.options.begin(), program.options.end());
  words.insert(words.end(), argv + 1, argv + argc);
  if (std::ranges::count(words, "--help") > 0) {
    std::cout << kUsage;
    return 0;
  }
  const std::optional<Settings> settings = parse_settings(words);
  if (settings && !settings->tuning_path.empty()) check_tuning_file(settings->tuning_path);
  std::signal(SIGCHLD, SIG_DFL);  // If it is ignored, no child's status can be had.
  if (!settings || (program.on_gpu && run_apart(require_gpu) != 0)) return kUsageStatus;

  Printer printer(program, *settings);
  const auto render = settings->json ? json_report : text_report;
  const Work work{
      [&](const Subject& subject) { return examine(program, subject, *settings); },
      [&](const Subject& subject, const Outcome& outcome) {
        return render(program, subject, outcome);
      },
      [&](const Subject& subject, const Report& report) { printer.print(subject, report); }};
  const int subjects = static_cast<int>(program.subjects.size());
  run_workers(program, program.on_gpu ? 1 : std::min(processors(), subjects), work);
  return printer.finish();
} catch (const std::exception& error) {
  std::cerr << "avx2cuda: error: " << error.what() << "\n";
  return kUsageStatus;
}

}  // namespace avx2cuda::detail::verify
