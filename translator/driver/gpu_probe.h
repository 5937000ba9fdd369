// Asks the NVIDIA driver, if there is one, which GPUs this machine has.
#pragma once

#include <string>
#include <vector>

namespace avx2cuda::driver {

// Such as `sm_90`, each once. Empty without a usable GPU.
std::vector<std::string> present_architectures();

}  // namespace avx2cuda::driver
