// Each function and its port must leave the same bits, and the trace must show how the port ran.
#include "kernels/programs.h"

#include <avx2cuda/host.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <cstring>
#include <memory>
#include <numeric>
#include <random>
#include <span>

#include "program_ports.h"
#include "support/port_test.h"
#include "support/trace.h"

namespace avx2cuda::test {
namespace {

constexpr int kWidth = 64;
constexpr int kRows = 300;
constexpr int kCells = kWidth * kRows;
constexpr long kTableBytes = 16 * 1024;  // More than the tables of pointers take, in whole pages.

struct Trace {
  long launches = 0;
  long max_groups = 0;
  long bytes_to_device = 0;
  std::string fallbacks;
};

Trace last_trace() {
  const std::string last = last_trace_line();
  const auto after = [&](const std::string& key) {
    return last.substr(last.find(key) + key.size() + 3);
  };
  return {std::stol(after("launches")), std::stol(after("max_groups")),
          std::stol(after("bytes_to_device")), after("fallbacks")};
}

enum class Memory : std::uint8_t {
  Plain,
  Pinned,
  Device,
  DeviceBehindPlainTables,
  Mirrored,
  MirroredBehindPlainTables
};

using Program = PROGRAM((*));
using AsyncProgram = avx2cuda_status (*)(float*, const float*, const int*, const int*, float**,
                                         Job*, int, int, int*, avx2cuda_stream);

// One call's arguments, each in a block of its own.
class Blocks {
 public:
  explicit Blocks(Memory memory) : memory_(memory) {
    std::minstd_rand random(1);
    const auto floats = [&](std::size_t count) {
      std::vector<float> values(count);
      for (float& value : values) value = std::uniform_real_distribution<float>(-1, 1)(random);
      return place(values);
    };
    std::vector<int> starts{0};
    for (int row = 0; row < kRows; ++row)
      starts.push_back(starts.back() + (row % 5 == 0 ? 0 : static_cast<int>(random() % 18)));
    std::vector<int> picks(kRows);
    std::iota(picks.begin(), picks.end(), 0);
    std::shuffle(picks.begin(), picks.end(), random);
    job_ = {floats(kCells), floats(kCells), place(starts), place(picks), kWidth, kRows, 16};
    std::vector<float*> rows;
    for (int row = 0; row < kRows; ++row) rows.push_back(floats(kWidth));
    data_blocks_ = blocks_.size();
    if (memory == Memory::DeviceBehindPlainTables || memory == Memory::MirroredBehindPlainTables)
      memory_ = Memory::Plain;
    rows_ = place(rows);
    placed_job_ = place(std::vector{job_});
  }

  // The result, and all the data afterwards.
  std::vector<int> run(Program program) {
    return with_data(
        program(job_.out, job_.in, job_.starts, job_.picks, rows_, placed_job_, kWidth, kRows));
  }

  std::vector<int> run(AsyncProgram program) {
    int result = 0;
    int* const placed = place(std::vector{result});
    program(job_.out, job_.in, job_.starts, job_.picks, rows_, placed_job_, kWidth, kRows, placed,
            nullptr);
    avx2cuda_synchronize(nullptr);
    avx2cuda_copy(&result, placed, sizeof result);
    return with_data(result);
  }

 private:
  std::vector<int> with_data(int result) {
    for (const Block& block : blocks_) {
      if (block.kind == Memory::Mirrored) avx2cuda_update_host(block.memory.get(), block.bytes);
      if (block.kind >= Memory::Mirrored) avx2cuda_unmirror(block.memory.get());
    }
    std::vector<int> words{result};
    for (const Block& block : std::span(blocks_).first(data_blocks_)) {
      words.resize(words.size() + (block.bytes / 4));
      avx2cuda_copy(&words[words.size() - (block.bytes / 4)], block.memory.get(), block.bytes);
    }
    return words;
  }

  struct Block {
    std::unique_ptr<void, void (*)(void*)> memory;
    std::size_t bytes;
    Memory kind = Memory::Plain;
  };

  template <class T>
  T* place(const std::vector<T>& values) {
    const std::size_t bytes = values.size() * sizeof(T);
    if (memory_ == Memory::Plain || memory_ >= Memory::Mirrored) {
      blocks_.push_back({{std::malloc(bytes), std::free}, bytes});
    } else if (memory_ == Memory::Pinned) {
      blocks_.push_back({{avx2cuda_alloc(bytes), avx2cuda_free}, bytes});
    } else {
      blocks_.push_back({{avx2cuda_device_alloc(bytes), avx2cuda_device_free}, bytes});
    }
    void* const placed = blocks_.back().memory.get();
    blocks_.back().kind = memory_;
    avx2cuda_copy(placed, values.data(), bytes);
    if (memory_ >= Memory::Mirrored) avx2cuda_mirror(placed, bytes);
    // One kind shows that the host's bytes are not used, and the other that writes are remembered.
    if (memory_ == Memory::Mirrored) std::memset(placed, 0xff, bytes);
    return static_cast<T*>(placed);
  }

  Memory memory_;
  std::vector<Block> blocks_;
  std::size_t data_blocks_ = 0;
  Job job_{};
  Job* placed_job_ = nullptr;
  float** rows_ = nullptr;
};

struct Expected {
  long most_launches = 0;  // Besides one for the result.
  long least_groups = 0;
  const char* fallback = nullptr;  // A part of its cause.
  bool copies_little = true;       // Each byte crosses to the device at most twice.
  long inspector_launches = 0;     // Where its tables are on the device.
  bool is_spread_when_enqueued = false;
};

void compare(Program original, Program port, AsyncProgram async_port, const Expected& expected) {
  const std::vector<int> words = Blocks(Memory::Plain).run(original);
  for (const Memory memory :
       {Memory::Plain, Memory::Pinned, Memory::Device, Memory::DeviceBehindPlainTables,
        Memory::Mirrored, Memory::MirroredBehindPlainTables}) {
    SCOPED_TRACE(static_cast<int>(memory));
    EXPECT_TRUE(Blocks(memory).run(port) == words);
    const Trace trace = last_trace();
    const bool is_on_device = memory != Memory::Plain && memory != Memory::Pinned;
    EXPECT_LE(trace.launches,
              expected.most_launches + 1 + (is_on_device ? expected.inspector_launches : 0));
    EXPECT_GE(trace.max_groups, expected.least_groups);
    EXPECT_THAT(trace.fallbacks,
                testing::HasSubstr(expected.fallback != nullptr ? expected.fallback : "[]"));
    if (expected.copies_little) {
      EXPECT_LE(trace.bytes_to_device,
                memory >= Memory::Mirrored ? kTableBytes : 2 * 4 * std::ssize(words));
    }
  }
  EXPECT_TRUE(Blocks(Memory::Device).run(async_port) == words);
  if (expected.is_spread_when_enqueued) {
    EXPECT_GE(last_trace().max_groups, kRows);
  }
}

}  // namespace

#define COMPARE(program, launches, groups, ...)                                \
  extern "C" PROGRAM(run_##program);                                           \
  TEST_P(Programs, program) {                                                  \
    compare(&run_##program, PORT(run_##program), PORT_ASYNC(run_##program),    \
            {.most_launches = launches, .least_groups = groups, __VA_ARGS__}); \
  }

using Programs = PortTest;
COMPARE(resampled, 1, kCells / 8, .is_spread_when_enqueued = true)
COMPARE(chroma_rows, 1, kCells / 8)
COMPARE(ragged_in_place, 1, kRows, .inspector_launches = 3)
COMPARE(ragged_rows_that_meet, kRows, 5, .fallback = "may meet in 'out'", .inspector_launches = 3)
COMPARE(few_ragged_rows, 3, 3000)
COMPARE(sparse_product, 1, kRows, .is_spread_when_enqueued = true)
COMPARE(permuted, 1, kRows, .inspector_launches = 3)
COMPARE(scattered_twice, 1, 1, .fallback = "may meet in 'out'", .inspector_launches = 3)
COMPARE(gathered_through_a_member, 1, kRows / 8)
COMPARE(rows_from_a_table, 1, kCells / 8)
COMPARE(rows_into_a_table, 1, kRows)
COMPARE(each_table_row_on_the_last, kRows - 1, kWidth / 8, .fallback = "may meet")
COMPARE(channels_mixed, 1, kWidth)
COMPARE(indices_made_first, 2, kRows)
COMPARE(until_a_break, 50, kCells / 32, .is_spread_when_enqueued = true)
COMPARE(until_a_return, 50, kCells / 32, .is_spread_when_enqueued = true)
COMPARE(while_it_is_large, 50, kCells / 32, .is_spread_when_enqueued = true)
COMPARE(sized_by_a_kernel, 6, kCells / 4, .is_spread_when_enqueued = true)
COMPARE(thousands_of_steps, 5L * kRows, kWidth / 8, .fallback = "may meet in 'out'")
COMPARE(one_loop_overlaps, 3, kCells, .fallback = "overlaps")
COMPARE(overlap_add, 4, kRows)
COMPARE(rows_that_only_a_call_sees_meet, kRows - 1, kWidth, .fallback = "overlaps")
COMPARE(three_of_four, 1, kCells / 4)
COMPARE(three_bytes_of_four_in_rows, 1, kCells / 2)
COMPARE(excess_that_is_read, 1, 1, .fallback = "overlaps")
COMPARE(callers_row_buffer, 3, kCells, .is_spread_when_enqueued = true)
COMPARE(row_buffer_in_the_output, 2L * kRows, kWidth, .fallback = "overlaps")
COMPARE(through_a_local_array, 3, 4096)
COMPARE(indices_in_a_local_array, 3, kRows)
COMPARE(advanced_under_a_condition, 1, 1, .copies_little = false)
COMPARE(sparse_rows_with_a_carried_start, 2, kRows)
COMPARE(sizes_in_a_struct, 1, kCells / 8, .is_spread_when_enqueued = true)
COMPARE(swapped_members, 8, kCells / 8, .copies_little = false)
COMPARE(swapped_rows, 2, kRows, .fallback = "")  // The swaps do, in a plain table.
COMPARE(product_that_skips_factors, 1, kCells / 8, .is_spread_when_enqueued = true)
COMPARE(overlap_add_with_a_tail, 5, kRows)
COMPARE(three_of_four_backwards, 1, kCells / 4)
COMPARE(indices_from_floats, 4, kRows, .copies_little = false)
COMPARE(indices_from_floats_in_place, 2, 1, .fallback = "'out'")
COMPARE(packed_between_loops, 3, kCells, .copies_little = false)
COMPARE(rows_tested_last, 1, kCells / 8, .is_spread_when_enqueued = true)
COMPARE(three_of_four_in_a_helper, 1, kCells / 4)
COMPARE(swapped_structs, 70, kCells / 32)
COMPARE(short_table, 1, 2L * kRows, .inspector_launches = 3)
COMPARE(planes_with_tails, 6, 12)
COMPARE(product_with_bumped_rows, 2, 7L * kRows)
COMPARE(product_with_one_bumped_pointer, 1, kCells / 160)
COMPARE(product_in_blocks, 3, 3L * 50 * kWidth / 8)
COMPARE(gathers_that_take_turns, 16, kRows, .copies_little = false, .is_spread_when_enqueued = true)
COMPARE(residual_over_rows, 4, kRows)
COMPARE(residual_over_rows_in_place, 5L * kRows, kWidth / 8, .fallback = "overlaps")
COMPARE(chain_that_it_changes, 1, 1)
AT_EVERY_WIDTH(Programs);

}  // namespace avx2cuda::test
