// Runs an original in a child process, so that it leaves no trace.
#pragma once

#include <map>
#include <string>

#include "checked/recording.h"
#include "host/backend.h"

namespace avx2cuda::detail {

struct OriginalRun {
  std::string obstacle;  // Why it has not come to its end, if so.
  bool has_thrown = false;
  std::map<Address, WrittenPage> written;
  std::vector<Range> read_in_mirrors;
};

// The second run finds other addresses in the heap, and other bytes in what it has not set.
OriginalRun run_original(Backend& backend, const CheckedCall& call, SideOfCall original,
                         void* result, bool is_second);

// Of any kind of memory, as a port would find it. False if there is none.
bool read_anywhere(Backend& backend, std::byte* to, Range from);

}  // namespace avx2cuda::detail
