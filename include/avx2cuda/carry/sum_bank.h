// Where iterations leave the terms of their float sums. Each element of an accumulator is a chain.
//
// The body has, besides its type Sums:
//
//   static void each_sum(State&, const Visit& visit);   calls visit(bank, first chain, accumulator)
//
// Its `record` calls terms.put for each term.
#pragma once

#include <avx2cuda/carry/ordered_sum.h>
#include <avx2cuda/vec.h>

#include <tuple>

namespace avx2cuda {
inline namespace AVX2CUDA_BACKEND {

// Chains that take so many terms in each iteration, in the same way.
template <class T, int Chains, int Steps, unsigned Form, std::uint64_t TermsFirst>
struct SumBank {
  template <class G>
  using Sum = detail::OrderedSum<T, Form, G>;
  using Element = T;
  static constexpr unsigned kForm = Form;
  static constexpr int kSteps = Steps;
  static constexpr std::uint64_t kTermsFirst = TermsFirst;

  static AVX2CUDA_HOST_DEVICE constexpr detail::SumLayout layout(std::int64_t slab) {
    return detail::SumLayout::of<T, Form>(Chains, slab * Steps);
  }
};

template <int Number>
using BankNumber = std::integral_constant<int, Number>;

}  // namespace AVX2CUDA_BACKEND

namespace detail {
inline namespace AVX2CUDA_BACKEND {

// Element k goes to to[k * pitch].
template <class G, class T>
AVX2CUDA_DEVICE void spread(T* to, std::int64_t /*pitch*/, T value) {
  if (G::lane() == 0) *to = value;
}

template <class G, class T, int Bits>
AVX2CUDA_DEVICE void spread(T* to, std::int64_t pitch, const Vec<T, Bits, G>& value) {
  using V = Vec<T, Bits, G>;
  constexpr int kWords = sizeof(T) / sizeof(Word);
  if (!V::active()) return;
  T* const own = to + V::first_word() / kWords * pitch;
  if constexpr (V::kLaneWords < kWords) {
    __builtin_memcpy(reinterpret_cast<Word*>(own) + V::first_word() % kWords, value.w, 4);
  } else {
    AVX2CUDA_UNROLL
    for (int s = 0; s < V::kLaneWords; s += kWords)
      own[s / kWords * pitch] = from_bits<T>(join_words(value.w[s], value.w[s + kWords - 1]));
  }
}

template <class T>
AVX2CUDA_DEVICE void collect(T& value, const T* from) {
  value = *from;
}

template <class T, int Bits, class G>
AVX2CUDA_DEVICE void collect(Vec<T, Bits, G>& value, const T* from) {
  value = generate<Vec<T, Bits, G>>([&](int k) { return from[k]; });
}

// Applies f to each element's bits.
template <class T, class F, class Value, class... Rest>
AVX2CUDA_DEVICE Value with_bits(const F& f, const Value& value, const Rest&... rest) {
  if constexpr (std::is_same_v<Value, T>) {
    return from_bits<T>(f(to_bits(value), to_bits(rest)...));
  } else {
    return map<BitsOf<T>>(f, value, rest...);
  }
}

template <class Passes, class G>
struct SumOrder {
  using Group = G;

  const Passes& passes;
  unsigned modes;
  std::int64_t iterations;
};

}  // namespace AVX2CUDA_BACKEND
}  // namespace detail

inline namespace AVX2CUDA_BACKEND {

// The banks of a body whose group is G, in scratch memory.
template <class G, class... Banks>
struct SumBanks {
  static constexpr int kBanks = sizeof...(Banks);
  template <int Number>
  using Bank = std::tuple_element_t<Number, std::tuple<Banks...>>;
  template <int Number>
  using Element = typename Bank<Number>::Element;

  static AVX2CUDA_HOST_DEVICE constexpr std::int64_t bytes_for([[maybe_unused]] std::int64_t slab) {
    return (Banks::layout(slab).bytes + ... + 0);
  }

  // One iteration's place in each chain.
  struct Terms {
    // It counts unless `mask` has the sign bit clear.
    template <int Number, class Value, class... Mask>
    AVX2CUDA_DEVICE void put(BankNumber<Number> bank, int chain, int step, bool subtracts,
                             const Value& term, const Mask&... mask) const {
      using T = Element<Number>;
      using Bits = detail::BitsOf<T>;
      const auto prepared = [&](Bits bits, auto... signs) {
        const bool is_nan = (bits & ~detail::kSignBit<T>) > detail::kExponentBits<T>;
        if (subtracts && !is_nan) bits ^= detail::kSignBit<T>;
        if ((Bank<Number>::kForm & kSkips) != 0 && is_nan) bits |= detail::kQuietBit<T>;
        return (((signs & detail::kSignBit<T>) != 0) && ...) ? bits : detail::kSkipped<T>;
      };
      store(bank, &detail::SumLayout::terms, chain, step,
            detail::with_bits<T>(prepared, term, mask...));
    }

    template <int Number, class Value>
    AVX2CUDA_DEVICE void put_factor(BankNumber<Number> bank, int chain, int step,
                                    const Value& factor) const {
      store(bank, &detail::SumLayout::factors, chain, step, factor);
    }

    template <int Number, class Value>
    AVX2CUDA_DEVICE void store(BankNumber<Number> bank, std::int64_t detail::SumLayout::* array,
                               int chain, int step, const Value& value) const {
      const detail::SumLayout layout = Bank<Number>::layout(banks.slab);
      auto* const first = reinterpret_cast<Element<Number>*>(banks.start_of(bank) + layout.*array);
      detail::spread<G>(first + chain * layout.pitch + iteration * Bank<Number>::kSteps + step,
                        layout.pitch, value);
    }

    const SumBanks& banks;
    std::int64_t iteration;
  };

  template <bool Sets>
  struct Exchange {
    template <int Number, class Value>
    AVX2CUDA_DEVICE void operator()(BankNumber<Number> bank, int chain, Value& value) const {
      auto* const sums = reinterpret_cast<Element<Number>*>(banks.start_of(bank)) + chain;
      if constexpr (Sets) {
        detail::spread<G>(sums, 1, value);
      } else {
        detail::collect(value, sums);
      }
    }

    const SumBanks& banks;
  };

  AVX2CUDA_DEVICE Terms at(std::int64_t iteration) const { return {*this, iteration}; }
  AVX2CUDA_DEVICE Exchange<true> setter() const { return {*this}; }
  AVX2CUDA_DEVICE Exchange<false> getter() const { return {*this}; }

  template <int Number = 0, class Order>
  AVX2CUDA_HOST_DEVICE void add_up([[maybe_unused]] const Order& order) const {
    if constexpr (Number < kBanks) {
      using Sum = typename Bank<Number>::template Sum<typename Order::Group>;
      const Sum sum{start_of(BankNumber<Number>()),
                    Bank<Number>::layout(slab),
                    {Bank<Number>::kSteps, Bank<Number>::kTermsFirst},
                    order.iterations * Bank<Number>::kSteps,
                    order.modes};
      sum.run(order.passes);
      add_up<Number + 1>(order);
    }
  }

  template <int Number>
  AVX2CUDA_HOST_DEVICE char* start_of(BankNumber<Number> /*bank*/) const {
    if constexpr (Number == 0) {
      return memory;
    } else {
      return start_of(BankNumber<Number - 1>()) + Bank<Number - 1>::layout(slab).bytes;
    }
  }

  char* memory;
  std::int64_t slab;
};

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda
