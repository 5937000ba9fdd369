// Adds up chains of floats in parallel, with the bits of a sum in order.
//
// While a running sum keeps its sign and exponent, every step rounds to one grid. Moving its start
// by an even number of grid points then moves every later value by as many. So two runs of a chunk,
// from an even and an odd start, describe it for all starts whose path stays in that binade.
//
// A rough sum in another order guesses each chunk's binade. One thread for each chain then applies
// the descriptions, and adds the terms of any chunk whose description does not hold.
#pragma once

#include <avx2cuda/carry/pass.h>

namespace avx2cuda {

// How the chains of a bank take in a term.
inline constexpr unsigned kFused = 1;    // times a factor, rounded once
inline constexpr unsigned kSquares = 2;  // which is the term itself
inline constexpr unsigned kSkips = 4;    // some steps leave the sum alone

namespace detail {

inline constexpr int kChunkTerms = 256;
inline constexpr int kRunChunks = 32;

template <class T>
inline constexpr BitsOf<T> kExponentBits = kSignBit<T> - 2 * kQuietBit<T>;
// Stands for no term. A NaN that is one has been made quiet, as an addition would make it.
template <class T>
inline constexpr BitsOf<T> kSkipped = kExponentBits<T> + 1;

// What some terms do to the bits of a sum.
template <class T>
struct alignas(16) Stride {
  using Bits = std::make_signed_t<BitsOf<T>>;

  AVX2CUDA_HOST_DEVICE static Stride none() { return {1, 0, 0, 0}; }
  AVX2CUDA_HOST_DEVICE bool holds_for(Bits sum) const { return sum >= lowest && sum <= highest; }
  AVX2CUDA_HOST_DEVICE Bits from(Bits sum) const { return (sum & 1) != 0 ? from_odd : from_even; }

  AVX2CUDA_HOST_DEVICE Stride then(const Stride& next) const {
    constexpr int kExponent = sizeof(T) == 4 ? 23 : 52;
    if (lowest > highest || next.lowest > next.highest ||
        lowest >> kExponent != next.lowest >> kExponent)
      return none();
    const Bits low = next.lowest - (from_even < from_odd ? from_even : from_odd);
    const Bits high = next.highest - (from_even < from_odd ? from_odd : from_even);
    return {low > lowest ? low : lowest, high < highest ? high : highest,
            from_even + next.from(from_even), from_odd + next.from(from_odd + 1)};
  }

  Bits lowest, highest;  // the sums for which it holds
  Bits from_even, from_odd;
};

// Of two NaNs, the first operand's survives.
struct OperandOrder {
  int steps;                  // of an iteration
  std::uint64_t terms_first;  // a bit for each; set for those that are fused
};

// A bank's arrays, in bytes from the running sums. Each has a row for each chain. The rough sums
// and the strides are those of its chunks, and then of its runs of chunks.
struct SumLayout {
  template <class T, unsigned Form>
  static AVX2CUDA_HOST_DEVICE constexpr SumLayout of(int chains, std::int64_t steps) {
    constexpr std::int64_t kSize = sizeof(T);
    SumLayout layout{};
    layout.chains = chains;
    // Rows that lie a power of two apart would share their sets in the caches.
    layout.pitch = steps + 128 / kSize;
    layout.chunks = steps / kChunkTerms;
    layout.runs = parts_of(layout.chunks, kRunChunks);
    const std::int64_t term_bytes = chains * layout.pitch * kSize;
    const std::int64_t parts = chains * (layout.chunks + layout.runs);
    layout.terms = in_lines(chains * kSize);
    layout.factors = layout.terms + ((Form & (kFused | kSquares)) == kFused ? term_bytes : 0);
    layout.rough = layout.factors + term_bytes;
    layout.guesses = layout.rough + in_lines(parts * kSize);
    layout.strides = layout.guesses + in_lines(chains * layout.runs * kSize);
    layout.bytes = layout.strides + in_lines(parts * 4 * kSize);
    return layout;
  }

  std::int64_t chains, pitch, chunks, runs;
  std::int64_t terms, factors, rough, guesses, strides, bytes;
};

inline namespace AVX2CUDA_BACKEND {

template <class G>
using SumGroup = Group<1, kIsModal<G> ? Math::Modal : Math::Strict>;

template <class T, unsigned Form, class Careful>
struct OrderedSum {
  using G = Careful;
  enum class Pass { Rough, RoughRuns, Guess, Describe, DescribeRuns, Stitch };

  AVX2CUDA_EITHER_SIDE(Passes) void run(const Passes& passes) const {
    OrderedSum next = *this;
    const int first = static_cast<int>(speculates() ? Pass::Rough : Pass::Stitch);
    for (int number = first; number <= static_cast<int>(Pass::Stitch); ++number) {
      next.pass = static_cast<Pass>(number);
      if (next.pass == Pass::Stitch) {
        passes(Stitcher{next}, layout.chains * kApart);
      } else {
        passes(next, layout.chains * next.width());
      }
    }
  }

  AVX2CUDA_DEVICE void operator()(std::int64_t group) const {
    if constexpr (kIsModal<G>) fp::use_mxcsr(modes);
    const Chain chain(*this, group / width());
    const std::int64_t index = group % width();
    if (pass == Pass::Rough) chain.add_roughly(index);
    if (pass == Pass::RoughRuns) chain.add_run_roughly(index);
    if (pass == Pass::Guess) chain.guess();
    if (pass == Pass::Describe) chain.describe(index);
    if (pass == Pass::DescribeRuns) chain.describe_run(index);
  }

  char* memory;
  SumLayout layout;
  OperandOrder order;
  std::int64_t steps;
  unsigned modes;
  Pass pass = Pass::Stitch;

 private:
  using Bits = typename Stride<T>::Bits;
  // The GPU's own arithmetic, where that differs only in the bits of a NaN.
  using Quickly = std::conditional_t<kIsModal<G>, G, Quick<G>>;
  // Chains replay different chunks, so each has a warp to itself.
  static constexpr int kApart = 32;
  static constexpr int kBatch = kIsModal<G> ? 16 / sizeof(T) : 32;

  AVX2CUDA_HOST_DEVICE std::int64_t chunks() const { return steps / kChunkTerms; }
  AVX2CUDA_HOST_DEVICE std::int64_t runs() const { return parts_of(chunks(), kRunChunks); }
  // Fewer take less time than the passes would.
  AVX2CUDA_HOST_DEVICE bool speculates() const { return chunks() >= kRunChunks; }
  AVX2CUDA_HOST_DEVICE std::int64_t width() const {
    if (pass == Pass::Rough || pass == Pass::Describe) return chunks();
    return pass == Pass::Guess ? 1 : runs();
  }

  class Chain {
   public:
    AVX2CUDA_DEVICE Chain(const OrderedSum& all, std::int64_t chain)
        : all_(all),
          sum_(row<T>(0, chain)),
          terms_(row<T>(all.layout.terms, chain * all.layout.pitch)),
          factors_(row<T>(all.layout.factors, chain * all.layout.pitch)),
          rough_(row<T>(all.layout.rough, chain * (all.layout.chunks + all.layout.runs))),
          guesses_(row<T>(all.layout.guesses, chain * all.layout.runs)),
          strides_(
              row<Stride<T>>(all.layout.strides, chain * (all.layout.chunks + all.layout.runs))) {}

    AVX2CUDA_DEVICE void add_roughly(std::int64_t chunk) const {
      T sum = 0;
      for_each_term<false>(chunk, [&](T term, T factor)
                                      AVX2CUDA_INLINED { sum = with<Roughly>(sum, term, factor); });
      rough_[chunk] = sum;
    }

    AVX2CUDA_DEVICE void add_run_roughly(std::int64_t run) const {
      rough_[place_of(run)] = with_chunks(0, run, end_of(run));
    }

    AVX2CUDA_DEVICE void guess() const {
      const T* __restrict__ const rough = rough_ + place_of(0);
      T* __restrict__ const guesses = guesses_;
      T sum = *sum_;
      AVX2CUDA_PARTLY_UNROLLED
      for (std::int64_t run = 0; run < all_.runs(); ++run) {
        guesses[run] = sum;
        sum = fp::add<Roughly>(sum, rough[run]);
      }
    }

    // The middle of the binade leaves the most room on both sides.
    AVX2CUDA_DEVICE void describe(std::int64_t chunk) const {
      constexpr auto kMiddle = static_cast<Bits>(kQuietBit<T>);
      const std::int64_t run = chunk / kRunChunks;
      const BitsOf<T> guess = to_bits(with_chunks(guesses_[run], run, chunk));
      const BitsOf<T> exponent = guess & kExponentBits<T>;
      strides_[chunk] = Stride<T>::none();
      if (exponent == 0 || exponent == kExponentBits<T>) return;
      const auto bottom = static_cast<Bits>(guess & (kSignBit<T> | kExponentBits<T>));
      const Bits top = bottom + (2 * kMiddle - 1);
      const Bits start = bottom + kMiddle;
      T even = from_bits<T>(start);
      T odd = from_bits<T>(start + 1);
      Bits low = start;
      Bits high = start + 1;
      const auto note = [&](Bits bits) {
        low = bits < low ? bits : low;
        high = bits > high ? bits : high;
      };
      for_each_term<false>(chunk, [&](T term, T factor) AVX2CUDA_INLINED {
        even = with<Quickly>(even, term, factor);
        odd = with<Quickly>(odd, term, factor);
        note(bits_of(even));
        note(bits_of(odd));
      });
      if (low <= bottom || high >= top) return;
      strides_[chunk] = {bottom + 2 + (start - low), top - 2 - (high - start),
                         bits_of(even) - start, bits_of(odd) - start - 1};
    }

    AVX2CUDA_DEVICE void describe_run(std::int64_t run) const {
      Stride<T> whole = strides_[run * kRunChunks];
      AVX2CUDA_PARTLY_UNROLLED
      for (std::int64_t chunk = run * kRunChunks + 1; chunk < end_of(run); ++chunk)
        whole = whole.then(strides_[chunk]);
      strides_[place_of(run)] = whole;
    }

    AVX2CUDA_DEVICE void stitch() const {
      T sum = *sum_;
      for (std::int64_t run = 0; run < all_.runs(); ++run) {
        if (passes_over(place_of(run), sum)) continue;
        for (std::int64_t chunk = run * kRunChunks; chunk < end_of(run); ++chunk) {
          if (!passes_over(chunk, sum)) sum = replayed(chunk, sum);
        }
      }
      *sum_ = carefully(sum, all_.chunks() * kChunkTerms, all_.steps);
    }

   private:
    using Roughly = Group<1, Math::Precise>;

    template <class Item>
    AVX2CUDA_DEVICE Item* row(std::int64_t offset, std::int64_t first) const {
      return reinterpret_cast<Item*>(all_.memory + offset) + first;
    }
    static AVX2CUDA_DEVICE Bits bits_of(T value) { return static_cast<Bits>(to_bits(value)); }
    static AVX2CUDA_DEVICE BitsOf<T> magnitude(T value) { return to_bits(value) & ~kSignBit<T>; }
    AVX2CUDA_DEVICE std::int64_t place_of(std::int64_t run) const {
      return all_.layout.chunks + run;
    }
    AVX2CUDA_DEVICE std::int64_t end_of(std::int64_t run) const {
      return (run + 1) * kRunChunks < all_.chunks() ? (run + 1) * kRunChunks : all_.chunks();
    }

    template <class Arithmetic>
    static AVX2CUDA_DEVICE T with(T sum, T term, [[maybe_unused]] T factor) {
      if ((Form & kSkips) != 0 && to_bits(term) == kSkipped<T>) return sum;
      if constexpr ((Form & kFused) != 0) {
        return fp::fma<Arithmetic>(term, factor, sum);
      } else {
        return fp::add<Arithmetic>(sum, term);
      }
    }

    AVX2CUDA_DEVICE T with_chunks(T sum, std::int64_t run, std::int64_t end) const {
      AVX2CUDA_PARTLY_UNROLLED
      for (std::int64_t chunk = run * kRunChunks; chunk < end; ++chunk)
        sum = fp::add<Roughly>(sum, rough_[chunk]);
      return sum;
    }

    template <bool IsUnrolled, class Visit>
    AVX2CUDA_DEVICE void for_each_term(std::int64_t chunk, const Visit& visit) const {
      const auto take = [&](int batch) AVX2CUDA_INLINED {
        const std::int64_t at = chunk * kChunkTerms + batch * kBatch;
        T terms[kBatch];
        T factors[kBatch];
        load_batch(terms, terms_ + at);
        load_batch(factors, (Form & (kFused | kSquares)) == kFused ? factors_ + at : terms_ + at);
        AVX2CUDA_UNROLL
        for (int k = 0; k < kBatch; ++k) visit(terms[k], factors[k]);
      };
      repeat<kChunkTerms / kBatch, IsUnrolled>(take);
    }

    static AVX2CUDA_DEVICE void load_batch(T* to, const T* from) {
      using Piece = Stored<T, 128>;
      constexpr int kCount = sizeof(Piece) / sizeof(T);
      AVX2CUDA_UNROLL
      for (int first = 0; first < kBatch; first += kCount) {
        const Piece piece = *reinterpret_cast<const Piece*>(from + first);
        AVX2CUDA_UNROLL
        for (int k = 0; k < kCount; ++k) to[first + k] = piece.elements[k];
      }
    }

    // Finite terms leave an infinity or a quiet NaN as it is.
    AVX2CUDA_DEVICE bool passes_over(std::int64_t place, T& sum) const {
      if (!all_.speculates()) return false;
      const Stride<T> stride = strides_[place];
      if (stride.holds_for(bits_of(sum))) {
        sum = from_bits<T>(bits_of(sum) + stride.from(bits_of(sum)));
        return true;
      }
      if (magnitude(sum) >= kExponentBits<T> + kQuietBit<T>) {
        if (all_.order.terms_first == 0) return true;
      } else if (magnitude(sum) != kExponentBits<T>) {
        return false;
      }
      return magnitude(rough_[place]) < kExponentBits<T>;
    }

    AVX2CUDA_DEVICE T replayed(std::int64_t chunk, T start) const {
      if constexpr (!kIsModal<G>) {
        prefetch(chunk + 1);
        T sum = start;
        for_each_term<true>(chunk, [&](T term, T factor) AVX2CUDA_INLINED {
          sum = with<Quickly>(sum, term, factor);
        });
        if (!is_nan(sum)) return sum;
      }
      return carefully(start, chunk * kChunkTerms, (chunk + 1) * kChunkTerms);
    }

    AVX2CUDA_DEVICE T carefully(T sum, std::int64_t first, std::int64_t end) const {
      int step = static_cast<int>(first % all_.order.steps);
      for (std::int64_t at = first; at < end;
           ++at, step = step + 1 < all_.order.steps ? step + 1 : 0) {
        const T term = terms_[at];
        if ((Form & kSkips) != 0 && to_bits(term) == kSkipped<T>) continue;
        const bool is_term_first = (all_.order.terms_first >> step & 1) != 0;
        if ((Form & kFused) != 0 && is_term_first) {
          sum = fp::fma<G>(term, factors_[at], sum);
        } else {
          sum = fp::add<G>(is_term_first ? term : sum, is_term_first ? sum : term);
        }
      }
      return sum;
    }

    AVX2CUDA_DEVICE void prefetch([[maybe_unused]] std::int64_t chunk) const {
#ifdef __CUDA_ARCH__
      if (chunk >= all_.chunks()) return;
      AVX2CUDA_UNROLL
      for (int k = 0; k < kChunkTerms; k += 128 / sizeof(T)) {
        asm volatile("prefetch.global.L2 [%0];" : : "l"(terms_ + chunk * kChunkTerms + k));
        if constexpr ((Form & (kFused | kSquares)) == kFused)
          asm volatile("prefetch.global.L2 [%0];" : : "l"(factors_ + chunk * kChunkTerms + k));
      }
#endif
    }

    const OrderedSum& all_;
    T* sum_;
    const T* terms_;
    const T* factors_;
    T* rough_;
    T* guesses_;
    Stride<T>* strides_;
  };

 public:
  // A kernel of its own, since it takes far more registers.
  struct Stitcher;
};

template <class T, unsigned Form, class Careful>
struct OrderedSum<T, Form, Careful>::Stitcher : OrderedSum {
  static constexpr bool loads_in_loop = true;

  AVX2CUDA_DEVICE void operator()(std::int64_t group) const {
    if constexpr (kIsModal<G>) fp::use_mxcsr(modes);
    if (group % kApart == 0) Chain(*this, group / kApart).stitch();
  }
};

}  // namespace AVX2CUDA_BACKEND
}  // namespace detail
}  // namespace avx2cuda
