// Joins the innermost loops of several kernels into one.
#pragma once

#include <optional>

#include "ir/program.h"
#include "outline/port.h"

namespace avx2cuda::fuse {

using analysis::Footprint, analysis::Footprints, analysis::Term, analysis::TermList;

// A kernel's innermost loop.
struct Pass {
  std::size_t kernel = 0;
  const Term* count = nullptr;
  Footprints footprints{};  // Of one iteration.
};

struct Joined {
  const Term* count = nullptr;
  std::vector<std::int64_t> ratios{};  // How many iterations of each pass one of the whole has.
  Footprints requirements{};
  Footprints footprints{};
};

// Whether its iterations are straight code that leaves nothing in the frame.
bool can_be_fused(const outline::Kernel& kernel);
bool stores_in_frame(const outline::Kernel& kernel);

// Nothing unless each pass has a buffer in common with another, and a call is likely to find
// the iterations of the whole independent.
std::optional<Joined> join(const outline::Port& port, const std::vector<Pass>& passes);

// Adds it to the port, and gives its number.
std::size_t add_kernel(ir::Program& program, outline::Port& port, const std::vector<Pass>& passes,
                       const Joined& joined);

}  // namespace avx2cuda::fuse
