#include "intrinsics/backend.h"

#include <sys/mman.h>

#include <cerrno>
#include <system_error>
#include <unordered_map>

namespace avx2cuda::differential {
namespace {

std::unordered_map<int, Launch>& launches() {
  static std::unordered_map<int, Launch> by_variant;
  return by_variant;
}

std::uint8_t* map_guarded_memory() {
  void* pages = mmap(nullptr, 3 * kMemoryBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  std::uint8_t* middle = static_cast<std::uint8_t*>(pages) + kMemoryBytes;
  if (mprotect(middle, kMemoryBytes, PROT_READ | PROT_WRITE) != 0) {
    throw std::system_error(errno, std::generic_category(), "mprotect");
  }
  return middle;
}

}  // namespace

bool register_variants(Launch launch, std::initializer_list<int> variants) {
  for (const int variant : variants) launches()[variant] = launch;
  return true;
}

Launch find_launch(int variant) {
  const auto found = launches().find(variant);
  return found == launches().end() ? nullptr : found->second;
}

std::uint8_t* guarded_memory() {
  static std::uint8_t* const memory = map_guarded_memory();
  return memory;
}

}  // namespace avx2cuda::differential
