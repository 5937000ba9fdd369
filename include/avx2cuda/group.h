// A group of adjacent threads that together play one x86 core.
#pragma once

#include <avx2cuda/config.h>

#if AVX2CUDA_GPU
#include <avx2cuda/detail/gpu_machine.cuh>
#else
#include <avx2cuda/detail/emulated_machine.h>
#endif

namespace avx2cuda {
namespace detail {

// Stands for G in arithmetic whose NaNs nothing will look at: see speculate.h.
template <class G>
struct Quick : G {
  static constexpr Math math = G::math == Math::Strict ? Math::Precise : G::math;
  bool saw_nan = false;
};

// Under flush-to-zero with denormals-are-zero, the GPU's own operations on floats have x86's
// values.
template <class G, class T>
inline constexpr bool kFlushesNatively = false;
template <class G>
inline constexpr bool kFlushesNatively<Quick<G>, float> = G::math == Math::Modal;

// Whether arithmetic gives x86's NaNs, and whether rcp and rsqrt give the host CPU's estimates.
template <class G>
inline constexpr bool kHasX86Nans = G::math == Math::Strict || G::math == Math::Modal;
template <class G>
inline constexpr bool kHasHostEstimates = kHasX86Nans<G>;
template <class G>
inline constexpr bool kHasHostEstimates<Quick<G>> = true;

template <class G>
inline constexpr bool kIsModal = G::math == Math::Modal;
template <>
inline constexpr bool kIsModal<void> = false;

// The group whose math an operation on G's vectors follows: `Given`, unless that is void.
template <class Given, class G>
using MathOf = std::conditional_t<std::is_void_v<Given>, G, Given>;

// Makes several shuffles with one member mask. No branch may come between them.
template <class G>
class Shuffles {
 public:
  AVX2CUDA_DEVICE Shuffles() {
    if constexpr (G::lanes > 1) mask_ = machine::shuffle_mask(G::mask(), G::lanes);
  }

  AVX2CUDA_DEVICE Word operator()(Word word, [[maybe_unused]] unsigned from_lane) const {
    if constexpr (G::lanes == 1) {
      return word;
    } else {
      return machine::shuffle(mask_, word, from_lane, G::lanes);
    }
  }

 private:
  unsigned mask_ = 0;
};

}  // namespace detail

inline namespace AVX2CUDA_BACKEND {

// All lanes of a group must make the same calls in the same order. Groups of one warp need not.
//
// Alignment is a promise that saves the tests in loadu, storeu and their kin: an access of n bytes
// is at a multiple of n or of Alignment. It does not cover gathers and masked accesses.
template <int Lanes, Math Mode = Math::Strict, int Alignment = 1,
          Addressing Reach = Addressing::Direct>
struct Group {
  static_assert(Lanes == 1 || Lanes == 2 || Lanes == 4 || Lanes == 8,
                "avx2cuda: a group has 1, 2, 4 or 8 lanes");
  static_assert(Alignment == 1 || Alignment == 4 || Alignment == 8 || Alignment == 16,
                "avx2cuda: a group promises an alignment of 1, 4, 8 or 16 bytes");

  static constexpr int lanes = Lanes;
  static constexpr Math math = Mode;
  static constexpr int alignment = Alignment;
  static constexpr Addressing addressing = Reach;

  // This thread's place in its group.
  static AVX2CUDA_DEVICE int lane() {
    if constexpr (Lanes == 1)
      return 0;
    else
      return static_cast<int>(detail::machine::warp_lane() % Lanes);
  }

  // The group's threads within their warp.
  static AVX2CUDA_DEVICE unsigned mask() { return kAllLanes << first_lane(); }

  // The word that lane `from_lane % lanes` passes.
  static AVX2CUDA_DEVICE Word shuffle(Word word, unsigned from_lane) {
    return detail::Shuffles<Group>()(word, from_lane);
  }

  // Bit i is the vote of lane i.
  static AVX2CUDA_DEVICE unsigned ballot(bool vote) {
    if constexpr (Lanes == 1)
      return vote ? 1 : 0;
    else
      return detail::machine::ballot(mask(), vote, Lanes) >> first_lane() & kAllLanes;
  }

  // Orders the lanes' memory accesses. The emulator checks that they all pass the same address.
  static AVX2CUDA_DEVICE void sync([[maybe_unused]] const void* same_in_all_lanes = nullptr) {
    if constexpr (Lanes > 1) detail::machine::sync(mask(), same_in_all_lanes, Lanes);
  }

  // Whether the address is in a local variable, of which each lane has its own copy.
  static AVX2CUDA_DEVICE bool is_local(const void* address) {
    return detail::machine::is_local(address);
  }

 private:
  static constexpr unsigned kAllLanes = (1U << Lanes) - 1;

  static AVX2CUDA_DEVICE unsigned first_lane() {
    return detail::machine::warp_lane() & (32U - Lanes);
  }
};

// Stops the kernel. The GPU prints the message and reports cudaErrorAssert; the emulator throws
// emulator::Fault out of run_groups.
[[noreturn]] AVX2CUDA_DEVICE void fail(const char* message) { detail::machine::fail(message); }

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda
