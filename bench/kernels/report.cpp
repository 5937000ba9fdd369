#include "report.h"

#include <cmath>
#include <cstdio>

#include "cpu_timing.h"

namespace bench {
namespace {

constexpr double kAutoLimit = 1.05;
constexpr double kMeanLimit = 1.0;
constexpr double kStrictMeanLimit = 1.05;
constexpr double kStrictWorstLimit = 1.15;

using Ratio = double (*)(const Result&);

double strict_time(const Result& result) { return result.ports[result.of->strict()]; }
double strict_ratio(const Result& result) { return strict_time(result) / result.ports[Precise]; }

std::vector<Result> those_with(Variant variant, std::vector<Result> results) {
  std::erase_if(results, [=](const Result& result) { return !result.of->has(variant); });
  return results;
}

void print_cell(std::optional<double> value, int decimals, double unit = 1) {
  if (value) {
    std::printf(" %.*f |", decimals, *value / unit);
  } else {
    std::printf(" – |");
  }
}

std::optional<double> port_time(const Result& result, Variant variant) {
  return result.of->has(variant) ? std::optional(result.ports[variant]) : std::nullopt;
}

void start_table(const std::string& title, const std::vector<std::string>& columns) {
  std::printf("\n### %s\n\n|", title.c_str());
  for (const std::string& column : columns) std::printf(" %s |", column.c_str());
  std::printf("\n|");
  for (std::size_t i = 0; i < columns.size(); ++i) std::printf(" --- |");
  std::printf("\n");
}

void print_widths(const std::vector<Result>& results) {
  std::vector<Variant> variants;
  std::vector<std::string> columns = {"Kernel", "Size"};
  for (int variant = 0; variant < VariantCount; ++variant) {
    if (those_with(Variant(variant), results).empty()) continue;
    variants.push_back(Variant(variant));
    columns.emplace_back(kVariantNames[variant]);
  }
  columns.emplace_back("Device copy");
  start_table("Group widths and math modes (µs, data on the device)", columns);
  for (const Result& result : results) {
    std::printf("| %s | %s |", result.of->name.c_str(), result.of->size.c_str());
    for (const Variant variant : variants) print_cell(port_time(result, variant), 1);
    std::printf(" %.1f |\n", result.copy);
  }
}

void print_baselines(const std::vector<Result>& results) {
  start_table("Hand-written CUDA and cuBLAS (µs)", {"Kernel", "auto", "Baselines", "auto / best"});
  for (const Result& result : results) {
    std::printf("| %s | %.1f |", result.of->name.c_str(), result.ports[Auto]);
    const char* separator = "";
    for (const NamedTime& baseline : result.baselines) {
      std::printf("%s %s: %.1f", separator, baseline.name.c_str(), baseline.time);
      separator = ";";
    }
    std::printf(" | %.2f |\n", result.ports[Auto] / result.best_baseline().time);
  }
}

void print_ulps(const std::vector<Result>& results) {
  const auto has_formula = [](const Result& result) { return result.of->formula != Formula::None; };
  if (std::ranges::none_of(results, has_formula)) return;
  start_table("Worst error against speed", {"Kernel", "AVX", "precise", "strict", "fast"});
  for (const Result& result : results) {
    if (!has_formula(result)) continue;
    std::printf("| %s | %.2f ULP |", result.of->name.c_str(), result.avx_ulps);
    for (const Variant variant : {Precise, Strict, Fast}) {
      std::printf(" %.2f ULP, %.1f µs |", result.ulps[variant], result.ports[variant]);
    }
    std::printf("\n");
  }
}

struct Tally {
  int met = 0, missed = 0;

  void print_row(const std::string& kernel, const std::string& ratio, double measured,
                 double limit) {
    const bool is_met = measured <= limit;
    ++(is_met ? met : missed);
    std::printf("| %s | %s | %.3f | %.2f | %s |\n", kernel.c_str(), ratio.c_str(), measured, limit,
                is_met ? "met" : "**missed**");
  }

  void print_mean(const std::vector<Result>& results, const std::string& name, Ratio ratio,
                  double limit) {
    if (results.empty()) return;
    double log_sum = 0;
    for (const Result& result : results) log_sum += std::log(ratio(result));
    print_row("geometric mean", name, std::exp(log_sum / static_cast<double>(results.size())),
              limit);
  }

  // For a target that every kernel has. The worst one, and any that miss it, get a row.
  void print_worst(const std::vector<Result>& results, const std::string& name, Ratio ratio,
                   double limit) {
    if (results.empty()) return;
    const Result& worst = *std::ranges::max_element(results, {}, ratio);
    for (const Result& result : results) {
      if (&result != &worst && ratio(result) <= limit) continue;
      print_row(&result == &worst ? "worst of all: " + result.of->name : result.of->name, name,
                ratio(result), limit);
    }
  }
};

void print_speed_targets(const std::vector<Result>& results, Tally& tally) {
  for (const Result& result : results) {
    for (const Target& target : result.of->targets) {
      tally.print_row(result.of->name, kVariantNames[target.variant] + (" / " + target.against),
                      result.ports[target.variant] / result.time_of(target.against), target.limit);
    }
  }
  const auto baseline_ratio = [](const Result& result) {
    return result.ports[Auto] / result.best_baseline().time;
  };
  tally.print_mean(results, "auto / best baseline", baseline_ratio, kMeanLimit);
  const auto width_ratio = [](const Result& result) {
    return result.ports[Auto] / result.best_fixed_width();
  };
  tally.print_worst(those_with(Lanes8, results), "auto / best fixed width", width_ratio,
                    kAutoLimit);
}

}  // namespace

void print_device_tables(const std::vector<Result>& results) {
  print_widths(results);
  print_baselines(results);
  print_ulps(results);
}

void print_host_table(const std::vector<Result>& results) {
  const std::string all = std::to_string(cpu_threads()) + " threads";
  start_table("The CPU, and the port with its transfers (ms)",
              {"Kernel", "AVX2, 1 thread", "AVX2, " + all, "Highway, 1 thread", "Highway, " + all,
               "Port, pageable", "Port, pinned", "Port, on the device"});
  for (const Result& result : results) {
    const HostTimes& host = result.host;
    std::printf("| %s |", result.of->name.c_str());
    const std::optional<double> times[] = {host.avx_one_core,     host.avx_all_cores,
                                           host.highway_one_core, host.highway_all_cores,
                                           host.port_pageable,    host.port_pinned};
    for (const std::optional<double>& time : times) print_cell(time, 1, 1e3);
    std::printf(" %.3f |\n", result.ports[Auto] / 1e3);
  }
}

void print_math_table(const std::vector<Result>& results,
                      const std::vector<Condition>& conditions) {
  if (conditions.empty() && those_with(Precise, results).empty()) return;
  std::vector<std::string> columns = {"Kernel", "precise", "strict", "strict / precise"};
  for (const Condition& condition : conditions)
    columns.push_back(condition.name + std::string(" / strict"));
  start_table("The cost of strict math (µs, and ratios)", columns);
  for (const Result& result : results) {
    std::printf("| %s |", result.of->name.c_str());
    print_cell(port_time(result, Precise), 1);
    print_cell(strict_time(result), 1);
    print_cell(result.of->has(Precise) ? std::optional(strict_ratio(result)) : std::nullopt, 2);
    for (const std::optional<double>& time : result.conditions) {
      print_cell(time, 2, strict_time(result));
    }
    std::printf("\n");
  }
}

void print_targets(const std::vector<Result>& results, bool math_only) {
  start_table("Targets", {"Kernel", "Ratio of times", "Measured", "At most", "Verdict"});
  Tally tally;
  if (!math_only) print_speed_targets(results, tally);
  const std::vector<Result> in_both_modes = those_with(Precise, results);
  tally.print_mean(in_both_modes, "strict / precise", strict_ratio, kStrictMeanLimit);
  tally.print_worst(in_both_modes, "strict / precise", strict_ratio, kStrictWorstLimit);
  std::printf("\n%d met, %d missed.\n", tally.met, tally.missed);
}

bool print_checks(const std::vector<Result>& results) {
  bool correct = true;
  for (const Result& result : results) {
    for (const std::string& name : result.wrong) {
      std::printf("WRONG RESULT: %s: %s\n", result.of->name.c_str(), name.c_str());
      correct = false;
    }
  }
  if (correct) std::printf("Every result passed its check against the AVX original.\n");
  return correct;
}

}  // namespace bench
