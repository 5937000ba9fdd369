// Terms that move by a fixed stride with each counter.
#pragma once

#include <optional>
#include <vector>

#include "dataflow/dataflow.h"

namespace avx2cuda::dataflow {

struct Affine {
  const Term* start = nullptr;  // Where all counters are 0.
  TermList strides{};           // By depth.
};

// Of an integer or a pointer, in the first so many counters. Nothing if it has no such form.
// A counter of laps stays in `start`.
std::optional<Affine> affine_form(Terms& terms, const Term* term, unsigned depths);

// The same, but in a nest of three levels the outermost counter may stay in `start`, as when
// several heads share their keys. A block must then keep to one iteration of that level.
std::optional<Affine> affine_in_plane(Terms& terms, const Term* term, unsigned depths,
                                      unsigned rank);

}  // namespace avx2cuda::dataflow
