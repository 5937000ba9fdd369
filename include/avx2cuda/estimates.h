// The rcp and rsqrt estimates, and the tables that strict math needs for them.
#pragma once

#include <avx2cuda/detail/estimate_tables.h>
#include <avx2cuda/group.h>

namespace avx2cuda {
namespace detail {

#if AVX2CUDA_GPU

// Each translation unit is a device module of its own, with its own copy. These are templates so
// that only units that use strict math have one.
template <Math Mode>
static __device__ EstimateTables device_estimate_tables;

template <Math Mode>
static bool load_estimate_tables() {
  constexpr int kRememberedDevices = 64;
  static bool loaded[kRememberedDevices];
  int device = 0;
  if (cudaGetDevice(&device) != cudaSuccess) return false;
  const bool remembered = device < kRememberedDevices;
  if (remembered && __atomic_load_n(&loaded[device], __ATOMIC_ACQUIRE)) return true;
  const EstimateTables* tables = host_estimate_tables();
  if (tables == nullptr) return false;

  // A private stream and the relaxed mode keep the copy out of any capture that is in progress.
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  if (cudaThreadExchangeStreamCaptureMode(&mode) != cudaSuccess) return false;
  cudaStream_t stream = nullptr;
  bool done = cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess;
  if (done) {
    done = cudaMemcpyToSymbolAsync(device_estimate_tables<Mode>, tables, sizeof *tables, 0,
                                   cudaMemcpyHostToDevice, stream) == cudaSuccess &&
           cudaStreamSynchronize(stream) == cudaSuccess;
    cudaStreamDestroy(stream);
  }
  cudaThreadExchangeStreamCaptureMode(&mode);
  if (done && remembered) __atomic_store_n(&loaded[device], true, __ATOMIC_RELEASE);
  return done;
}

#else

template <Math Mode>
inline EstimateTables device_estimate_tables;

template <Math Mode>
bool load_estimate_tables() {
  static const bool loaded = [] {
    const EstimateTables* tables = host_estimate_tables();
    if (tables != nullptr) device_estimate_tables<Mode> = *tables;
    return tables != nullptr;
  }();
  return loaded;
}

#endif

AVX2CUDA_DEVICE Word loaded_entry(Word entry) {
  if (entry == 0) {
    fail(
        "strict rcp and rsqrt need avx2cuda::prepare_math<Math::Strict>() to have succeeded before "
        "the launch");
  }
  return entry;
}

}  // namespace detail

// Call on the host before launching code of this math mode: from the translation unit that holds
// the kernel, with its device current. Cheap when repeated, and allowed during stream capture.
// False if a CUDA call failed or the host CPU's estimates do not fit the tables.
template <Math Mode>
static bool prepare_math() {
  if constexpr (Mode == Math::Strict)
    return detail::load_estimate_tables<Mode>();
  else
    return true;
}

namespace fp {

template <class G>
AVX2CUDA_DEVICE float rcp(float x) {
  if constexpr (G::math == Math::Strict) {
    const Word bits = detail::to_bits(x);
    const Word entry = detail::device_estimate_tables<G::math>.rcp[detail::rcp_index(bits)];
    return detail::bit_cast<float>(detail::model_rcp(bits, detail::loaded_entry(entry)));
  } else {
    return detail::machine::approximate_rcp(x);
  }
}

template <class G>
AVX2CUDA_DEVICE float rsqrt(float x) {
  if constexpr (G::math == Math::Strict) {
    const Word bits = detail::to_bits(x);
    const Word entry = detail::device_estimate_tables<G::math>.rsqrt[detail::rsqrt_index(bits)];
    return detail::bit_cast<float>(detail::model_rsqrt(bits, detail::loaded_entry(entry)));
  } else {
    return detail::machine::approximate_rsqrt(x);
  }
}

}  // namespace fp
}  // namespace avx2cuda
