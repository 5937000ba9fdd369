// How far a search may read past the iteration in which its loop ends.
#pragma once

#include "schedule/footprint.h"

namespace avx2cuda::detail {

struct ReadAhead {
  std::int64_t iterations = 0;
  bool is_barred = false;    // nothing is known of the memory that it would read
  bool reads_plain = false;  // which only copies make safe: see host/search_windows.h
};

// Leaves the footprint with any step.
ReadAhead read_ahead(Footprint& footprint, Footprint::Code code, const Queue& queue,
                     Machine& machine);

}  // namespace avx2cuda::detail
