// Tiles, rows and fused passes against the CPU. Each buffer is an allocation of its exact size, so
// that a sanitizer sees any byte that is read beyond it.
#include <avx2cuda/host.h>
#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <cstring>
#include <functional>
#include <memory>
#include <random>

#include "block_ports.h"
#include "support/trace.h"

#define DECLARE(name) extern "C" DECLARE_ORIGINAL(name)
DECLARE(run_panels);
DECLARE(run_blocks);
DECLARE(run_shared_planes);
DECLARE(run_taps);
DECLARE(run_clamped_blur);
DECLARE(run_byte_products);
DECLARE(run_passes);
DECLARE(run_rows);
DECLARE(run_rows_of_doubles);

namespace avx2cuda::test {
namespace {

struct Sizes {
  int m;
  int n;
  int k;
};

using Function = void (*)(void*, void*, void*, int, int, int);
using Extents = std::array<int, 3>;  // In elements.
using Bytes = std::vector<std::uint8_t>;

struct Kernel {
  const char* name;
  Function original;
  Function port;
  int element_bytes;
  Sizes large;  // It has whole tiles, and rows that do not fit shared memory.
  Extents (*extents)(int m, int n, int k);
};

void PrintTo(const Kernel& kernel, std::ostream* stream) { *stream << kernel.name; }

#define KERNEL(name, bytes, large, ...)                                              \
  Kernel {                                                                           \
    #name, run_##name, run_##name##_lauto, bytes, Sizes large,                       \
        []([[maybe_unused]] int m, [[maybe_unused]] int n, [[maybe_unused]] int k) { \
          return Extents{__VA_ARGS__};                                               \
        }                                                                            \
  }
#define SIZES(...) {__VA_ARGS__}

const Kernel kKernels[] = {
    KERNEL(panels, 4, SIZES(67, 18, 52), 2 * m * k, 8 * n * k, 16 * m * n),
    KERNEL(blocks, 4, SIZES(70, 17, 36), m* k, 8 * n * k, 8 * m * n),
    KERNEL(shared_planes, 4, SIZES(35, 67, 68), 3 * m * k, 2 * n * k, 3 * m * n),
    KERNEL(taps, 4, SIZES(20, 30, 69), 8 * m * n + std::max(k - 1, 0), k, 8 * m * n),
    KERNEL(clamped_blur, 1, SIZES(70, 35, 14), m * (32 * n + 2 + k), 0, m * (32 * n + 2 + k)),
    KERNEL(byte_products, 1, SIZES(37, 1, 136), 34 * m * k, 32 * k, 32 * m),
    KERNEL(passes, 4, SIZES(10, 10, 5), 32 * m * n + k, 32 * m * n + k, 32 * m * n + k),
    KERNEL(rows, 4, SIZES(19, 137, 137), m* n* k, n* k, m* n* k),
    KERNEL(rows_of_doubles, 8, SIZES(11, 101, 103), 0, 0, m* n* k),
};

enum class Values : std::uint8_t { Ordinary, ZerosOrMore, SomeNans };

template <class T>
void fill_with(Bytes& bytes, Values values, std::minstd_rand& random) {
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(T)) {
    T value = std::uniform_real_distribution<T>(-1, 1)(random);
    if (values == Values::ZerosOrMore) value = random() % 4 == 0 ? value * 0 : std::abs(value);
    if (values == Values::SomeNans && random() % 300 == 0) value = std::copysign(T{NAN}, value);
    std::memcpy(&bytes[at], &value, sizeof value);
  }
}

struct Call {
  Sizes sizes;
  Values values = Values::Ordinary;
  int skew = 0;      // Of each pointer, in elements.
  int c_is_at = 2;   // The buffer that it lies in,
  int c_offset = 0;  // so many elements on.
};

class Reuse : public testing::TestWithParam<Kernel> {
 protected:
  void SetUp() override { setenv("AVX2CUDA_REUSE", "always", 1); }

  // On device memory, and then on plain memory.
  static void check(const Call& call) {
    SCOPED_TRACE(testing::Message()
                 << call.sizes.m << " by " << call.sizes.n << " by " << call.sizes.k << ", c at "
                 << call.c_is_at << " + " << call.c_offset);
    const std::array<Bytes, 3> inputs = inputs_for(call);
    std::array expected = inputs;
    run(GetParam().original, call, {expected[0].data(), expected[1].data(), expected[2].data()});

    std::array actual = inputs;
    std::array<std::shared_ptr<void>, 3> device;
    for (int i = 0; i < 3; ++i) {
      device[i] = {avx2cuda_device_alloc(inputs[i].size()), avx2cuda_device_free};
      avx2cuda_copy(device[i].get(), inputs[i].data(), inputs[i].size());
    }
    run(GetParam().port, call, {device[0].get(), device[1].get(), device[2].get()});
    for (int i = 0; i < 3; ++i) avx2cuda_copy(actual[i].data(), device[i].get(), inputs[i].size());
    EXPECT_TRUE(actual == expected) << "in device memory";

    actual = inputs;
    run(GetParam().port, call, {actual[0].data(), actual[1].data(), actual[2].data()});
    EXPECT_TRUE(actual == expected) << "in plain memory";
  }

 private:
  static std::array<Bytes, 3> inputs_for(const Call& call) {
    const Kernel& kernel = GetParam();
    Extents extents = kernel.extents(call.sizes.m, call.sizes.n, call.sizes.k);
    extents[call.c_is_at] = std::max(extents[call.c_is_at], extents[2] + call.c_offset);
    std::minstd_rand random(1);
    std::array<Bytes, 3> buffers;
    for (int i = 0; i < 3; ++i) {
      buffers[i].resize(std::size_t{1} * std::max(extents[i] + call.skew, 1) *
                        kernel.element_bytes);
      if (kernel.element_bytes == 1)
        std::ranges::generate(buffers[i], [&] { return random() >> 8; });
      if (kernel.element_bytes == 4) fill_with<float>(buffers[i], call.values, random);
      if (kernel.element_bytes == 8) fill_with<double>(buffers[i], call.values, random);
    }
    return buffers;
  }

  static void run(Function function, const Call& call, const std::array<void*, 3>& buffers) {
    const auto at = [&](int buffer, int offset) {
      return static_cast<char*>(buffers[buffer]) +
             std::ptrdiff_t{call.skew + offset} * GetParam().element_bytes;
    };
    function(at(0, 0), at(1, 0), at(call.c_is_at, call.c_offset), call.sizes.m, call.sizes.n,
             call.sizes.k);
  }
};

TEST_P(Reuse, RunsInBlocks) {
  check({GetParam().large});
  EXPECT_EQ(traced("launches_in_blocks"), 1);
}

TEST_P(Reuse, CanBeTurnedOff) {
  setenv("AVX2CUDA_REUSE", "never", 1);
  check({{3, 5, 9}});
  EXPECT_EQ(traced("launches_in_blocks"), 0);
}

TEST_P(Reuse, TakesSizesOfNoneAndOne) {
  for (const int m : {0, 1, 3}) {
    for (const int n : {0, 1, 3}) {
      for (const int k : {0, 1, 5}) check({{m, n, k}});
    }
  }
}

TEST_P(Reuse, TakesMisalignedPointers) {
  for (const int skew : {1, 2, 3}) check({.sizes = {9, 11, 32 + skew / 2}, .skew = skew});
}

TEST_P(Reuse, KeepsZerosAndNans) {
  for (const Values values : {Values::ZerosOrMore, Values::SomeNans}) check({{5, 12, 33}, values});
}

TEST_P(Reuse, GivesTheCpusResultWhereBuffersOverlap) {
  for (const int buffer : {0, 1}) {
    // With the last, only the tail of one pass meets the vectors of another.
    const int last = std::max(GetParam().extents(10, 9, 26)[buffer] - 1, 0);
    for (const int offset : {0, 1, 8, 40, last})
      check({.sizes = {10, 9, 26}, .c_is_at = buffer, .c_offset = offset});
  }
}

INSTANTIATE_TEST_SUITE_P(, Reuse, testing::ValuesIn(kKernels),
                         [](const auto& kernel) { return kernel.param.name; });

}  // namespace
}  // namespace avx2cuda::test
