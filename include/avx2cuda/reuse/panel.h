// A panel: the part of a buffer that a block's iterations touch, as rows in shared memory.
//
// However the buffer lies, a panel's rows begin at multiples of 16 bytes. So the compiler knows how
// each access is aligned, and merges those that overlap.
#pragma once

#include <avx2cuda/detail/packed.h>
#include <avx2cuda/reuse/share.h>

namespace avx2cuda {

// Which of a panel's rows, or of each row's bytes, this block has. Its edges may cut them short.
struct Interval {
  int first;
  int end;
};

struct Axis {
  int first;
  int end;
  std::int64_t pitch;  // in the buffer
};

// In a whole tile, a row's bytes run from `First` to `End`. Rows lie `Pitch` bytes apart. Unless
// Period is 0, so many of a row's bytes are followed by `Pad` unused ones, which keeps threads with
// a long stride out of each other's banks. If InWords, the buffer's rows are known to begin at
// multiples of 4 bytes.
template <int Threads, bool InWords, int First, int End, int Pitch, int Period, int Pad,
          int... Rows>
class Panel {
  using Site = detail::Site;
  static constexpr int kAxes = sizeof...(Rows);
  static constexpr int kRows = (Rows * ...);
  static constexpr int kPiece = 16;
  static constexpr int kRowBytes = (End + kPiece - 1) / kPiece * kPiece;

 public:
  struct Window {
    char* origin;  // of the panel's first byte, which need not exist
    Interval bytes;
    Axis axes[kAxes];
  };

  // Starts to fill the panel. A byte outside the window is read only if an aligned piece of 16
  // bytes goes on into it.
  static AVX2CUDA_DEVICE void fetch(std::uint8_t* panel, const Window& window,
                                    Site site = Site::here()) {
    const unsigned skews = skews_of(window);
    if (skews % kPiece == 0 && is_whole(window)) {
      fetch_aligned<kPiece, true>(panel, as_whole(window), site);
      if constexpr (End % kPiece != 0)
        fetch_bytes<End % kPiece>(panel, as_whole(window), {End - End % kPiece, End}, site);
      return;
    }
    const Interval bytes = window.bytes;
    Interval done{bytes.first, bytes.end / kPiece * kPiece};
    if (skews % kPiece == 0) {
      fetch_aligned<kPiece, false>(panel, window, site);
    } else if (InWords || skews % 4 == 0) {
      fetch_aligned<4, false>(panel, window, site);
      done.end = bytes.end / 4 * 4;
    } else if constexpr (!InWords) {
      // The last word of a piece must end in the window.
      done = {(bytes.first + kPiece - 1) / kPiece * kPiece, (bytes.end - 3) / kPiece * kPiece};
      fetch_skewed(panel, window, done, site);
    }
    const int head_end = done.first < bytes.end ? done.first : bytes.end;
    AVX2CUDA_ROLLED
    for (int side = InWords ? 1 : 0; side < 2; ++side) {
      const Interval loose = side == 0
                                 ? Interval{bytes.first, head_end}
                                 : Interval{done.end > head_end ? done.end : head_end, bytes.end};
      if (loose.first < loose.end)
        fetch_bytes<InWords ? kPiece : kPiece + 2>(panel, window, loose, site);
    }
  }

  // Writes the window's bytes, and no others, to the buffer.
  static AVX2CUDA_DEVICE void flush(const std::uint8_t* panel, const Window& window,
                                    Site site = Site::here()) {
    if ((skews_of(window) | First | End) % kPiece != 0 || !is_whole(window))
      return flush_skewed(panel, window, site);
    for_each_piece<kPiece, true>(
        as_whole(window), [&](int row, int byte, std::uint8_t* start, bool exists) {
          if (!exists || byte < First || byte >= End) return;
          Word words[4];
          load_part<kPiece>(words, panel + row * Pitch + position(byte), {0, kPiece}, site);
          detail::machine::store_wide<4>(start + byte, words);
        });
  }

  // The value at byte `base + offset` of the row. `base` is a multiple of Granule and of Period,
  // and `offset` is a constant once loops are unrolled.
  template <class T, class G, int Granule>
  static AVX2CUDA_DEVICE T read(const std::uint8_t* panel, int row, int base, int offset,
                                Site site = Site::here()) {
    using Own = detail::Share<T, G>;
    constexpr int kWords = detail::Parcel<T>::kWords;
    const std::uint8_t* start = panel + row * Pitch + position(base);
    const int skew = offset % Granule;
    Word covering[kWords + Granule / 2 + 1] = {};
    AVX2CUDA_UNROLL
    for (int byte = 0; byte < Own::kBytes + Granule; byte += Granule) {
      if (byte >= skew + Own::kBytes) continue;
      const std::uint8_t* place = start + position(offset - skew + byte, Own::offset());
      const Interval part = part_of<Granule>({skew, skew + Own::kBytes}, byte);
      if constexpr (Granule >= 4) {
        load_part<Granule>(covering + byte / 4, place, part, site);
      } else {
        detail::machine::will_access_bytes(place + part.first, part.end - part.first, false, site);
        Narrow<Granule> narrow;
        __builtin_memcpy(&narrow, __builtin_assume_aligned(place, Granule), Granule);
        covering[byte / 4] |= Word{narrow} << 8 * (byte % 4);
      }
    }
    Word words[kWords];
    AVX2CUDA_UNROLL
    for (int s = 0; s < kWords; ++s)
      words[s] = shifted(covering[skew / 4 + s], covering[skew / 4 + s + 1], skew % 4);
    return detail::from_words<T>(words);
  }

  // The reverse. Here `offset` is a multiple of Granule too, which is no larger than a lane's
  // share.
  template <class G, int Granule, class T>
  static AVX2CUDA_DEVICE void write(std::uint8_t* panel, int row, int base, int offset,
                                    const T& value, Site site = Site::here()) {
    using Own = detail::Share<T, G>;
    if (!Own::writes()) return;
    const auto parcel = detail::Parcel<T>::of(value);
    AVX2CUDA_UNROLL
    for (int byte = 0; byte < Own::kBytes; byte += Granule) {
      std::uint8_t* place =
          panel + row * Pitch + position(base) + position(offset + byte, Own::offset());
      detail::machine::will_access_bytes(place, Granule, true, site);
      if constexpr (Granule >= 4) {
        detail::machine::store_wide<Granule / 4>(place, parcel.words + byte / 4);
      } else {
        const auto narrow = static_cast<Narrow<Granule>>(parcel.words[byte / 4] >> 8 * (byte % 4));
        __builtin_memcpy(__builtin_assume_aligned(place, Granule), &narrow, Granule);
      }
    }
  }

 private:
  template <int Bytes>
  using Narrow = std::conditional_t<Bytes == 1, std::uint8_t, std::uint16_t>;

  static AVX2CUDA_DEVICE int position(int byte) {
    if constexpr (Period == 0)
      return byte;
    else
      return byte + static_cast<int>(static_cast<unsigned>(byte) / Period) * Pad;
  }

  // In this form, a lane needs few addresses for all its constants.
  static AVX2CUDA_DEVICE int position(int constant, int of_lane) {
    const int rest = Period == 0 ? 0 : constant % (Period == 0 ? 1 : Period);
    return position(constant - rest) + position(rest + of_lane);
  }

  // What the piece at `byte` has of the interval.
  template <int Bytes>
  static AVX2CUDA_DEVICE Interval part_of(Interval whole, int byte) {
    return {whole.first > byte ? whole.first - byte : 0,
            whole.end - byte < Bytes ? whole.end - byte : Bytes};
  }

  template <int Bytes>
  static AVX2CUDA_DEVICE void load_part(Word* words, const std::uint8_t* place, Interval part,
                                        Site site) {
    detail::machine::will_access_bytes(place + part.first, part.end - part.first, false, site);
    detail::machine::load_wide<Bytes / 4>(words, place);
  }

  static AVX2CUDA_DEVICE Word shifted(Word low, Word high, unsigned bytes) {
    return bytes == 0 ? low : detail::packed::bytes_from(low, high, bytes);
  }

  static AVX2CUDA_DEVICE unsigned skews_of(const Window& window) {
    unsigned skews = detail::misalignment(window.origin, kPiece);
    AVX2CUDA_UNROLL
    for (int axis = 0; axis < kAxes; ++axis)
      skews |= static_cast<unsigned>(window.axes[axis].pitch);
    return skews;
  }

  static AVX2CUDA_DEVICE bool is_whole(const Window& window) {
    constexpr int kSides[] = {Rows...};
    bool is_all = window.bytes.first == First && window.bytes.end == End;
    AVX2CUDA_UNROLL
    for (int axis = 0; axis < kAxes; ++axis)
      is_all &= window.axes[axis].first == 0 && window.axes[axis].end == kSides[axis];
    return is_all;
  }

  // The same in constants, so that the compiler drops the tests of the edges.
  static AVX2CUDA_DEVICE Window as_whole(Window window) {
    constexpr int kSides[] = {Rows...};
    window.bytes = {First, End};
    AVX2CUDA_UNROLL
    for (int axis = 0; axis < kAxes; ++axis)
      window.axes[axis] = {0, kSides[axis], window.axes[axis].pitch};
    return window;
  }

  // A thread's piece of a row.
  struct Place {
    int row;
    int byte;
    std::uint8_t* start;  // of the row, in the buffer
    bool exists;          // The window has that row.
  };

  // Each thread keeps its column, so that going on costs it one addition.
  template <int Bytes, int Columns = kRowBytes / Bytes>
  struct Turns {
    static constexpr int kAcross = Columns < Threads ? Columns : Threads;
    static constexpr int kDown = Threads / kAcross;
    static constexpr int kTurnsAcross = (Columns + kAcross - 1) / kAcross;
    static constexpr unsigned kCount = (kRows + kDown - 1) / kDown * kTurnsAcross;

    static AVX2CUDA_DEVICE Place place(const Window& window, unsigned turn) {
      constexpr unsigned kSides[] = {Rows...};
      const unsigned thread = detail::machine::block_thread() % Threads;
      const int own_row = static_cast<int>(thread / kAcross);
      const int rows = static_cast<int>(turn / kTurnsAcross * kDown);
      const int column = static_cast<int>(turn % kTurnsAcross * kAcross + thread % kAcross);
      auto* start = reinterpret_cast<std::uint8_t*>(window.origin);
      if constexpr (kAxes == 1) start += own_row * window.axes[0].pitch;
      bool exists = own_row < kDown && column < Columns;
      unsigned rest = own_row + rows;
      AVX2CUDA_UNROLL
      for (int axis = kAxes - 1; axis >= 0; --axis) {
        const auto index = static_cast<int>(axis == 0 ? rest : rest % kSides[axis]);
        rest /= kSides[axis];
        exists &= (index >= window.axes[axis].first) & (index < window.axes[axis].end);
        start += (kAxes == 1 ? rows : index) * window.axes[axis].pitch;
      }
      return {own_row + rows, column * Bytes, start, exists};
    }
  };

  template <int Bytes, bool Unrolled, int Columns = kRowBytes / Bytes, class Visit>
  static AVX2CUDA_DEVICE void for_each_piece(const Window& window, const Visit& visit) {
    using Own = Turns<Bytes, Columns>;
    const auto take = [&](unsigned turn) AVX2CUDA_INLINED {
      const Place place = Own::place(window, turn);
      visit(place.row, place.byte, place.start, place.exists);
    };
    if constexpr (Unrolled) {
      AVX2CUDA_UNROLL
      for (unsigned turn = 0; turn < Own::kCount; ++turn) take(turn);
    } else {
      AVX2CUDA_ROLLED
      for (unsigned turn = 0; turn < Own::kCount; ++turn) take(turn);
    }
  }

  // For what must pass through registers. A thread waits only once for the loads of several turns.
  template <class Own, int Words, class Wants, class Load, class Store>
  static AVX2CUDA_DEVICE void in_batches(const Window& window, const Wants& wants, const Load& load,
                                         const Store& store) {
    constexpr unsigned kBatch = Own::kCount < 4 ? Own::kCount : 4;
    AVX2CUDA_ROLLED
    for (unsigned first = 0; first < Own::kCount; first += kBatch) {
      Word words[kBatch][Words] = {};
      AVX2CUDA_UNROLL
      for (unsigned k = 0; k < 2 * kBatch; ++k) {
        const Place place = Own::place(window, first + k % kBatch);
        if (place.exists && wants(place))
          k < kBatch ? load(place, words[k % kBatch]) : store(place, words[k % kBatch]);
      }
    }
  }

  // The pieces that end in the window.
  template <int Bytes, bool Unrolled>
  static AVX2CUDA_DEVICE void fetch_aligned(std::uint8_t* panel, const Window& window, Site site) {
    for_each_piece<Bytes, Unrolled>(
        window, [&](int row, int byte, std::uint8_t* start, bool exists) AVX2CUDA_INLINED {
          const Interval part = part_of<Bytes>(window.bytes, byte);
          detail::machine::copy_async<Bytes>(exists && part.first < Bytes && part.end == Bytes,
                                             panel + row * Pitch + position(byte), start + byte,
                                             part.first, site);
        });
  }

  // At most so many of each row.
  template <int Most>
  static AVX2CUDA_DEVICE void fetch_bytes(std::uint8_t* panel, const Window& window, Interval bytes,
                                          Site site) {
    in_batches<Turns<1, Most>, 1>(
        window, [&](const Place& place) { return bytes.first + place.byte < bytes.end; },
        [&](const Place& place, Word* word) { *word = place.start[bytes.first + place.byte]; },
        [&](const Place& place, const Word* word) {
          std::uint8_t* to = panel + place.row * Pitch + position(bytes.first + place.byte);
          detail::machine::will_access_bytes(to, 1, true, site);
          *to = static_cast<std::uint8_t>(*word);
        });
  }

  // Whole pieces, from the aligned words round each.
  static AVX2CUDA_DEVICE void fetch_skewed(std::uint8_t* panel, const Window& window,
                                           Interval bytes, Site site) {
    const auto skew_of = [](const Place& place) {
      return static_cast<int>(detail::misalignment(place.start, 4));
    };
    in_batches<Turns<kPiece>, 5>(
        window,
        [&](const Place& place) { return place.byte >= bytes.first && place.byte < bytes.end; },
        [&](const Place& place, Word* words) {
          AVX2CUDA_UNROLL
          for (int s = 0; s < 5; ++s) {
            if (s < 4 || skew_of(place) != 0)
              detail::machine::load_wide<1>(words + s,
                                            place.start + (place.byte - skew_of(place) + 4 * s));
          }
        },
        [&](const Place& place, Word* words) {
          AVX2CUDA_UNROLL
          for (int s = 0; s < 4; ++s)
            words[s] = detail::packed::bytes_from(words[s], words[s + 1], skew_of(place));
          std::uint8_t* to = panel + place.row * Pitch + position(place.byte);
          detail::machine::will_access_bytes(to, kPiece, true, site);
          detail::machine::store_wide<4>(to, words);
        });
  }

  // In pieces that are aligned in the buffer, and then the loose bytes at both ends of each row.
  static AVX2CUDA_DEVICE void flush_skewed(const std::uint8_t* panel, const Window& window,
                                           Site site) {
    const Interval bytes = window.bytes;
    const auto to_boundary = [](const std::uint8_t* place) {
      return static_cast<int>((kPiece - detail::misalignment(place, kPiece)) % kPiece);
    };
    for_each_piece<kPiece, false>(window, [&](int row, int byte, std::uint8_t* start, bool exists) {
      const int skew = to_boundary(start);
      if (!exists || byte + skew < bytes.first || byte + skew + kPiece > bytes.end) return;
      Word words[8] = {};
      load_part<kPiece>(words, panel + row * Pitch + position(byte), {skew, kPiece}, site);
      if (skew != 0)
        load_part<kPiece>(words + 4, panel + row * Pitch + position(byte + kPiece), {0, skew},
                          site);
      AVX2CUDA_UNROLL
      for (int s = 0; s < 6; ++s) words[s] = (skew & 8) != 0 ? words[s + 2] : words[s];
      AVX2CUDA_UNROLL
      for (int s = 0; s < 5; ++s) words[s] = (skew & 4) != 0 ? words[s + 1] : words[s];
      AVX2CUDA_UNROLL
      for (int s = 0; s < 4; ++s)
        words[s] = detail::packed::bytes_from(words[s], words[s + 1], skew % 4);
      detail::machine::store_wide<4>(start + byte + skew, words);
    });
    for_each_piece<1, false, 2 * kPiece>(
        window, [&](int row, int loose, std::uint8_t* start, bool exists) {
          const int head_end = bytes.first + to_boundary(start + bytes.first);
          const int tail =
              bytes.end - static_cast<int>(detail::misalignment(start + bytes.end, kPiece));
          const int byte = loose < kPiece ? bytes.first + loose : tail + loose - kPiece;
          if (!exists || byte >= bytes.end || (loose < kPiece ? byte >= head_end : tail < head_end))
            return;
          const std::uint8_t* place = panel + row * Pitch + position(byte);
          detail::machine::will_access_bytes(place, 1, false, site);
          start[byte] = *place;
        });
  }
};

}  // namespace avx2cuda
