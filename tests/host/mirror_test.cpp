// Mirrors. Where a test spoils the host's bytes, a right result shows that the copy was used.
#include <cstring>
#include <span>
#include <thread>

#include "host/fixture.h"

namespace host_test {
namespace {

using Mirrors = HostTest;

template <class T>
void mirror_and_spoil(T* data, Count count) {
  ASSERT_EQ(avx2cuda_mirror(data, sizeof(T) * count), AVX2CUDA_SUCCESS);
  std::memset(data, 0x55, sizeof(T) * count);
}

TEST_F(Mirrors, AreWhatPortsReadAndWrite) {
  constexpr Count kSize = 1001;
  const auto a = random_values<Word>(kSize, 1);
  const auto b = random_values<Word>(kSize, 2);
  auto in = a;
  std::vector<Word> out(kSize);
  mirror_and_spoil(in.data(), kSize);
  mirror_and_spoil(out.data(), kSize);
  add(in.data(), b.data(), out.data(), kSize);
  EXPECT_EQ(out, std::vector<Word>(kSize, 0x55555555));
  avx2cuda_update_host(out.data() + 5, sizeof(Word));
  EXPECT_THAT(std::span(out).subspan(4, 3),
              testing::ElementsAre(0x55555555, a[5] + b[5], 0x55555555));

  in[7] = 9;
  avx2cuda_update_device(&in[7], sizeof(Word));
  add_async(in.data() + 6, in.data() + 6, out.data(), 2, nullptr);
  avx2cuda_synchronize(nullptr);
  out[5] = 1;
  avx2cuda_unmirror(out.data());
  auto expected = sums_of(a, b);
  expected[0] = 2 * a[6], expected[1] = 18, expected[5] = 1;
  EXPECT_EQ(out, expected);
  avx2cuda_unmirror(in.data());
  EXPECT_EQ(in[0], 0x55555555U);
}

TEST_F(Mirrors, ServeEachChunkOfALargeCall) {
  constexpr Count kSize = 2 * kMiB;
  const auto a = random_values<Word>(kSize, 1);
  auto in = a;
  std::vector<Word> out(kSize);
  mirror_and_spoil(in.data(), kSize);
  add(in.data(), a.data(), out.data(), kSize);
  EXPECT_EQ(out, sums_of(a, a));
  avx2cuda_unmirror(in.data());
}

TEST_F(Mirrors, MayBeOfPinnedMemory) {
  const Array<Word> words(Kind::Pinned, std::vector<Word>(100, 2));
  mirror_and_spoil(words.data(), 50);
  add(words.data(), words.data() + 50, words.data() + 50, 50);
  EXPECT_EQ(words.data()[99], 4U);
  avx2cuda_unmirror(words.data());
}

TEST_F(Mirrors, LeaveAReadOnlyMappingAlone) {
  auto* const page =
      static_cast<Byte*>(mmap(nullptr, kPage, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  avx2cuda_mirror(page, kPage);
  const std::vector<Byte> nowhere(kPage);
  copy_where(nowhere.data(), nowhere.data(), page, kPage);
  EXPECT_EQ(avx2cuda_unmirror(page), AVX2CUDA_SUCCESS);
  munmap(page, kPage);
}

TEST_F(Mirrors, KeepTheHostsPointers) {
  struct {
    Image image;
    Word pixels[300];
  } arena{.image = {arena.pixels, 300, 0}, .pixels = {}};
  mirror_and_spoil(&arena, 1);
  brighten(&arena.image);
  brighten(&arena.image);
  avx2cuda_update_host(&arena, sizeof arena);
  EXPECT_EQ(arena.image.pixels, arena.pixels);
  EXPECT_EQ(arena.image.visits, 2);
  EXPECT_THAT(arena.pixels, testing::Each(2));
  avx2cuda_unmirror(&arena);
}

TEST_F(Mirrors, GiveBackTheHostsAddresses) {
  std::vector<Byte> text(5000, 'a');
  text[4000] = 'b';
  mirror_and_spoil(&text[3], 4997);
  EXPECT_EQ(find_byte(&text[10], 4990, 'b'), &text[4000]);
  EXPECT_EQ(find_byte(&text[10], 4990, 'c'), nullptr);
  const PointerFacts facts = inspect(&text[3], text.data() + 5000);
  EXPECT_EQ(facts.distance, 4997);
  EXPECT_EQ(facts.low_bits, reinterpret_cast<std::intptr_t>(&text[3]) % 256);
  avx2cuda_unmirror(&text[3]);
}

TEST_F(Mirrors, NeedNoExtent) {
  std::vector<Word> table{10, 11, 12, 13};
  const std::vector<Word> index{3, 0, 2};
  std::vector<Word> out(3);
  mirror_and_spoil(table.data(), 4);
  look_up(table.data(), index.data(), out.data(), 3);
  EXPECT_THAT(out, testing::ElementsAre(13, 10, 12));
  avx2cuda_unmirror(table.data());
}

TEST_F(Mirrors, ServeSeveralThreads) {
  const auto values = random_values<Word>(5000, 1);
  auto shared = values;
  mirror_and_spoil(shared.data(), 5000);
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&] {
      std::vector<Word> own(5000);
      avx2cuda_mirror(own.data(), sizeof(Word) * 5000);
      add(shared.data(), shared.data(), own.data(), 5000);
      avx2cuda_unmirror(own.data());
      EXPECT_EQ(own, sums_of(values, values));
    });
  }
  threads.clear();
  avx2cuda_unmirror(shared.data());
}

TEST_F(Mirrors, RefuseAnAccessOverTheirEdges) {
  std::vector<Word> words(300, 1);
  avx2cuda_mirror(&words[100], 400);
  add(&words[0], &words[200], &words[101], 100);
  expect_error(AVX2CUDA_ERROR_INVALID_ARGUMENT, "out", "4 bytes past the end of a mirror");
  add(&words[98], &words[200], &words[200], 50);
  expect_error(AVX2CUDA_ERROR_INVALID_ARGUMENT, "a", "8 bytes before the start of a mirror");
  add(&words[0], &words[100], &words[200], 100);
  avx2cuda_unmirror(&words[100]);
  EXPECT_EQ(std::ranges::count(words, 2), 100);
}

TEST_F(Mirrors, RefuseBadRanges) {
  const Array<Byte> plain(Kind::Plain, 1000);
  Byte* const bytes = plain.data();
  const auto expect_refusal = [&](avx2cuda_status status, const std::string& cause) {
    EXPECT_EQ(status, AVX2CUDA_ERROR_INVALID_ARGUMENT);
    expect_error(AVX2CUDA_ERROR_INVALID_ARGUMENT, "memory", cause);
  };
  expect_refusal(avx2cuda_mirror(nullptr, 8), "null");
  expect_refusal(avx2cuda_mirror(bytes, 5000), "can be read");
  expect_refusal(avx2cuda_mirror(bytes, SIZE_MAX), "can be read");
  expect_refusal(avx2cuda_mirror(Array<Byte>(Kind::Device, 8).data(), 8), "device memory");
  avx2cuda_mirror(bytes + 100, 100);
  expect_refusal(avx2cuda_mirror(bytes, 101), "overlaps");
  expect_refusal(avx2cuda_update_host(bytes, 8), "no mirror");
  expect_refusal(avx2cuda_update_device(bytes + 150, 51), "1 bytes past the end");
  expect_refusal(avx2cuda_unmirror(bytes + 101), "no mirror begins");
  avx2cuda_unmirror(bytes + 100);
  expect_refusal(avx2cuda_unmirror(bytes + 100), "no mirror begins");
}

}  // namespace
}  // namespace host_test
