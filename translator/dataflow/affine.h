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
std::optional<Affine> affine_form(Terms& terms, const Term* term, unsigned depths);

}  // namespace avx2cuda::dataflow
