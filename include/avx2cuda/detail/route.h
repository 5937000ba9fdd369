// Plans the shuffles of a compile-time permutation, and carries them out.
#pragma once

#include <avx2cuda/group.h>

namespace avx2cuda::detail {

// Eight bytes: one for each word of a result, or one for each lane.
using ByteTable = std::uint64_t;

// A lane's registers are its words of the first source from 0, of the second from 8, and a zero.
inline constexpr unsigned kZeroRegister = 16;
inline constexpr unsigned kAnyRegister = 17;
inline constexpr int kRegisters = 18;
inline constexpr ByteTable kAllAny = 0x0101010101010101ULL * kAnyRegister;

AVX2CUDA_HOST_DEVICE constexpr unsigned entry(ByteTable table, int index) {
  return static_cast<unsigned>(table >> 8 * index) & 0xff;
}

AVX2CUDA_HOST_DEVICE constexpr ByteTable with_entry(ByteTable table, int index, unsigned value) {
  return table ^ ByteTable { entry(table, index) ^ value } << 8 * index;
}

// One shuffle, in which each lane may send a different register.
struct Round {
  ByteTable sends = kAllAny;
  Word from = 0;  // Four bits for each lane.
  unsigned takers = 0;
};

// How each lane gets one word of the result: from a round, or else from a register of its own.
// No lane is asked for more than three different registers by the others.
struct Route {
  Round rounds[3];
  int round_count = 0;
  ByteTable keeps = kAllAny;
};

AVX2CUDA_HOST_DEVICE constexpr bool can_send(const Round& round, int lane, unsigned reg) {
  return entry(round.sends, lane) == kAnyRegister || entry(round.sends, lane) == reg;
}

AVX2CUDA_HOST_DEVICE constexpr void add_transfer(Round& round, int from, unsigned reg, int to) {
  round.sends = with_entry(round.sends, from, reg);
  round.from |= static_cast<Word>(from) << 4 * to;
  round.takers |= 1U << to;
}

// The lanes whose entry is `reg`.
AVX2CUDA_HOST_DEVICE constexpr unsigned lanes_with(ByteTable table, unsigned reg) {
  unsigned lanes = 0;
  for (int lane = 0; lane < 8; ++lane) lanes |= entry(table, lane) == reg ? 1U << lane : 0;
  return lanes;
}

// `wanted` names, for each lane, a word of the two sources (0 to 15), zero or any.
AVX2CUDA_HOST_DEVICE constexpr Route plan_route(ByteTable wanted, int lanes) {
  const unsigned lane_words = 8 / lanes;
  Route route;
  for (int lane = 0; lane < lanes; ++lane) {
    const unsigned word = entry(wanted, lane);
    const bool real = word < kZeroRegister;
    const int owner = real ? static_cast<int>(word % 8 / lane_words) : lane;
    const unsigned reg = real ? (word & 8) + word % lane_words : word;
    if (owner == lane) {
      route.keeps = with_entry(route.keeps, lane, reg);
      continue;
    }
    int round = 0;
    while (!can_send(route.rounds[round], owner, reg)) ++round;
    add_transfer(route.rounds[round], owner, reg, lane);
    if (round == route.round_count) ++route.round_count;
  }
  // A lane that keeps a register which is being shuffled anyway reads it from itself: no select.
  for (int round = 0; round < route.round_count; ++round) {
    for (int lane = 0; lane < lanes; ++lane) {
      const unsigned reg = entry(route.keeps, lane);
      Round& shuffle = route.rounds[round];
      if (reg < kZeroRegister && can_send(shuffle, lane, reg) &&
          lanes_with(shuffle.sends, reg) != 0) {
        add_transfer(shuffle, lane, reg, lane);
        route.keeps = with_entry(route.keeps, lane, kAnyRegister);
      }
    }
  }
  return route;
}

// What each lane wants in its word `slot`, given what each word of the result is.
AVX2CUDA_HOST_DEVICE constexpr ByteTable wanted_in_slot(ByteTable pattern, int lanes, int slot) {
  ByteTable wanted = kAllAny;
  for (int lane = 0; lane < lanes; ++lane) {
    wanted = with_entry(wanted, lane, entry(pattern, lane * (8 / lanes) + slot));
  }
  return wanted;
}

// The first slot in which every lane wants what it wants in `slot`. A broadcast has only one.
AVX2CUDA_HOST_DEVICE constexpr int first_equal_slot(ByteTable pattern, int lanes, int slot) {
  int first = 0;
  while (wanted_in_slot(pattern, lanes, first) != wanted_in_slot(pattern, lanes, slot)) ++first;
  return first;
}

#if AVX2CUDA_GPU

AVX2CUDA_HOST_DEVICE constexpr unsigned first_register(ByteTable table) {
  int lane = 0;
  while (lane < 7 && entry(table, lane) == kAnyRegister) ++lane;
  return entry(table, lane);
}

AVX2CUDA_HOST_DEVICE constexpr ByteTable without_register(ByteTable table, unsigned reg) {
  for (int lane = 0; lane < 8; ++lane) {
    if (entry(table, lane) == reg) table = with_entry(table, lane, kAnyRegister);
  }
  return table;
}

// registers[entry(Table, lane)], as a chain of selects.
template <ByteTable Table>
AVX2CUDA_DEVICE Word own_register(const Word* registers, [[maybe_unused]] int lane) {
  constexpr unsigned kFirst = first_register(Table);
  constexpr ByteTable kRest = without_register(Table, kFirst);
  if constexpr (kRest == kAllAny) {
    return registers[kFirst];
  } else {
    constexpr unsigned kLanes = lanes_with(Table, kFirst);
    return choose((kLanes >> lane & 1) != 0, registers[kFirst],
                  own_register<kRest>(registers, lane));
  }
}

template <class G, ByteTable Wanted, int Index = 0>
AVX2CUDA_DEVICE Word follow_route(const Word* registers, const Shuffles<G>* shuffle) {
  constexpr Route kRoute = plan_route(Wanted, G::lanes);
  const int lane = G::lane();
  if constexpr (Index == kRoute.round_count) {
    return own_register<kRoute.keeps>(registers, lane);
  } else {
    constexpr Word kFrom = kRoute.rounds[Index].from;
    constexpr unsigned kTakers = kRoute.rounds[Index].takers;
    const Word word =
        (*shuffle)(own_register<kRoute.rounds[Index].sends>(registers, lane), kFrom >> 4 * lane);
    if constexpr (Index + 1 == kRoute.round_count && kRoute.keeps == kAllAny) {
      return word;
    } else {
      return choose((kTakers >> lane & 1) != 0, word,
                    follow_route<G, Wanted, Index + 1>(registers, shuffle));
    }
  }
}

template <class G, ByteTable Pattern, int Slots>
AVX2CUDA_DEVICE void route_slots(Word* result, const Word* registers, const Shuffles<G>* shuffle) {
  if constexpr (Slots > 1) route_slots<G, Pattern, Slots - 1>(result, registers, shuffle);
  constexpr int kSlot = Slots - 1;
  constexpr int kEqual = first_equal_slot(Pattern, G::lanes, kSlot);
  if constexpr (kEqual < kSlot) {
    result[kSlot] = result[kEqual];
  } else {
    result[kSlot] = follow_route<G, wanted_in_slot(Pattern, G::lanes, kSlot)>(registers, shuffle);
  }
}

AVX2CUDA_HOST_DEVICE constexpr bool crosses_lanes(ByteTable pattern, int lanes) {
  const unsigned lane_words = 8 / lanes;
  for (int k = 0; k < 8; ++k) {
    const unsigned word = entry(pattern, k);
    if (word < kZeroRegister && word % 8 / lane_words != k / lane_words) return true;
  }
  return false;
}

template <class G, ByteTable Pattern, int Slots>
AVX2CUDA_DEVICE void route_words(Word* result, const Word* registers) {
  if constexpr (G::lanes == 1) {
    AVX2CUDA_UNROLL
    for (int s = 0; s < Slots; ++s) result[s] = registers[entry(Pattern, s)];
  } else if constexpr (crosses_lanes(Pattern, G::lanes)) {
    const Shuffles<G> shuffle;
    route_slots<G, Pattern, Slots>(result, registers, &shuffle);
  } else {
    route_slots<G, Pattern, Slots>(result, registers, nullptr);
  }
}

#else

// The emulator follows the same routes, but plans them on first use, which compiles much faster.
struct Routes {
  [[gnu::noinline]] Routes(ByteTable pattern, int lanes) {
    for (int s = 0; s < 8 / lanes; ++s) {
      slots[s] = plan_route(wanted_in_slot(pattern, lanes, s), lanes);
      equal_slots[s] = first_equal_slot(pattern, lanes, s);
    }
  }
  Route slots[4];
  int equal_slots[4] = {};
};

template <class G>
inline void follow_routes(const Routes& routes, int slots, Word* result, const Word* registers) {
  const int lane = G::lane();
  for (int s = 0; s < slots; ++s) {
    if (routes.equal_slots[s] < s) {
      result[s] = result[routes.equal_slots[s]];
      continue;
    }
    const Route& route = routes.slots[s];
    result[s] = registers[entry(route.keeps, lane)];
    for (int index = 0; index < route.round_count; ++index) {
      const Round& round = route.rounds[index];
      const Word word = G::shuffle(registers[entry(round.sends, lane)], round.from >> 4 * lane);
      if ((round.takers >> lane & 1) != 0) result[s] = word;
    }
  }
}

template <class G, ByteTable Pattern, int Slots>
inline void route_words(Word* result, const Word* registers) {
  if constexpr (G::lanes == 1) {
    for (int s = 0; s < Slots; ++s) result[s] = registers[entry(Pattern, s)];
  } else {
    static const Routes routes(Pattern, G::lanes);
    follow_routes<G>(routes, Slots, result, registers);
  }
}

#endif

// Fills kAnyRegister. Not zero, so that code that relies on such a word fails its tests.
inline constexpr Word kUnspecifiedWord = 0xdeadbeef;

template <class A, class B>
AVX2CUDA_DEVICE void fill_registers(Word* registers, const A& a, const B& b) {
  AVX2CUDA_UNROLL
  for (int s = 0; s < 8; ++s) {
    registers[s] = a.w[s % A::kLaneWords];
    registers[8 + s] = b.w[s % B::kLaneWords];
  }
  registers[kZeroRegister] = 0;
  registers[kAnyRegister] = kUnspecifiedWord;
}

}  // namespace avx2cuda::detail
