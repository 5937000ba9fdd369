// What the suite compiles and runs. The generator and the tests both take it from here.
#pragma once

#include <avx2cuda/config.h>

#include <array>
#include <string>
#include <vector>

#include "intrinsics/operands.h"

namespace avx2cuda::differential {

inline constexpr std::array kWidths{8, 4, 2, 1};

// The "instruction set" of what the runtime has and x86 lacks.
inline constexpr std::string_view kExtension = "Extension";

// A call of the runtime, compiled for one group type.
struct Variant {
  int id = 0;
  int lanes = 0;
  Math math = Math::Precise;
  unsigned constant_parameters = 0;  // A bit for each that the compiler sees as a literal,
  Call constants;                    // and their values. Only the GPU has such variants.
  int alignment = 1;                 // What the group promises.
};

// An intrinsic with a value for its immediate, if it has one.
struct Form {
  int id = 0;
  const Row* row = nullptr;
  int immediate = 0;
  bool is_typical = false;  // One form of each row is.
  bool is_alias = false;    // Another spelling of an earlier form, whose variants it shares.
  std::vector<Variant> variants;
};

// The forms of the table's rows, in its order, then those of the extensions.
const std::vector<Form>& all_forms();

// Throws if there is none.
const Form& find_form(std::string_view name, int immediate);

// Overwrites the operands that the variant takes as constants, and aligns those it promises to.
void fit_call(const Form& form, const Variant& variant, Call& call);

std::string describe(const Form& form);
std::string describe(const Form& form, const Variant& variant);

}  // namespace avx2cuda::differential
