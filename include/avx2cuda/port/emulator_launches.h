// Runs a port's bodies on the emulator, with the same partition of the work as on a GPU.
#pragma once

#include <avx2cuda/emulator.h>
#include <avx2cuda/port/grid.h>
#include <avx2cuda/port/reduction.h>

namespace avx2cuda::detail {
inline namespace AVX2CUDA_BACKEND {

// Combines the nodes below `live` in [first, first + size) in pairs. It computes the later half
// first, to expose iterations that depend on each other.
template <class Body, class Node>
typename Body::Partial combine_tree(const Body& body, const Node& node, int first, int size,
                                    int live) {
  if (size == 1) return node(first);
  const int half = size / 2;
  if (first + half >= live) return combine_tree(body, node, first, half, live);
  const auto later = combine_tree(body, node, first + half, half, live);
  return body.combine(combine_tree(body, node, first, half, live), later);
}

template <class Body>
void launch_one_group(const Body& body, const int* gate, void* /*stream*/) {
  if (gate != nullptr && *gate == 0) return;
  emulator::run_groups(Body::G::lanes, 1, [&](std::uint64_t) { body(); });
}

template <int Rank, class Body>
void launch_grid(const Body& body, const Grid& grid, void* /*stream*/) {
  emulator::run_groups(Body::G::lanes, grid.groups, [&](std::uint64_t group) {
    run_iteration<Rank>(body, grid, static_cast<std::uint32_t>(group));
  });
}

template <class Body>
void launch_tiles(const Body& body, const ReductionShape& shape, int first_tile, int tiles,
                  void* partials, void* /*stream*/) {
  emulator::run_groups(Body::G::lanes, tiles, [&](std::uint64_t group) {
    const int tile = first_tile + static_cast<int>(group);
    const auto leaf = [&](int index) { return fold_leaf(body, shape, tile, index); };
    tile_result<Body>(partials, tile) =
        combine_tree(body, leaf, 0, kTileLeaves, leaves_in_tile<Body>(shape, tile));
  });
}

template <class Body>
void launch_finish(const Body& body, const ReductionShape& shape, void* partials,
                   void* /*stream*/) {
  emulator::run_groups(Body::G::lanes, 1, [&](std::uint64_t) {
    const auto run = [&](int index) { return fold_run(body, shape, partials, index); };
    body.finish(combine_tree(body, run, 0, kMaxRuns, shape.runs));
  });
}

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda::detail
