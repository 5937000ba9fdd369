// Applies records to their cells, each cell's in their order. A stable counting sort brings all
// those of a cell into one bucket, and a warp then works through each bucket.
#pragma once

#include <avx2cuda/scatter/form.h>
#include <avx2cuda/scatter/prefix_sums.h>

namespace avx2cuda::detail {

template <class Bits>
struct alignas(16) UpdateRecord {
  std::uint64_t place;  // The cell's address and the form; zero if the update is skipped.
  Bits term;
  Bits factor;
};

inline namespace AVX2CUDA_BACKEND {

// `Forms` has the bits of all records, and `Common` those that none lacks.
template <class Careful, std::uint64_t Forms, std::uint64_t Common>
struct Buckets {
  using G = Careful;
  using W = Warp<G>;
  using Bits = std::conditional_t<(Forms & update_form::kWide) != 0, std::uint64_t, std::uint32_t>;
  using Record = UpdateRecord<Bits>;
  using Sums = PrefixSums<G, unsigned>;
  enum class Pass { Clear, Count, Place, Apply };

  // For each tile of records and each bucket, the table has a count and then a place.
  static AVX2CUDA_HOST_DEVICE constexpr std::int64_t table_for(std::int64_t records) {
    return records / 2 + kMostBuckets;
  }

  AVX2CUDA_EITHER_SIDE(Passes) void run(unsigned records, const Passes& passes) const {
    constexpr unsigned kMostTiles = 4096;
    Buckets next = *this;
    next.count = records;
    while ((1U << next.bits) < kMostBuckets && (2U << 2 * next.bits) < records) ++next.bits;
    next.tile = 2 * next.buckets();
    while (next.tiles() > kMostTiles) next.tile *= 2;

    for (int number = 0; number <= static_cast<int>(Pass::Apply); ++number) {
      next.pass = static_cast<Pass>(number);
      if (next.pass == Pass::Place) Sums::run(table, next.tiles(), next.buckets(), extra, passes);
      InWarps<Passes>{passes}(next, next.pass == Pass::Apply ? next.buckets() : next.tiles());
    }
  }

  AVX2CUDA_DEVICE void operator()(std::int64_t thread) const {
    if constexpr (kIsModal<G>) fp::use_mxcsr(modes);
    const auto warp = static_cast<unsigned>(thread / 32);
    if (pass == Pass::Apply) return apply(warp);
    unsigned* const row = table + std::size_t{warp} * buckets();
    if (pass != Pass::Clear) return sort(warp, row);
    for (unsigned bucket = W::lane(); bucket < buckets(); bucket += 32) row[bucket] = 0;
  }

  const Record* given;
  Record* sorted;
  unsigned* table;
  unsigned* extra;
  unsigned modes;

  unsigned count = 0;
  unsigned bits = 0;
  unsigned tile = 0;
  Pass pass = Pass::Clear;

 private:
  static constexpr unsigned kMostBuckets = 2048;
  static constexpr int kAhead = 4;  // A warp loads so many records for each thread at once.

  AVX2CUDA_HOST_DEVICE unsigned buckets() const { return 1U << bits; }
  AVX2CUDA_HOST_DEVICE unsigned tiles() const { return (count + tile - 1) / tile; }

  template <std::uint64_t Bit>
  static AVX2CUDA_DEVICE bool has(std::uint64_t place) {
    return (Common & Bit) != 0 || (place & Forms & Bit) != 0;
  }

  // Neighbouring cells get neighbouring buckets, and no stride keeps to a few.
  AVX2CUDA_DEVICE unsigned bucket_of(std::uint64_t place) const {
    const auto cell = static_cast<unsigned>(place >> ((Common & update_form::kWide) != 0 ? 3 : 2));
    return (cell + ((cell >> bits) * 0x9e3779b1U >> 16)) & (buckets() - 1);
  }

  static AVX2CUDA_DEVICE void load(Record (&own)[kAhead], const Record* all, unsigned first,
                                   unsigned end) {
    repeat<kAhead, true>([&](int k) AVX2CUDA_INLINED {
      const unsigned at = first + 32 * k + W::lane();
      own[k] = at < end ? all[at] : Record{};
    });
  }

  AVX2CUDA_DEVICE void sort(unsigned number, unsigned* row) const {
    const unsigned end = count - number * tile < tile ? count : (number + 1) * tile;
    AVX2CUDA_ROLLED
    for (unsigned first = number * tile; first < end; first += 32 * kAhead) {
      Record own[kAhead];
      unsigned peers[kAhead];
      unsigned places[kAhead] = {};
      load(own, given, first, end);
      repeat<kAhead, true>([&](int k) AVX2CUDA_INLINED {
        if (first + 32 * k >= end) return;
        const unsigned bucket = own[k].place != 0 ? bucket_of(own[k].place) : kMostBuckets;
        peers[k] = W::peers_of(bucket);
        if (own[k].place != 0 && W::rank_among(peers[k]) == 0)
          places[k] = W::add_atomically(row + bucket, W::count_of(peers[k]));
        W::sync();
      });
      if (pass == Pass::Count) continue;
      repeat<kAhead, true>([&](int k) AVX2CUDA_INLINED {
        if (first + 32 * k >= end) return;
        const unsigned place = W::B::shuffle(places[k], W::first_of(peers[k]));
        if (own[k].place != 0) sorted[place + W::rank_among(peers[k])] = own[k];
      });
    }
  }

  // What a thread has just stored, which a crowded cell need not wait to load again.
  struct Stored {
    std::uint64_t address;
    Bits value;
  };

  // The last tile's places have moved on to the ends of the buckets.
  AVX2CUDA_DEVICE void apply(unsigned bucket) const {
    const unsigned* const ends = table + std::size_t{tiles() - 1} * buckets();
    const unsigned end = ends[bucket];
    unsigned first = bucket > 0 ? ends[bucket - 1] : 0;
    Stored stored{};
    Record next[kAhead];
    load(next, sorted, first, end);
    AVX2CUDA_ROLLED
    for (; first < end; first += 32 * kAhead) {
      Record own[kAhead];
      repeat<kAhead, true>([&](int k) AVX2CUDA_INLINED { own[k] = next[k]; });
      load(next, sorted, first + 32 * kAhead, end);
      AVX2CUDA_ROLLED
      for (unsigned k = 0; k < kAhead && first + 32 * k < end; ++k) {
        apply(own[0], stored);
        repeat<kAhead - 1, true>([&](int later) AVX2CUDA_INLINED { own[later] = own[later + 1]; });
      }
    }
  }

  // Of the threads whose records have one cell, the first applies them all.
  AVX2CUDA_DEVICE void apply(const Record& own, Stored& stored) const {
    const std::uint64_t address = own.place & update_form::kAddress;
    const unsigned peers = W::peers_of(address);
    const bool leads = address != 0 && W::rank_among(peers) == 0;
    const bool is_wide = has<update_form::kWide>(own.place);
    void* const cell = reinterpret_cast<void*>(address);
    Bits value = stored.value;
    if (leads && address != stored.address)
      value = is_wide ? *static_cast<Bits*>(cell) : *static_cast<std::uint32_t*>(cell);
    if (W::any(leads && W::count_of(peers) > 1)) {
      value = with_all(value, own, leads ? peers : 0);
    } else {
      value = updated(value, own);
    }
    if (leads && is_wide) *static_cast<Bits*>(cell) = value;
    if (leads && !is_wide) *static_cast<std::uint32_t*>(cell) = static_cast<std::uint32_t>(value);
    stored = {leads ? address : 0, value};
    W::sync();
  }

  static AVX2CUDA_DEVICE Bits updated(Bits value, const Record& record) {
    if (has<update_form::kInteger>(record.place)) {
      return has<update_form::kSubtracts>(record.place) ? value - record.term : value + record.term;
    }
    if constexpr (sizeof(Bits) == 8) {
      if (has<update_form::kWide>(record.place)) return updated_as<double>(value, record);
    }
    return updated_as<float>(value, record);
  }

  template <class T>
  static AVX2CUDA_DEVICE T as(Bits bits) {
    return from_bits<T>(static_cast<BitsOf<T>>(bits));
  }

  template <class T>
  static AVX2CUDA_DEVICE Bits updated_as(Bits value, const Record& record) {
    const T sum = as<T>(value);
    T term = as<T>(record.term);
    // x86 keeps the sign of a NaN.
    if (has<update_form::kSubtracts>(record.place) && !is_nan(term))
      term = as<T>(record.term ^ kSignBit<T>);
    if (has<update_form::kFused>(record.place))
      return to_bits(fp::fma<G>(term, as<T>(record.factor), sum));
    const bool is_term_first = has<update_form::kTermFirst>(record.place);
    return to_bits(fp::add<G>(is_term_first ? term : sum, is_term_first ? sum : term));
  }

  static AVX2CUDA_DEVICE Bits with_all(Bits value, const Record& own, unsigned peers) {
    if constexpr (!kIsModal<G>) {
      constexpr std::uint64_t kType = update_form::kWide | update_form::kInteger;
      const std::uint64_t type =
          (Forms & ~Common & kType) != 0 ? W::B::shuffle(own.place, 0) & kType : 0;
      if ((Forms & ~Common & kType) == 0 ||
          !W::any(own.place != 0 && (own.place & kType) != type)) {
        Bits sum = value;
        if (!W::any(!add_quickly(sum, own, peers, type))) return sum;
      }
    }
    AVX2CUDA_ROLLED
    for (int other = 0; other < 32; ++other) {
      const Record record = W::B::shuffle(own, other);
      if ((peers >> other & 1) != 0) value = updated(value, record);
    }
    return value;
  }

  // False if a NaN has come up, whose bits are then the GPU's.
  static AVX2CUDA_DEVICE bool add_quickly(Bits& value, const Record& own, unsigned peers,
                                          std::uint64_t type) {
    if (has<update_form::kInteger>(type)) {
      const Bits term = updated(0, own);
      repeat<32, true>([&](int other) AVX2CUDA_INLINED {
        const Bits theirs = W::B::shuffle(term, other);
        if ((peers >> other & 1) != 0) value += theirs;
      });
      return true;
    }
    if constexpr (sizeof(Bits) == 8) {
      if (has<update_form::kWide>(type)) return add_quickly_as<double>(value, own, peers);
    }
    return add_quickly_as<float>(value, own, peers);
  }

  template <class T>
  static AVX2CUDA_DEVICE bool add_quickly_as(Bits& value, const Record& own, unsigned peers) {
    const T term = as<T>(own.term ^ (has<update_form::kSubtracts>(own.place) ? kSignBit<T> : 0));
    const T factor = has<update_form::kFused>(own.place) ? as<T>(own.factor) : T{1};
    T sum = as<T>(value);
    repeat<32, true>([&](int other) AVX2CUDA_INLINED {
      // Adding a negative zero changes nothing, and leaves no choice in the chain.
      const bool is_peer = (peers >> other & 1) != 0;
      const T theirs = W::B::shuffle(term, other);
      if constexpr ((Forms & update_form::kFused) != 0) {
        const T their_factor = W::B::shuffle(factor, other);
        sum = fp::fma<Quick<G>>(is_peer ? theirs : -T{0}, is_peer ? their_factor : T{1}, sum);
      } else {
        sum = fp::add<Quick<G>>(sum, is_peer ? theirs : -T{0});
      }
    });
    value = to_bits(sum);
    return peers == 0 || !is_nan(sum);
  }
};

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda::detail
