// memcpy, memmove, memset and memcmp for a group.
#pragma once

#include <avx2cuda/memory.h>

namespace avx2cuda {
namespace detail {

// The words in the widest single access that fits into so many bytes.
template <std::size_t Size>
inline constexpr int kPieceWords = Size >= 16  ? 4
                                   : Size >= 8 ? 2
                                               : 1;

template <std::size_t Size>
AVX2CUDA_DEVICE void load_pieces(Word* words, const std::uint8_t* address) {
  constexpr int kWords = kPieceWords<Size>;
  if constexpr (Size >= 4) {
    load_words<kWords>(words, address);
    load_pieces<Size - 4 * kWords>(words + kWords, address + 4 * kWords);
  } else if constexpr (Size != 0) {
    __builtin_memcpy(words, address, Size);
  }
}

template <std::size_t Size>
AVX2CUDA_DEVICE void store_pieces(std::uint8_t* address, const Word* words) {
  constexpr int kWords = kPieceWords<Size>;
  if constexpr (Size >= 4) {
    store_words<kWords>(address, words);
    store_pieces<Size - 4 * kWords>(address + 4 * kWords, words + kWords);
  } else if constexpr (Size != 0) {
    __builtin_memcpy(address, words, Size);
  }
}

template <class G, std::size_t Size>
AVX2CUDA_DEVICE void store_bytes(void* to, const Word* words) {
  if (G::is_local(to)) {
    __builtin_memcpy(to, words, Size);
  } else {
    write_once<G>(to, [&] {
      if (!stores_indirectly<G, Size>(to, words))
        store_pieces<Size>(static_cast<std::uint8_t*>(to), words);
    });
  }
}

// The lanes take turns at `size` bytes of shared memory. word_for(i) and byte_for(i) give what goes
// at byte i, and the first is used only if `by_words`.
template <class G, class WordFor, class ByteFor>
AVX2CUDA_DEVICE void store_in_turns(void* to, std::size_t size, bool by_words, WordFor word_for,
                                    ByteFor byte_for) {
  auto* bytes = static_cast<std::uint8_t*>(to);
  const std::size_t in_words = by_words && misalignment(to, 4) == 0 ? size / 4 * 4 : 0;
  const auto lane = static_cast<std::size_t>(G::lane());
  G::sync(to);
  for (std::size_t i = 4 * lane; i < in_words; i += 4 * G::lanes) {
    const Word word = word_for(i);
    machine::store_wide<1>(bytes + i, &word);
  }
  for (std::size_t i = in_words + lane; i < size; i += G::lanes) bytes[i] = byte_for(i);
  G::sync();
}

template <class G>
AVX2CUDA_DEVICE bool group_moves_indirectly(void* to, const void* from, std::size_t size) {
  if (!is_indirect<G>(to) && !is_indirect<G>(from)) return false;
  write_once<G>(to, [=] { moves_indirectly<G>(to, from, size); });
  return true;
}

}  // namespace detail

namespace memory {

// memmove and memset of a few bytes, which go through registers.
template <class G, std::size_t Size>
AVX2CUDA_DEVICE void* copy(void* to, const void* from) {
  Word words[(Size + 3) / 4] = {};
  if (G::is_local(from)) {
    __builtin_memcpy(words, from, Size);
  } else if (!detail::loads_indirectly<G, Size>(words, from)) {
    detail::load_pieces<Size>(words, static_cast<const std::uint8_t*>(from));
  }
  detail::store_bytes<G, Size>(to, words);
  return to;
}

template <class G, std::size_t Size>
AVX2CUDA_DEVICE void* fill(void* to, int byte) {
  Word words[(Size + 3) / 4];
  AVX2CUDA_UNROLL
  for (Word& word : words) word = 0x01010101U * static_cast<std::uint8_t>(byte);
  detail::store_bytes<G, Size>(to, words);
  return to;
}

template <class G>
AVX2CUDA_DEVICE void* memcpy(void* to, const void* from, std::size_t size) {
  if (size == 0 || detail::group_moves_indirectly<G>(to, from, size)) return to;
  if (G::is_local(to)) return __builtin_memcpy(to, from, size);
  const auto* source = static_cast<const std::uint8_t*>(from);
  const auto word_for = [source](std::size_t i) {
    Word word;
    detail::machine::load_wide<1>(&word, source + i);
    return word;
  };
  detail::store_in_turns<G>(to, size, detail::misalignment(from, 4) == 0, word_for,
                            [source](std::size_t i) { return source[i]; });
  return to;
}

template <class G>
AVX2CUDA_DEVICE void* memmove(void* to, const void* from, std::size_t size) {
  const auto ahead = reinterpret_cast<std::uintptr_t>(to) - reinterpret_cast<std::uintptr_t>(from);
  if (ahead >= size && 0 - ahead >= size) return memory::memcpy<G>(to, from, size);
  if (detail::group_moves_indirectly<G>(to, from, size)) return to;
  auto* target = static_cast<std::uint8_t*>(to);
  const auto* source = static_cast<const std::uint8_t*>(from);
  write_once<G>(to, [=] {
    for (std::size_t step = 0; step < size; ++step) {
      const std::size_t i = ahead < size ? size - 1 - step : step;
      target[i] = source[i];
    }
  });
  return to;
}

template <class G>
AVX2CUDA_DEVICE void* memset(void* to, int byte, std::size_t size) {
  if (size == 0) return to;
  if (G::is_local(to)) return __builtin_memset(to, byte, size);
  const auto value = static_cast<std::uint8_t>(byte);
  if (detail::is_indirect<G>(to)) {
    write_once<G>(to, [=] {
      Word words[4];
      for (Word& word : words) word = 0x01010101U * value;
      for (std::size_t done = 0; done < size; done += sizeof words) {
        const std::size_t left = size - done;
        detail::moves_indirectly<G>(static_cast<std::uint8_t*>(to) + done, words,
                                    left < sizeof words ? left : sizeof words);
      }
    });
    return to;
  }
  detail::store_in_turns<G>(
      to, size, true, [value](std::size_t) { return 0x01010101U * value; },
      [value](std::size_t) { return value; });
  return to;
}

template <class G>
AVX2CUDA_DEVICE int memcmp(const void* a, const void* b, std::size_t size) {
  const auto* first = static_cast<const std::uint8_t*>(a);
  const auto* second = static_cast<const std::uint8_t*>(b);
  for (std::size_t i = 0; i < size; ++i) {
    const int difference =
        load_unaligned<std::uint8_t, G>(first + i) - load_unaligned<std::uint8_t, G>(second + i);
    if (difference != 0) return difference;
  }
  return 0;
}

}  // namespace memory
}  // namespace avx2cuda
