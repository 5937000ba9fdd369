// Times one call: the port at each width, the original, and a copy of as many bytes.
#pragma once

#include "verify/call.h"
#include "verify/outcome.h"

namespace avx2cuda::detail::verify {

// Thrown at the port's first error, since after a fault even an allocation fails.
struct PortFailure {
  std::string cause;
  std::string sizes;
};

enum class Effort {
  Glance,  // one call of each width, on device memory
  Device,  // medians of those, and of the copy
  Full,    // also of the port on plain memory, and of the original
};

// A call this long is not repeated often, and not tried at larger sizes unless they are asked for.
inline constexpr double kLongMicroseconds = 100'000;

// `width=64, height=64`
std::string sizes_of(const Call& call);

Timing time_call(Call call, Effort effort);

}  // namespace avx2cuda::detail::verify
