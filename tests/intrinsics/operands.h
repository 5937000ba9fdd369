// Where an intrinsic's operands lie in a Call, and the values that the tests give them.
#pragma once

#include <cstring>
#include <random>
#include <span>
#include <vector>

#include "intrinsics/call.h"
#include "ir/intrinsic.h"

namespace avx2cuda::differential {

using Row = ir::IntrinsicInfo;
using Kind = ir::IntrinsicType::Kind;
using Element = ir::IntrinsicType::Element;
using Shape = ir::IntrinsicAccess::Shape;
using Random = std::mt19937_64;

inline unsigned float_bytes(Element element) { return element == Element::Double ? 8 : 4; }

inline std::uint64_t read_bits(const std::uint8_t* from, unsigned bytes) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, from, bytes);
  return bits;
}

inline void write_bits(std::uint8_t* to, unsigned bytes, std::uint64_t bits) {
  std::memcpy(to, &bits, bytes);
}

// Whether the row's name holds one of the words.
bool mentions(const Row& row, std::initializer_list<std::string_view> words);

// The offset in Call::bytes of a parameter that is no immediate.
unsigned offset_of(const Row& row, unsigned parameter);

// Floats or doubles at which something changes, as bits. Those that tempt a compiler most when they
// are constants come first.
std::span<const std::uint64_t> float_edges(Element element);

// Seeded calls that mix random and edge values. The first has a different value in each byte.
std::vector<Call> mixed_calls(const Row& row, int immediate, std::size_t count, Random& random);

// Every pair of float edges, or of bytes, in the first two operands.
std::vector<Call> float_edge_pairs(const Row& row, Random& random);
std::vector<Call> byte_pairs(const Row& row);

// Every half-precision number, for a row that converts them to floats.
std::vector<Call> all_halves(const Row& row);

// Calls whose memory access ends at the end of the memory or starts at its start, with any
// masked-off elements beyond. They overlap, so each needs a batch of its own.
std::vector<Call> boundary_calls(const Row& row, int immediate, Random& random);

}  // namespace avx2cuda::differential
