// Runs a search in chunks that grow, so that an early exit costs little. A copy of plain memory
// skips the pages that are not there, so no chunk can fault.
#pragma once

#include <functional>

#include "host/workspace.h"

namespace avx2cuda::detail {

// The call's queue holds only that step. `found` waits, and gives the result of the last chunk.
void search_in_windows(const Call& call, const LaunchRequest& request, Station& station, Crew& crew,
                       const std::function<std::int64_t()>& found);

}  // namespace avx2cuda::detail
