// Copies between the user's memory and a bounce buffer. With every core at it, they beat memcpy.
#pragma once

#include <cstddef>
#include <cstdint>

namespace avx2cuda::detail {

// Leaves the bytes in the cache, where the GPU's copy finds them.
void copy_into_cache(std::byte* to, const std::byte* from, std::int64_t bytes);

// Writes a large destination without first reading it into the cache.
void copy_past_cache(std::byte* to, const std::byte* from, std::int64_t bytes);

}  // namespace avx2cuda::detail
