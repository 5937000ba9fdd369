// Finds the buffers that call after call copies, for the trace.
#pragma once

#include <string>
#include <vector>

#include "host/placement.h"

namespace avx2cuda::detail {

struct RepeatedCopy {
  std::string argument;
  std::int64_t bytes = 0;
  std::int64_t calls = 0;
};

// Lasts as long as a call.
class CopyWatch {
 public:
  void note(const Queue& queue, const Placement& placement);
  // Counts this call, and gives the arguments that enough earlier calls have copied too.
  std::vector<RepeatedCopy> conclude() const;

 private:
  struct Copied {
    const char* argument = nullptr;
    Range bytes;
  };

  std::vector<Copied> roots_;
};

}  // namespace avx2cuda::detail
