// Runs a call that has host data: in one piece, or step by step in chunks.
#pragma once

#include "host/crew.h"

namespace avx2cuda::detail {

// `request` names the scratch and the result. Returns when the results are in the user's memory.
void run_staged(const Call& call, const LaunchRequest& request, Station& own, Crew& crew);

}  // namespace avx2cuda::detail
