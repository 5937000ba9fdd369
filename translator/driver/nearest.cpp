#include "driver/nearest.h"

#include <llvm/ADT/StringRef.h>

namespace avx2cuda::driver {

std::string did_you_mean(const std::string& typed, llvm::ArrayRef<std::string> candidates) {
  const llvm::StringRef wanted = typed;
  std::size_t best_distance = wanted.size() / 2 + 2;
  const std::string* best = nullptr;
  for (const std::string& candidate : candidates) {
    // The user may have left out the namespaces and the template arguments.
    const llvm::StringRef bare = llvm::StringRef(candidate).split('<').first;
    for (const llvm::StringRef form :
         {llvm::StringRef(candidate), bare, bare.rsplit("::").second}) {
      if (form.empty()) continue;
      std::size_t distance = wanted.edit_distance_insensitive(form);
      if (form.contains(wanted) && wanted.size() >= 4)
        distance = std::min<std::size_t>(distance, 3);
      if (distance < best_distance) {
        best_distance = distance;
        best = &candidate;
      }
    }
  }
  return best == nullptr ? "" : "; did you mean '" + *best + "'?";
}

}  // namespace avx2cuda::driver
