// How a nest can still be spread when only the iterations of its outermost loop meet.
#pragma once

#include <optional>
#include <span>

#include "schedule/dependence.h"

namespace avx2cuda::detail {

// Nothing if one group would do as well. `site` has learnt what the step launches.
std::optional<Order> order_for(std::span<const Access> accesses, const LaunchSite& site,
                               bool has_strays);

}  // namespace avx2cuda::detail
