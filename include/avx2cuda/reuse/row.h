// A block for each iteration. Its groups share out the steps of each inner loop, and then a few
// threads fold the terms in the source's order. What a later loop needs stays in shared memory.
//
// A body for rows has these members, beside those that Launcher::for_each asks for:
//   using Blocks = Rows<...>;
//   bool suits(const Box&) const;             as in tile.h
//   Blocks::Slots slots() const;              on the host
//   bool attempt(const Blocks::Row&) const;   as in tile.h
#pragma once

#include <avx2cuda/device/speculate.h>
#include <avx2cuda/port/modes.h>
#include <avx2cuda/reuse/launch.h>
#include <avx2cuda/reuse/share.h>
#include <avx2cuda/reuse/team.h>

#include <algorithm>

namespace avx2cuda {

// Room in shared memory for one value in each step of a loop.
struct Slot {
  std::int64_t steps;
  int bytes;
  int first_loop;  // Of those that use it. Later slots may then take its place.
  int last_loop;
};

inline constexpr int kCondensedSteps = 16;

inline namespace AVX2CUDA_BACKEND {

// Slots come after `FixedBytes`, which hold what goes into the folds and comes out of them. Each
// group takes about `StepsOfGroup` steps of the longest loop.
template <class G, int Rank, int FixedBytes, int SlotCount, int StepsOfGroup, int ResidentBlocks>
struct Rows {
  static constexpr int kMostThreads = 256;

  struct Slots {
    std::int64_t longest;  // Of the loops.
    Slot all[SlotCount + 1];
  };

  struct Layout {
    int threads;
    int chunk;   // The most steps that a slot has room for.
    bool keeps;  // All steps fit, so the slots last from one loop to the next.
    int at[SlotCount + 1];
  };

  class Row : public Team<G> {
    using Site = detail::Site;

   public:
    AVX2CUDA_DEVICE Row(const Layout& layout, const std::int64_t (&iteration)[3],
                        std::uint8_t* memory)
        : Team<G>{memory, layout.threads},
          first{iteration[0], iteration[1], iteration[2]},
          keeps(layout.keeps),
          layout_(layout) {}

    AVX2CUDA_DEVICE bool is_first_group() const { return thread() < G::lanes; }
    AVX2CUDA_DEVICE int slot(int number) const { return layout_.at[number]; }

    // Calls run(chunk) for each chunk of a loop. Gives the buffer after the last one's.
    template <class Run>
    AVX2CUDA_DEVICE int sweep(std::int64_t steps, const Run& run) const {
      int buffer = 0;
      AVX2CUDA_ROLLED
      for (std::int64_t step = 0; step < steps; step += layout_.chunk, buffer ^= 1) {
        const std::int64_t left = steps - step;
        run(Chunk{step, left < layout_.chunk ? static_cast<int>(left) : layout_.chunk, buffer});
      }
      return buffer;
    }

    // Starts to fill a slot with what a load gives in each step of the chunk.
    template <int Bytes>
    AVX2CUDA_DEVICE void fetch(int at, const char* from, std::int64_t stride, const Chunk& chunk,
                               Site site = Site::here()) const {
      const auto copy = [&](auto piece, const auto& move) AVX2CUDA_INLINED {
        constexpr unsigned kPiece = decltype(piece)::value;
        constexpr unsigned kPieces = Bytes / kPiece;
        const auto* source = reinterpret_cast<const std::uint8_t*>(from) +
                             thread() / kPieces * stride + thread() % kPieces * kPiece;
        const std::int64_t leap = this->threads / kPieces * stride;
        AVX2CUDA_ROLLED
        for (unsigned k = thread(); k < chunk.count * kPieces; k += this->threads, source += leap)
          move(this->shared + at + k * kPiece, source);
      };
      const auto copy_async = [&](auto piece) AVX2CUDA_INLINED {
        copy(piece, [&](std::uint8_t* to, const std::uint8_t* source) {
          constexpr int kPiece = decltype(piece)::value;
          detail::machine::copy_async<kPiece>(true, to, source, 0, site);
        });
      };
      const unsigned skews = detail::misalignment(from, 16) | static_cast<unsigned>(stride);
      if constexpr (Bytes >= 16) {
        if (skews % 16 == 0) return copy_async(std::integral_constant<int, 16>{});
      }
      if (G::alignment >= 4 || skews % 4 == 0) return copy_async(std::integral_constant<int, 4>{});
      copy(std::integral_constant<int, 4>{}, [&](std::uint8_t* to, const std::uint8_t* source) {
        Word word;
        __builtin_memcpy(&word, source, sizeof word);
        detail::machine::will_access_bytes(to, sizeof word, true, site);
        detail::machine::store_wide<1>(to, &word);
      });
    }

    // Calls visit(step) for this group's steps of the chunk.
    template <class Visit>
    AVX2CUDA_DEVICE void for_each_step(const Chunk& chunk, const Visit& visit) const {
      AVX2CUDA_ROLLED
      for (int step = thread() / G::lanes; step < chunk.count; step += this->threads / G::lanes)
        visit(step);
    }

    // Leaves kCondensedSteps vectors at `to`, whose greatest or least elements are those of the
    // slot. Gives true if the order of a fold could matter, as it does for NaNs and zeros.
    template <class Element, int Bytes, bool Greatest>
    AVX2CUDA_DEVICE bool condense(int at, int to, const Chunk& chunk,
                                  Site site = Site::here()) const {
      constexpr unsigned kPieces = kCondensedSteps * Bytes / 16;
      const unsigned own = thread() - first_of_fold();
      if (chunk.count < kCondensedSteps) return true;
      if (own >= kPieces) return false;
      struct Piece {
        Element all[16 / sizeof(Element)];
      };
      Piece best = read<Piece, G>(at, own, site);
      bool is_in_doubt = false;
      AVX2CUDA_PARTLY_UNROLLED
      for (int k = own; k < chunk.count * (Bytes / 16); k += kPieces) {
        const Piece next = read<Piece, G>(at, k, site);
        AVX2CUDA_UNROLL
        for (unsigned e = 0; e < 16 / sizeof(Element); ++e) {
          is_in_doubt = detail::holds_nan(is_in_doubt, next.all[e]);
          const bool is_better = Greatest ? next.all[e] > best.all[e] : next.all[e] < best.all[e];
          best.all[e] = is_better ? next.all[e] : best.all[e];
        }
      }
      for (const Element element : best.all) is_in_doubt |= element == 0;
      write<Group<1, G::math>>(to, own, best, site);
      return is_in_doubt;
    }

    // Calls run(group) in one group of type F.
    template <class F, class Run>
    AVX2CUDA_DEVICE void fold(const Run& run) const {
      if (thread() - first_of_fold() < F::lanes) run(F{});
    }

    template <class T, class F>
    AVX2CUDA_DEVICE T read(int at, int step, Site site = Site::here()) const {
      using Own = detail::Share<T, F>;
      const std::uint8_t* place = this->shared + at + step * Own::kWholeBytes + Own::offset();
      detail::machine::will_access_bytes(place, Own::kBytes, false, site);
      Word words[detail::Parcel<T>::kWords];
      if constexpr (Own::kBytes >= 4) {
        detail::load_aligned_words<Own::kBytes / 4>(words, place);
      } else {
        __builtin_memcpy(words, place, Own::kBytes);
      }
      return detail::from_words<T>(words);
    }

    template <class F, class T>
    AVX2CUDA_DEVICE void write(int at, int step, const T& value, Site site = Site::here()) const {
      using Own = detail::Share<T, F>;
      if (!Own::writes()) return;
      std::uint8_t* place = this->shared + at + step * Own::kWholeBytes + Own::offset();
      detail::machine::will_access_bytes(place, Own::kBytes, true, site);
      if constexpr (Own::kBytes >= 4) {
        detail::store_aligned_words<Own::kBytes / 4>(place, detail::Parcel<T>::of(value).words);
      } else {
        __builtin_memcpy(place, &value, Own::kBytes);
      }
    }

    std::int64_t first[3];  // The iteration's counters.
    bool keeps;

   private:
    static AVX2CUDA_DEVICE unsigned thread() { return detail::machine::block_thread(); }

    // Blocks fold in different warps, since each has its own part of the multiprocessor.
    AVX2CUDA_DEVICE unsigned first_of_fold() const {
      const auto hash = static_cast<std::uint32_t>(first[Rank - 1]) * 0x9e3779b9U;
      return 32 * ((hash >> 16) * (this->threads / 32) >> 16);
    }

    const Layout& layout_;
  };

  template <class Body>
  struct Kernel {
    static constexpr int kRank = Rank;
    static constexpr int kLanes = G::lanes;
    static constexpr int kMostThreads = Rows::kMostThreads;
    static constexpr int kResidentBlocks = ResidentBlocks;

    AVX2CUDA_DEVICE void operator()(std::int64_t i, std::int64_t j, std::int64_t k,
                                    std::uint8_t* shared) const {
      const Row row(layout, {box.first[0] + i, box.first[1] + j, box.first[2] + k}, shared);
      if (body.attempt(row) || !row.is_first_group()) return;
      if constexpr (Rank == 1) body(row.first[0]);
      if constexpr (Rank == 2) body(row.first[0], row.first[1]);
      if constexpr (Rank == 3) body(row.first[0], row.first[1], row.first[2]);
    }

    Body body;
    Box box;
    Layout layout;
  };

  // Calls launch(kernel, sizes), unless the plain kernel is to run.
  template <class Body, class Launch>
  static bool offer(const Body& body, const Box& box, const Launch& launch) {
    // The plain kernel finds a shorter row in its cache, and wastes no threads on it.
    constexpr std::int64_t kShortestRow = 48;
    // Larger slots would leave room for too few blocks.
    constexpr int kMostKept = 72 * 1024;
    constexpr int kChunkBytes = 16 * 1024;
    const Slots slots = body.slots();
    if (!detail::wants_blocks(slots.longest * Body::step_vectors >= kShortestRow) ||
        !body.suits(box))
      return false;

    Layout layout{32, 0, true, {}};
    const auto place_slots = [&](std::int64_t chunk) {
      std::int64_t ends[SlotCount + 1];
      std::int64_t end = FixedBytes;
      for (int k = 0; k < SlotCount; ++k) {
        const Slot& slot = slots.all[k];
        std::int64_t start = FixedBytes;
        for (int earlier = 0; earlier < k; ++earlier) {
          if (slots.all[earlier].last_loop >= slot.first_loop)
            start = std::max(start, ends[earlier]);
        }
        layout.at[k] = static_cast<int>(start);
        ends[k] =
            start + (std::clamp<std::int64_t>(slot.steps, 0, chunk) * slot.bytes + 15) / 16 * 16;
        end = std::max(end, ends[k]);
      }
      layout.chunk = static_cast<int>(chunk);
      layout.keeps = chunk >= slots.longest;
      return end;
    };
    std::int64_t bytes = place_slots(std::clamp<std::int64_t>(slots.longest, 1, 1 << 20));
    if (bytes > std::min(kMostKept, detail::most_shared_bytes())) {
      while (bytes > FixedBytes + kChunkBytes && layout.chunk > 1)
        bytes = place_slots((layout.chunk + 1) / 2);
    }
    while (layout.threads < kMostThreads && layout.threads / G::lanes * StepsOfGroup < layout.chunk)
      layout.threads *= 2;
    launch(Kernel<Body>{body, box, layout},
           detail::BlockSizes{{box.size[0], box.size[1], box.size[2]},
                              layout.threads,
                              static_cast<int>(bytes),
                              layout.threads / G::lanes});
    return true;
  }
};

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda
