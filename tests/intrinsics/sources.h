// The source text that calls each form, for x86 and for the runtime.
#pragma once

#include <string>
#include <vector>

#include "intrinsics/variants.h"

namespace avx2cuda::differential {

// The forms are spread over C functions, this many to each, in order.
inline constexpr std::size_t kFormsInFunction = 64;

// Defines `void PREFIX_N(int form, const uint8_t* call, uint8_t* memory, uint8_t* result)`, in C.
std::string x86_functions(const std::string& prefix, const std::vector<const Form*>& forms);

// Defines `void PREFIX(...)`, which passes its arguments to the right WRAPPER(PREFIX_N).
std::string x86_dispatcher(const std::string& prefix, const std::string& wrapper,
                           const std::vector<const Form*>& forms);

// An expression in the group type G and a Lane called `lane`.
std::string runtime_call(const Form& form, const Variant& variant);

struct Case {
  const Form* form;
  const Variant* variant;
};

// Translation units that register the cases with the back end.
std::vector<std::string> runtime_shards(std::vector<Case> cases, std::size_t shards);

// The forms that go through the translator: of each row the typical one and the last.
std::vector<const Form*> translated_forms();

}  // namespace avx2cuda::differential
