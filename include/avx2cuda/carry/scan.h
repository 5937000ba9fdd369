// Finds the state in which each leaf of iterations begins.
//
// An iteration maps a stage's part of the state by s -> A s + t, in some algebra. A is constant,
// and t depends only on data and earlier stages. So a run from the neutral state gives a leaf's own
// t, and a tree over the leaves joins those. Only full nodes are ever joined to an earlier state,
// which leaves one power of A for each level. The body has:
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

template <class Body>
struct ScanTree;

template <class Body, int Stage>
struct LeafPass : BodyPass<Body> {
  static constexpr bool loads_in_loop = true;

  AVX2CUDA_DEVICE void operator()(std::int64_t leaf) const {
    const Body& body = this->entered();
    typename Body::State state = tree.start_of(leaf, Stage);
    body.reset(state, Stage);
    slab.template for_each_in<Body::leaf>(
        leaf, [&](std::int64_t i) AVX2CUDA_INLINED { body.advance(state, Stage, i); });
    Body::take(tree.node(0, leaf), state, Stage);
  }

  ScanTree<Body> tree;
  Slab slab;
};

// Going up, it joins a node's children. Going down, it gives each the state in which it begins.
template <class Body, int Stage>
struct LevelPass : BodyPass<Body> {
  AVX2CUDA_DEVICE void operator()(std::int64_t parent) const {
    using State = typename Body::State;
    const Body& body = this->entered();
    State& above = is_top ? tree.root() : tree.node(level + 1, parent);
    State* const children = &tree.node(level, parent * kFanOut);
    const std::int64_t left = nodes - parent * kFanOut;
    const int count = left < kFanOut ? static_cast<int>(left) : kFanOut;
    State running{};
    body.reset(running, Stage);
    if (goes_down) Body::take(running, above, Stage);
    for (int first = 0; first < count; first += kBatch) {
      State own[kBatch] = {};
      AVX2CUDA_UNROLL
      for (int k = 0; k < kBatch; ++k)
        Body::take(own[k], children[(first + k) * Body::G::lanes], Stage);
      AVX2CUDA_UNROLL
      for (int k = 0; k < kBatch; ++k) {
        if (goes_down) Body::take(children[(first + k) * Body::G::lanes], running, Stage);
        body.join(running, own[k], Stage, level);
      }
    }
    if (!goes_down) Body::take(above, running, Stage);
  }

  // Their loads overlap. Those past the last child are of scratch memory, and reach no result.
  static constexpr int kBatch = Body::joins_slowly ? 1 : 8;

  ScanTree<Body> tree;
  std::int64_t nodes;
  int level;
  bool goes_down;
  bool is_top;
};

template <class Body>
struct ScanTree {
  using State = typename Body::State;
  using G = typename Body::G;

  static AVX2CUDA_HOST_DEVICE constexpr std::int64_t bytes_for(std::int64_t slab) {
    return in_lines(nodes_before(Body::stages > 0 ? kLevels : 0, slab) * sizeof(State) * G::lanes);
  }

  // The states in which the slab begins and ends.
  AVX2CUDA_DEVICE State& root() const { return reinterpret_cast<State*>(memory)[G::lane()]; }
  AVX2CUDA_DEVICE State& end() const { return (&root())[G::lanes]; }
  AVX2CUDA_DEVICE State& node(int level, std::int64_t index) const {
    return (&root())[(nodes_before(level, capacity) + index) * G::lanes];
  }

  // Of so many stages.
  AVX2CUDA_DEVICE State start_of([[maybe_unused]] std::int64_t leaf,
                                 [[maybe_unused]] int stages) const {
    State state{};
    if constexpr (Body::stages > 0) {
      AVX2CUDA_UNROLL
      for (int stage = 0; stage < stages; ++stage) Body::take(state, node(0, leaf), stage);
    }
    return state;
  }

  AVX2CUDA_EITHER_SIDE(Passes)
  void scan(const Body& body, const Slab& slab, const Passes& passes) const {
    scan_from(std::integral_constant<int, 0>(), Job<Passes>{body, slab, passes});
  }

  char* memory;
  std::int64_t capacity;  // in iterations

 private:
  template <class Passes>
  struct Job {
    template <int Stage>
    AVX2CUDA_HOST_DEVICE void run(const ScanTree& tree) const {
      std::int64_t nodes[kLevels + 1] = {slab.leaves(Body::leaf)};
      launch(LeafPass<Body, Stage>{{body}, tree, slab}, nodes[0]);
      int top = 0;
      for (; (nodes[top + 1] = parts_of(nodes[top], kFanOut)) > 1; ++top) {
      }
      for (int step = 0; step <= 2 * top; ++step) {
        const int level = step < top ? step : 2 * top - step;
        launch(LevelPass<Body, Stage>{{body}, tree, nodes[level], level, step >= top, step == top},
               nodes[level + 1]);
      }
    }

    AVX2CUDA_EITHER_SIDE(Pass) void launch(const Pass& pass, std::int64_t groups) const {
      passes(pass, groups);
    }

    const Body& body;
    const Slab& slab;
    const Passes& passes;
  };

  template <int Stage, class Passes>
  AVX2CUDA_HOST_DEVICE void scan_from(std::integral_constant<int, Stage> /*stage*/,
                                      [[maybe_unused]] const Job<Passes>& job) const {
    if constexpr (Stage < Body::stages) {
      job.template run<Stage>(*this);
      scan_from(std::integral_constant<int, Stage + 1>(), job);
    }
  }

  // The root comes first, and each level has whole families.
  static AVX2CUDA_HOST_DEVICE constexpr std::int64_t nodes_before(int level, std::int64_t slab) {
    std::int64_t before = kFanOut;
    std::int64_t nodes = parts_of(slab, Body::leaf);
    for (int lower = 0; lower < level; ++lower) {
      nodes = parts_of(nodes, kFanOut);
      before += nodes * kFanOut;
    }
    return before;
  }
};

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda::detail
