#include "host/cuda_errors.h"

#include <string>

namespace avx2cuda::detail {
namespace {

std::string version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

std::string architecture_remedy() {
  int device = 0;
  int major = 0;
  int minor = 0;
  if (cudaGetDevice(&device) != cudaSuccess ||
      cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device) != cudaSuccess ||
      cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device) != cudaSuccess) {
    return "rebuild with --arch sm_NN";
  }
  const std::string name = "sm_" + std::to_string(major) + std::to_string(minor);
  return major < 7 ? "it is " + name + ", and ports need sm_70" : "rebuild with --arch " + name;
}

}  // namespace

Failure explain(cudaError_t error, int driver_version) {
  const auto failure = [&](avx2cuda_status status, const std::string& cause) {
    return Failure{status, "", cause + " (" + cudaGetErrorName(error) + ")",
                   error == cudaErrorIllegalAddress};
  };
  const std::string no_gpu_remedy = "; to run without one, build with --backend emulator";
  switch (error) {
    case cudaErrorInsufficientDriver:
    case cudaErrorCallRequiresNewerDriver:
    case cudaErrorUnsupportedPtxVersion:
    case cudaErrorStubLibrary:
      if (driver_version == 0 || error == cudaErrorStubLibrary) {
        return failure(AVX2CUDA_ERROR_NO_GPU,
                       "no GPU: no NVIDIA driver is installed" + no_gpu_remedy);
      }
      return failure(AVX2CUDA_ERROR_OLD_DRIVER, "the NVIDIA driver is too old: it supports CUDA " +
                                                    version_text(driver_version) +
                                                    ", and this code was built with CUDA " +
                                                    version_text(CUDART_VERSION));
    case cudaErrorNoDevice:
    case cudaErrorDevicesUnavailable:
      return failure(AVX2CUDA_ERROR_NO_GPU,
                     "no GPU is present, free and in CUDA_VISIBLE_DEVICES" + no_gpu_remedy);
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
      return failure(
          AVX2CUDA_ERROR_WRONG_ARCHITECTURE,
          "the code was not built for this GPU's architecture; " + architecture_remedy());
    case cudaErrorMemoryAllocation:
      return failure(AVX2CUDA_ERROR_OUT_OF_MEMORY, "the GPU is out of memory");
    case cudaErrorIllegalAddress:
    case cudaErrorMisalignedAddress:
    case cudaErrorInvalidAddressSpace:
    case cudaErrorIllegalInstruction:
    case cudaErrorHardwareStackError:
    case cudaErrorInvalidPc:
    case cudaErrorLaunchFailure:
    case cudaErrorLaunchTimeout:
    case cudaErrorAssert:
      return failure(AVX2CUDA_ERROR_KERNEL_FAULT,
                     std::string("a kernel of this call or of an earlier one faulted: ") +
                         cudaGetErrorString(error) + "; the process cannot use this GPU again");
    case cudaErrorInitializationError:
      return failure(AVX2CUDA_ERROR_RUNTIME,
                     "CUDA cannot start, as in the child of a process that used it before fork");
    case cudaErrorCudartUnloading:
      return failure(AVX2CUDA_ERROR_RUNTIME,
                     "CUDA has shut down, as the program is exiting. To keep it for a static "
                     "object's destructor, call avx2cuda_backend_available in the constructor");
    default:
      return failure(AVX2CUDA_ERROR_RUNTIME,
                     std::string("CUDA failed: ") + cudaGetErrorString(error));
  }
}

void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  int driver_version = 0;
  cudaDriverGetVersion(&driver_version);
  Failure failure = explain(error, driver_version);
  cudaGetLastError();
  throw std::move(failure);
}

bool succeeded(cudaError_t error) {
  if (error != cudaSuccess) cudaGetLastError();
  return error == cudaSuccess;
}

}  // namespace avx2cuda::detail
