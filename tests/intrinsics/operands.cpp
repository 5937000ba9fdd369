#include "intrinsics/operands.h"

#include <algorithm>
#include <array>
#include <bit>

namespace avx2cuda::differential {
namespace {

constexpr auto kFloatEdges = std::to_array<std::uint64_t>({
    0x3f800000, 0x00000000, 0x80000000,
    0x7fc00111, 0x7f800000, 0xbf800000,  // 1 0 -0 NaN inf -1
    0x40000000, 0x4f000000, 0xffffffff,
    0x7f800444, 0x00000001, 0xff800000,  // 2 2^31 NaNs tiny -inf
    0x3f000000, 0xbfc00000, 0x40200000,
    0x3effffff, 0x4b000001, 0x4effffff,  // Ties and roundings.
    0xcf000000, 0xcf000001, 0x5f000000,
    0xdf000000, 0x807fffff, 0x00800000,  // -2^31, 2^63, tiny.
    0x7f7fffff, 0x7e800000, 0x477ff000,
    0x33000000, 0x387fe000, 0xff800555,  // Huge; half's limits.
});

constexpr auto kDoubleEdges = std::to_array<std::uint64_t>({
    0x3ff0000000000000, 0x0000000000000000, 0x8000000000000000, 0x7ff8000020000111,
    0x7ff0000000000000, 0xbff0000000000000, 0x4000000000000000, 0x41e0000000000000,
    0xffffffffffffffff, 0x7ff0000000000444, 0x0000000000000001, 0xfff0000000000000,
    0x3fe0000000000000, 0xbff8000000000000, 0x4004000000000000, 0x3fdfffffffffffff,
    0x4330000000000001, 0x41dfffffffe00000, 0xc1e0000000100000, 0xc1e0000000200000,
    0x43e0000000000000, 0xc3e0000000000000, 0x800fffffffffffff, 0x0010000000000000,
    0x7fefffffffffffff, 0x47effffff0000000, 0x3690000000000000, 0x3ff0000010000000,
    0x0000000080000000, 0xfff4000020000555,
});

std::uint64_t random_float(Element element, Random& random) {
  const auto moderate = static_cast<double>(static_cast<std::int64_t>(random()) >> 8) /
                        static_cast<double>(std::uint64_t{1} << (20 + random() % 40));
  const double value = random() % 4 == 0 ? static_cast<int>(random() % 41 - 20) / 4.0 : moderate;
  switch (random() % 4) {
    case 0:
      return random();
    case 1:
      return float_edges(element)[random() % float_edges(element).size()];
    default:
      return element == Element::Double ? std::bit_cast<std::uint64_t>(value)
                                        : std::bit_cast<std::uint32_t>(static_cast<float>(value));
  }
}

enum class Style : std::uint8_t { Uniform, Edges, Counts, Text, Sparse, Any };

std::uint64_t random_integer(Style style, unsigned bytes, Random& random) {
  const std::uint64_t power = std::uint64_t{1} << (8 * (random() % bytes) + 7 + random() % 2) % 64;
  const std::uint64_t nudge = random() % 3 - 1;
  switch (style == Style::Any ? static_cast<Style>(random() % 5) : style) {
    case Style::Edges:  // Next to 0, or to a limit of this type or of a narrower one.
      return std::array{std::uint64_t{0}, power, 0 - power}[random() % 3] + nudge;
    case Style::Counts:  // Shift counts and string lengths.
      return random() % 8 == 0 ? 0 - random() % 18 : random() % (random() % 2 == 0 ? 18 : 67);
    case Style::Text:  // Few letters of either sign, so that strings match; now and then an end.
      return random() % 24 == 0 ? 0 : std::array{1, 2, 2, -3}[random() % 4];
    case Style::Sparse:
      return random() % 4 == 0 ? std::uint64_t{1} << random() % (8 * std::uint64_t{bytes}) : 0;
    default:
      return random();
  }
}

void fill_operand(std::uint8_t* to, const ir::IntrinsicType& type, Style style, unsigned bytes,
                  Random& random) {
  const bool is_vector = type.kind == Kind::Vector;
  const bool is_integer = type.element == Element::Integer;
  if (!is_vector || !is_integer) bytes = is_vector ? float_bytes(type.element) : type.bytes;
  // The upper half of a 128-bit operand is filled too: it must have no effect.
  for (unsigned at = 0; at < (is_vector ? kVectorBytes : type.bytes); at += bytes) {
    const std::uint64_t bits = is_integer
                                   ? random_integer(is_vector ? style : Style::Any, bytes, random)
                                   : random_float(type.element, random);
    write_bits(to + at, bytes, bits);
  }
}

bool is_gather(const Row& row) {
  return !row.accesses.empty() && row.accesses[0].shape == Shape::Gather;
}

void set_pointer(Call& call, const Row& row, unsigned parameter, std::int64_t offset) {
  write_bits(call.bytes + offset_of(row, parameter), 8, offset);
}

// Offsets into the memory.
struct GatherTargets {
  std::int64_t base;
  std::int64_t first;       // Elements start from here
  std::int64_t last;        // to here,
  std::int64_t masked_off;  // unless they are not to be read.
};

void aim_gather(Call& call, const Row& row, int scale, GatherTargets at, Random& random) {
  const ir::IntrinsicAccess& access = row.accesses[0];
  const unsigned index_bytes = mentions(row, {"i64gather"}) ? 8 : 4;
  const unsigned count = std::min(row.parameters[access.pointer + 1].bytes / index_bytes,
                                  row.result.bytes / access.bytes);
  const bool is_masked = access.pointer != 0;
  set_pointer(call, row, access.pointer, at.base);
  for (std::size_t i = 0; i < count; ++i) {
    const bool is_on =
        !is_masked || call.bytes[offset_of(row, 3) + (i + 1) * access.bytes - 1] >= 0x80;
    const auto between = at.first + static_cast<std::int64_t>(random() % (at.last - at.first));
    const std::int64_t inside = std::array{at.first, at.last, between, between}[random() % 4];
    write_bits(call.bytes + offset_of(row, access.pointer + 1) + i * index_bytes, index_bytes,
               ((is_on ? inside : at.masked_off) - at.base) / scale);
  }
}

// Scalar instructions write through a pointer to an integer, which C requires to be aligned.
unsigned alignment_of(const Row& row, const ir::IntrinsicAccess& access) {
  return access.is_aligned || row.result.kind == Kind::Integer ? access.bytes : 1;
}

void aim_pointers(Call& call, const Row& row, int immediate, std::size_t index, Random& random) {
  if (is_gather(row)) {
    const auto base = static_cast<std::int64_t>(kMemoryBytes / 2 + (index % 2) * (random() % 8));
    const auto start = static_cast<std::int64_t>(index * kWindowBytes);
    const auto far_away = static_cast<std::int64_t>(random() >> 34);
    aim_gather(call, row, immediate, {base, start + 8, start + 112, far_away}, random);
    return;
  }
  std::size_t window = index * kWindowBytes;
  for (const ir::IntrinsicAccess& access : row.accesses) {
    // In turn every misalignment; a second pointer gets another.
    const std::size_t shift = window % kWindowBytes == 0 ? index % 32 : random() % 32;
    set_pointer(call, row, access.pointer,
                static_cast<std::int64_t>(window + shift - shift % alignment_of(row, access)));
    window += kWindowBytes / 2;
  }
}

// x86 leaves the result of a bit scan of zero undefined.
bool needs_a_set_bit(const Row& row) {
  return row.runtime_name.starts_with("bit_scan") || row.runtime_name == "bsfq" ||
         row.runtime_name == "bsrq";
}

Call mixed_call(const Row& row, Random& random) {
  Call call;
  const auto style = static_cast<Style>(random() % 6);
  const bool is_string = mentions(row, {"cmpistr", "cmpestr"});
  const unsigned bytes = 1U << random() % (is_string ? 2 : 4);
  for (unsigned i = 0; i < row.parameters.size(); ++i) {
    const ir::IntrinsicType& type = row.parameters[i];
    if (type.kind == Kind::Immediate || type.kind == Kind::Pointer) continue;
    Style own = random() % 3 == 0 ? static_cast<Style>(random() % 6) : style;
    if (is_string && random() % 4 != 0) own = Style::Text;
    fill_operand(call.bytes + offset_of(row, i), type, own, bytes, random);
  }
  // Random operands are hardly ever equal, disjoint or all ones.
  const std::uint64_t relation = random() % 12;
  for (unsigned at = 0; at < kVectorBytes; at += 8) {
    const std::uint64_t first = read_bits(call.bytes + at, 8);
    if (relation <= 2 && random() % 8 != 0) {
      write_bits(call.bytes + kVectorBytes + at, 8, relation == 0 ? ~first : first);
    } else if (relation == 3 && random() % 8 != 0) {
      write_bits(call.bytes + at, 8, ~std::uint64_t{0});
    }
  }
  if (needs_a_set_bit(row) && read_bits(call.bytes + kScalarsAt, 8) == 0)
    call.bytes[kScalarsAt] = 1;
  return call;
}

}  // namespace

bool mentions(const Row& row, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(
      words, [&](std::string_view word) { return row.name.find(word) != std::string_view::npos; });
}

unsigned offset_of(const Row& row, unsigned parameter) {
  unsigned vector = 0;
  unsigned scalar = kScalarsAt;
  unsigned pointer = kPointersAt;
  for (unsigned i = 0;; ++i) {
    const ir::IntrinsicType& type = row.parameters[i];
    if (type.kind == Kind::Immediate) continue;
    unsigned& next = type.kind == Kind::Vector    ? vector
                     : type.kind == Kind::Pointer ? pointer
                                                  : scalar;
    const unsigned size = type.kind == Kind::Vector    ? kVectorBytes
                          : type.kind == Kind::Pointer ? 8
                                                       : type.bytes;
    next = (next + size - 1) / size * size;
    if (i == parameter) return next;
    next += size;
  }
}

std::span<const std::uint64_t> float_edges(Element element) {
  return element == Element::Double ? kDoubleEdges : kFloatEdges;
}

std::vector<Call> mixed_calls(const Row& row, int immediate, std::size_t count, Random& random) {
  std::vector<Call> calls(row.accesses.empty() ? count
                                               : std::min(count, kMemoryBytes / kWindowBytes));
  for (std::size_t i = 0; i < calls.size(); ++i) {
    if (i == 0) {
      for (unsigned at = 0; at < kPointersAt; ++at) calls[i].bytes[at] = at + 1;
    } else {
      calls[i] = mixed_call(row, random);
    }
    aim_pointers(calls[i], row, immediate, i, random);
  }
  return calls;
}

std::vector<Call> float_edge_pairs(const Row& row, Random& random) {
  const ir::IntrinsicType& last = *std::ranges::find(row.parameters.rbegin(), row.parameters.rend(),
                                                     Kind::Vector, &ir::IntrinsicType::kind);
  const std::span<const std::uint64_t> edges = float_edges(last.element);
  const unsigned bytes = float_bytes(last.element);
  const bool uses_one = mentions(row, {"_ss", "_sd", "_si"});
  const std::size_t per_call = uses_one ? 1 : last.bytes / bytes;
  const bool is_unary = &last == row.parameters.data();
  std::vector<Call> calls;
  for (std::size_t pair = 0; pair < edges.size() * (is_unary ? 1 : edges.size()); ++pair) {
    if (pair % per_call == 0) calls.push_back(mixed_call(row, random));
    std::uint8_t* at = calls.back().bytes + pair % per_call * bytes;
    write_bits(at, bytes, edges[pair % edges.size()]);
    write_bits(at + kVectorBytes, bytes, edges[pair / edges.size()]);
  }
  return calls;
}

std::vector<Call> byte_pairs(const Row& row) {
  const std::size_t per_call = row.parameters[0].bytes;
  const std::size_t pairs = row.parameters.size() == 1 ? 256 : 65536;
  std::vector<Call> calls(pairs / per_call);
  for (std::size_t i = 0; i < pairs; ++i) {
    const std::size_t pair = i * 40503;  // Odd, so it reaches every pair, with unlike neighbours.
    calls[i / per_call].bytes[i % per_call] = pair & 0xff;
    calls[i / per_call].bytes[kVectorBytes + i % per_call] = pair >> 8 & 0xff;
  }
  return calls;
}

std::vector<Call> all_halves(const Row& row) {
  const std::size_t per_call = row.result.bytes / sizeof(float);
  std::vector<Call> calls(65536 / per_call);
  const unsigned start = offset_of(row, 0);
  for (std::size_t i = 0; i < 65536; ++i) {
    write_bits(calls[i / per_call].bytes + start + i % per_call * 2, 2, i);
  }
  return calls;
}

std::vector<Call> boundary_calls(const Row& row, int immediate, Random& random) {
  constexpr auto kEnd = static_cast<std::int64_t>(kMemoryBytes);
  const ir::IntrinsicAccess& access = row.accesses[0];
  const bool is_masked = access.shape == Shape::Masked;
  const unsigned elements = access.bytes / access.element_bytes;
  std::vector<Call> calls;
  for (const bool at_end : {false, true}) {
    for (unsigned outside = 0; outside <= (is_masked        ? elements
                                           : is_gather(row) ? 3
                                                            : 0);
         ++outside) {
      Call call = mixed_call(row, random);
      aim_pointers(call, row, immediate, 8, random);
      if (is_gather(row)) {
        aim_gather(call, row, immediate, {kEnd / 2, 0, kEnd - access.bytes, at_end ? kEnd : -8},
                   random);
      } else {
        const std::int64_t overhang = std::int64_t{outside} * access.element_bytes;
        set_pointer(call, row, access.pointer, at_end ? kEnd - access.bytes + overhang : -overhang);
      }
      for (unsigned i = 0; is_masked && i < elements; ++i) {
        const bool is_inside = at_end ? i < elements - outside : i >= outside;
        std::uint8_t& sign =
            call.bytes[offset_of(row, access.mask) + (i + 1) * access.element_bytes - 1];
        sign = is_inside ? sign | 0x80 : sign & 0x7f;
      }
      calls.push_back(call);
    }
  }
  return calls;
}

}  // namespace avx2cuda::differential
