// The samples that have every port, in one file, so that they translate and compile once.
#include "all_samples.h"

#include "arithmetic_samples.cpp"
#include "dot/dot.cpp"
#include "inverse4x4/inverse.cpp"
#include "saturating_multiply/saturating_multiply.cpp"
#include "series/series.cpp"
#include "sine_grid/sine_grid.cpp"
#include "soft_threshold/soft_threshold.cpp"
#include "stencil/stencil.cpp"
#include "transpose/transpose.cpp"
