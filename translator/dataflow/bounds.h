// Limits on the scalar integers of an Iteration.
#pragma once

#include <map>

#include "dataflow/dataflow.h"

namespace avx2cuda::dataflow {

using analysis::Range;

class Bounds {
 public:
  Range range_of(const Node& node);
  // How many of its bits can be set.
  std::int64_t ones_in(const Node& node);

 private:
  Range find_range(const Node& node);
  Range of_operator(const Node& node);
  Range of_call(const Node& node);
  std::int64_t count_ones(const Node& node);

  std::map<const Node*, Range> ranges_;
  std::map<const Node*, std::int64_t> ones_;
};

}  // namespace avx2cuda::dataflow
