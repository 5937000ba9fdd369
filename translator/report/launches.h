// How often a call launches each parallel loop, and what makes it fall back.
#pragma once

#include <map>
#include <set>

#include "outline/port.h"

namespace avx2cuda::report {

class Launches {
 public:
  explicit Launches(const outline::Port& port);

  [[nodiscard]] const outline::Settings& settings(const choose::ParallelLoop& loop) const {
    return kernel(loop).settings.value();
  }
  // Its own, and not that of a fusion.
  [[nodiscard]] const outline::Kernel& kernel(const choose::ParallelLoop& loop) const {
    return *loops_.at(&loop).kernel;
  }
  [[nodiscard]] std::string times(const choose::ParallelLoop& loop) const;
  [[nodiscard]] std::vector<std::string> fallback_causes(const choose::ParallelLoop& loop) const;

 private:
  struct Launched {
    const choose::Step* step = nullptr;
    const outline::Kernel* kernel = nullptr;
    std::vector<unsigned> rounds{};  // The lines of the host's loops around it.
  };

  void add(const outline::Port& port, const std::vector<choose::Step>& steps,
           const std::vector<unsigned>& rounds);

  const choose::Schedule& schedule_;
  std::map<const choose::ParallelLoop*, Launched> loops_;
  std::multimap<unsigned, const analysis::Footprint*> requirements_;  // Outside steps, by line.
  std::set<std::pair<unsigned, unsigned>> repeated_;  // Where the host's loops begin.
};

}  // namespace avx2cuda::report
