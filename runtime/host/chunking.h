// How a step is cut into chunks that cross the bus and run independently.
#pragma once

#include "host/layout.h"

namespace avx2cuda::detail {

struct Chunking {
  std::int64_t step_bytes = 0;  // of host data, if the step ran in one piece
  std::int64_t chunks = 1;
  std::int64_t iterations = 0;  // of each chunk but the last
  std::int64_t bytes = 0;       // of a typical chunk
  int members = 1;              // threads that work on chunks at once
  bool is_faster = false;       // than all threads copying in, one launch, and all copying out
};

// The chunks in flight hold about `limit` bytes at most. Measures with `layout`.
Chunking cut_step(const Call& call, int step, std::int64_t limit, Layout& layout);

}  // namespace avx2cuda::detail
