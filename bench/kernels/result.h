#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "case.h"

namespace bench {

// All times are in microseconds.
struct NamedTime {
  std::string name;
  double time;
};

struct HostTimes {
  double avx_one_core, avx_all_cores;
  std::optional<double> highway_one_core, highway_all_cores;
  double port_pageable, port_pinned;  // The auto port, with its transfers.
};

struct Result {
  const Case* of = nullptr;
  double copy = 0;
  std::array<double, VariantCount> ports{};
  std::vector<NamedTime> baselines;
  // The strict port under each condition that was asked for, if it applies to the case.
  std::vector<std::optional<double>> conditions;
  HostTimes host{};
  double avx_ulps = 0;
  std::array<double, VariantCount> ulps{};
  std::vector<std::string> wrong;  // The implementations whose output failed its check.

  double time_of(const std::string& name) const {
    if (name == kCopy) return copy;
    if (name == kBest) return best_baseline().time;
    const auto found = std::ranges::find(baselines, name, &NamedTime::name);
    if (found == baselines.end()) throw std::logic_error("no baseline is called " + name);
    return found->time;
  }
  const NamedTime& best_baseline() const {
    return *std::ranges::min_element(baselines, {}, &NamedTime::time);
  }
  double best_fixed_width() const { return *std::min_element(&ports[Lanes8], &ports[Auto]); }
};

}  // namespace bench
