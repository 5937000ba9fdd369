#include "random_kernels/inputs.h"

#include <pmmintrin.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

namespace avx2cuda::random_kernels {
namespace {

using Draw = std::uint32_t (*)(Dice&);

std::uint32_t any_word(Dice& dice) { return dice.below(std::size_t{1} << 32); }

// Few values, so that there are ties.
std::uint32_t small_integer(Dice& dice) {
  return dice.one_in(8) ? any_word(dice) : dice.below(12) - 2;
}

std::uint32_t small_float(Dice& dice) {
  return std::bit_cast<std::uint32_t>(dice.one_in(8) ? dice.pick({0.0F, -0.0F, 9.0F})
                                                     : static_cast<float>(dice.below(41) - 20) / 4);
}

// NaNs of both signs and kinds, infinities, denormals, and numbers whose results must be rounded.
std::uint32_t odd_float(Dice& dice) {
  const std::uint32_t sign = any_word(dice) & 0x80000000;
  const std::uint32_t fraction = dice.one_in(4) ? 0 : any_word(dice) & 0x007fffff;
  return sign | (dice.pick({255U, 255U, 254U, 0U, 0U, 1U, 126U, 129U}) << 23) | fraction;
}

template <int Odds>
std::uint32_t float_with_oddities(Dice& dice) {
  return dice.one_in(Odds) ? odd_float(dice) : small_float(dice);
}

template <Draw Word>
const Bytes& memory_of() {
  static const Bytes memory = [] {
    Dice dice(1);
    Bytes bytes(kMemoryBytes);
    for (std::size_t at = 0; at < bytes.size(); at += 4) {
      const std::uint32_t word = Word(dice);
      std::memcpy(&bytes[at], &word, 4);
    }
    return bytes;
  }();
  return memory;
}

const Bytes& some_memory(Element element, Dice& dice) {
  if (element == Element::Byte) return memory_of<any_word>();
  if (element == Element::Int) return memory_of<small_integer>();
  return dice.pick<const Bytes& (*)()>({memory_of<small_float>, memory_of<float_with_oddities<50>>,
                                        memory_of<float_with_oddities<10>>,
                                        memory_of<float_with_oddities<2>>})();
}

// Rows and planes are ragged, and some are empty.
Geometry some_geometry(bool is_long, Dice& dice) {
  const auto width = [&] {
    if (is_long && dice.one_in(4)) return 1100;
    return dice.one_in(3) ? dice.pick({0, 0, 1, 8, 32, 33}) : dice.below(100);
  };
  const auto height = [&] { return is_long ? dice.pick({0, 1, 1, 2}) : dice.below(5); };
  const auto pitch = [&] { return dice.pick({100, 128, 231, 231, -231, 8, 0}); };
  Geometry geometry{};
  geometry.count = dice.pick({0, 1, 2, 3, 3, 4});
  for (int i = 0; i < kEntries; ++i) {
    geometry.widths[i] = dice.one_in(16) ? -9 : width();
    geometry.heights[i] = height();
    geometry.pitches[i] = pitch();
    geometry.starts[i] = i == 0 ? dice.below(8) : geometry.starts[i - 1] + width();
    geometry.lengths[i] = width();
    geometry.planes[i] = {nullptr, width(), static_cast<short>(height()), nullptr, pitch()};
  }
  return geometry;
}

// One flaw is enough to make iterations meet.
void add_indices(Geometry& geometry, int n, Dice dice) {
  for (int i = 0; i < kIndices; ++i) {
    geometry.offsets[i] =
        (i == 0 ? 3 : geometry.offsets[i - 1]) + (dice.one_in(5) ? 0 : dice.below(20));
    geometry.order[i] = i;
    std::swap(geometry.order[i], geometry.order[dice.below(i + 1)]);
  }
  const auto early = [&] { return dice.below(std::max(n / 3, 1)); };
  if (dice.one_in(3)) geometry.offsets[early()] /= 2;
  if (const int repeated = geometry.order[early()]; dice.one_in(3))
    geometry.order[early()] = repeated;
}

template <class Number>
std::string listed(const Number (&numbers)[kEntries]) {
  std::string text;
  for (const Number number : numbers) text += " " + std::to_string(number);
  return text;
}

}  // namespace

Inputs::Inputs(Element element, int call, Dice& dice) : memory(&some_memory(element, dice)) {
  const bool is_long = call == 0;
  n = is_long          ? 900 + dice.below(200)
      : dice.one_in(3) ? dice.pick({-9, 0, 1, 7, 8, 32, 33, 96})
                       : dice.below(200);
  m = is_long ? dice.pick({1, 2}) : dice.pick({0, 1, 2, 3, 3, 5});
  pitch = dice.pick({n, n + 3, 2 * n + 80, 2 * n + 128, -2 * n - 80, -n, n / 2, 8, 0});
  s = dice.pick({-2, 0, 1, 2, 3, 4, is_long ? 4 : 8});
  for (int i = 0; i < kBuffers; ++i) {
    const int skew = dice.one_in(2) ? 0 : dice.below(8);
    pointers[i] =
        i * kBufferBytes + kBufferBytes / 2 + 64 * (dice.below(32) - 16) + skew * size_of(element);
  }
  if (call % 3 == 2) {
    const int distance = dice.pick({0, 0, 0, 0, 1, -1, 7, -8, 8, 32, n, n - 1, -n, pitch});
    const auto [moved, onto] =
        dice.pick({std::pair{2, 0}, std::pair{2, 0}, std::pair{2, 1}, std::pair{1, 0}});
    pointers[moved] = pointers[onto] + distance * size_of(element);
  }
  geometry = some_geometry(is_long, dice);
  add_indices(geometry, n, Dice(pointers[0]));
  spacing = dice.pick({1200, 1200, -1200, 101, 4, 0}) * size_of(element);
  if (element == Element::Float && dice.one_in(3)) {
    mode = dice.pick<unsigned>(
        {_MM_ROUND_NEAREST, _MM_ROUND_DOWN, _MM_ROUND_UP, _MM_ROUND_TOWARD_ZERO});
    mode |= dice.pick<unsigned>({0, _MM_FLUSH_ZERO_ON});
    mode |= dice.pick<unsigned>({0, _MM_DENORMALS_ZERO_ON});
  }
}

Geometry Inputs::geometry_at(const Origins& origins) const {
  Geometry placed = geometry;
  for (int i = 0; i < kEntries; ++i) {
    placed.inputs[i] = placed.planes[kEntries - 1 - i].from = pointer(origins, 0) + i * spacing;
    placed.outputs[i] = placed.planes[i].to = pointer(origins, 2) + i * spacing;
  }
  return placed;
}

std::string Inputs::describe() const {
  using std::to_string;
  return fill("a at $0, b at $1, c at $2, n = $3, m = $4, pitch = $5, s = $6, mode $7\n",
              {to_string(pointers[0]), to_string(pointers[1]), to_string(pointers[2]), to_string(n),
               to_string(m), to_string(pitch), to_string(s), to_string(mode)}) +
         fill("count $0, spacing $1, widths$2, heights$3, pitches$4",
              {to_string(geometry.count), to_string(spacing), listed(geometry.widths),
               listed(geometry.heights), listed(geometry.pitches)});
}

}  // namespace avx2cuda::random_kernels
