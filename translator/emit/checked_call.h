// The call in an entry point of `--checked`. See <avx2cuda/port/checked.h>.
#pragma once

#include "emit/context.h"

namespace avx2cuda::emit {

// `original` and `port` are expressions of one type, and `arguments` those of the entry's function.
// `prepare` takes the imports among them.
std::string checked_call(const ir::Entry& entry, const std::vector<std::string>& arguments,
                         const std::string& prepare, const std::string& original,
                         const std::string& port);

}  // namespace avx2cuda::emit
