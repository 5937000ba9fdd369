// What generated code needs for a serial loop in which most iterations change nothing, as those of
// a top-k do. A block tries many at once in the present state, and one group runs the first that
// does something. Where such iterations lie far apart, the whole grid looks for the next.
//
// The state lies in the frame. The body has:
//
//   void start(int64_t) const;                             puts the state there
//   bool changes_nothing(int64_t i, bool is_real) const;   writes only if it is the next iteration
//   void operator()(int64_t i) const;                      the iteration
#pragma once

#include <avx2cuda/port/device_grid.h>
#include <avx2cuda/search.h>

namespace avx2cuda {
namespace detail {
inline namespace AVX2CUDA_BACKEND {

// All iterations before `done` have run, and those from there to `found` change nothing.
struct SkimPlace {
  std::int64_t done;
  std::int64_t found;
};

template <class Body>
struct WideSkim : BodyPass<Body> {
  AVX2CUDA_DEVICE void operator()(std::int64_t group) const {
    const FirstExit<typename Body::G> change{&place->found};
    if (!this->entered().changes_nothing(first + group, false)) change.note(first + group);
  }

  SkimPlace* place;
  std::int64_t first;
};

// In words. A load of what has just been stored would wait for the GPU's second cache, so a block
// works on a copy of a small frame.
template <class Body, class = void>
inline constexpr int kCopiedFrame = 0;
template <class Body>
inline constexpr int kCopiedFrame<
    Body,
    std::enable_if_t<sizeof(*Body::frame) <= 4096 && sizeof(*Body::frame) % sizeof(Word) == 0>> =
    sizeof(*Body::frame) / sizeof(Word);

template <class Body>
struct BlockSkim : BodyPass<Body> {
  using B = Block<typename Body::G, 16>;
  static constexpr int kTrials = 2;  // by a group, in one window
  static constexpr int kWindow = kTrials * B::groups;
  struct Memory {
    Shared<int, 2 * B::warps> votes;  // For two windows, so that one barrier is enough for each.
    alignas(64) Word frame[kCopiedFrame<Body> + 1];
  };

  std::int64_t launch(void* stream) const {
    launch_blocks<B, Memory>(1, *this, stream);
    return B::groups;
  }

  AVX2CUDA_DEVICE void operator()(std::uint32_t /*block*/, Memory& memory) const {
    Body body = this->entered();
    const int first = starts ? 0 : static_cast<int>(place->found);
    Word* original = nullptr;
    if constexpr (kCopiedFrame<Body> > 0) {
      original = reinterpret_cast<Word*>(body.frame);
      body.frame = reinterpret_cast<decltype(body.frame)>(memory.frame);
      copy(memory.frame, original);
    }
    B::barrier();
    if (starts && B::group() == 0) body.start(0);
    B::barrier();
    const int done = run_from(first, body, memory);
    if (original != nullptr) copy(original, memory.frame);
    if (machine::block_thread() == 0) *place = {done, count};
  }

  static AVX2CUDA_DEVICE void copy(Word* to, const Word* from) {
    for (int k = machine::block_thread(); k < kCopiedFrame<Body>; k += B::threads)
      __builtin_memcpy(to + k, from + k, sizeof(Word));
  }

  // Until it has found nothing for about as long as a turn of the grid takes.
  AVX2CUDA_DEVICE int run_from(int next, const Body& body, Memory& memory) const {
    constexpr int kNear = 8;
    constexpr int kLongestRun = 1024;
    int run = 0;
    int patience = 1;
    AVX2CUDA_ROLLED
    for (int turn = 0; next < count && patience-- > 0; turn ^= B::warps) {
      const int idle = lowest(first_change(body, next), memory, turn);
      next += idle;
      if (idle == kWindow) continue;
      // Where changes are dense, looking for them takes longer than the iterations do.
      patience = run == 0 ? 1 : 8;
      run = idle >= kNear || run == 0 ? 1 : run < kLongestRun ? 2 * run : run;
      const int last = count - next < run ? count - 1 : next + run - 1;
      if (B::group() == 0) {
        AVX2CUDA_ROLLED
        for (int i = next; i <= last; ++i) {
          if (i < last || !body.changes_nothing(i, true)) body(i);
        }
      }
      next = last + 1;
      B::barrier();
    }
    return next;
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

  static AVX2CUDA_DEVICE int lowest(int own, Memory& memory, int turn) {
    const auto take = [&](int other) { own = other < own ? other : own; };
    AVX2CUDA_UNROLL
    for (int distance = 1; distance < B::warp_groups; distance *= 2)
      take(B::shuffle(own, B::group_in_warp() ^ distance));
    if (machine::warp_lane() == 0) *memory.votes.write(turn + B::warp()) = own;
    B::barrier();
    const int* const all = memory.votes.read(turn, B::warps);
    AVX2CUDA_UNROLL
    for (int warp = 0; warp < B::warps; ++warp) take(all[warp]);
    return own;
  }

  SkimPlace* place;
  int count;  // A slab's.
  bool starts;
};

}  // namespace AVX2CUDA_BACKEND
}  // namespace detail

inline namespace AVX2CUDA_BACKEND {

struct SkimRunner : detail::SteeringRunner {
  static constexpr std::size_t kMostRoom = sizeof(detail::SkimPlace);

  template <class Body>
  static AVX2CUDA_DEVICE void run(const Body& body, std::int64_t count, void* scratch,
                                  std::size_t /*room*/, const detail::GridPasses& passes) {
    auto* const place = static_cast<detail::SkimPlace*>(scratch);
    AVX2CUDA_ROLLED
    for (bool starts = true;; starts = false) {
      passes.on_one_block(detail::BlockSkim<Body>{{body}, place, static_cast<int>(count), starts});
      detail::DeviceGrid::sync();
      const std::int64_t done = place->done;
      if (done >= count) return;
      passes(detail::WideSkim<Body>{{body}, place, done}, count - done);
    }
  }
};

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda
