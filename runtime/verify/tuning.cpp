#include "verify/tuning.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <stdexcept>

#include "verify/text.h"

namespace avx2cuda::detail::verify {
namespace {

double time_of(const Subject& subject, const Timing& timing, const Variant& variant) {
  return timing.widths[&variant - subject.variants.begin()];
}

bool is_clearly_less(double time, double other) {
  constexpr double kWorthAnOption = 1.02;
  constexpr double kJitterMicroseconds = 2;
  return time * kWorthAnOption + kJitterMicroseconds < other;
}

// With the heading.
std::vector<std::string> tuning_lines(const std::string& path) {
  std::ifstream file(path);
  if (!file && std::filesystem::exists(path))
    throw std::runtime_error(text("cannot read '", path, "'"));
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);)
    lines.push_back(line.substr(0, line.find_last_not_of(" \t\r") + 1));
  if (lines.empty()) return {kTuningHeading};
  if (lines[0] != kTuningHeading && lines[0] != text("\xef\xbb\xbf", kTuningHeading))
    throw std::runtime_error(
        text("will not overwrite '", path, "', which is no tuning file of this version"));
  return lines;
}

}  // namespace

const Variant& best_width(const Subject& subject, const Timing& timing) {
  const Variant* best = subject.variants.begin();
  for (const Variant& variant : subject.variants) {
    const double time = time_of(subject, timing, variant);
    if (variant.kernel < 0 && time < time_of(subject, timing, *best) &&
        is_clearly_less(time, timing.widths[0]))
      best = &variant;
  }
  return *best;
}

std::vector<const Variant*> best_forms(const Subject& subject, const Timing& timing) {
  const double to_beat = time_of(subject, timing, best_width(subject, timing));
  std::map<int, const Variant*> by_kernel;
  for (const Variant& variant : subject.variants) {
    const double time = time_of(subject, timing, variant);
    if (variant.kernel < 0 || !is_clearly_less(time, to_beat)) continue;
    const Variant*& best = by_kernel[variant.kernel];
    if (best == nullptr || time < time_of(subject, timing, *best)) best = &variant;
  }
  std::vector<const Variant*> forms;
  forms.reserve(by_kernel.size());
  for (const auto& [kernel, variant] : by_kernel) forms.push_back(variant);
  return forms;
}

void check_tuning_file(const std::string& path) { tuning_lines(path); }

void store_tuning(const std::string& path, const Subject& subject, const Timing& timing) {
  std::vector<std::string> lines = tuning_lines(path);
  const std::string key = text(subject.tuning_key, ": ");
  std::erase_if(lines, [&](const std::string& line) { return line.starts_with(key); });
  const std::vector<const Variant*> forms = best_forms(subject, timing);
  for (const Variant* variant : forms)
    lines.push_back(text(key, "kernel ", variant->kernel, " ", variant->form));
  const int lanes = best_width(subject, timing).lanes;
  if (forms.empty()) lines.push_back(text(key, "lanes ", lanes == 0 ? "auto" : text(lanes)));

  const std::filesystem::path target = std::filesystem::weakly_canonical(path);
  const std::string draft = text(target.string(), ".", getpid());
  std::ofstream file(draft);
  for (const std::string& line : lines) file << line << "\n";
  file.close();
  std::error_code error;
  if (file) std::filesystem::rename(draft, target, error);
  if (file && !error) return;
  std::filesystem::remove(draft, error);
  throw std::runtime_error(text("cannot write '", path, "'"));
}

}  // namespace avx2cuda::detail::verify
