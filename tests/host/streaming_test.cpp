// Calls that run in chunks, on several threads.
#include "host/fixture.h"

namespace host_test {
namespace {

using Streaming = HostTest;

constexpr Count kLargeCount = kMiB + 21;

TEST_F(Streaming, ALargeLoopRunsInChunks) {
  const auto a = random_values<Word>(kLargeCount, 1);
  const auto b = random_values<Word>(kLargeCount, 2);
  const auto expected = sums_of(a, b);
  for (const Kind kind : {Kind::Plain, Kind::Pinned}) {
    for (const Kind other : kKinds) {
      const Array<Word> in_place(kind, a);
      const Array<Word> addend(other, b);
      const Count before = passes();
      add(in_place.data(), addend.data(), in_place.data(), kLargeCount);
      EXPECT_GT(passes() - before, 3);
      EXPECT_TRUE(in_place.values() == expected);
    }
  }
}

TEST_F(Streaming, ALargeDependentLoopRunsInOnePiece) {
  for (const Kind kind : {Kind::Plain, Kind::Pinned}) {
    auto expected = random_values<Word>(kLargeCount, 3);
    const Array<Word> all(kind, expected);
    add(all.data(), all.data() + 1, all.data() + 1, kLargeCount - 1);
    for (Count i = 1; i < kLargeCount; ++i) expected[i] += expected[i - 1];
    EXPECT_TRUE(all.values() == expected);
  }
}

TEST_F(Streaming, AReductionGivesTheSameBitsHoweverItIsCut) {
  const auto values = random_values<Word>(kLargeCount, 4);
  const std::uint64_t expected = checksum(Array<Word>(Kind::Device, values).data(), kLargeCount);
  EXPECT_NE(expected, 0U);
  for (const Count limit : {Count{0}, kMiB / 10}) {
    avx2cuda_set_memory_limit(limit);
    EXPECT_EQ(checksum(values.data(), kLargeCount), expected);
    EXPECT_EQ(checksum(Array<Word>(Kind::Pinned, values).data(), kLargeCount), expected);
  }
}

TEST_F(Streaming, ConditionalStoresSurviveChunking) {
  auto mask = random_values<Byte>(kLargeCount, 5);
  for (Byte& byte : mask) byte &= 3;
  const auto in = random_values<Byte>(kLargeCount, 6);
  const auto initial = random_values<Byte>(kLargeCount, 7);
  auto expected = initial;
  for (Count i = 0; i < kLargeCount; ++i) expected[i] = mask[i] != 0 ? in[i] : initial[i];
  for (const Kind kind : {Kind::Plain, Kind::Pinned}) {
    const Array<Byte> out(kind, initial);
    copy_where(mask.data(), Array<Byte>(kind, in).data(), out.data(), kLargeCount);
    EXPECT_TRUE(out.values() == expected);
  }
}

TEST_F(Streaming, TimeStepsWorkOnDataLargerThanTheDevice) {
  constexpr Count kSize = 20000;
  const auto initial = random_values<Word>(kSize, 8);
  std::vector<Word> expected[] = {initial, initial};
  for (int step = 0; step < 3; ++step) {
    const std::vector<Word>& from = expected[step % 2];
    for (Count i = 1; i + 1 < kSize; ++i)
      expected[1 - (step % 2)][i] = from[i - 1] + 2 * from[i + 1];
  }
  for (const Count limit : {0, 30000}) {
    avx2cuda_set_memory_limit(limit);
    const Array<Word> from(Kind::Plain, initial);
    const Array<Word> to(Kind::Pinned, initial);
    diffuse(from.data(), to.data(), kSize, 3);
    EXPECT_EQ(from.values(), expected[0]);
    EXPECT_EQ(to.values(), expected[1]);
  }
}

TEST_F(Streaming, EachChunkGetsItsOwnCopyOfAStructOfPointers) {
  std::vector<Word> pixels(50000, 4);
  Image image{pixels.data(), std::ssize(pixels), 0};
  avx2cuda_set_memory_limit(60000);
  brighten(&image);
  EXPECT_EQ(pixels, std::vector<Word>(50000, 5));
  EXPECT_EQ(image.pixels, pixels.data());
  EXPECT_EQ(image.visits, 1);
}

TEST_F(Streaming, APointerInTheFrameStaysValid) {
  std::vector<Word> pixels(kLargeCount, 4);
  const Count before = passes();
  brighten_through_frame(pixels.data(), kLargeCount);
  EXPECT_EQ(passes() - before, 3);  // the host code, and each step in one piece
  EXPECT_TRUE(pixels == std::vector<Word>(kLargeCount, 5));
}

TEST_F(Streaming, WhatCannotBeCutAndDoesNotFitIsAnErrorThatChangesNothing) {
  const auto initial = random_values<Word>(5000, 9);
  auto all = initial;
  avx2cuda_set_memory_limit(1000);
  add(all.data(), all.data(), all.data() + 1, 4999);
  expect_error(AVX2CUDA_ERROR_OUT_OF_MEMORY, "", "20000 bytes of host data");
  EXPECT_EQ(all, initial);
}

TEST_F(Streaming, AFailureInOneChunkIsReportedOnceAndTheNextCallWorks) {
  const std::vector<Word> ones(kLargeCount, 1);
  std::vector<Word> out(kLargeCount);
  before_pass(1, [](void*) { throw std::bad_alloc(); }, nullptr);
  add(ones.data(), ones.data(), out.data(), kLargeCount);
  expect_error(AVX2CUDA_ERROR_OUT_OF_MEMORY, "", "out of memory");
  add(ones.data(), ones.data(), out.data(), kLargeCount);
  EXPECT_TRUE(out == std::vector<Word>(kLargeCount, 2));
}

}  // namespace
}  // namespace host_test
