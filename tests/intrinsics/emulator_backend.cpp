#include <stdexcept>

#include "intrinsics/backend.h"

namespace avx2cuda::differential {

bool backend_is_present() { return true; }

void run_on_backend(int variant, const Batch& batch) {
  if (!find_launch(variant)(variant, batch)) throw std::runtime_error("prepare_math failed");
}

}  // namespace avx2cuda::differential
