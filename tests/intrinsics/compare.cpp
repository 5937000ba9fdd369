#include "intrinsics/compare.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "intrinsics/agreement.h"

extern "C" void run_x86(int form, const std::uint8_t* call, std::uint8_t* memory,
                        std::uint8_t* result);

namespace avx2cuda::differential {
namespace {

const std::uint8_t* result_in_lane(const Row& row, const Outcome& outcome, int lane) {
  return row.result.kind == Kind::Vector
             ? outcome.vector
             : reinterpret_cast<const std::uint8_t*>(&outcome.scalars[lane]);
}

std::string describe_operands(const Row& row, const Call& call) {
  std::string text;
  for (unsigned i = 0; i < row.parameters.size(); ++i) {
    const ir::IntrinsicType& type = row.parameters[i];
    if (type.kind == Kind::Immediate) continue;
    text += "\n  operand  " +
            hex_words(call.bytes + offset_of(row, i), type.kind == Kind::Pointer ? 8 : type.bytes);
  }
  return text;
}

}  // namespace

Oracle x86_oracle(const Form& form) {
  return [id = form.id](const Call& call, std::uint8_t* memory, std::uint8_t* result) {
    run_x86(id, call.bytes, memory, result);
  };
}

Results run_batch(const Row& row, const Inputs& inputs, std::uint8_t* memory,
                  const std::function<void(const Batch&)>& run) {
  static const std::vector<std::uint8_t> seeded = [] {
    std::vector<std::uint8_t> bytes(kMemoryBytes);
    std::ranges::generate(bytes, Random(1));
    return bytes;
  }();
  const bool uses_memory = !row.accesses.empty();
  if (uses_memory) {
    std::ranges::copy(seeded, memory);
    std::ranges::copy_backward(inputs.end_of_memory, memory + kMemoryBytes);
  }
  Results results;
  results.outcomes.resize(inputs.calls.size());
  run({inputs.calls.data(), results.outcomes.data(), inputs.calls.size(), memory,
       inputs.in_local_memory});
  if (uses_memory) results.memory.assign(memory, memory + kMemoryBytes);
  return results;
}

std::uint8_t* padded_memory() {
  alignas(kWindowBytes) static std::uint8_t memory[kMemoryBytes + 2 * kWindowBytes];
  return memory + kWindowBytes;
}

Results run_oracle(const Form& form, const Oracle& oracle, const Inputs& inputs,
                   std::uint8_t* memory) {
  return run_batch(*form.row, inputs, memory, [&](const Batch& batch) {
    for (std::size_t i = 0; i < batch.count; ++i) {
      Outcome& outcome = batch.outcomes[i];
      oracle(batch.calls[i], batch.memory, outcome.vector);
      outcome.scalars[0] = read_bits(outcome.vector, 8);
    }
  });
}

bool expect_agreement(const std::string& subject, const Row& row, Math math, const Inputs& inputs,
                      const Results& expected, const Results& actual) {
  const unsigned bytes = row.result.bytes;
  const int answers = row.result.kind == Kind::Vector ? 1 : actual.lanes;
  for (std::size_t i = 0; i < inputs.calls.size(); ++i) {
    const std::uint8_t* wanted = result_in_lane(row, expected.outcomes[i], 0);
    for (int lane = 0; lane < answers; ++lane) {
      const std::uint8_t* got = result_in_lane(row, actual.outcomes[i], lane);
      if (agrees(row, math, inputs.calls[i], wanted, got, bytes)) continue;
      ADD_FAILURE() << subject << ": call " << i << ", lane " << lane
                    << describe_operands(row, inputs.calls[i]) << "\n  expected "
                    << hex_words(wanted, bytes) << "\n  actual   " << hex_words(got, bytes);
      return false;
    }
  }
  if (expected.memory == actual.memory) return true;
  const std::size_t at =
      std::ranges::mismatch(expected.memory, actual.memory).in1 - expected.memory.begin();
  const std::size_t shown = std::min<std::size_t>(kVectorBytes, kMemoryBytes - at);
  ADD_FAILURE() << subject << ": memory differs from byte " << at
                << describe_operands(
                       row, inputs.calls[std::min(at / kWindowBytes, inputs.calls.size() - 1)])
                << "\n  expected " << hex_words(&expected.memory[at], shown) << "\n  actual   "
                << hex_words(&actual.memory[at], shown);
  return false;
}

std::string hex_words(const std::uint8_t* bytes, std::size_t count) {
  std::ostringstream text;
  text << std::hex << std::setfill('0');
  for (std::size_t at = 0; at < count; at += 4) {
    const unsigned size = std::min<std::size_t>(4, count - at);
    text << std::setw(static_cast<int>(2 * size)) << read_bits(bytes + at, size) << ' ';
  }
  return text.str();
}

}  // namespace avx2cuda::differential
