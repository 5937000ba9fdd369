// What generated code needs to find the first iteration that leaves a loop.
//
// The schedule gives it only iterations whose reads cannot fault. Its body stores nothing, and has:
//
//   bool goes_on(State&, int64_t i) const;   false if that iteration may not be complete
//   leaf                                     iterations that one group tests together
//
// If the test needs values that iterations hand on, it has their stages, as in <avx2cuda/carry.h>.
#pragma once

#include <avx2cuda/carry/scan.h>

namespace avx2cuda {
namespace detail {
inline namespace AVX2CUDA_BACKEND {

// The lowest iteration so far that does not go on.
template <class G>
struct FirstExit {
  AVX2CUDA_DEVICE bool lies_before(std::int64_t i) const { return G::ballot(so_far() < i) != 0; }

  AVX2CUDA_DEVICE void note(std::int64_t i) const {
    if (G::lane() != 0) return;
#ifdef __CUDA_ARCH__
    // Past the end of a string all groups may leave, and would queue up at one address.
    const unsigned active = __activemask();
    const unsigned leader = __ffs(active) - 1;
    const std::int64_t leaders = __shfl_sync(active, i, leader);
    if ((machine::warp_lane() == leader || i < leaders) && i < so_far())
      atomicMin(reinterpret_cast<long long*>(place), static_cast<long long>(i));
#elif !AVX2CUDA_GPU
    if (i < so_far()) *place = i;
#endif
  }

  AVX2CUDA_DEVICE std::int64_t so_far() const {
    return *static_cast<volatile std::int64_t*>(place);
  }

  std::int64_t* place;
};

template <class Body>
struct SearchPass : BodyPass<Body> {
  FirstExit<typename Body::G> first;
  ScanTree<Body> tree;
  Slab slab;
};

template <class Body>
struct OpeningPass : SearchPass<Body> {
  AVX2CUDA_DEVICE void operator()(std::int64_t /*group*/) const {
    if (Body::G::lane() == 0) *this->first.place = this->slab.first + this->slab.count;
    if constexpr (Body::stages > 0) {
      if (this->slab.first == 0) this->tree.root() = this->entered().start(0);
    }
  }
};

// All groups move through the iterations together. They look ever more rarely at what the others
// have found, since that has one address.
template <class Body>
struct SweepPass : SearchPass<Body> {
  static constexpr bool loads_in_loop = true;

  AVX2CUDA_DEVICE void operator()(std::int64_t group) const {
    const Body& body = this->entered();
    const std::int64_t end = this->slab.first + this->slab.count;
    int sweeps = 0;
    int next_look = 0;
    AVX2CUDA_ROLLED
    for (std::int64_t i = this->slab.first + group; i < end; i += Body::leaf * groups) {
      if (sweeps++ == next_look) {
        if (this->first.lies_before(i)) return;
        next_look = sweeps + sweeps / 2;
      }
      unsigned exits = 0;
      // With no branch between them, the loads overlap. A test past the end repeats the first.
      repeat<Body::leaf, true>([&](int k) AVX2CUDA_INLINED {
        typename Body::State state{};
        const bool goes_on = body.goes_on(state, i + k * groups < end ? i + k * groups : i);
        exits |= (goes_on ? 0U : 1U) << k;
      });
      if (exits == 0) continue;
      for (; exits % 2 == 0; exits /= 2) i += groups;
      return this->first.note(i);
    }
  }

  std::int64_t groups;
};

template <class Body>
struct LeafSearchPass : SearchPass<Body> {
  AVX2CUDA_DEVICE void operator()(std::int64_t leaf) const {
    const Body& body = this->entered();
    const Slab& slab = this->slab;
    auto state =
        this->tree.template start_of<Block<typename Body::G, 1>, Body::stages>(body, slab, leaf);
    std::int64_t exit = -1;
    slab.template for_each_in<Body::leaf>(leaf, [&](std::int64_t i) AVX2CUDA_INLINED {
      if (!body.goes_on(state, i) && exit < 0) exit = i;
    });
    if (exit >= 0) this->first.note(exit);
    if (leaf + 1 == slab.leaves(Body::leaf)) this->tree.root() = state;
  }
};

}  // namespace AVX2CUDA_BACKEND
}  // namespace detail

inline namespace AVX2CUDA_BACKEND {

template <class Body>
class Searcher {
 public:
  // Whether a launch does all its work, however early the exit.
  static constexpr bool kIsEager = Body::stages > 0;

  static AVX2CUDA_HOST_DEVICE constexpr std::size_t bytes() {
    return kIsEager ? Tree::bytes_for(slab()) : 0;
  }

  // Leaves in `first` the lowest of these iterations that does not go on, or else `end`. All before
  // them have gone on.
  AVX2CUDA_EITHER_SIDE(Passes)
  static void run(const Body& body, std::int64_t* first, void* scratch, std::int64_t begin,
                  std::int64_t end, const Passes& passes) {
    detail::SearchPass<Body> parts{
        {body}, {first}, {static_cast<char*>(scratch), slab()}, {begin, end - begin}};
    passes(detail::OpeningPass<Body>{parts}, 1);
    if constexpr (kIsEager) {
      for (std::int64_t at = begin; at < end; at += slab()) {
        parts.slab = {at, end - at < slab() ? end - at : slab()};
        detail::scan_slab(body, parts.tree, parts.slab, passes);
        detail::InWarps<Passes>{passes}(
            detail::LeafSearchPass<Body>{parts},
            detail::parts_of(parts.slab.leaves(Body::leaf), Tree::kWarpGroups));
      }
    } else if (begin < end) {
      // All of them should be resident, or an early exit would wait for the others' whole sweeps.
      constexpr std::int64_t kMostGroups = (1 << 17) / Body::G::lanes;
      const std::int64_t wanted = detail::parts_of(end - begin, Body::leaf);
      const std::int64_t groups = wanted < kMostGroups ? wanted : kMostGroups;
      passes(detail::SweepPass<Body>{parts, groups}, groups);
    }
  }

 private:
  using Tree = detail::ScanTree<Body>;

  static AVX2CUDA_HOST_DEVICE constexpr std::int64_t slab() {
    std::int64_t iterations = std::int64_t{Body::leaf} << detail::kScanLevels;
    while (kIsEager && Tree::bytes_for(iterations) > detail::kFewScratchBytes) iterations /= 2;
    return iterations;
  }
};

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda
