#include "verify/values.h"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>

#include "schedule/form.h"

namespace avx2cuda::detail::verify {
namespace {

template <class T, std::size_t Count>
T pick(const T (&choices)[Count], Bits random) {
  return choices[random % Count];
}

std::int64_t between(std::int64_t low, std::int64_t high, Bits random) {
  return low + static_cast<std::int64_t>(random % static_cast<Bits>(high - low + 1));
}

Bits draw_given(NumberType type, const Interval& given, Bits random) {
  if (!(given.low < given.high)) return type.bits_of(given.low);
  const bool is_float = type.kind == Kind::Float;
  const Real low = std::max(is_float ? given.low : std::ceil(given.low), type.lowest());
  const Real high = std::min(is_float ? given.high : std::floor(given.high), type.highest());
  if (random % 64 < 2) return type.bits_of(random % 2 == 0 ? low : high);
  const Real fraction = fraction_of(random);
  return type.bits_of(
      low + (is_float ? (high - low) * fraction : std::floor((high - low + 1) * fraction)));
}

// Another order or a flushed denormal changes without limit what very large or small numbers give.
Bits edge_float(NumberType type, bool moderate, Bits random) {
  const bool is_single = type.bytes == 4;
  const Bits sign = (random & 1) << (8 * type.bytes - 1);
  const Bits infinity = type.bits_of(HUGE_VALL);
  const Bits quiet = type.bits_of(NAN);
  const Bits smallest_normal = type.bits_of(is_single ? FLT_MIN : DBL_MIN);
  if (random >> 1 & 1) {
    return sign | pick({Bits{0}, Bits{0}, infinity, quiet, quiet | 0x1234, infinity | 0x4321,
                        type.bits_of(1), type.bits_of(0.5) - 1, type.bits_of(1) + 1},
                       random >> 8);
  }
  if (moderate || (random >> 2 & 1)) {
    return sign | type.bits_of(pick({0.5, 1.5, 2.5, 127.5, 128.0, 255.5, 256.0}, random >> 8));
  }
  return sign | pick({Bits{1}, smallest_normal - 1, smallest_normal, infinity - 1,
                      type.bits_of(32767.5), type.bits_of(65536), type.bits_of(0x1p24),
                      type.bits_of(0x1p31), type.bits_of(0x1p31) - 1, type.bits_of(0x1p32),
                      type.bits_of(0x1p63), type.bits_of(1e-20), type.bits_of(1e20)},
                     random >> 8);
}

// In some cases edge values are rare, so that most sums stay finite.
bool draws_edge(const Case& recipe, Bits random) {
  return (random >> 56) % (recipe.seed % 3 == 0 ? 32 : 4) == 0;
}

Bits draw_float(NumberType type, const Case& recipe, unsigned inexact, Bits random) {
  const bool moderate = (inexact & (kReassociation | kFastMath)) != 0;
  const double fraction = fraction_of(mix(random, 1));
  if (recipe.narrowing >= Narrowing::WideIntegers) return type.bits_of(fraction * 0.999);
  if (recipe.values == Values::Positive) return type.bits_of(std::exp2(12 * fraction - 6));
  if (recipe.values == Values::Ties) return type.bits_of(0.5L * between(-8, 8, random));
  if (recipe.values == Values::Random && !moderate) return random;
  if (recipe.values == Values::Edges && draws_edge(recipe, random)) {
    return edge_float(type, moderate, random);
  }
  return type.bits_of((2 * fraction - 1) * pick({1, 1, 10, 300}, recipe.seed >> 8));
}

Bits draw_integer(NumberType type, const Case& recipe, Bits random) {
  const Bits top = Bits{1} << (8 * type.bytes - 1);
  const bool is_signed = type.kind == Kind::Signed;
  switch (recipe.values) {
    case Values::Positive:
      return between(1, 100, random);
    case Values::Ties:
      return between(is_signed ? -2 : 0, 3, random);
    case Values::Edges:
      if (!draws_edge(recipe, random)) return random;
      return pick({Bits{0}, Bits{1}, ~Bits{0}, top, top - 1, top + 1, Bits{0x80}, Bits{0xff},
                   Bits{0x7fff}, Bits{0x8000}, Bits{0x8000800080008000}},
                  random);
    case Values::Typical:
      if (type.bytes <= 2) return random;
      return between(is_signed ? -40000 : 0, 40000, random);
    case Values::Random:
      break;
  }
  return random;
}

std::int64_t draw_constant(const Model& model, Bits random) {
  const auto& constants = model.subject().constants;
  const Bits constant = constants.begin()[random % constants.size()];
  return static_cast<std::int64_t>(constant + pick({0, 0, 1, -1}, random >> 32));
}

std::int64_t draw_data_knob(const Model& model, const Knob& knob, const Case& recipe, Bits random) {
  if (recipe.narrowing == Narrowing::Least) return 1;
  if (recipe.narrowing != Narrowing::None) return between(1, 4, random);
  if (recipe.tries_constants && model.subject().constants.size() > 0 && random >> 62 != 0) {
    const std::int64_t constant = draw_constant(model, random);
    if (knob.role == Role::Data || (constant >= 0 && constant <= 64)) return constant;
  }
  if (knob.role == Role::Small) return between(recipe.values == Values::Edges ? 0 : 1, 7, random);
  if (recipe.values == Values::Typical) return between(1, 16, random);
  return static_cast<std::int64_t>(draw_integer(knob.type, recipe, random));
}

std::int64_t rounded(std::int64_t size, std::int64_t multiple) {
  if (multiple == 1) return size;
  size = std::max<std::int64_t>(size, 1);
  return multiple == kPowerOfTwo ? static_cast<std::int64_t>(std::bit_ceil<Bits>(size))
                                 : ceil_quotient(size, multiple) * multiple;
}

// One dimension, by turns, is the long one, so that the volume stays small.
std::int64_t draw_size(const Case& recipe, bool leads, std::int64_t dimensions, Bits random) {
  std::int64_t size = recipe.size;
  if (dimensions > 1 && !recipe.is_square) {
    const std::int64_t longest = dimensions == 2 ? 300 : 140;
    const std::int64_t others = std::clamp<std::int64_t>(size, 2, dimensions == 2 ? 40 : 20);
    size = !leads ? between(1, others, random) : size > longest ? longest + size % 37 : size;
  }
  return rounded(size, recipe.multiple);
}

}  // namespace

std::vector<std::int64_t> draw_knobs(const Model& model, const Case& recipe,
                                     std::int64_t pitch_factor, std::int64_t pitch_padding) {
  const std::int64_t dimensions = std::ranges::count_if(model.knobs, &Knob::is_free_size);
  std::int64_t until_leader = dimensions > 0 ? between(0, dimensions - 1, recipe.seed >> 16) : 0;
  std::vector<std::int64_t> values;
  std::int64_t largest = 1;
  for (const Knob& knob : model.knobs) {
    const Bits random = mix(recipe.seed, ~values.size());
    Bits bits = 0;
    if (knob.given) {
      bits = draw_given(knob.type, *knob.given, random);
    } else if (knob.role == Role::Size) {
      bits = knob.type.bits_of(draw_size(recipe, until_leader-- == 0, dimensions, random));
    } else {
      bits = draw_data_knob(model, knob, recipe, random);
    }
    values.push_back(static_cast<std::int64_t>(bits));
    if (knob.role == Role::Size) largest = std::max(largest, values.back());
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Knob& knob = model.knobs[i];
    if (!knob.is_free_pitch()) continue;
    Real pitch = std::ceil(static_cast<Real>(largest) * pitch_factor / 32) * 32 + pitch_padding;
    if (knob.role == Role::PlanePitch) pitch *= largest;
    const bool backwards = recipe.negative_pitch && knob.type.kind == Kind::Signed;
    values[i] = static_cast<std::int64_t>(knob.type.bits_of(backwards ? -pitch : pitch));
  }
  return values;
}

Bits draw_leaf(const Leaf& leaf, const Case& recipe, unsigned inexact, std::int64_t index_limit,
               Bits random) {
  if (leaf.given) return draw_given(leaf.type, *leaf.given, random);
  if (leaf.type.kind == Kind::Bool) return random & 1;
  if (leaf.type.kind == Kind::Float) return draw_float(leaf.type, recipe, inexact, random);
  if (recipe.narrowing == Narrowing::Least) return 1;
  if (recipe.narrowing == Narrowing::AllIntegers) {
    index_limit = std::min<std::int64_t>(index_limit, 16);
  } else if (recipe.narrowing == Narrowing::None ||
             !(leaf.is_index || (recipe.narrowing != Narrowing::Indices && leaf.type.bytes > 1))) {
    return draw_integer(leaf.type, recipe, random);
  }
  return leaf.type.bits_of(between(0, index_limit - 1, random));
}

}  // namespace avx2cuda::detail::verify
