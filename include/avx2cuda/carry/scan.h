// Finds the state in which each leaf of iterations begins.
//
// An iteration maps a stage's part of the state by s -> A s + t, in some algebra. A is constant,
// and t depends only on data and earlier stages. So a run from the neutral state gives a leaf's own
// t, and a tree over the leaves joins those. Only full nodes are ever joined to an earlier state,
// which leaves one power of A for each level. Memory holds the nodes from a warp's leaves up; a
// warp works out those below again when it needs them. The body has:
//
//   static void take(State& to, const State& from, int stage);
//   void reset(State&, int stage) const;                makes that stage neutral
//   void advance(State&, int stage, int64_t i) const;   that and earlier ones; it stores nothing
//   void join(State& s, const State& t, int stage, int level) const;   s = A^n s + t
//   joins_slowly                                        whether that is too large to unroll
#pragma once

#include <avx2cuda/carry/pass.h>
#include <avx2cuda/carry/tree_shape.h>

namespace avx2cuda::detail {
inline namespace AVX2CUDA_BACKEND {

// Joins the nodes of one level that the groups of a warp of block B hold.
template <class B, class Body>
struct WarpScan {
  using State = typename Body::State;
  static constexpr int kLevels = log2_of(B::warp_groups);

  // The last group gets the node of them all.
  AVX2CUDA_DEVICE State inclusive(State own) const {
    const auto step = [&](int k) AVX2CUDA_INLINED {
      State earlier = from_earlier(own, 1 << k);
      // Higher nodes would lie past any slab's end.
      body.join(earlier, own, stage, level + k < kScanLevels ? level + k : 0);
      if (B::group_in_warp() >= 1 << k) Body::take(own, earlier, stage);
    };
    repeat<kLevels, !Body::joins_slowly>(step);
    return own;
  }

  // The state in which the group's own node begins, if the first begins in `first`.
  AVX2CUDA_DEVICE State start_of(State own, const State& first) const {
    const bool is_first = B::group_in_warp() == 0;
    State end = first;
    body.join(end, own, stage, level < kScanLevels ? level : 0);
    if (is_first) Body::take(own, end, stage);
    State start = from_earlier(inclusive(own), 1);
    if (is_first) Body::take(start, first, stage);
    return start;
  }

  AVX2CUDA_DEVICE State from_earlier(const State& own, int distance) const {
    State sent{};
    Body::take(sent, own, stage);
    return B::shuffle(sent, B::group_in_warp() + B::warp_groups - distance);
  }

  const Body& body;
  int stage;
  int level;
};

template <class Body>
struct ScanTree {
  using State = typename Body::State;
  using G = typename Body::G;
  static constexpr int kWarpGroups = Block<G, 1>::warp_groups;

  static AVX2CUDA_HOST_DEVICE constexpr std::int64_t bytes_for(std::int64_t slab) {
    const std::int64_t nodes = Body::stages > 0 ? nodes_before(kScanLevels, slab) : 1;
    return in_lines(nodes * sizeof(State) * G::lanes);
  }

  // Above the lowest tier, a group joins a run of nodes, and a warp a family of such runs.
  static AVX2CUDA_HOST_DEVICE constexpr int run() { return Body::joins_slowly ? 4 : 32; }
  static AVX2CUDA_HOST_DEVICE constexpr int family() { return run() * kWarpGroups; }

  // The states in which the slab begins and ends.
  AVX2CUDA_DEVICE State& root() const { return reinterpret_cast<State*>(memory)[G::lane()]; }
  AVX2CUDA_DEVICE State& end() const { return (&root())[G::lanes]; }
  AVX2CUDA_DEVICE State& node(int tier, std::int64_t index) const {
    return (&root())[(nodes_before(tier, capacity) + index) * G::lanes];
  }

  // The leaf's own t for a stage, if it begins in `state` for the earlier ones.
  static AVX2CUDA_DEVICE State summary_of(const Body& body, const Slab& slab, std::int64_t leaf,
                                          State state, int stage) {
    body.reset(state, stage);
    slab.template for_each_in<Body::leaf, true>(
        leaf, [&](std::int64_t i) AVX2CUDA_INLINED { body.advance(state, stage, i); });
    return state;
  }

  // Of so many stages. The groups of a warp of block B ask for neighbouring leaves together.
  template <class B, int Stages>
  AVX2CUDA_DEVICE State start_of([[maybe_unused]] const Body& body,
                                 [[maybe_unused]] const Slab& slab,
                                 [[maybe_unused]] std::int64_t leaf) const {
    if constexpr (Stages == 0) {
      return {};
    } else {
      constexpr int kStage = Stages - 1;
      State state = start_of<B, kStage>(body, slab, leaf);
      State first{};
      Body::take(first, node(0, leaf / kWarpGroups), kStage);
      const State own = summary_of(body, slab, leaf, state, kStage);
      Body::take(state, WarpScan<B, Body>{body, kStage, 0}.start_of(own, first), kStage);
      return state;
    }
  }

  // The two states come first, and each tier has whole families.
  static AVX2CUDA_HOST_DEVICE constexpr std::int64_t nodes_before(int tier, std::int64_t slab) {
    std::int64_t before = 2;
    std::int64_t nodes = parts_of(slab, Body::leaf * kWarpGroups);
    for (int lower = 0; lower < tier && nodes > 0; ++lower) {
      before += parts_of(nodes, family()) * family();
      nodes = nodes > family() ? parts_of(nodes, family()) : 0;
    }
    return before;
  }

  char* memory;
  std::int64_t capacity;  // in iterations
};

template <class Body, int Stage>
struct LeafPass : BodyPass<Body> {
  using B = Block<typename Body::G, 1>;

  AVX2CUDA_DEVICE void operator()(std::int64_t leaf) const {
    const Body& body = this->entered();
    const auto own = tree.summary_of(body, slab, leaf,
                                     tree.template start_of<B, Stage>(body, slab, leaf), Stage);
    const auto all = WarpScan<B, Body>{body, Stage, 0}.inclusive(own);
    if (B::group_in_warp() == B::warp_groups - 1)
      Body::take(tree.node(0, leaf / B::warp_groups), all, Stage);
  }

  ScanTree<Body> tree;
  Slab slab;
};

// Going up, a warp joins a family of nodes. Going down, it gives each the state in which it begins.
// Those past the slab's end hold anything, and reach no result.
template <class Body, int Stage>
struct TierPass : BodyPass<Body> {
  using B = Block<typename Body::G, 1>;
  using State = typename Body::State;
  using Tree = ScanTree<Body>;
  static constexpr bool loads_in_loop = true;

  AVX2CUDA_DEVICE void operator()(std::int64_t group) const {
    const Body& body = this->entered();
    const int level = log2_of(B::warp_groups) + tier * log2_of(Tree::family());
    State& above = is_top ? tree.root() : tree.node(tier + 1, group / B::warp_groups);
    State* const nodes = &tree.node(tier, group * Tree::run());
    State own{};
    body.reset(own, Stage);
    fold<false>(nodes, own, level);
    const WarpScan<B, Body> scan{body, Stage, level + log2_of(Tree::run())};
    if (goes_down) {
      State first{};
      Body::take(first, above, Stage);
      own = scan.start_of(own, first);
      fold<true>(nodes, own, level);
    } else {
      own = scan.inclusive(own);
      if (B::group_in_warp() == B::warp_groups - 1) Body::take(above, own, Stage);
    }
  }

  // In batches, whose loads overlap.
  template <bool LeavesStarts>
  AVX2CUDA_DEVICE void fold(State* nodes, State& running, int level) const {
    constexpr int kBatch = Body::joins_slowly ? 1 : sizeof(State) <= 32 ? 16 : 4;
    AVX2CUDA_ROLLED
    for (int first = 0; first < Tree::run(); first += kBatch) {
      State own[kBatch] = {};
      AVX2CUDA_UNROLL
      for (int k = 0; k < kBatch; ++k)
        Body::take(own[k], nodes[(first + k) * Body::G::lanes], Stage);
      AVX2CUDA_UNROLL
      for (int k = 0; k < kBatch; ++k) {
        if constexpr (LeavesStarts) Body::take(nodes[(first + k) * Body::G::lanes], running, Stage);
        this->body.join(running, own[k], Stage, level);
      }
    }
  }

  Tree tree;
  int tier;
  bool goes_down;
  bool is_top;
};

// Leaves each node of the lowest tier with the state in which it begins.
template <int Stage = 0, class Body, class Passes>
AVX2CUDA_HOST_DEVICE void scan_slab([[maybe_unused]] const Body& body,
                                    [[maybe_unused]] const ScanTree<Body>& tree,
                                    [[maybe_unused]] const Slab& slab,
                                    [[maybe_unused]] const Passes& passes) {
  if constexpr (Stage < Body::stages) {
    using Tree = ScanTree<Body>;
    std::int64_t nodes[kScanLevels] = {parts_of(slab.leaves(Body::leaf), Tree::kWarpGroups)};
    InWarps<Passes>{passes}(LeafPass<Body, Stage>{{body}, tree, slab}, nodes[0]);
    int top = 0;
    while ((nodes[top + 1] = parts_of(nodes[top], Tree::family())) > 1) ++top;
    for (int step = 0; step <= 2 * top; ++step) {
      const int tier = step < top ? step : 2 * top - step;
      InWarps<Passes>{passes}(TierPass<Body, Stage>{{body}, tree, tier, step >= top, step == top},
                              nodes[tier + 1]);
    }
    scan_slab<Stage + 1>(body, tree, slab, passes);
  }
}

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda::detail
