// What generated code needs for loops whose iterations hand values on.
//
// Such a loop runs a slab of iterations at a time, so that its scratch memory is bounded. Each slab
// takes several passes, in which no group waits for another. The body has these members:
//
//   struct State;                       what an iteration hands on; each lane holds its own
//   State start(int64_t) const;         as the loop begins
//   void whole(State&, int64_t i) const;        the iteration
//   void operator()(State&, int64_t i) const;   the same, without the writes that it hands out
//   void finish(State) const;           touches only the frame
//   has_effects                         whether an iteration does more than change the state
//   is_indivisible                      whether it may write outside its own footprint
//   data_bytes                          by which an iteration moves on in the caller's memory
//   leaf                                iterations that one group runs
//   stages, and more in carry/scan.h    for the parts of the state that are linear
//   Sums, and more in carry/sum_bank.h  for its float sums
//   table_words, and more in carry/tables.h   for the buffers that it only adds to
//   clips                               whether it needs to know the state in which a slab ends
//   records                             whether it hands out terms, updates or clipped stores, in
//   void record(const State&, const State& slab_end, int64_t i, terms, tables) const;
#pragma once

#include <avx2cuda/carry/clipped_store.h>
#include <avx2cuda/carry/scan.h>
#include <avx2cuda/carry/sum_bank.h>
#include <avx2cuda/carry/tables.h>

namespace avx2cuda {
namespace detail {

struct CarryRoom {
  std::int64_t slab;  // iterations
  std::size_t bytes;
};

inline namespace AVX2CUDA_BACKEND {

template <class Body>
struct CarryPass : BodyPass<Body> {
  ScanTree<Body> tree;
  typename Body::Sums sums;
};

template <class Body>
struct InOrderPass : BodyPass<Body> {
  AVX2CUDA_DEVICE void operator()(std::int64_t /*group*/) const {
    const Body& body = this->entered();
    typename Body::State state = body.start(0);
    AVX2CUDA_ROLLED
    for (std::int64_t i = 0; i < count; ++i) body.whole(state, i);
    body.finish(state);
  }

  std::int64_t count;
};

template <class Body>
struct StartPass : CarryPass<Body> {
  AVX2CUDA_DEVICE void operator()(std::int64_t /*group*/) const {
    typename Body::State state = this->entered().start(0);
    this->tree.root() = state;
    if constexpr (Body::Sums::kBanks > 0) Body::each_sum(state, this->sums.setter());
  }
};

template <class Body>
struct IterationPass : CarryPass<Body> {
  // A scan has just read the slab's end, which is still in the cache. So its warps go backwards.
  AVX2CUDA_DEVICE void operator()(std::int64_t group) const {
    const std::int64_t in_warp = group & (ScanTree<Body>::kWarpGroups - 1);
    run(Body::stages > 0 ? last_warp_leaf - group + 2 * in_warp : group,
        GlobalTables<typename Body::G>());
  }

  template <class Tables>
  AVX2CUDA_DEVICE void run(std::int64_t leaf, [[maybe_unused]] const Tables& tables) const {
    const Body& body = this->entered();
    typename Body::State end{};
    if constexpr (Body::clips) end = this->tree.end();
    auto state = this->tree.template start_of<typename Tables::B, Body::stages>(body, slab, leaf);
    slab.template for_each_in<Body::leaf>(leaf, [&](std::int64_t i) AVX2CUDA_INLINED {
      if constexpr (Body::records)
        body.record(state, end, i, this->sums.at(i - slab.first), tables);
      if constexpr (Body::has_effects || Body::stages > 0) body(state, i);
    });
    if (Body::stages > 0 && leaf + 1 == slab.leaves(Body::leaf)) this->tree.root() = state;
  }

  Slab slab;
  std::int64_t last_warp_leaf;
};

template <class Body>
struct EndPass : CarryPass<Body> {
  AVX2CUDA_DEVICE void operator()(std::int64_t group) const {
    const Body& body = this->entered();
    const std::int64_t leaf = first_leaf + group;
    auto state =
        this->tree.template start_of<Block<typename Body::G, 1>, Body::stages>(body, slab, leaf);
    slab.template for_each_in<Body::leaf>(
        leaf, [&](std::int64_t i) AVX2CUDA_INLINED { body.advance(state, Body::stages - 1, i); });
    if (leaf + 1 == slab.leaves(Body::leaf)) this->tree.end() = state;
  }

  Slab slab;
  std::int64_t first_leaf;
};

template <class Body>
struct FinishPass : CarryPass<Body> {
  AVX2CUDA_DEVICE void operator()(std::int64_t /*group*/) const {
    typename Body::State state = this->tree.root();
    if constexpr (Body::Sums::kBanks > 0) Body::each_sum(state, this->sums.getter());
    this->entered().finish(state);
  }
};

}  // namespace AVX2CUDA_BACKEND
}  // namespace detail

inline namespace AVX2CUDA_BACKEND {

// `passes(pass, n)` runs pass(0) to pass(n - 1), each on a group, after all earlier passes.
template <class Body>
class Carrier {
 public:
  static constexpr std::int64_t kGranule = detail::kChunkTerms * Body::leaf;

  // No more than the data takes, unless that is little.
  static constexpr detail::CarryRoom room_for(std::int64_t count) {
    const std::int64_t iterations = count < kMostBytes ? count : kMostBytes;
    const std::int64_t data = iterations * Body::data_bytes;
    const std::int64_t bytes = data < kFewBytes ? kFewBytes : data < kMostBytes ? data : kMostBytes;
    return room_within(iterations, Body::data_bytes == 0 ? kMostBytes / 4 : bytes);
  }
  // For a schedule that learns the count only on the device.
  static AVX2CUDA_HOST_DEVICE constexpr detail::CarryRoom room_on_device() {
    return room_within(kMostBytes, 4 * kFewBytes);
  }

  AVX2CUDA_HOST_DEVICE Carrier(const Body& body, const detail::CarryRoom& room, void* scratch)
      : slab_(room.slab),
        parts_{{body},
               {static_cast<char*>(scratch), room.slab},
               {static_cast<char*>(scratch) + Tree::bytes_for(room.slab), room.slab}} {}

  // Runs some of the loop's iterations, after all those before them.
  AVX2CUDA_EITHER_SIDE(Passes)
  void run(std::int64_t begin, std::int64_t end, std::int64_t count, const Passes& passes) const {
    const bool starts = begin == 0 && (end > 0 || count <= 0);
    if (starts && count <= kFewIterations)
      return passes(detail::InOrderPass<Body>{{parts_.body}, count}, 1);
    if (starts) passes(detail::StartPass<Body>{parts_}, 1);
    for (std::int64_t first = begin; first < end; first += slab_) {
      const detail::Slab slab{first, end - first < slab_ ? end - first : slab_};
      const std::int64_t leaves = slab.leaves(Body::leaf);
      const std::int64_t last_warp = (leaves - 1) / Tree::kWarpGroups;
      const detail::InWarps<Passes> in_warps{passes};
      detail::scan_slab(parts_.body, parts_.tree, slab, passes);
      if constexpr (Body::clips)
        in_warps(detail::EndPass<Body>{parts_, slab, last_warp * Tree::kWarpGroups}, 1);

      const detail::IterationPass<Body> iterations{parts_, slab, last_warp * Tree::kWarpGroups};
      if constexpr (Body::table_words > 0 && Passes::kHasSharedMemory) {
        passes.in_blocks(detail::TablePass<Body, decltype(iterations)>{
            iterations, (last_warp + 1) * Tree::kWarpGroups});
      } else if constexpr (Body::stages > 0) {
        in_warps(iterations, Body::has_effects || Body::records ? last_warp + 1 : 1);
      } else {
        passes(iterations, leaves);
      }
      parts_.sums.add_up(detail::SumOrder<Passes, detail::SumGroup<typename Body::G>>{
          passes, detail::modes_of(parts_.body), slab.count});
    }
  }

  AVX2CUDA_EITHER_SIDE(Passes) void finish(std::int64_t count, const Passes& passes) const {
    if (count > kFewIterations) passes(detail::FinishPass<Body>{parts_}, 1);
  }

 private:
  using Tree = detail::ScanTree<Body>;
  // One group runs so many in less time than the passes take to launch.
  static constexpr std::int64_t kFewIterations = 32;
  static constexpr std::int64_t kFewBytes = detail::kFewScratchBytes;
  static constexpr std::int64_t kMostBytes = std::int64_t{1} << 29;

  // Slabs are of one size, so that the last is not a sliver.
  static AVX2CUDA_HOST_DEVICE constexpr detail::CarryRoom room_within(std::int64_t count,
                                                                      std::int64_t bytes) {
    const std::int64_t granules = detail::parts_of(count > 0 ? count : 1, kGranule);
    const std::int64_t most =
        Body::stages == 0 ? granules : (std::int64_t{Body::leaf} << detail::kScanLevels) / kGranule;
    std::int64_t slabs = detail::parts_of(granules, most);
    for (;; slabs += 1 + slabs / 8) {
      const std::int64_t slab = detail::parts_of(granules, slabs) * kGranule;
      const std::int64_t needed = Tree::bytes_for(slab) + Body::Sums::bytes_for(slab);
      if (needed <= bytes || slab == kGranule) return {slab, static_cast<std::size_t>(needed)};
    }
  }

  std::int64_t slab_;
  detail::CarryPass<Body> parts_;
};

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda
