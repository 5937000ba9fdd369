// Every row of the table, called from C and ported by the translator, against the real instruction.
#include <avx2cuda/host.h>

#include <memory>

#include "intrinsics/compare.h"
#include "intrinsics/sources.h"
#include "support/port_test.h"
#include PORTS_HEADER

// Generated. Calls the port that holds the form, at the running case's width.
void run_rows(int form, const unsigned char* call, unsigned char* memory, unsigned char* result);

namespace avx2cuda::differential {
namespace {

// The pointers depend on data, so they need memory that both sides can address.
struct SharedBuffers {
  Call call;
  alignas(kVectorBytes) std::uint8_t result[kVectorBytes];
  alignas(kVectorBytes) std::uint8_t memory[kMemoryBytes];
};

using Translated = test::PortTest;

TEST_P(Translated, EveryRowMatchesX86) {
  const std::unique_ptr<SharedBuffers, void (*)(void*)> shared(
      static_cast<SharedBuffers*>(avx2cuda_alloc(sizeof(SharedBuffers))), avx2cuda_free);
  ASSERT_NE(shared, nullptr);
  for (const Form* form : translated_forms()) {
    const auto port = [&](const Call& call, std::uint8_t* memory, std::uint8_t* result) {
      shared->call = call;
      std::memset(shared->result, 0xa5, kVectorBytes);
      run_rows(form->id, shared->call.bytes, memory, shared->result);
      std::memcpy(result, shared->result, kVectorBytes);
    };
    Random random(form->id);
    const Inputs inputs{mixed_calls(*form->row, form->immediate, 16, random)};
    expect_agreement(describe(*form), *form->row, Math::PORTS_MATH, inputs,
                     run_oracle(*form, x86_oracle(*form), inputs),
                     run_oracle(*form, port, inputs, shared->memory));
  }
}

AT_EVERY_WIDTH(Translated);

}  // namespace
}  // namespace avx2cuda::differential
