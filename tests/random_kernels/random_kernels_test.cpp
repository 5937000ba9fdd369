// Each generated kernel against its port, on seeded sizes, pitches and overlaps.
#include <avx2cuda/host.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <deque>
#include <memory>
#include <utility>

#include "random_kernels/dice.h"
#include "random_kernels/guarded_buffer.h"
#include "random_kernels/kernel.h"

namespace avx2cuda::random_kernels {
namespace {

using Bytes = std::vector<std::uint8_t>;

// The memory is four buffers, side by side. Pointers start in the middle of one.
constexpr int kBuffers = 4;
constexpr std::ptrdiff_t kBufferBytes = 128 << 10;
constexpr std::ptrdiff_t kMemoryBytes = kBuffers * kBufferBytes;
constexpr int kCallsOfEachKernel = 24;

struct Arguments {
  std::array<std::ptrdiff_t, kBuffers> pointers;  // Bytes into the memory.
  int n, m, pitch, s;
};

struct Touched {
  std::ptrdiff_t first = kMemoryBytes;
  std::ptrdiff_t end = 0;
};

const std::uint8_t* traced_memory = nullptr;
std::array<Touched, kBuffers> touched;

std::vector<Kernel>& all_kernels() {
  static std::vector<Kernel> kernels;
  return kernels;
}

// Few values, so that there are ties. Floats include both zeros and NaN.
Bytes seeded_memory(Element element) {
  Dice dice(1);
  Bytes memory(kMemoryBytes);
  for (std::size_t at = 0; at < memory.size(); at += 4) {
    const float special = dice.pick({NAN, 0.0F, -0.0F, -0.0F, 0.0F, 9.0F});
    const float real = dice.one_in(8) ? special : static_cast<float>(dice.below(41) - 20) / 4;
    const int large = dice.below(std::size_t{1} << 32);
    const int whole = element == Element::Byte || dice.one_in(8) ? large : dice.below(12) - 2;
    const int word = element == Element::Float ? std::bit_cast<int>(real) : whole;
    std::memcpy(&memory[at], &word, 4);
  }
  return memory;
}

const Bytes& first_contents(Element element) {
  static const std::array memories{seeded_memory(Element::Int), seeded_memory(Element::Float),
                                   seeded_memory(Element::Byte)};
  return memories.at(static_cast<std::size_t>(element));
}

Arguments random_arguments(Element element, int call, Dice& dice) {
  Arguments given{};
  const bool is_long = call == 0;
  given.n = is_long          ? 900 + dice.below(200)
            : dice.one_in(3) ? dice.pick({-9, 0, 1, 7, 8, 32, 33, 96})
                             : dice.below(200);
  given.m = is_long ? dice.pick({1, 2}) : dice.pick({0, 1, 2, 3, 3, 5});
  given.pitch = dice.pick({given.n, given.n + 3, 2 * given.n + 80, 2 * given.n + 128,
                           -2 * given.n - 80, -given.n, given.n / 2, 8, 0});
  given.s = dice.pick({-2, 0, 1, 2, 3, 4, 8});
  // Kernels reach up to `s` pitches from a pointer, which must stay inside its buffer.
  if (is_long) given.s = std::min(given.s, 4);
  for (int i = 0; i < kBuffers; ++i) {
    const int skew = dice.one_in(2) ? 0 : dice.below(8);
    given.pointers[i] =
        i * kBufferBytes + kBufferBytes / 2 + 64 * (dice.below(32) - 16) + skew * size_of(element);
  }
  if (call % 3 == 2) {
    const int distance =
        dice.pick({0, 0, 0, 0, 1, -1, 7, -8, 8, 32, given.n, given.n - 1, -given.n, given.pitch});
    const auto [moved, onto] =
        dice.pick({std::pair{2, 0}, std::pair{2, 0}, std::pair{2, 1}, std::pair{1, 0}});
    given.pointers[moved] = given.pointers[onto] + distance * size_of(element);
  }
  return given;
}

std::string describe(const Arguments& given) {
  return fill("a at $0, b at $1, c at $2, n = $3, m = $4, pitch = $5, s = $6",
              {std::to_string(given.pointers[0]), std::to_string(given.pointers[1]),
               std::to_string(given.pointers[2]), std::to_string(given.n), std::to_string(given.m),
               std::to_string(given.pitch), std::to_string(given.s)});
}

// origin(i) is where the memory would start, as seen from buffer i.
template <class Origin>
unsigned call_with(Function function, const Arguments& given, Origin origin) {
  const auto pointer = [&](int i) {
    return origin(given.pointers[i] / kBufferBytes) + given.pointers[i];
  };
  return function(pointer(0), pointer(1), pointer(2), pointer(3), given.n, given.m, given.pitch,
                  given.s);
}

struct Effect {
  unsigned result = 0;
  Bytes memory;
};

Effect run_in(std::uint8_t* memory, Function function, Element element, const Arguments& given) {
  std::ranges::copy(first_contents(element), memory);
  const unsigned result = call_with(function, given, [&](std::ptrdiff_t) { return memory; });
  return {result, Bytes(memory, memory + kMemoryBytes)};
}

// Each buffer ends, or starts, where the original's accesses do.
Effect run_guarded(const Kernel& kernel, const Arguments& given, bool guards_ends) {
  Effect effect{0, first_contents(kernel.element)};
  Bytes scratch = effect.memory;
  traced_memory = scratch.data();
  touched = {};
  call_with(kernel.traced, given, [&](std::ptrdiff_t) { return scratch.data(); });

  std::deque<GuardedBuffer> buffers;
  for (int i = 0; i < kBuffers; ++i) {
    const bool is_used = touched[i].end != 0;
    const std::ptrdiff_t middle = i * kBufferBytes + kBufferBytes / 2;
    buffers.emplace_back(effect.memory.data(), is_used ? touched[i].first : middle,
                         is_used ? touched[i].end : middle, guards_ends);
  }
  effect.result =
      call_with(kernel.port, given, [&](std::ptrdiff_t i) { return buffers[i].origin(); });
  for (const GuardedBuffer& buffer : buffers) buffer.copy_back(effect.memory.data());
  return effect;
}

// The bits of a NaN are not promised.
testing::AssertionResult same_effect(Element element, const Effect& expected,
                                     const Effect& actual) {
  if (expected.result != actual.result) {
    return testing::AssertionFailure()
           << "returns " << actual.result << ", not " << expected.result;
  }
  for (std::ptrdiff_t page = 0; page < kMemoryBytes; page += 1024) {
    if (std::memcmp(&expected.memory[page], &actual.memory[page], 1024) == 0) continue;
    for (std::ptrdiff_t at = page; at < page + 1024; at += 4) {
      std::uint32_t wanted = 0;
      std::uint32_t got = 0;
      std::memcpy(&wanted, &expected.memory[at], 4);
      std::memcpy(&got, &actual.memory[at], 4);
      const bool are_nans =
          std::isnan(std::bit_cast<float>(wanted)) && std::isnan(std::bit_cast<float>(got));
      if (wanted == got || (element == Element::Float && are_nans)) continue;
      return testing::AssertionFailure()
             << "the word at " << at << " is " << got << ", not " << wanted;
    }
  }
  return testing::AssertionSuccess();
}

class RandomKernel : public testing::TestWithParam<Kernel> {
 protected:
  void SetUp() override { avx2cuda_set_error_handler(on_error, this); }
  void TearDown() override { avx2cuda_set_error_handler(nullptr, nullptr); }

  // Whether the last call declined plain host memory, which a port may do if it changes nothing.
  bool take_refusal() { return std::exchange(was_refused_, false); }

 private:
  static void on_error(const avx2cuda_error* error, void* self) {
    if (error->status == AVX2CUDA_ERROR_UNKNOWN_EXTENT) {
      static_cast<RandomKernel*>(self)->was_refused_ = true;
    } else {
      ADD_FAILURE() << error->argument << ": " << error->cause;
    }
  }

  bool was_refused_ = false;
};

TEST_P(RandomKernel, MatchesTheOriginal) {
  const Kernel& kernel = GetParam();
  const std::unique_ptr<std::uint8_t, void (*)(void*)> shared(
      static_cast<std::uint8_t*>(avx2cuda_alloc(kMemoryBytes)), avx2cuda_free);
  ASSERT_NE(shared, nullptr);
  Bytes plain(kMemoryBytes);
  Dice dice(std::hash<std::string_view>()(kernel.name));
  int host_calls = 0;
  for (int call = 0; call < kCallsOfEachKernel && !HasFailure(); ++call) {
    const Arguments given = random_arguments(kernel.element, call, dice);
    SCOPED_TRACE(describe(given));
    const Effect expected = run_in(plain.data(), kernel.original, kernel.element, given);
    ASSERT_TRUE(same_effect(kernel.element, expected,
                            run_in(shared.get(), kernel.port, kernel.element, given)))
        << "in shared memory";
    ASSERT_FALSE(take_refusal());

    const Effect guarded = run_guarded(kernel, given, call % 2 == 0);
    const bool is_refused = take_refusal();
    host_calls += is_refused ? 0 : 1;
    ASSERT_TRUE(same_effect(
        kernel.element, is_refused ? Effect{0, first_contents(kernel.element)} : expected, guarded))
        << "in host memory";
  }
  RecordProperty("host_calls", host_calls);
}

INSTANTIATE_TEST_SUITE_P(, RandomKernel, testing::ValuesIn(all_kernels()),
                         [](const auto& kernel) { return kernel.param.name; });

}  // namespace

void PrintTo(const Kernel& kernel, std::ostream* stream) { *stream << kernel.name; }

bool register_kernels(std::initializer_list<Kernel> kernels) {
  all_kernels().insert(all_kernels().end(), kernels);
  return true;
}

void note_access(const void* address, int bytes) {
  const std::ptrdiff_t at =
      reinterpret_cast<std::intptr_t>(address) - reinterpret_cast<std::intptr_t>(traced_memory);
  if (at < 0 || at >= kMemoryBytes) return;  // A local array.
  Touched& range = touched[at / kBufferBytes];
  range = {std::min(range.first, at), std::max(range.end, at + bytes)};
}

}  // namespace avx2cuda::random_kernels
