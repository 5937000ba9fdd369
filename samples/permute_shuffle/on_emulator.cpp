#include <avx2cuda/emulator.h>

#include "permute_shuffle.h"
#include "rearrange.h"

Rearranged permute_shuffle(const std::vector<float>& a, const std::vector<float>& b) {
  Rearranged result{std::vector<float>(a.size()), std::vector<float>(a.size())};
  avx2cuda::emulator::run_groups(Octet::lanes, a.size() / 8, [&](std::uint64_t group) {
    const std::size_t i = 8 * group;
    rearrange(&a[i], &b[i], &result.reversed[i], &result.merged[i]);
  });
  return result;
}
