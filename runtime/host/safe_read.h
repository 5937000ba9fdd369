// Reading host memory that may not be there. The kernel does the reading, so a missing page causes
// no fault, and bytes past a buffer's end do not upset a sanitizer.
#pragma once

#include "host/pages.h"

namespace avx2cuda::detail {

// Copies the readable pages of the range and skips the others. True if all were readable.
bool safe_read(std::byte* to, Range from);

bool is_readable(Address address);

// The part of `range` that is reached from `anchor` without crossing an unreadable page.
Range readable_around(Address anchor, Range range);

}  // namespace avx2cuda::detail
