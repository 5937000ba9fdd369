// Makes a port follow the calling thread's MXCSR.
//
// A body whose results depend on it is a template over Math. Under any but the default modes, its
// Math::Modal instance is launched instead.
#pragma once

#include <avx2cuda/estimates.h>
#include <avx2cuda/float_ops.h>
#include <avx2cuda/port/callers_mxcsr.h>

#include <cfenv>
#include <stdexcept>

namespace avx2cuda::detail {

// What ported code can read and set of the floating-point environment.
#ifdef __x86_64__

inline unsigned callers_x87_rounding() { return static_cast<unsigned>(std::fegetround()); }

// Leaves the calling thread with the modes that the original would.
struct ModesOnReturn {
  ~ModesOnReturn() {
    const mxcsr::Modes modes = change.applied_to({callers_mxcsr(), callers_x87_rounding()});
    std::fesetround(static_cast<int>(modes.x87));
    __asm__ volatile("ldmxcsr %0" : : "m"(modes.mxcsr));
  }

  mxcsr::ModeChange change;
};

#else

inline unsigned callers_x87_rounding() { return 0; }

struct ModesOnReturn {
  mxcsr::ModeChange change;
};

#endif

inline namespace AVX2CUDA_BACKEND {

// Only the members that Body has are ever instantiated.
template <class Body>
struct InMode : Body {
  template <class... Operands>
  AVX2CUDA_DEVICE void operator()(Operands&&... operands) const {
    fp::use_mxcsr(callers_modes);
    Body::operator()(operands...);
  }

  AVX2CUDA_DEVICE auto identity() const {
    fp::use_mxcsr(callers_modes);
    return Body::identity();
  }

  template <class Partial>
  AVX2CUDA_DEVICE Partial combine(const Partial& earlier, const Partial& later) const {
    fp::use_mxcsr(callers_modes);
    return Body::combine(earlier, later);
  }

  unsigned callers_modes;
};

// A body that reaches rcp or rsqrt says so with `static constexpr bool uses_estimates`.
template <class Body, class = void>
inline constexpr bool kUsesEstimates = false;
template <class Body>
inline constexpr bool kUsesEstimates<Body, std::enable_if_t<Body::uses_estimates>> = true;

template <class Body, Math Mode = Body::G::math>
void prepare_estimates() {
  if constexpr (kUsesEstimates<Body>) {
    if (!prepare_math<Mode>()) {
      throw std::runtime_error(
          host_estimate_tables() != nullptr
              ? "cannot copy the tables for rcp and rsqrt to the GPU"
              : "this CPU's rcp and rsqrt estimates do not fit the port's tables; translate with "
                "--math precise");
    }
  }
}

template <class Body, class Launch>
void with_estimates(const Body& body, const Launch& launch) {
  prepare_estimates<Body>();
  launch(body);
}

// Fast math leaves denormals open anyway.
inline bool needs_modal_instance(Math math, unsigned modes) {
  return (math == Math::Fast ? modes & mxcsr::kRounding : modes) != 0;
}

// Calls `launch` with the body, or with what stands for it under the caller's modes.
template <class Body, class Launch>
void in_callers_mode(const Body& body, const Launch& launch) {
  with_estimates(body, launch);
}

template <template <Math> class Body, Math Mode, class Launch>
void in_callers_mode(const Body<Mode>& body, const Launch& launch) {
  const unsigned modes = callers_mxcsr() & mxcsr::kModes;
  if (!needs_modal_instance(Mode, modes)) return with_estimates(body, launch);
  using Modal = Body<Math::Modal>;
  with_estimates(InMode<Modal>{detail::bit_cast<Modal>(body), modes}, launch);
}

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda::detail
