// Runs calls and compares what they did. A difference is a GoogleTest failure.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "intrinsics/variants.h"

namespace avx2cuda::differential {

struct Inputs {
  std::vector<Call> calls;
  std::vector<std::uint8_t> end_of_memory = {};  // The rest of the memory is seeded.
  bool in_local_memory = false;
};

struct Results {
  std::vector<Outcome> outcomes;
  std::vector<std::uint8_t> memory;  // Empty for a row that has no access.
  int lanes = 1;
};

// Fills `result` with the bytes that one call returns.
using Oracle = std::function<void(const Call& call, std::uint8_t* memory, std::uint8_t* result)>;

// The real instruction.
Oracle x86_oracle(const Form& form);

// Fills `memory`, which has kMemoryBytes, and hands the inputs to `run`.
Results run_batch(const Row& row, const Inputs& inputs, std::uint8_t* memory,
                  const std::function<void(const Batch&)>& run);

// Readable on both sides: some CPUs fault on a masked-off element.
std::uint8_t* padded_memory();

Results run_oracle(const Form& form, const Oracle& oracle, const Inputs& inputs,
                   std::uint8_t* memory = padded_memory());

// Reports the first difference, if there is one, and returns whether there is none.
bool expect_agreement(const std::string& subject, const Row& row, Math math, const Inputs& inputs,
                      const Results& expected, const Results& actual);

std::string hex_words(const std::uint8_t* bytes, std::size_t count);

}  // namespace avx2cuda::differential
