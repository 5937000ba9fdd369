// What the translator knows of each intrinsic, read from <avx2cuda/intrinsics.def>.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace avx2cuda::ir {

struct IntrinsicAccess {
  enum class Shape : std::uint8_t {
    Whole,   // All `bytes` at the pointer.
    Masked,  // Those of the elements in `bytes` whose sign bit is set in the argument `mask`.
    Gather,  // Anywhere, counted from the pointer.
  };
  Shape shape = Shape::Whole;
  unsigned pointer = 0;  // The argument's position.
  bool writes = false;
  unsigned bytes = 0;
  unsigned element_bytes = 0;
  unsigned mask = 0;
};

struct IntrinsicInfo {
  std::string_view name;          // As x86 spells it.
  std::string_view runtime_name;  // In namespace avx2cuda.
  std::string_view isa;
  unsigned immediates = 0;  // Bit k is set if argument k is a template argument in the runtime.
  std::vector<IntrinsicAccess> accesses;
  bool is_estimate = false;     // Matches x86's bits only under `--math strict`.
  bool crosses_words = false;   // A result word depends on another word's place,
  bool crosses_halves = false;  // or on the other 128-bit half.
};

std::span<const IntrinsicInfo> all_intrinsics();
const IntrinsicInfo* find_intrinsic(std::string_view name);

}  // namespace avx2cuda::ir
