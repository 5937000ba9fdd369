// Functions that allocate, throw or call host code must do all that their originals do.
#include <avx2cuda/host.h>
#include <gmock/gmock.h>

#include <memory>
#include <random>
#include <typeinfo>

#include "host_work_ports.h"
#include "kernels/cases.h"
#include "kernels/filters.h"
#include "kernels/objects.h"
#include "library.h"
#include "support/port_test.h"
#include "support/trace.h"

extern "C" float* run_give_block(const float* in, int n);
extern "C" void run_replace_block(float** block, int n);
extern "C" CASE(run_errno);
std::unique_ptr<float[]> run_give_unique(const float* in, int n);
std::vector<float> run_give_vector(const std::vector<float>& in);
void run_grow_vector(std::vector<float>& out, std::vector<float> in);

namespace avx2cuda::test {
namespace {

using Case = CASE((*));
using Floats = std::vector<float>;

constexpr std::size_t kBytes = sizeof(float) * kWidth * kRows;

Floats random_floats(unsigned seed) {
  std::minstd_rand random(seed);
  Floats values(kBytes / sizeof(float));
  for (float& value : values) value = std::uniform_real_distribution<float>(-1, 1)(random);
  return values;
}

enum class Memory : std::uint8_t { Plain, Mirrored, Device };

struct Outcome {
  std::string result;  // Or the exception.
  std::string log;
  Floats out;
};

Outcome run(Case function, Memory memory, int n) {
  Outcome outcome{.result = "", .log = "", .out = random_floats(1)};
  Floats in = random_floats(2);
  std::vector<float*> places;
  for (Floats* values : {&outcome.out, &in}) {
    places.push_back(memory == Memory::Device ? static_cast<float*>(avx2cuda_device_alloc(kBytes))
                                              : values->data());
    avx2cuda_copy(places.back(), values->data(), kBytes);
    if (memory == Memory::Mirrored) avx2cuda_mirror(places.back(), kBytes);
  }
  const int blocks = live_blocks();
  try {
    outcome.result = std::to_string(function(places[0], places[1], n, kRows));
  } catch (const BadSize& error) {
    outcome.result = "a bad size of " + std::to_string(error.size);
  } catch (const std::exception& error) {
    outcome.result = std::string(typeid(error).name()) + ": " + error.what();
  }
  EXPECT_EQ(live_blocks(), blocks);
  outcome.log = take_log();
  if (memory == Memory::Device) avx2cuda_copy(outcome.out.data(), places[0], kBytes);
  for (float* place : places) {
    if (memory == Memory::Mirrored) avx2cuda_unmirror(place);
    if (memory == Memory::Device) avx2cuda_device_free(place);
  }
  return outcome;
}

struct Expected {
  bool is_spread = true;
  bool copies_nothing = false;  // Where the arguments are on the device.
  bool throws = false;          // Given a negative size.
  bool takes_zero = true;
  bool takes_device_memory = true;  // Not if host code gets the arguments.
  bool is_one_sweep = false;        // Its launches take all rows at once.
};

void compare(Case original, Case port, const Expected& expected) {
  for (const int n : {kWidth, 0, -8}) {
    if ((n == 0 && !expected.takes_zero) || (n < 0 && !expected.throws)) continue;
    const Outcome wanted = run(original, Memory::Plain, n);
    for (const Memory memory : {Memory::Plain, Memory::Mirrored, Memory::Device}) {
      if (memory == Memory::Device && !expected.takes_device_memory) continue;
      SCOPED_TRACE(testing::Message() << "size " << n << ", memory " << static_cast<int>(memory));
      const Outcome found = run(port, memory, n);
      EXPECT_EQ(found.result, wanted.result);
      EXPECT_EQ(found.log, wanted.log);
      EXPECT_TRUE(found.out == wanted.out);
      if (n != kWidth) continue;
      if (expected.is_spread) {
        EXPECT_GE(traced("max_groups"), kWidth / 16) << last_trace_line();
        EXPECT_THAT(last_trace_line(), testing::HasSubstr(R"("fallbacks": [])"));
      }
      if (expected.is_one_sweep) {
        EXPECT_LT(traced("launches"), 2 * kRows) << last_trace_line();
      }
      if (expected.copies_nothing && memory != Memory::Plain) {
        EXPECT_EQ(traced("bytes_to_device"), 0);
      }
    }
  }
}

}  // namespace

#define COMPARE(name, ...)     \
  extern "C" CASE(run_##name); \
  TEST_P(HostWork, name) { compare(&run_##name, PORT(run_##name), {__VA_ARGS__}); }

using HostWork = PortTest;
COMPARE(malloc, .copies_nothing = true)
COMPARE(aligned)
COMPARE(calloc_in_rounds, .copies_nothing = true)
COMPARE(on_the_stack, .copies_nothing = true, .takes_zero = false)
COMPARE(two_dimensions, .copies_nothing = true, .takes_zero = false)
COMPARE(sized_by_data, .copies_nothing = true)
COMPARE(new_block_each_round, .copies_nothing = true)
COMPARE(growing, .is_spread = false)
COMPARE(own_allocator)
COMPARE(rows_of_a_table)
COMPARE(logging)
COMPARE(text_and_locals)
COMPARE(library_between_loops, .takes_zero = false)
COMPARE(quiet_unless_asked, .copies_nothing = true)
COMPARE(after_asking_the_cpu)
COMPARE(library_given_a_table, .takes_device_memory = false)
COMPARE(vector, .copies_nothing = true, .throws = true)
COMPARE(algorithms, .copies_nothing = true)
COMPARE(vectors_in_rounds, .copies_nothing = true, .throws = true)
COMPARE(unique_pointers, .copies_nothing = true)
COMPARE(temporary_vector, .copies_nothing = true, .throws = true)
COMPARE(shared_view)
COMPARE(best_few)
COMPARE(vector_of_vectors)
COMPARE(lives, .throws = true)
COMPARE(throw_on_a_bad_argument, .copies_nothing = true, .throws = true)
COMPARE(throw_after_work, .throws = true)
COMPARE(throw_on_data, .throws = true)
COMPARE(streams_and_clocks)
COMPARE(row_buffer, .is_one_sweep = true)
COMPARE(packed_panels, .takes_zero = false)
COMPARE(buffer_that_is_handed_on)
COMPARE(block_for_each_row, .copies_nothing = true, .is_one_sweep = true)
COMPARE(vector_for_each_row, .copies_nothing = true, .is_one_sweep = true)
COMPARE(cpu_queries)
COMPARE(freed_through_a_pointer)
COMPARE(roll_back, .throws = true)
COMPARE(array_of_objects, .is_spread = false)
COMPARE(recursive_sum)
COMPARE(mutual_recursion)
COMPARE(sort)
COMPARE(recursive_objects, .is_spread = false, .throws = true)
COMPARE(virtual_on_the_stack, .copies_nothing = true)
COMPARE(virtual_on_the_heap, .is_spread = false)
COMPARE(virtual_with_a_string, .is_spread = false)
COMPARE(atomic_count)
COMPARE(shared_pointer)

TEST_P(HostWork, TheCallersObjectsChooseTheirFunctions) {
  const Floats in = random_floats(1);
  const Gain gain(2);
  const Clip clip(0.5F);
  const Chain pair(gain, clip);
  const Chain nested(pair, gain);
  for (const Filter* filter : std::initializer_list<const Filter*>{&nested, &pair, &clip, &gain}) {
    Floats wanted(kWidth);
    Floats found(kWidth);
    filter->apply(wanted.data(), in.data(), kWidth);
    PORT(run_filter)(*filter, found.data(), in.data(), kWidth);
    EXPECT_EQ(found, wanted);
    if (filter == &clip || filter == &gain) {
      EXPECT_GE(traced("max_groups"), kWidth / 8) << last_trace_line();
    }
  }
}

TEST_P(HostWork, AnInterfaceOfTheCallersRunsOnTheHost) {
  struct Doubler : Reporter {
    int report(int count) override { return 2 * count; }
  } doubler;
  Floats values = random_floats(1);
  EXPECT_EQ(PORT(run_report)(doubler, values.data(), values.data(), kWidth), 2 * kWidth);
}

TEST_P(HostWork, ANegativeLengthIsTheStandardsError) {
  EXPECT_THROW(PORT(run_freed_through_a_pointer)(nullptr, nullptr, -8, 1),
               std::bad_array_new_length);
}

TEST_P(HostWork, ErrnoIsTheCallers) {
  const Floats in = random_floats(1);
  Floats out = in;
  for (const int n : {0, 8}) {
    const int wanted = run_errno(out.data(), in.data(), n, 1);
    errno = EBUSY;
    const int found = PORT(run_errno)(out.data(), in.data(), n, 1);
    EXPECT_EQ(errno, EDOM);
    EXPECT_EQ(found, wanted);
  }
}

TEST_P(HostWork, AUniquePointerIsReturned) {
  const Floats in = random_floats(1);
  const auto found = PORT(run_give_unique)(in.data(), kWidth);
  EXPECT_TRUE(std::equal(&found[0], &found[kWidth], run_give_unique(in.data(), kWidth).get()));
}

TEST_P(HostWork, BlocksThatEscapeAreTheCallersToFree) {
  const Floats in = random_floats(1);
  float* blocks[] = {run_give_block(in.data(), kWidth), PORT(run_give_block)(in.data(), kWidth)};
  EXPECT_GE(traced("max_groups"), kWidth / 8);
  run_replace_block(&blocks[0], kWidth);
  PORT(run_replace_block)(&blocks[1], kWidth);
  EXPECT_GE(traced("max_groups"), kWidth);
  EXPECT_TRUE(std::equal(blocks[0], blocks[0] + kWidth, blocks[1]));
  for (float* block : blocks) std::free(block);
}

TEST_P(HostWork, VectorsCrossTheBoundaryBothWays) {
  const Floats in = random_floats(1);
  const int blocks = live_blocks();
  {
    const Floats wanted = run_give_vector(in);
    EXPECT_EQ(PORT(run_give_vector)(in), wanted);
    EXPECT_GE(traced("max_groups"), kWidth / 8);
    Floats out(kWidth);
    PORT(run_grow_vector)(out, in);
    EXPECT_EQ(out, wanted);
    EXPECT_GE(traced("max_groups"), kWidth / 8) << last_trace_line();
  }
  EXPECT_EQ(live_blocks(), blocks);
}

AT_EVERY_WIDTH(HostWork);

}  // namespace avx2cuda::test
