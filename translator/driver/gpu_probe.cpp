#include "driver/gpu_probe.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/DynamicLibrary.h>

namespace avx2cuda::driver {

// The driver is loaded by hand, so that the translator builds and runs without CUDA.
std::vector<std::string> present_architectures() {
  constexpr int kMajorVersion = 75;  // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR
  constexpr int kMinorVersion = 76;
  auto driver = llvm::sys::DynamicLibrary::getPermanentLibrary("libcuda.so.1");
  if (!driver.isValid()) return {};
  const auto succeeds = [&]<class... Arguments>(const char* name, Arguments... arguments) {
    void* function = driver.getAddressOfSymbol(name);
    return function != nullptr &&
           reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
  };
  int count = 0;
  if (!succeeds("cuInit", 0U) || !succeeds("cuDeviceGetCount", &count)) return {};
  std::vector<std::string> architectures;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int device = 0;
    int major = 0;
    int minor = 0;
    if (succeeds("cuDeviceGet", &device, ordinal) &&
        succeeds("cuDeviceGetAttribute", &major, kMajorVersion, device) &&
        succeeds("cuDeviceGetAttribute", &minor, kMinorVersion, device)) {
      const std::string name = "sm_" + std::to_string(major) + std::to_string(minor);
      if (!llvm::is_contained(architectures, name)) architectures.push_back(name);
    }
  }
  return architectures;
}

}  // namespace avx2cuda::driver
