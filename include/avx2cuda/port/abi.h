// Stand-ins for the user's records in entry points. Generated code cannot see those types, so it
// takes and returns ones that the x86-64 calling convention treats alike.
#pragma once

// Every generated source includes this file, and says which runtime it was written for.
#if (!defined(AVX2CUDA_PORT_FORMAT) || AVX2CUDA_PORT_FORMAT != 4) && !defined(__clang_analyzer__)
#error "another version of avx2cuda generated this source: translate again"
#endif

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace avx2cuda::abi {

// Each word is `double` for an SSE register or `std::uint64_t` for a general one.
template <std::size_t Alignment, class... Words>
struct InRegisters {};

template <std::size_t Alignment, class Word>
struct alignas(Alignment < 8 ? 8 : Alignment) InRegisters<Alignment, Word> {
  Word first;
};

template <std::size_t Alignment, class First, class Second>
struct alignas(Alignment < 8 ? 8 : Alignment) InRegisters<Alignment, First, Second> {
  First first;
  Second second;
};

namespace detail {

// Sends even a small record to memory.
struct __attribute__((packed)) Misaligned {
  char first;
  short second;
};

}  // namespace detail

template <std::size_t Size, std::size_t Alignment>
union alignas(Alignment) OnStack {
  unsigned char bytes[Size];
  detail::Misaligned misaligned;
};

// Its destructor makes it travel by address, as a class that is not trivial does.
template <std::size_t Size, std::size_t Alignment>
struct alignas(Alignment) ByAddress {
  ~ByAddress() {}  // NOLINT(modernize-use-equals-default): it must not be trivial.
  unsigned char bytes[Size];
};

// Copies the bytes that both types have, from `FromOffset` to `ToOffset`. The rest is padding.
template <class To, std::size_t ToOffset = 0, std::size_t FromOffset = 0, class From>
To convert(const From& from) {
  constexpr std::size_t kRoom = sizeof(To) - ToOffset;
  constexpr std::size_t kGiven = sizeof(From) - FromOffset;
  To to{};
  std::memcpy(reinterpret_cast<char*>(&to) + ToOffset,
              reinterpret_cast<const char*>(&from) + FromOffset, kRoom < kGiven ? kRoom : kGiven);
  return to;
}

}  // namespace avx2cuda::abi
