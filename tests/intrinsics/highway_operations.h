// Highway's operations, each under the name of the intrinsic that must give the same result.
#pragma once

#include <string>
#include <vector>

#include "intrinsics/call.h"

namespace avx2cuda::differential {

struct HighwayOperation {
  std::string intrinsic;
  int immediate = 0;
  void (*run)(const Call& call, std::uint8_t* result) = nullptr;
};

std::vector<HighwayOperation> highway_operations();

}  // namespace avx2cuda::differential
