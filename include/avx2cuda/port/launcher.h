#pragma once

#include <avx2cuda/detail/indirect.h>
#include <avx2cuda/port/box.h>
#include <avx2cuda/port/modes.h>
#include <avx2cuda/port/recorder.h>

#if AVX2CUDA_GPU
#include <avx2cuda/port/gpu_launches.cuh>
#else
#include <avx2cuda/port/emulator_launches.h>
#endif

namespace avx2cuda {
inline namespace AVX2CUDA_BACKEND {

template <class Body>
class Carrier;
template <class Body>
class Searcher;

// Launches the kernels of a step, in order, over its iterations or a chunk of them. A body
// is trivially copyable, names its group type `G`, and always gets absolute iteration numbers.
class Launcher {
 public:
  explicit Launcher(detail::LaunchSite& site) : site_(site) {}

  // False while the step is only being asked what it needs.
  bool runs() const { return site_.begin < site_.end || site_.finish; }

  // Asked by a step that also has bodies with Addressing::Guarded: whether it is to launch those.
  bool guards_reads() const {
    site_.can_guard = true;
    return site_.windows != nullptr;
  }

  // What bodies are made of. Pointers are those that kernels must use.
  template <class Arguments>
  const Arguments& arguments() const {
    return *static_cast<const Arguments*>(site_.arguments);
  }
  template <class Arguments>
  const Arguments& large_arguments() const {
    return *static_cast<const Arguments*>(site_.arguments_in_bodies);
  }
  template <class T = char>
  T* address(const indexing::Pointer& pointer) const {
    std::uintptr_t base = pointer.caller_base;
    if (detail::is_in_frame(base)) {
      base += reinterpret_cast<std::uintptr_t>(site_.frame) - detail::kFrameAddress;
    } else if (site_.addresses != nullptr && pointer.root >= 0) {
      base = site_.addresses[pointer.root];
    }
    return reinterpret_cast<T*>(base + static_cast<std::uintptr_t>(value(pointer.offset)));
  }
  template <class Frame>
  Frame* frame() const {
    return static_cast<Frame*>(site_.frame);
  }
  template <class Result>
  Result* result() const {
    return static_cast<Result*>(site_.result);
  }

  // One group runs body().
  template <class Body>
  void on_one_group(const Body& body) {
    constexpr bool kMayPage = detail::kMayPage<typename Body::G>;
    site_.can_page = kMayPage;
    if (!runs()) return;
    site_.count_kernel(1);
    detail::in_callers_mode(body, [&](const auto& chosen) {
      if constexpr (kMayPage) {
        using Paged = detail::Paged<std::decay_t<decltype(chosen)>>;
        detail::launch_one_group(Paged{chosen, site_.page_cache}, site_.gate, site_.stream);
      } else {
        detail::launch_one_group(chosen, site_.gate, site_.stream);
      }
    });
  }

  // One group runs body(i), body(i, j) or body(i, j, k) for each iteration. A body with an inner
  // loop that loads may say so with `static constexpr bool loads_in_loop`.
  template <class Body>
  void for_each(const Body& body) {
    launch<1>(body, 1, 1);
  }

  template <class Body>
  void for_each(const Body& body, const indexing::Index& second) {
    launch<2>(body, value(second), 1);
  }

  template <class Body>
  void for_each(const Body& body, const indexing::Index& second, const indexing::Index& third) {
    launch<3>(body, value(second), value(third));
  }

  // As for_each(body, second), but a warp covers a patch of several i and j, not a run of j. That
  // suits a body that walks memory along i too, or whose time varies with its place in an image.
  template <class Body>
  void for_each_in_patches(const Body& body, const indexing::Index& second) {
    constexpr std::int64_t kMaxHeight = 8;
    const std::int64_t rows = site_.end - site_.begin;
    const std::int64_t bands = rows > 0 ? (rows - 1) / kMaxHeight + 1 : 0;
    const int height = rows > 0 ? static_cast<int>((rows - 1) / bands + 1) : 1;
    if (!note_shape(2, value(second), 1)) return;
    each_grid(body, 0, bands, value(second), height, [&](const auto& chosen, const auto& grid) {
      using Bands = detail::InBands<std::decay_t<decltype(chosen)>>;
      detail::launch_grid<3>(Bands{chosen, site_.begin, site_.end, height}, grid, site_.stream);
    });
  }

  // Runs the same iterations as for_each, in blocks whose groups work together: see reuse/. It
  // gives false, and launches nothing, where that would not be right or would not pay.
  template <class Body>
  bool try_blocks(const Body& body, const indexing::Index& second = 1,
                  const indexing::Index& third = 1) {
    const Box box{{site_.begin, site_.inner_begin, 0},
                  {site_.end - site_.begin, columns_of(value(second)), value(third)}};
    if (box.size[0] <= 0 || box.size[1] <= 0 || box.size[2] <= 0 ||
        detail::needs_modal_instance(Body::G::math, Body::follows_modes ? callers_modes() : 0)) {
      return false;
    }
    return Body::Blocks::offer(body, box, [&](const auto& kernel, const auto& sizes) {
      if (!note_shape(kernel.kRank, value(second), value(third))) return;
      detail::prepare_estimates<Body>();
      detail::for_each_grid(0, sizes.blocks[0], sizes.blocks[1], sizes.blocks[2],
                            [&](const detail::Grid& grid) {
                              site_.count_kernel(grid.groups * sizes.groups);
                              ++site_.kernels_in_blocks;
                              launch_reuse(kernel, sizes, grid, site_.stream);
                            });
    });
  }

  // The body has these members, whose functions are all group-wide device code:
  //   struct Partial;                  trivially copyable; each lane holds its own
  //   static constexpr bool ordered;   whether iterations must be combined in their order
  //   Partial identity() const;
  //   void operator()(Partial&, std::int64_t i) const;
  //   Partial combine(const Partial& earlier, const Partial& later) const;
  //   void finish(const Partial& total) const;   runs once; touches only the frame and the result
  template <class Body>
  void reduce(const Body& body) {
    const auto shape = detail::ReductionShape::of(site_.count);
    const std::size_t bytes = sizeof(typename Body::Partial) * Body::G::lanes * shape.tiles;
    ++site_.launches;
    site_.reduces = true;
    site_.granule = shape.tile_iterations();
    if (bytes > site_.partial_bytes) site_.partial_bytes = bytes;

    if (!runs()) return;
    with_chosen(body, [&](const auto& chosen) {
      if (site_.begin < site_.end) {
        const int first = shape.tiles_before(site_.begin);
        const int tiles = shape.tiles_before(site_.end) - first;
        const std::int64_t leaves = std::int64_t{tiles} * detail::kTileLeaves;
        site_.count_kernel(leaves < site_.end - site_.begin ? leaves : site_.end - site_.begin);
        detail::launch_tiles(chosen, shape, first, tiles, site_.partials, site_.stream);
      }
      if (!site_.finish) return;
      site_.count_kernel(shape.runs > 0 ? shape.runs : 1);
      detail::launch_finish(chosen, shape, site_.partials, site_.stream);
    });
  }

  // Runs a loop whose iterations hand values on, in several passes: see <avx2cuda/carry.h>.
  template <class Body>
  void carry(const Body& body) {
    const auto room = Carrier<Body>::room_for(site_.count);
    ++site_.launches;
    site_.reduces = site_.carries = true;
    site_.is_indivisible = Body::is_indivisible;
    site_.granule = Carrier<Body>::kGranule;
    if (room.bytes > site_.partial_bytes) site_.partial_bytes = room.bytes;

    if (!runs()) return;
    detail::in_callers_mode(body, [&](const auto& chosen) {
      const Carrier<std::decay_t<decltype(chosen)>> carrier(chosen, room, site_.partials);
      const Passes passes{site_};
      carrier.run(site_.begin, site_.end, site_.count, passes);
      if (site_.finish) carrier.finish(site_.count, passes);
    });
  }

  // Leaves the first iteration that may not be complete in the frame: see <avx2cuda/search.h>.
  template <class Body>
  void search(const Body& body, std::size_t field) {
    site_.found_at = field;
    site_.is_eager = Searcher<Body>::kIsEager;
    site_.partial_bytes = Searcher<Body>::bytes();
    if (!runs()) return;
    detail::in_callers_mode(body, [&](const auto& chosen) {
      Searcher<std::decay_t<decltype(chosen)>>::run(
          chosen, reinterpret_cast<std::int64_t*>(frame<char>() + field), site_.partials,
          site_.begin, site_.end, Passes{site_});
    });
  }

  // Leaves the whole loop to the body's `Runner`, which has these members:
  //   kSteersItself              whether it has launch(body, site), for passes that the device
  //   picks run(body, count, scratch, room, passes)
  //   kMostRoom                  of scratch memory; it gets that, or else 4 MiB at least
  template <class Body>
  void hand_over(const Body& body) {
    using Runner = typename Body::Runner;
    ++site_.launches;
    site_.is_indivisible = true;
    site_.most_room = Runner::kMostRoom;
    if (!runs()) return;
    detail::in_callers_mode(body, [&](const auto& chosen) {
      if constexpr (Runner::kSteersItself) {
        Runner::launch(chosen, site_);
      } else {
        Runner::run(chosen, site_.count, site_.partials, site_.room, Passes{site_});
      }
    });
  }

 private:
  struct Passes {
    static constexpr bool kHasSharedMemory = true;

    template <class Pass>
    void in_blocks(const Pass& pass) const {
      site.count_kernel(pass.launch(site.stream));
    }

    template <class Pass>
    void operator()(const Pass& pass, std::int64_t groups) const {
      detail::for_each_grid(0, groups, 1, 1, [&](const detail::Grid& grid) {
        site.count_kernel(grid.groups);
        detail::launch_grid<1>(pass, grid, site.stream);
      });
    }

    detail::LaunchSite& site;
  };

  static unsigned callers_modes() { return detail::callers_mxcsr() & detail::mxcsr::kModes; }

  // How many of a nest's second loop's iterations are to run.
  [[nodiscard]] std::int64_t columns_of(std::int64_t second) const {
    return (second < site_.inner_end ? second : site_.inner_end) - site_.inner_begin;
  }

  template <class Body, class Launch>
  void with_chosen(const Body& body, const Launch& launch) const {
    detail::in_callers_mode(body, [&](const auto& chosen) {
      if constexpr (detail::kIsGuarded<typename Body::G>) {
        launch(detail::Guarded<std::decay_t<decltype(chosen)>>{chosen, site_.windows});
      } else {
        launch(chosen);
      }
    });
  }

  template <int Rank, class Body>
  void launch(const Body& body, std::int64_t second, std::int64_t third) {
    if (!note_shape(Rank, second, third)) return;
    each_grid(body, site_.begin, site_.end, second, third,
              [&](const auto& chosen, const auto& grid) {
                detail::launch_grid<Rank>(chosen, grid, site_.stream);
              });
  }

  // False if the launch is to be left out.
  bool note_shape(int rank, std::int64_t second, std::int64_t third) {
    if (site_.count <= 0 || second <= 0 || third <= 0) return false;
    const int number = site_.launches++;
    if (number < detail::LaunchSite::kMostNoted && rank == 2) site_.columns[number] = second;
    std::int64_t groups = 0;
    if (__builtin_mul_overflow(second, third, &groups)) groups = INT64_MAX;
    if (groups > site_.row_groups) site_.row_groups = groups;
    if (rank > site_.rank) site_.rank = rank;
    return site_.only_launch < 0 || site_.only_launch == number;
  }

  template <class Body, class Launch>
  void each_grid(const Body& body, std::int64_t begin, std::int64_t end, std::int64_t second,
                 std::int64_t third, const Launch& launch_one) {
    if (begin >= end || second <= 0) return;
    detail::for_each_grid(begin, end, columns_of(second), third, [&](detail::Grid grid) {
      grid.origin[1] += site_.inner_begin;
      site_.count_kernel(grid.groups);
      with_chosen(body, [&](const auto& chosen) { launch_one(chosen, grid); });
    });
  }

  detail::LaunchSite& site_;
};

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda
