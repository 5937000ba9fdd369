// What generated code needs for a serial loop in which most iterations change nothing, as those of
// a top-k do. A block tries many at once in the present state, and one group runs the first that
// does something. The state lies in the frame. The body has:
//
//   void start(int64_t) const;                       puts the state there
//   bool changes_nothing(int64_t i, bool is_real) const;   writes only if it is the next iteration
//   void operator()(int64_t i) const;                the iteration
#pragma once

#include <avx2cuda/carry/pass.h>

namespace avx2cuda {
namespace detail {
inline namespace AVX2CUDA_BACKEND {

template <class Body>
struct UnskimmedPass : BodyPass<Body> {
  AVX2CUDA_DEVICE void operator()(std::int64_t /*group*/) const {
    const Body& body = this->entered();
    body.start(0);
    AVX2CUDA_ROLLED
    for (std::int64_t i = 0; i < count; ++i) body(i);
  }

  std::int64_t count;
};

template <class Body>
struct SkimPass : BodyPass<Body> {
  using B = Block<typename Body::G, 16>;
  // For two windows, so that one barrier is enough for each.
  using Votes = Shared<int, 2 * B::warps>;
  static constexpr int kTrials = 8;  // by a group, in one window
  static constexpr int kWindow = kTrials * B::groups;

  std::int64_t launch(void* stream) const {
    launch_blocks<B, Votes>(1, *this, stream);
    return B::groups;
  }

  AVX2CUDA_DEVICE void operator()(std::uint32_t /*block*/, Votes& votes) const {
    constexpr int kNear = 4;
    constexpr int kLongestRun = 1024;
    const Body& body = this->entered();
    if (B::group() == 0) body.start(0);
    B::barrier();
    int run = 0;
    AVX2CUDA_ROLLED
    for (int next = 0, turn = 0; next < count; turn ^= B::warps) {
      const int idle = lowest(first_change(body, next), votes, turn);
      next += idle;
      if (idle == kWindow) continue;
      // Where changes are dense, looking for them takes longer than the iterations do.
      run = idle >= kNear || run == 0 ? 1 : run < kLongestRun ? 2 * run : run;
      const int end = count - next < run ? count : next + run;
      if (B::group() == 0) {
        AVX2CUDA_ROLLED
        for (int i = next; i < end; ++i) {
          if (!body.changes_nothing(i, true)) body(i);
        }
      }
      next = end;
      B::barrier();
    }
  }

  // Counted from the window's start. Past the end, a trial repeats the first.
  AVX2CUDA_DEVICE int first_change(const Body& body, int first) const {
    int found = kWindow;
    repeat<kTrials, true>([&](int k) AVX2CUDA_INLINED {
      const int own = (kTrials - 1 - k) * B::groups + B::group();
      if (!body.changes_nothing(own < count - first ? first + own : first, false)) found = own;
    });
    return found;
  }

  static AVX2CUDA_DEVICE int lowest(int own, Votes& votes, int turn) {
    const auto take = [&](int other) { own = other < own ? other : own; };
    AVX2CUDA_UNROLL
    for (int distance = 1; distance < B::warp_groups; distance *= 2)
      take(B::shuffle(own, B::group_in_warp() ^ distance));
    if (machine::warp_lane() == 0) *votes.write(turn + B::warp()) = own;
    B::barrier();
    const int* const all = votes.read(turn, B::warps);
    AVX2CUDA_UNROLL
    for (int warp = 0; warp < B::warps; ++warp) take(all[warp]);
    return own;
  }

  int count;  // A slab's.
};

}  // namespace AVX2CUDA_BACKEND
}  // namespace detail

inline namespace AVX2CUDA_BACKEND {

struct SkimRunner {
  static constexpr bool kWantsRoom = false;
  static constexpr bool kSteersItself = false;

  AVX2CUDA_EITHER_SIDE(Body, class Passes)
  static void run(const Body& body, std::int64_t count, void* /*scratch*/, std::size_t /*room*/,
                  const Passes& passes) {
    if constexpr (Passes::kHasSharedMemory) {
      passes.in_blocks(detail::SkimPass<Body>{{body}, static_cast<int>(count)});
    } else {
      passes(detail::UnskimmedPass<Body>{{body}, count}, 1);
    }
  }
};

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda
