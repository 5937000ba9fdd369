// Whether an iteration fills what it reads of a buffer, so that it needs nothing of earlier ones.
#pragma once

#include <optional>

#include "choose/strategy.h"

namespace avx2cuda::choose {

// The bytes from one offset up to another, which is not less.
struct Stretch {
  const Term* begin = nullptr;
  const Term* end = nullptr;
};

struct Coverage {
  std::vector<Stretch> filled{};  // All that an iteration writes.
  Footprints requirements{};      // Within an iteration. Unless they hold, none of this is true.
};

// Nothing if that is unlikely for any call. The requirements also say that the last iteration but
// one fills all that those before it do.
std::optional<Coverage> coverage_of(const Site& site, const Term* root);

// With an access for each side of a choice between pointers.
Footprints with_plain_bases(Terms& terms, const Footprints& footprints);
// The numbers of the last iteration but one, or else of the only one, and of the last.
std::array<const Term*, 2> last_two_iterations(Terms& terms, const LoopSummary& summary);

}  // namespace avx2cuda::choose
