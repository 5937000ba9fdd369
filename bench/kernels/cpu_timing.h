#pragma once

#include <functional>

#include "case.h"

namespace bench {

// The median wall-clock microseconds of `work`.
double time_on_host(const std::function<void()>& work);

int cpu_threads();
// Spreads slices of the work over all CPU threads.
void run_on_all_cores(const std::function<void(Slice)>& work);

}  // namespace bench
