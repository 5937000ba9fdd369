// A vector in memory that ports can reach without knowing its extent.
#pragma once

#include <avx2cuda/host.h>

#include <cstddef>
#include <vector>

namespace avx2cuda::test {

template <class T>
struct ReachableAllocator {
  using value_type = T;

  T* allocate(std::size_t count) { return static_cast<T*>(avx2cuda_alloc(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t /*count*/) { avx2cuda_free(memory); }
  bool operator==(const ReachableAllocator&) const = default;
};

template <class T>
using ReachableVector = std::vector<T, ReachableAllocator<T>>;

}  // namespace avx2cuda::test
