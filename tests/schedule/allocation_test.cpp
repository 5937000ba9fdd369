// Every call of a port starts with a survey, so a repeated one must not allocate.
#include <gtest/gtest.h>

#include <cstdlib>
#include <new>

#include "schedule/described_port.h"

namespace {
thread_local int allocations = 0;
}  // namespace

void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept {
  ++allocations;
  return std::malloc(bytes);
}

void* operator new(std::size_t bytes) {
  if (void* memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}

[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

namespace schedule_test {
namespace {

TEST(Queue, AllocatesNothingWhenRepeated) {
  constexpr std::int64_t kBytes = 4'000'012;
  const auto describe = [](Schedule& s) {
    const Pointer in = root_at(s, std::int64_t{1} << 40);
    const Pointer out = root_at(s, std::int64_t{1} << 40);
    spread(s, kBytes / 32 + 1, [&](Index i) {
      const Index width = minimum(32, kBytes - 32 * i);
      s.read(in + 32 * i, width);
      s.write(out + 32 * i, width);
    });
  };
  const Description description = describe;
  KnownMemory memory;
  Queue survey;
  const auto allocations_of_a_survey = [&] {
    allocations = 0;
    record_call(kDescribedPort, &description, memory, survey);
    return allocations;
  };
  EXPECT_GT(allocations_of_a_survey(), 0);
  EXPECT_EQ(allocations_of_a_survey(), 0);
  EXPECT_EQ(survey.verdict, Verdict::Parallel);
}

}  // namespace
}  // namespace schedule_test
