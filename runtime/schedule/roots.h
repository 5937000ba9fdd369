// Gives a pointer that the host reads the same root each time, so that rounds add none.
#pragma once

#include <unordered_map>

#include "schedule/queue.h"

namespace avx2cuda::detail {

class PeekedRoots {
 public:
  void clear() { known_.clear(); }

  int find_or_add(std::vector<Root>& roots, const char* name, const Root::Origin& origin,
                  std::uintptr_t address) {
    // Most calls have a few roots, and must not allocate.
    constexpr std::size_t kFew = 32;
    const auto is_same = [&](const Root& root) {
      return root.origin == origin && root.address == address;
    };
    for (std::size_t index = 0; index < std::min(roots.size(), kFew); ++index) {
      if (is_same(roots[index])) return static_cast<int>(index);
    }
    const int next = static_cast<int>(roots.size());
    if (roots.size() >= kFew) {
      const auto [first, last] = known_.equal_range(origin.location);
      for (auto known = first; known != last; ++known) {
        if (is_same(roots[known->second])) return known->second;
      }
      known_.emplace(origin.location, next);
    }
    roots.push_back({.name = name, .address = address, .origin = origin, .object = next});
    return next;
  }

 private:
  std::unordered_multimap<std::int64_t, int> known_;  // by location
};

}  // namespace avx2cuda::detail
