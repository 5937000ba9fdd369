// Rewrites an iteration on the assumption that it does not leave its loop.
#pragma once

#include <optional>

#include "ir/builder.h"

namespace avx2cuda::wrap {

// The test, the body and the step, without the code that leads out. Where the assumption fails, it
// clears `goes_on`, if there is one, and runs on.
std::optional<ir::Statements> without_exits(ir::Builder& make, const ir::Stmt& loop,
                                            const ir::Variable* goes_on);

// The labels outside the loop that it jumps to.
ir::Statements exit_labels(ir::Builder& make, const ir::Stmt& loop);

}  // namespace avx2cuda::wrap
