#include <avx2cuda/port/box.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace avx2cuda {
namespace {

Reach in_all_iterations(const Box& box, Reach reach) {
  for (int level = 0; level < 3; ++level) {
    reach.first += reach.strides[level] * box.first[level];
    reach = reach.over(reach.strides[level], box.size[level]);
  }
  return reach;
}

bool do_not_meet(const Reach& a, const Reach& b) {
  const auto gap = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(b.first) -
                                             reinterpret_cast<std::uintptr_t>(a.first));
  return a.bytes == 0 || b.bytes == 0 || gap >= a.bytes || -gap >= b.bytes;
}

bool are_apart(const Box& box, const Reach& a, const Reach& b) {
  return std::ranges::equal(a.strides, b.strides)
             ? do_not_meet(a, b)
             : do_not_meet(in_all_iterations(box, a), in_all_iterations(box, b));
}

}  // namespace

bool are_apart(const Box& box, std::initializer_list<Reach> all) {
  for (const Reach* a = all.begin(); a != all.end(); ++a) {
    if (!std::all_of(a + 1, all.end(), [&](const Reach& b) { return are_apart(box, *a, b); }))
      return false;
  }
  return true;
}

bool are_apart_or_in_step(const Box& box, const Reach& a, const Reach& b) {
  return are_apart(box, a, b) || (a.first == b.first && std::ranges::equal(a.strides, b.strides));
}

bool detail::wants_blocks(bool pays) {
  const char* value = std::getenv("AVX2CUDA_REUSE");
  const std::string_view wish = value != nullptr ? value : "";
  if (wish.empty() || wish == "auto") return pays;
  if (wish == "always" || wish == "never") return wish == "always";
  throw std::runtime_error("AVX2CUDA_REUSE is '" + std::string(wish) +
                           "', and must be auto, always or never");
}

}  // namespace avx2cuda
