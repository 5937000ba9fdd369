// Peels the first row off a loop whose rows test whether they are the first.
#pragma once

#include "choose/strategy.h"

namespace avx2cuda::choose {

// The other rows, without those tests and with their inner loops inlined. If there are such tests,
// one group runs the first row on the way there. Throws dataflow::Declined.
Site with_rows_alike(const Site& site);

}  // namespace avx2cuda::choose
