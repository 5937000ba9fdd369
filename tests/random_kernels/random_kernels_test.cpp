// Each generated kernel against its port, bit for bit, on seeded sizes, pitches and overlaps.
#include <avx2cuda/host.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <memory>
#include <optional>
#include <utility>

#include "random_kernels/guarded_buffer.h"
#include "random_kernels/inputs.h"

namespace avx2cuda::random_kernels {

extern "C" const void* note_access(const void* address, int bytes);

namespace {

constexpr int kCallsOfEachKernel = 24;

struct Kernel {
  const char* name;
  Element element;
  bool follows_pointers;
  Function original;  // It calls note_access.
  Function port;
  AsyncFunction async_port;
};

void PrintTo(const Kernel& kernel, std::ostream* stream) { *stream << kernel.name; }

std::vector<Kernel>& all_kernels() {
  static std::vector<Kernel> kernels;
  return kernels;
}

// Where an original runs: each buffer between margins, so that it may overrun one without harm.
struct Trace {
  static constexpr std::ptrdiff_t kMarginBytes = 4 * kBufferBytes;
  static constexpr std::ptrdiff_t kSlotBytes = kBufferBytes + 2 * kMarginBytes;

  struct Touched {
    std::ptrdiff_t first = kBufferBytes;  // Bytes into the buffer.
    std::ptrdiff_t end = 0;
  };

  std::uint8_t* buffer(int i) { return &area[i * kSlotBytes + kMarginBytes]; }

  Bytes area = Bytes(kBuffers * kSlotBytes);
  std::array<Touched, kBuffers> touched{};
} trace;

struct Effect {
  unsigned result = 0;
  std::vector<std::ptrdiff_t> tables = {};
  Bytes memory;
};

// What a kernel may change in *g. A pointer counts by the entry that it came from.
std::vector<std::ptrdiff_t> tables_of(const Geometry& after, const Geometry& before) {
  std::vector<std::ptrdiff_t> numbers{after.progress};
  std::ranges::copy(after.widths, std::back_inserter(numbers));
  std::ranges::copy(after.order, std::back_inserter(numbers));
  for (int i = 0; i < kEntries; ++i) {
    for (const void* pointer : {after.inputs[i], after.outputs[i]}) {
      numbers.push_back(std::ranges::find(before.inputs, pointer) - before.inputs);
      numbers.push_back(std::ranges::find(before.outputs, pointer) - before.outputs);
    }
  }
  return numbers;
}

void call_with_plain_tables(Function function, const Inputs& inputs, const Origins& origins,
                            Effect& effect) {
  Geometry geometry = inputs.geometry_at(origins);
  effect.result = inputs.call(function, origins, &geometry);
  effect.tables = tables_of(geometry, inputs.geometry_at(origins));
}

// Gives nothing if the kernel overruns a buffer with these inputs.
std::optional<Effect> run_original(const Kernel& kernel, const Inputs& inputs) {
  Effect effect{.memory = *inputs.memory};
  Origins origins;
  for (int i = 0; i < kBuffers; ++i) {
    std::memcpy(trace.buffer(i), &effect.memory[i * kBufferBytes], kBufferBytes);
    origins[i] = trace.buffer(i) - i * kBufferBytes;
  }
  trace.touched = {};
  call_with_plain_tables(kernel.original, inputs, origins, effect);
  const Geometry geometry = inputs.geometry_at(origins);
  // A table's pointers must lie in their buffers, or a call cannot tell them from numbers.
  for (int i = 0; kernel.follows_pointers && i < kEntries; ++i) {
    note_access(geometry.inputs[i], size_of(kernel.element));
    note_access(geometry.outputs[i], size_of(kernel.element));
  }
  for (int i = 0; i < kBuffers; ++i) {
    if (trace.touched[i].first < 0 || trace.touched[i].end > kBufferBytes) return std::nullopt;
    std::memcpy(&effect.memory[i * kBufferBytes], trace.buffer(i), kBufferBytes);
  }
  return effect;
}

struct Block {
  std::uint8_t bytes[kMemoryBytes];
  Geometry geometry;
  unsigned result;
};

enum class Way : std::uint8_t { Shared, Device, Enqueued };

Effect run_in_one_block(const Kernel& kernel, const Inputs& inputs, Block& block, Way way) {
  Origins origins;
  origins.fill(block.bytes);
  Geometry geometry = inputs.geometry_at(origins);
  Effect effect{.memory = *inputs.memory};
  avx2cuda_copy(block.bytes, effect.memory.data(), kMemoryBytes);
  avx2cuda_copy(&block.geometry, &geometry, sizeof geometry);
  if (way == Way::Enqueued) {
    inputs.call(kernel.async_port, origins, &block.geometry, &block.result, nullptr);
    avx2cuda_synchronize(nullptr);
    avx2cuda_copy(&effect.result, &block.result, sizeof effect.result);
  } else {
    effect.result = inputs.call(kernel.port, origins, &block.geometry);
  }
  avx2cuda_copy(effect.memory.data(), block.bytes, kMemoryBytes);
  avx2cuda_copy(&geometry, &block.geometry, sizeof geometry);
  effect.tables = tables_of(geometry, inputs.geometry_at(origins));
  return effect;
}

// Each buffer ends, or starts, where the original's accesses did.
Effect run_guarded(const Kernel& kernel, const Inputs& inputs, bool guards_ends) {
  Effect effect{.memory = *inputs.memory};
  std::deque<GuardedBuffer> buffers;
  Origins origins;
  for (int i = 0; i < kBuffers; ++i) {
    const auto [first, end] = trace.touched[i];
    buffers.emplace_back(effect.memory.data(), i * kBufferBytes + first,
                         i * kBufferBytes + std::max(first, end), guards_ends);
    origins[i] = buffers[i].origin();
  }
  call_with_plain_tables(kernel.port, inputs, origins, effect);
  for (const GuardedBuffer& buffer : buffers) buffer.copy_back(effect.memory.data());
  return effect;
}

testing::AssertionResult same_effect(const Effect& expected, const Effect& actual) {
  if (expected.result != actual.result) {
    return testing::AssertionFailure()
           << "returns " << actual.result << ", not " << expected.result;
  }
  if (expected.tables != actual.tables)
    return testing::AssertionFailure() << "leaves other entries in *g";
  if (expected.memory == actual.memory) return testing::AssertionSuccess();
  const std::ptrdiff_t at =
      (std::ranges::mismatch(expected.memory, actual.memory).in1 - expected.memory.begin()) & -4;
  const auto word_of = [&](const Effect& effect) {
    std::uint32_t word = 0;
    std::memcpy(&word, &effect.memory[at], 4);
    return (testing::Message() << std::hex << std::showbase << word).GetString();
  };
  return testing::AssertionFailure()
         << "the word at " << at << " is " << word_of(actual) << ", not " << word_of(expected);
}

class RandomKernel : public testing::TestWithParam<Kernel> {
 protected:
  void SetUp() override { avx2cuda_set_error_handler(on_error, this); }
  void TearDown() override { avx2cuda_set_error_handler(nullptr, nullptr); }

  avx2cuda_status take_status() { return std::exchange(status_, AVX2CUDA_SUCCESS); }

  std::string cause_;  // Of the last error.

 private:
  static void on_error(const avx2cuda_error* error, void* self) {
    auto* test = static_cast<RandomKernel*>(self);
    test->status_ = error->status;
    test->cause_ = std::string(error->argument) + ": " + error->cause;
  }

  avx2cuda_status status_ = AVX2CUDA_SUCCESS;
};

TEST_P(RandomKernel, MatchesTheOriginal) {
  const Kernel& kernel = GetParam();
  using Owned = std::unique_ptr<Block, void (*)(void*)>;
  const Owned shared(static_cast<Block*>(avx2cuda_alloc(sizeof(Block))), avx2cuda_free);
  const Owned device(static_cast<Block*>(avx2cuda_device_alloc(sizeof(Block))),
                     avx2cuda_device_free);
  ASSERT_TRUE(shared && device);
  Dice dice(std::hash<std::string_view>()(kernel.name));
  for (int call = 0; call < kCallsOfEachKernel && !HasFailure(); ++call) {
    Inputs inputs(kernel.element, call, dice);
    std::optional<Effect> expected;
    while (!(expected = run_original(kernel, inputs))) inputs = {kernel.element, call + 3, dice};
    SCOPED_TRACE(inputs.describe());
    // At these sizes, the forms for blocks rarely pay.
    setenv("AVX2CUDA_REUSE", call % 5 == 4 ? "auto" : "always", 1);
    for (const Way way : {Way::Shared, Way::Device, Way::Enqueued}) {
      SCOPED_TRACE(testing::Message() << "way " << static_cast<int>(way));
      const Effect effect =
          run_in_one_block(kernel, inputs, way == Way::Shared ? *shared : *device, way);
      ASSERT_EQ(take_status(), AVX2CUDA_SUCCESS) << cause_;
      ASSERT_TRUE(same_effect(*expected, effect));
    }

    // With little room on the device, a call runs step by step and in chunks, if it can.
    const bool is_cramped = call % 4 == 3;
    avx2cuda_set_memory_limit(is_cramped ? dice.pick({400, 1000, 4000}) : 0);
    const Effect guarded = run_guarded(kernel, inputs, dice.one_in(2));
    avx2cuda_set_memory_limit(0);
    const avx2cuda_status status = take_status();
    if (is_cramped && status == AVX2CUDA_ERROR_OUT_OF_MEMORY) continue;
    ASSERT_EQ(status, AVX2CUDA_SUCCESS) << cause_;
    ASSERT_TRUE(same_effect(*expected, guarded)) << "in host memory";
  }
}

INSTANTIATE_TEST_SUITE_P(, RandomKernel, testing::ValuesIn(all_kernels()),
                         [](const auto& kernel) { return kernel.param.name; });

}  // namespace

// What original.h declares.
extern "C" {

void register_kernel(const char* name, int element, int follows_pointers, Function original,
                     Function port, AsyncFunction async_port) {
  all_kernels().push_back(
      {name, static_cast<Element>(element), follows_pointers != 0, original, port, async_port});
}

const void* note_access(const void* address, int bytes) {
  const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(address) -
                                reinterpret_cast<std::uintptr_t>(trace.area.data());
  if (offset >= trace.area.size()) return address;  // A local array.
  const auto at = static_cast<std::ptrdiff_t>(offset % Trace::kSlotBytes) - Trace::kMarginBytes;
  Trace::Touched& range = trace.touched[offset / Trace::kSlotBytes];
  range = {std::min(range.first, at), std::max(range.end, at + bytes)};
  return address;
}

const void* note_masked(const int* address, const int* mask, int mask_bytes) {
  for (int i = 0; i < mask_bytes / 4; ++i) {
    if (mask[i] < 0) note_access(address + i, 4);
  }
  return address;
}

void note_gathered(const int* base, const int* indices, int index_bytes) {
  for (int i = 0; i < index_bytes / 4; ++i) note_access(base + indices[i], 4);
}

}  // extern "C"

}  // namespace avx2cuda::random_kernels
