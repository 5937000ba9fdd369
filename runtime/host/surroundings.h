// The last resort for plain memory of unknown extent.
#pragma once

#include "host/backend.h"

namespace avx2cuda::detail {

// No object spans an unreadable page, so the readable memory around a pointer holds all that it
// reaches. This makes that the extent of each such root, unless it is too much to copy.
void cover_surroundings(Backend& backend, Queue& queue);

}  // namespace avx2cuda::detail
