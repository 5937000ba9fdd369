// Shows what a call did: to a profiler, and where AVX2CUDA_TRACE says.
#pragma once

#include "host/backend.h"
#include "host/repeated_copies.h"
#include "schedule/fallbacks.h"

namespace avx2cuda::detail {

// Lasts as long as the call, and reports when that ends, with an error too.
class Trace {
 public:
  Trace(Backend& backend, const char* function);
  ~Trace();
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;

  // Null if nothing is to be reported.
  Tally* tally() { return file_ < 0 ? nullptr : &tally_; }
  void note_fallbacks(const Queue& queue);
  void note_copies(const Queue& queue, const Placement& placement);

 private:
  std::string as_text() const;
  std::string as_json() const;

  Backend& backend_;
  const char* function_;
  int file_;
  Tally tally_;
  std::vector<FallenLoop> fallbacks_;
  CopyWatch copies_;
};

}  // namespace avx2cuda::detail
