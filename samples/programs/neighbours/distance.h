#pragma once

#include <cstddef>

namespace neighbours {

float squared_distance(const float* a, const float* b, std::size_t dim);

}  // namespace neighbours
