// Loops that carry values, against the CPU.
#include <avx2cuda/host.h>
#include <gmock/gmock.h>
#include <xmmintrin.h>

#include <array>
#include <cmath>
#include <cstring>
#include <memory>
#include <random>

#include "carry_ports.h"
#include "support/trace.h"

#define FLOAT_KERNELS(X) X(dot) X(moments) X(sums_by_sign) X(running_extremes) X(masked_norm)
#define INTEGER_KERNELS(X) \
  X(prefix_sum)            \
  X(byte_deltas)           \
  X(peak_of_sums) X(fletcher_and_hash) X(checksum) X(varying_factors) X(last_hits) X(noise)
#define PLACING_KERNELS(X) \
  X(left_pack)             \
  X(rare_runs)             \
  X(index_list)            \
  X(varints) X(keys_and_data) X(expand) X(histogram) X(local_histograms) X(vectors_in_memory)
#define CHAIN_KERNELS(X) X(filters) X(state_in_memory) X(totals_of_rows) X(least_keys)
#define RESIDUE_KERNELS(X) X(adler) X(minimal_standard) X(not_linear_after_all)
#define SCATTER_KERNELS(X) X(splats) X(weights) X(ragged_forces) X(clusters)

#define COLUMN_KERNELS(X) X(integral) X(fading_integral) X(integral_from_the_top)

#define DECLARE(name) extern "C" DECLARE_ORIGINAL(run_##name);
FLOAT_KERNELS(DECLARE)
INTEGER_KERNELS(DECLARE)
PLACING_KERNELS(DECLARE)
CHAIN_KERNELS(DECLARE)
RESIDUE_KERNELS(DECLARE)
SCATTER_KERNELS(DECLARE)
COLUMN_KERNELS(DECLARE)
DECLARE(far_until_filled)

namespace avx2cuda::test {
namespace {

using Bytes = std::vector<std::uint8_t>;
using Buffers = std::array<Bytes, 4>;
using Pointers = std::array<void*, 4>;

enum class Values : std::uint8_t {
  ZeroMean,
  Positive,
  Ties,      // Few bits, so that many sums lie halfway between two floats.
  Wild,      // Of all sizes, which cancel and overflow.
  Denormal,  // Or zero, of both signs.
  OneNan,
};

struct Kernel {
  const char* name;
  void (*original)(const Pointers&, int);
  void (*port)(const Pointers&, int);
  void (*fill)(Bytes&, Values, std::mt19937_64&);
  int element_bytes;
};

void PrintTo(const Kernel& kernel, std::ostream* stream) { *stream << kernel.name; }

template <class T>
T sample(Values values, std::mt19937_64& random) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(random());
  } else {
    using Limits = std::numeric_limits<T>;
    const T plain = std::uniform_real_distribution<T>(-1, 1)(random);
    const int exponent = static_cast<int>(random() % 64);
    switch (values) {
      case Values::Positive:
        return std::abs(plain);
      case Values::Ties:
        return 1 + std::ldexp(T(random() % 8), 12 - Limits::digits);
      case Values::Wild:
        return std::ldexp(plain, random() % 50000 == 0 ? Limits::max_exponent : exponent - 32);
      case Values::Denormal:
        return std::ldexp(plain, Limits::min_exponent - exponent);
      default:
        return plain;
    }
  }
}

template <class T>
void fill(Bytes& bytes, Values values, std::mt19937_64& random) {
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(T)) {
    const T value = sample<T>(values, random);
    std::memcpy(&bytes[at], &value, sizeof value);
  }
}

template <auto Function, class T>
void call(const Pointers& at, int n) {
  Function(static_cast<T*>(at[0]), static_cast<T*>(at[1]), static_cast<T*>(at[2]),
           static_cast<T*>(at[3]), n);
}

template <class T>
T element_of(void (*)(const T*, const T*, T*, T*, int));

template <auto Original, auto Port>
Kernel kernel(const char* name) {
  using T = decltype(element_of(Original));
  return {name, call<Original, T>, call<Port, T>, fill<T>, sizeof(T)};
}

#define ENTRY(name) kernel<run_##name, run_##name##_lauto>(#name),
const Kernel kFloatKernels[] = {FLOAT_KERNELS(ENTRY)};
const Kernel kIntegerKernels[] = {INTEGER_KERNELS(ENTRY)};
const Kernel kPlacingKernels[] = {PLACING_KERNELS(ENTRY)};
const Kernel kChainKernels[] = {CHAIN_KERNELS(ENTRY)};
const Kernel kResidueKernels[] = {RESIDUE_KERNELS(ENTRY)};
const Kernel kScatterKernels[] = {SCATTER_KERNELS(ENTRY)};
const Kernel kColumnKernels[] = {COLUMN_KERNELS(ENTRY)};
const Kernel kWanderingKernels[] = {ENTRY(far_until_filled)};

struct Call {
  int n = 0;
  Values values = Values::ZeroMean;
  int out_is_at = 2;   // The buffer that it lies in,
  int out_offset = 0;  // so many elements on.
  unsigned modes = 0;
};

class Carry : public testing::TestWithParam<Kernel> {
 protected:
  // On device memory, and then on plain memory.
  static void check(const Call& call) {
    SCOPED_TRACE(testing::Message() << call.n << " elements of kind " << int(call.values)
                                    << ", out at " << call.out_is_at << " + " << call.out_offset);
    const Buffers inputs = inputs_for(call);
    Buffers expected = inputs;
    run(GetParam().original, call, pointers_to(expected));

    Buffers actual = inputs;
    std::array<std::shared_ptr<void>, 4> device;
    Pointers pointers{};
    for (int i = 0; i < 4; ++i) {
      device[i] = {pointers[i] = avx2cuda_device_alloc(inputs[i].size()), avx2cuda_device_free};
      avx2cuda_copy(pointers[i], inputs[i].data(), inputs[i].size());
    }
    run(GetParam().port, call, pointers);
    for (int i = 0; i < 4; ++i) avx2cuda_copy(actual[i].data(), pointers[i], inputs[i].size());
    EXPECT_TRUE(actual == expected) << "in device memory";

    actual = inputs;
    run(GetParam().port, call, pointers_to(actual));
    EXPECT_TRUE(actual == expected) << "in plain memory";
  }

  static void expect_spread() {
    EXPECT_THAT(last_trace_line(), testing::HasSubstr(R"("fallbacks": [])"));
    EXPECT_THAT(last_trace_line(), testing::Not(testing::HasSubstr(R"("max_groups": 1,)")));
  }

 private:
  static Pointers pointers_to(Buffers& buffers) {
    return {buffers[0].data(), buffers[1].data(), buffers[2].data(), buffers[3].data()};
  }

  static Buffers inputs_for(const Call& call) {
    const int size = GetParam().element_bytes;
    std::mt19937_64 random(call.n);
    Buffers buffers;
    for (int i = 0; i < 4; ++i) {
      const int elements = std::max(call.n + (i == call.out_is_at ? call.out_offset : 0), 1);
      buffers[i].resize(i == 3 ? 256 : std::size_t{1} * elements * size);
      GetParam().fill(buffers[i], call.values, random);
    }
    // Which of two NaNs survives is up to the compiler.
    if (call.values == Values::OneNan)
      std::memset(&buffers[0][std::size_t{1} * call.n / 3 * size], 0xff, size);
    return buffers;
  }

  static void run(void (*function)(const Pointers&, int), const Call& call, Pointers at) {
    at[2] = static_cast<char*>(at[call.out_is_at]) +
            (std::ptrdiff_t{call.out_offset} * GetParam().element_bytes);
    const unsigned modes = _mm_getcsr();
    _mm_setcsr(modes | call.modes);
    function(at, call.n);
    _mm_setcsr(modes);
  }
};

using FloatSums = Carry;
class AnyCarry : public Carry {};
class AtFixedPlaces : public Carry {};
class InOrder : public Carry {};

TEST_P(AnyCarry, TakesAnySize) {
  for (const int n : {-1, 0, 1, 8, 33, 257, 1100, 2048, 2056, 20011}) check({n});
  expect_spread();
}

TEST_P(AtFixedPlaces, RunInPlace) {
  check({.n = 5000, .out_is_at = 0});
  expect_spread();
}

TEST_P(AnyCarry, GivesTheCpusResultWhereBuffersOverlap) {
  for (const int buffer : {0, 1}) {
    for (const int offset : {0, 1, 8, 999})
      check({.n = 1000, .out_is_at = buffer, .out_offset = offset});
  }
}

// It takes several slabs, a deep tree and, from plain memory, several chunks.
TEST_P(AtFixedPlaces, TakeMoreDataThanTheMemoryLimit) {
  avx2cuda_set_memory_limit(2 << 20);
  check({(5 << 19) / GetParam().element_bytes, Values::Positive});
  avx2cuda_set_memory_limit(0);
  expect_spread();
}

TEST_P(FloatSums, KeepTheirBitsOnAnyData) {
  using enum Values;
  for (const Values values : {ZeroMean, Ties, Wild, Denormal, OneNan}) check({270001, values});
}

TEST_P(FloatSums, FollowTheCallersModes) {
  constexpr unsigned kDenormalsAreZero = 0x40;
  check({.n = 40000, .values = Values::Positive, .modes = _MM_ROUND_DOWN});
  check({.n = 9000, .values = Values::Denormal, .modes = _MM_FLUSH_ZERO_ON | kDenormalsAreZero});
}

TEST_P(InOrder, KeepsItsBitsOnAnyDataAndInAnyModes) {
  using enum Values;
  for (const Values values : {Ties, Wild, Denormal, OneNan}) check({6001, values});
  check({.n = 3000, .modes = _MM_ROUND_DOWN});
  check({.n = 3000, .values = Denormal, .modes = _MM_FLUSH_ZERO_ON});
}

const auto kName = [](const auto& kernel) { return kernel.param.name; };
INSTANTIATE_TEST_SUITE_P(Floats, AnyCarry, testing::ValuesIn(kFloatKernels), kName);
INSTANTIATE_TEST_SUITE_P(Integers, AnyCarry, testing::ValuesIn(kIntegerKernels), kName);
INSTANTIATE_TEST_SUITE_P(Places, AnyCarry, testing::ValuesIn(kPlacingKernels), kName);
INSTANTIATE_TEST_SUITE_P(Floats, AtFixedPlaces, testing::ValuesIn(kFloatKernels), kName);
INSTANTIATE_TEST_SUITE_P(Integers, AtFixedPlaces, testing::ValuesIn(kIntegerKernels), kName);
INSTANTIATE_TEST_SUITE_P(Chains, AnyCarry, testing::ValuesIn(kChainKernels), kName);
INSTANTIATE_TEST_SUITE_P(Residues, AnyCarry, testing::ValuesIn(kResidueKernels), kName);
INSTANTIATE_TEST_SUITE_P(Scatters, AnyCarry, testing::ValuesIn(kScatterKernels), kName);
INSTANTIATE_TEST_SUITE_P(Columns, AnyCarry, testing::ValuesIn(kColumnKernels), kName);
INSTANTIATE_TEST_SUITE_P(Chains, AtFixedPlaces, testing::ValuesIn(kChainKernels), kName);
INSTANTIATE_TEST_SUITE_P(Chains, InOrder, testing::ValuesIn(kChainKernels), kName);
INSTANTIATE_TEST_SUITE_P(Scatters, InOrder, testing::ValuesIn(kScatterKernels), kName);
INSTANTIATE_TEST_SUITE_P(Trials, InOrder, testing::ValuesIn(kWanderingKernels), kName);
INSTANTIATE_TEST_SUITE_P(, FloatSums, testing::ValuesIn(kFloatKernels), kName);

}  // namespace
}  // namespace avx2cuda::test
