// What programmers' names say about an input. They are only hints: a wrong one costs coverage.
#pragma once

#include <string>

#include "verify/model.h"

namespace avx2cuda::detail::verify {

// These read the last component of a path.
Role role_by_name(const std::string& path);
bool is_index_name(const std::string& path);
bool is_end_name(const std::string& path);

}  // namespace avx2cuda::detail::verify
