// The order in which a reduction combines its iterations. It depends on their count alone, so
// results repeat at every group width, on every GPU, on the emulator and however a call is chunked.
//
// A leaf is a few iterations, folded in order. A tile is kTileLeaves leaves, combined in pairs of
// neighbours. A run is a few consecutive tiles, folded in order, and the runs are again combined in
// pairs. Empty leaves and runs are left out.
#pragma once

#include <avx2cuda/port/plain_index.h>

#include <cstdint>

namespace avx2cuda::detail {

inline constexpr int kTileLeaves = 64;
inline constexpr int kMaxTiles = 4096;
inline constexpr int kMaxRuns = 128;

struct ReductionShape {
  static AVX2CUDA_HOST_DEVICE ReductionShape of(std::int64_t count) {
    using plain_indexing::steps;
    ReductionShape shape{};
    shape.count = count;
    shape.rounds = plain_indexing::maximum(steps(count, std::int64_t{kTileLeaves} * kMaxTiles), 1);
    shape.tiles = shape.tiles_before(count);
    shape.run_tiles = static_cast<int>(steps(shape.tiles, kMaxRuns));
    shape.runs = static_cast<int>(steps(shape.tiles, shape.run_tiles));
    const std::int64_t in_last_tile = count - (shape.tiles - 1) * shape.tile_iterations();
    shape.last_tile_leaves[0] =
        static_cast<int>(plain_indexing::minimum(in_last_tile, kTileLeaves));
    shape.last_tile_leaves[1] = static_cast<int>(steps(in_last_tile, shape.rounds));
    return shape;
  }

  // How many tiles begin before this iteration.
  AVX2CUDA_HOST_DEVICE int tiles_before(std::int64_t iteration) const {
    return static_cast<int>(plain_indexing::steps(iteration, tile_iterations()));
  }

  AVX2CUDA_HOST_DEVICE std::int64_t tile_iterations() const { return rounds * kTileLeaves; }

  std::int64_t count;
  std::int64_t rounds;  // iterations in a full leaf
  int tiles;
  int run_tiles;  // tiles in a full run
  int runs;
  int last_tile_leaves[2];  // its leaves that are not empty: if interleaved, and if ordered
};

template <class Body>
AVX2CUDA_DEVICE int leaves_in_tile(const ReductionShape& shape, int tile) {
  return tile + 1 < shape.tiles ? kTileLeaves : shape.last_tile_leaves[Body::ordered ? 1 : 0];
}

// Unless order matters, a tile's leaves take turns, so that neighbouring groups read neighbouring
// memory.
template <class Body>
AVX2CUDA_DEVICE typename Body::Partial fold_leaf(const Body& body, const ReductionShape& shape,
                                                 int tile, int leaf) {
  constexpr std::int64_t kStride = Body::ordered ? 1 : kTileLeaves;
  const std::int64_t first =
      tile * shape.tile_iterations() + (Body::ordered ? leaf * shape.rounds : leaf);
  const std::int64_t left = shape.count > first ? (shape.count - first - 1) / kStride + 1 : 0;
  const std::int64_t rounds = left < shape.rounds ? left : shape.rounds;
  typename Body::Partial partial = body.identity();
  for (std::int64_t round = 0; round < rounds; ++round) body(partial, first + round * kStride);
  return partial;
}

// Each lane keeps its own share of a tile's result.
template <class Body>
AVX2CUDA_DEVICE typename Body::Partial& tile_result(void* partials, int tile) {
  using G = typename Body::G;
  return static_cast<typename Body::Partial*>(partials)[tile * G::lanes + G::lane()];
}

template <class Body>
AVX2CUDA_DEVICE typename Body::Partial fold_run(const Body& body, const ReductionShape& shape,
                                                void* partials, int run) {
  if (run >= shape.runs) return body.identity();
  const int first = run * shape.run_tiles;
  const int end = first + shape.run_tiles < shape.tiles ? first + shape.run_tiles : shape.tiles;
  typename Body::Partial partial = tile_result<Body>(partials, first);
  for (int tile = first + 1; tile < end; ++tile) {
    const typename Body::Partial later = tile_result<Body>(partials, tile);
    partial = body.combine(partial, later);
  }
  return partial;
}

}  // namespace avx2cuda::detail
