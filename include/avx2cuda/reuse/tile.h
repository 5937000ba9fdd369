// A tile: neighbouring iterations that one block runs together, several in each of its groups.
//
// A body for tiles has these members, beside those that Launcher::for_each asks for:
//   using Blocks = Tiles<...>;
//   static constexpr double gain;   how many times faster than the plain kernel full tiles are
//   bool suits(const Box&) const;   on the host: whether the tiles would give the CPU's results
//   bool attempt(const Blocks::Tile&) const;
// An attempt that gives false has stored nothing, and the block then runs its iterations plainly.
#pragma once

#include <avx2cuda/port/modes.h>
#include <avx2cuda/reuse/launch.h>
#include <avx2cuda/reuse/panel.h>
#include <avx2cuda/reuse/team.h>

#include <algorithm>

namespace avx2cuda {

// One loop of the nest. Each group runs Copies of its iterations, which are neighbours if Adjacent.
template <int Groups = 1, int Copies = 1, bool Adjacent = false>
struct Level {
  static constexpr int kGroups = Groups;
  static constexpr int kCopies = Copies;
  static constexpr int kExtent = Groups * Copies;
  static constexpr int kGroupStep = Adjacent ? Copies : 1;
  static constexpr int kCopyStep = Adjacent ? 1 : Groups;
};

// One of a group's iterations.
struct Copy {
  int number;
  int offset[3];  // from the group's first
  bool exists;    // If not, it lies past the tile's edge, and computes on garbage.
};

// Calls step(base, offset) for each step, in runs of Unroll with one base. If Whole, `count` is a
// multiple of that.
template <int Unroll, bool Whole, class Step>
AVX2CUDA_DEVICE void for_each_step(int count, const Step& step) {
  int base = 0;
  AVX2CUDA_ROLLED
  for (; base + Unroll <= count; base += Unroll) {
    AVX2CUDA_UNROLL
    for (int offset = 0; offset < Unroll; ++offset) step(base, offset);
  }
  if constexpr (!Whole) {
    AVX2CUDA_UNROLL
    for (int offset = 0; offset < Unroll - 1; ++offset) {
      if (base + offset >= count) break;
      step(base, offset);
    }
  }
}

inline namespace AVX2CUDA_BACKEND {

// In a block, `Run` groups in a row differ in the innermost level, and then come the other levels.
template <class G, int Rank, int Run, int SharedBytes, int ResidentBlocks, class First,
          class Second = Level<>, class Third = Level<>>
struct Tiles {
  static constexpr int threads = G::lanes * First::kGroups * Second::kGroups * Third::kGroups;
  static constexpr int copies = First::kCopies * Second::kCopies * Third::kCopies;
  static_assert(threads % 32 == 0);

  class Tile : public Team<G> {
   public:
    AVX2CUDA_DEVICE Tile(const Box& box, const std::int64_t (&tile)[3], std::uint8_t* memory)
        : Team<G>{memory, Tiles::threads} {
      constexpr int kGroups[] = {First::kGroups, Second::kGroups, Third::kGroups};
      constexpr int kExtents[] = {First::kExtent, Second::kExtent, Third::kExtent};
      constexpr int kSteps[] = {First::kGroupStep, Second::kGroupStep, Third::kGroupStep};
      const unsigned group = detail::machine::block_thread() % Tiles::threads / G::lanes;
      unsigned rest = group / Run;
      AVX2CUDA_UNROLL
      for (int turn = 1; turn <= 3; ++turn) {
        const int level = (Rank - 1 + 3 - turn) % 3;
        const unsigned index = turn < 3 ? rest % kGroups[level] : rest * Run + group % Run;
        rest /= kGroups[level];
        const std::int64_t left = box.size[level] - tile[level] * kExtents[level];
        first[level] = box.first[level] + tile[level] * kExtents[level];
        count[level] = left < kExtents[level] && kExtents[level] > 1 ? static_cast<int>(left)
                                                                     : kExtents[level];
        base[level] = static_cast<int>(index) * kSteps[level];
      }
    }

    // Calls visit(copy, counters...) for each of the group's iterations. One that does not exist
    // gets the counters of one that does. The emulator leaves it out, and can so check the others.
    template <class Visit>
    AVX2CUDA_DEVICE void for_each(const Visit& visit) const {
      AVX2CUDA_UNROLL
      for (int number = 0; number < copies; ++number) {
        const Copy copy = copy_at(number);
        const auto counter = [&](int level) {
          const int index = base[level] + copy.offset[level];
          return first[level] + (index < count[level] ? index : count[level] - 1);
        };
        if (AVX2CUDA_GPU || copy.exists) with_counters(visit, counter, copy);
      }
    }

    template <class Visit>
    AVX2CUDA_DEVICE void for_each_that_exists(const Visit& visit) const {
      const auto visit_all = [&](bool all_exist) AVX2CUDA_INLINED {
        AVX2CUDA_UNROLL
        for (int number = 0; number < copies; ++number) {
          const Copy copy = copy_at(number);
          if (all_exist || copy.exists) with_counters(visit, counters_of(copy), copy);
        }
      };
      // Without a branch for each, they share most of the work on their addresses.
      copy_at(copies - 1).exists ? visit_all(true) : visit_all(false);
    }

    // Runs a loop of so many steps. fetch(chunk) starts to fill the panels of one of the buffers,
    // while compute(chunk) works on another.
    template <int Steps, int Buffers, class Fetch, class Compute>
    AVX2CUDA_DEVICE void stream(std::int64_t steps, const Fetch& fetch, const Compute& compute,
                                detail::Site site = detail::Site::here()) const {
      if (steps <= 0) return;
      constexpr int kAhead = (Buffers - 1) * Steps;
      const auto chunk_at = [&](std::int64_t step, int buffer) {
        return Chunk{step, steps - step < Steps ? static_cast<int>(steps - step) : Steps, buffer};
      };
      int buffer = 0;
      AVX2CUDA_ROLLED
      for (std::int64_t step = -kAhead; step < steps; step += Steps) {
        if constexpr (Buffers > 1) detail::machine::wait_for_copies<Buffers - 2>();
        this->barrier(site);
        if (step + kAhead < steps) fetch(chunk_at(step + kAhead, buffer));
        if constexpr (Buffers > 1) {
          detail::machine::commit_copies();
        } else {
          this->wait_for_copies(site);
        }
        buffer = buffer + 1 < Buffers ? buffer + 1 : 0;
        if (step >= 0) compute(chunk_at(step, buffer));
      }
    }

    template <class Body>
    AVX2CUDA_DEVICE void run_plainly(const Body& body) const {
      AVX2CUDA_ROLLED
      for (int number = 0; number < copies; ++number) {
        const Copy copy = copy_at(number);
        if (copy.exists) with_counters(body, counters_of(copy));
      }
    }

    std::int64_t first[3];  // iteration of the tile,
    int count[3];           // and how many it has
    int base[3];            // the group's first, counted from there

   private:
    AVX2CUDA_DEVICE Copy copy_at(int number) const {
      const int offset[] = {number / (Third::kCopies * Second::kCopies) * First::kCopyStep,
                            number / Third::kCopies % Second::kCopies * Second::kCopyStep,
                            number % Third::kCopies * Third::kCopyStep};
      return {number,
              {offset[0], offset[1], offset[2]},
              base[0] + offset[0] < count[0] && base[1] + offset[1] < count[1] &&
                  base[2] + offset[2] < count[2]};
    }

    AVX2CUDA_DEVICE auto counters_of(const Copy& copy) const {
      return [&](int level) { return first[level] + base[level] + copy.offset[level]; };
    }

    template <class Visit, class Counter, class... Leading>
    static AVX2CUDA_DEVICE void with_counters(const Visit& visit, const Counter& counter,
                                              const Leading&... leading) {
      if constexpr (Rank == 1) visit(leading..., counter(0));
      if constexpr (Rank == 2) visit(leading..., counter(0), counter(1));
      if constexpr (Rank == 3) visit(leading..., counter(0), counter(1), counter(2));
    }
  };

  template <class Body>
  struct Kernel {
    static constexpr int kRank = Rank;
    static constexpr int kLanes = G::lanes;
    static constexpr int kMostThreads = threads;
    static constexpr int kResidentBlocks = ResidentBlocks;

    AVX2CUDA_DEVICE void operator()(std::int64_t i, std::int64_t j, std::int64_t k,
                                    std::uint8_t* shared) const {
      if (__builtin_expect(body.attempt(Tile(box, {i, j, k}, shared)), 1)) return;
      detail::machine::forget_loads();
      Tile(box, {i, j, k}, shared).run_plainly(body);
    }

    Body body;
    Box box;
  };

  // Calls launch(kernel, sizes), unless the plain kernel is to run.
  template <class Body, class Launch>
  static bool offer(const Body& body, const Box& box, const Launch& launch) {
    // About so many threads of the plain kernel take no longer than one.
    constexpr double kPlainThreads = 1024;
    const auto tiles = [&](int level, int extent) { return (box.size[level] - 1) / extent + 1; };
    const detail::BlockSizes sizes{
        {tiles(0, First::kExtent), tiles(1, Second::kExtent), tiles(2, Third::kExtent)},
        threads,
        SharedBytes,
        threads / G::lanes * copies};
    const auto volume = [](const std::int64_t(&sides)[3]) {
      return static_cast<double>(sides[0]) * static_cast<double>(sides[1]) *
             static_cast<double>(sides[2]);
    };
    const double at_once = detail::multiprocessors();
    const double in_tiles =
        std::max(volume(sizes.blocks), at_once) * First::kExtent * Second::kExtent * Third::kExtent;
    const double plainly = std::max(volume(box.size), at_once * kPlainThreads / Body::plain_lanes);
    if (!detail::wants_blocks(in_tiles <= Body::gain * plainly) ||
        SharedBytes > detail::most_shared_bytes() || !body.suits(box)) {
      return false;
    }
    launch(Kernel<Body>{body, box}, sizes);
    return true;
  }
};

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda
