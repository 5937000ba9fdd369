#include "kernels/arguments.h"

#include <avx2cuda/host.h>
#include <gmock/gmock.h>
#include <sys/mman.h>

#include <numeric>
#include <string>

#include "argument_ports.h"
#include "buffers.h"
#include "support/port_test.h"

namespace avx2cuda::test {
namespace {

// The same contents twice: for the original and for the port.
struct Twins {
  explicit Twins(std::size_t floats, unsigned seed = 1, Memory memory = Memory::BeforeGuard)
      : cpu(memory, floats, Numbers::Whole, seed), port(memory, floats, Numbers::Whole, seed) {}

  [[nodiscard]] bool agree() const { return cpu.words() == port.words(); }

  Buffer cpu;
  Buffer port;
};

using Arguments = PortTest;

TEST_P(Arguments, SizesAndPointersBehindAReference) {
  const Twins pixels(9 * 40 + 24);
  brighten({pixels.cpu.data(), 29, 10, 40}, 0.5F);
  PORT(brighten)({pixels.port.data(), 29, 10, 40}, 0.5F);
  EXPECT_TRUE(pixels.agree());
}

TEST_P(Arguments, AStandardVector) {
  std::vector<float> cpu(203);
  std::iota(cpu.begin(), cpu.end(), 0.0F);
  std::vector<float> port = cpu;
  double_all(cpu);
  PORT(double_all)(port);
  EXPECT_EQ(port, cpu);
}

TEST_P(Arguments, AVectorOfRaggedVectors) {
  std::vector<std::vector<float>> cpu;
  for (int row = 0; row < 50; ++row) cpu.emplace_back(row * 7 % 40, row);
  std::vector<std::vector<float>> port = cpu;
  double_rows(cpu);
  PORT(double_rows)(port);
  EXPECT_EQ(port, cpu);
}

TEST_P(Arguments, LoadedPointersThatMayBeNull) {
  const Buffer values(Memory::Shared, 64);
  const Twins out(8 * 40, 2, Memory::Shared);
  std::vector<const float*> rows(40);
  for (int i = 0; i < 40; ++i) rows[i] = i % 3 == 1 ? nullptr : values.data() + (i % 7 * 8);
  add_present_rows(out.cpu.data(), rows.data(), 40);
  PORT(add_present_rows)(out.port.data(), rows.data(), 40);
  EXPECT_TRUE(out.agree());
}

TEST_P(Arguments, AMemberWithAnExtent) {
  std::vector<float> colours(64 * 64);
  std::iota(colours.rbegin(), colours.rend(), 0.5F);
  const Image palette{colours.data(), 64 * 64, 1, 0};
  std::vector<float> values(64);
  std::iota(values.begin(), values.end(), 0.0F);
  PORT(colour)(values.data(), 64, &palette);
  for (int i = 0; i < 64; ++i) EXPECT_EQ(values[i], colours[i * i]);
}

TEST_P(Arguments, AListInPlainMemory) {
  Node last{{1, 2, 3, 4, 5, 6, 7, 8}, nullptr};
  std::vector<Node> others(200, last);
  for (int i = 0; i < 200; ++i) others[i].next = i == 0 ? &last : &others[i - 1];
  PORT(scale_list)(&others[150], 3);
  EXPECT_EQ(last.values[7], 24);
  for (int i = 0; i < 200; ++i) EXPECT_EQ(others[i].values[1], i <= 150 ? 6 : 2);
}

// A short string keeps its characters inside itself.
TEST_P(Arguments, AStringThatIsChangedInPlace) {
  for (const std::size_t size : {0, 5, 203}) {
    std::string text(size, 'a');
    PORT(flip_case)(text);
    EXPECT_EQ(text, std::string(size, 'A'));
  }
}

TEST_P(Arguments, CountersInsideStructs) {
  const Twins to(6 * 20 + 16);
  const Buffer from(Memory::AfterGuard, 7 * 17);
  copy_image({to.cpu.data(), 17, 7, 20}, {from.data() + 6 * 17, 17, 7, -17});
  PORT(copy_image)({to.port.data(), 17, 7, 20}, {from.data() + 6 * 17, 17, 7, -17});
  EXPECT_TRUE(to.agree());
}

TEST_P(Arguments, AMemberThatIsReadAndThenWritten) {
  const Twins data(100);
  Ramp cpu{data.cpu.data(), 100, 3};
  Ramp port{data.port.data(), 100, 3};
  cpu.add_to(2);
  PORT(add_to, (port, 2));
  EXPECT_TRUE(data.agree());
  EXPECT_EQ(port.done, cpu.done);
  EXPECT_EQ(port.data, data.port.data());
}

TEST_P(Arguments, ATableOfPointersInHostMemory) {
  const Twins left(64, 1);
  const Twins right(64, 2);
  const Buffer source(Memory::BeforeGuard, 64);
  float* const cpu_out[] = {left.cpu.data(), right.cpu.data()};
  float* const port_out[] = {left.port.data(), right.port.data()};
  const float* const cpu_in[] = {source.data(), left.cpu.data()};
  const float* const port_in[] = {source.data(), left.port.data()};
  mix_channels(cpu_out, cpu_in, 2, 70, 3);
  PORT(mix_channels)(port_out, port_in, 2, 70, 3);
  PORT(mix_channels)(nullptr, nullptr, 2, 70, 0);
  EXPECT_TRUE(left.agree());
  EXPECT_TRUE(right.agree());
}

TEST_P(Arguments, PlanesWhoseSizesLieInArrays) {
  const int width[] = {64, 64, 0, 17, 40, 33};
  const int height[] = {20, 20, 5, 0, 1, 7};
  for (const Memory memory : {Memory::BeforeGuard, Memory::Shared}) {
    const Twins out(106 * 64 + 32, 1, memory);
    fill_planes(out.cpu.data(), width, height, 6, 64);
    PORT(fill_planes)(out.port.data(), width, height, 6, 64);
    EXPECT_TRUE(out.agree());
  }
}

TEST_P(Arguments, PlanesThatAreStructs) {
  const Twins luma(19 * 40 + 35, 1);
  const Twins chroma(9 * 20 + 18, 2);
  const Buffer source(Memory::AfterGuard, 20 * 35);
  const Image from[] = {{source.data(), 35, 20, 35}, {}, {source.data() + 9 * 18, 18, 10, -18}};
  const Image cpu[] = {{luma.cpu.data(), 35, 20, 40}, {}, {chroma.cpu.data(), 18, 10, 20}};
  const Image port[] = {{luma.port.data(), 35, 20, 40}, {}, {chroma.port.data(), 18, 10, 20}};
  add_planes(cpu, from, 3);
  PORT(add_planes)(port, from, 3);
  EXPECT_TRUE(luma.agree());
  EXPECT_TRUE(chroma.agree());
}

// A GPU that cannot reach plain memory must refuse it: its copy would lack the mark's place.
TEST_P(Arguments, APointerThatIsBothPeekedAndLoaded) {
  const Twins row(80);
  float* const cpu[] = {row.cpu.data(), nullptr};
  float* const port[] = {row.port.data(), nullptr};
  avx2cuda_status status = AVX2CUDA_SUCCESS;
  avx2cuda_set_error_handler(
      [](const avx2cuda_error* error, void* found) {
        *static_cast<avx2cuda_status*>(found) = error->status;
      },
      &status);
  PORT(double_and_mark)(port, 64);
  avx2cuda_set_error_handler(nullptr, nullptr);
  if (status != AVX2CUDA_ERROR_UNKNOWN_EXTENT) double_and_mark(cpu, 64);
  EXPECT_TRUE(row.agree());
}

TEST_P(Arguments, NumbersThatLookLikeAddressesStayNumbers) {
  const Buffer memory(Memory::Shared, 8, Numbers::Whole, 1);
  auto* const words = reinterpret_cast<std::uint64_t*>(memory.data());
  const std::uint64_t* const rows[] = {words, words + 2};
  std::vector<std::uint64_t> expected(64);
  std::vector<std::uint64_t> found(64);
  std::vector<std::uint64_t> keys(64);
  std::iota(keys.begin(), keys.end(), reinterpret_cast<std::uintptr_t>(keys.data()));
  add_picked_rows(expected.data(), rows, keys.data(), 64);
  PORT(add_picked_rows)(found.data(), rows, keys.data(), 64);
  EXPECT_EQ(found, expected);
}

TEST_P(Arguments, ALoopThatOverwritesItsBound) {
  const Twins sized(64, 1, Memory::Shared);
  auto* const cpu = reinterpret_cast<int*>(sized.cpu.data());
  auto* const port = reinterpret_cast<int*>(sized.port.data());
  cpu[8] = port[8] = 64;
  count_to_size(cpu);
  PORT(count_to_size)(port);
  EXPECT_TRUE(sized.agree());
}

TEST_P(Arguments, AnUnknownExtentInHostMemory) {
  std::vector<int> sized(64, 16);
  std::vector<int> expected = sized;
  count_to_size(expected.data());
  PORT(count_to_size)(sized.data());
  EXPECT_EQ(sized, expected);
}

// Each call's pointers are aligned as the last one's, so only the overlap tells them apart.
TEST_P(Arguments, ARepeatedCallNoticesANewOverlap) {
  const Twins data(4096);
  for (const int distance : {2048, 1024, 64, 1024, 0, 64}) {
    follow(data.cpu.data() + distance, data.cpu.data(), 1024);
    PORT(follow)(data.port.data() + distance, data.port.data(), 1024);
    EXPECT_TRUE(data.agree()) << distance;
  }
}

TEST_P(Arguments, ASizeThatALaterLoopHappensToOverwrite) {
  std::vector<float> cpu(64);
  std::iota(cpu.begin(), cpu.end(), 0.0F);
  std::vector<float> port = cpu;
  std::vector<int> cpu_packed(64, 64);
  std::vector<int> port_packed = cpu_packed;
  pack_between_loops(cpu_packed.data(), cpu.data(), &cpu_packed[3]);
  PORT(pack_between_loops)(port_packed.data(), port.data(), &port_packed[3]);
  EXPECT_EQ(port, cpu);
  EXPECT_EQ(port_packed, cpu_packed);
}

TEST_P(Arguments, AGatherWithinAnExtent) {
  const Twins out(96);
  const Buffer table(Memory::BeforeGuard, 50);
  std::vector<int> indices(96);
  std::iota(indices.rbegin(), indices.rend(), 0);
  look_up(out.cpu.data(), indices.data(), 96, table.data(), 50);
  PORT(look_up)(out.port.data(), indices.data(), 96, table.data(), 50);
  EXPECT_TRUE(out.agree());
}

TEST_P(Arguments, ABatchOfSerialLoopsWithAnExtentEach) {
  constexpr int kItems = 9;
  constexpr int kLength = 21;
  const Twins packed(kItems * kLength);
  const Buffer samples(Memory::BeforeGuard, kItems * kLength, Numbers::Whole, 5);
  std::vector<int> expected;
  for (int item = 0; item < kItems; ++item) {
    expected.push_back(keep_negative(packed.cpu.data() + item * kLength,
                                     samples.data() + item * kLength, kLength));
  }
  std::vector<int> counts(kItems);
  PORT_BATCH(keep_negative)(packed.port.data(), samples.data(), kLength, counts.data(), kItems);
  EXPECT_TRUE(packed.agree());
  EXPECT_EQ(counts, expected);
}

TEST_P(Arguments, ABatchInPlaceAndOverlapping) {
  constexpr int kItems = 5;
  for (const int shift : {0, 16, 4}) {
    const Twins matrices(16 * (kItems + 1));
    std::vector<float> expected;
    for (int item = 0; item < kItems; ++item) {
      expected.push_back(
          square(matrices.cpu.data() + 16 * item + shift, matrices.cpu.data() + 16 * item));
    }
    std::vector<float> results(kItems);
    PORT_BATCH(square)(matrices.port.data() + shift, matrices.port.data(), results.data(), kItems);
    EXPECT_TRUE(matrices.agree()) << shift;
    EXPECT_THAT(results, testing::Pointwise(testing::NanSensitiveFloatEq(), expected)) << shift;
  }
}

TEST_P(Arguments, OffsetsAboveFourGibibytes) {
  constexpr std::size_t kBytes = (std::size_t{1} << 32) + (std::size_t{5} << 20);
  void* pages = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(pages, MAP_FAILED);
  auto* const bytes = static_cast<std::uint8_t*>(pages);
  bytes[0] = 1;
  bytes[std::size_t{1} << 31] = 20;
  bytes[kBytes - (std::size_t{1} << 20)] = 100;
  EXPECT_EQ(PORT(sum_bytes)(bytes, kBytes), 121U);
  munmap(pages, kBytes);
}

TEST_P(Arguments, AFloatCounterThatStopsBeingExact) {
  for (const std::size_t n : {100, 2000}) {
    const Twins out(n);
    float_ramp(out.cpu.data(), n);
    PORT(float_ramp)(out.port.data(), n);
    EXPECT_TRUE(out.agree()) << n;
  }
}

AT_EVERY_WIDTH(Arguments);

}  // namespace
}  // namespace avx2cuda::test
