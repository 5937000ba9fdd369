// Which bytes reach the kernels, and which come back.
#include <cstring>
#include <random>

#include "host/fixture.h"

namespace host_test {
namespace {

using Staging = HostTest;

TEST_F(Staging, TakesAnyMixOfMemory) {
  for (const Count n : {1, 15, 16, 1001}) {
    const auto a = random_values<Word>(n, 1);
    const auto b = random_values<Word>(n, 2);
    for (int mix = 0; mix < 27; ++mix) {
      const Array<Word> first(kKinds[mix % 3], a);
      const Array<Word> second(kKinds[mix / 3 % 3], b);
      const Array<Word> out(kKinds[mix / 9], n);
      add(first.data(), second.data(), out.data(), n);
      ASSERT_EQ(out.values(), sums_of(a, b)) << "n " << n << ", mix " << mix;
    }
  }
}

TEST_F(Staging, ARepeatedCallSkipsItsHostCodeButNotItsData) {
  const Array<Word> data(Kind::Device, std::vector<Word>(64, 1));
  const auto passes_of_a_call = [&](Count n) {
    const Count before = passes();
    add(data.data(), data.data(), data.data(), n);
    return passes() - before;
  };
  const Count first = passes_of_a_call(64);
  EXPECT_EQ(passes_of_a_call(64), first - 1);
  EXPECT_EQ(passes_of_a_call(32), first);
  EXPECT_EQ(data.values()[0], 8U);
  EXPECT_EQ(data.values()[63], 4U);
}

TEST_F(Staging, EmptyAndNegativeSizesTouchNothing) {
  const Array<Word> nothing(Kind::Plain, 0);
  const Count before = passes();
  for (const Count n : {0, -1, -1000}) {
    add(nullptr, nullptr, nullptr, n);
    add(nothing.data(), nothing.data(), nothing.data(), n);
    look_up(nothing.data(), nullptr, nullptr, n);
  }
  EXPECT_GT(passes(), before);
}

TEST_F(Staging, OverlapGivesTheResultOfRunningInOrder) {
  constexpr Count kSize = 500;
  for (const Kind kind : kKinds) {
    for (const Count shift : {-100, -1, 0, 1, 17, 499, 500}) {
      auto expected = random_values<Word>(4 * kSize, 3);
      const Array<Word> all(kind, expected);
      Word* in = all.data() + kSize;
      add(in, in + 3, in + shift, kSize);
      for (Count i = kSize; i < 2 * kSize; ++i) expected[i + shift] = expected[i] + expected[i + 3];
      ASSERT_EQ(all.values(), expected) << "shift " << shift;
    }
  }
}

TEST_F(Staging, KeepsAlignmentAndTheDistanceToAnEndPointer) {
  for (const Kind kind : kKinds) {
    const Array<Byte> bytes(kind, 3 * kMiB);
    for (const Count offset : {0, 1, 31, 64, 255}) {
      const Byte* begin = bytes.data() + offset;
      const PointerFacts facts = inspect(begin, bytes.data() + (3 * kMiB));
      EXPECT_EQ(facts.distance, (3 * kMiB) - offset);
      EXPECT_EQ(facts.low_bits, static_cast<Count>(reinterpret_cast<std::uintptr_t>(begin) % 256));
    }
  }
}

void copy_box_on_cpu(const Byte* in, Pitches from, Byte* out, Pitches to, Box box) {
  for (Count row = 0; row < box.rows; ++row) {
    for (Count tile = 0; tile < box.tiles; ++tile) {
      for (Count i = 0; i < box.width; ++i) {
        out[(row * to.row) + (tile * to.tile) + i] =
            in[(row * from.row) + (tile * from.tile) + i] + 1;
      }
    }
  }
}

TEST_F(Staging, RandomBoxesMatchTheCpuAndLeaveTheRestAlone) {
  constexpr Count kMiddle = 96 * 1024;
  const auto initial = random_values<Byte>(2 * kMiddle, 4);
  std::mt19937 random(5);
  const auto between = [&](Count low, Count high) {
    return low + static_cast<Count>(random() % (high - low + 1));
  };
  for (int round = 0; round < 400; ++round) {
    const Box box{between(1, 30), between(1, 4), between(1, 70)};
    const auto gap = [&] { return between(0, 1) * between(0, 400); };
    const auto sign = [&] { return between(0, 3) == 0 ? -1 : 1; };
    const auto pitches = [&] {
      const Count tile = box.width + gap();
      return Pitches{sign() * ((tile * box.tiles) + gap()), sign() * tile};
    };
    const Pitches from = pitches();
    const Pitches to = pitches();
    const Count in_at = kMiddle + between(-9000, 9000);
    const Count out_at = kMiddle + between(-9000, 9000);
    const bool one_array = round % 3 == 0;
    const Array<Byte> in(kKinds[between(0, 2)], initial);
    const Array<Byte> out = one_array ? in : Array<Byte>(kKinds[between(0, 2)], initial);
    avx2cuda_set_memory_limit(one_array ? 0 : between(0, 1) * between(12000, 30000));

    copy_box(in.data() + in_at, from, out.data() + out_at, to, box);
    auto expected = initial;
    const Byte* source = one_array ? expected.data() : initial.data();
    copy_box_on_cpu(source + in_at, from, expected.data() + out_at, to, box);
    ASSERT_TRUE(out.values() == expected) << "round " << round;
  }
}

TEST_F(Staging, RowsMayLieBetweenUnreadablePagesAndBeyond32Bits) {
  constexpr Count kPitch = (Count{1} << 31) + kPage;
  const Array<Byte> sparse(Kind::Plain, 3 * kPitch);
  ASSERT_EQ(mprotect(sparse.data(), 3 * kPitch, PROT_NONE), 0);
  for (int row = 0; row < 3; ++row) {
    ASSERT_EQ(mprotect(sparse.data() + (row * kPitch), kPage, PROT_READ | PROT_WRITE), 0);
    std::memset(sparse.data() + (row * kPitch), 10 * row, 100);
  }
  avx2cuda_set_memory_limit(kMiB);
  copy_box(sparse.data(), {kPitch, 0}, sparse.data() + 200, {kPitch, 0}, {3, 1, 100});
  for (int row = 0; row < 3; ++row) {
    const Byte* out = sparse.data() + (row * kPitch) + 200;
    EXPECT_EQ(std::count(out, out + 101, (10 * row) + 1), 100);
  }
}

// As if another thread owned the odd bytes, and wrote them after the call has copied its input.
void overwrite_odd_bytes_during_call(const Array<Byte>& hundred_bytes) {
  const auto overwrite = [](void* bytes) {
    for (int i = 1; i < 100; i += 2) static_cast<Byte*>(bytes)[i] = 99;
  };
  before_pass(1, overwrite, hundred_bytes.data());
}

TEST_F(Staging, BytesThatAreLeftAloneAreNotWrittenBack) {
  std::vector<Byte> mask(100);
  std::vector<Byte> expected(100, 99);
  for (int i = 0; i < 100; i += 2) mask[i] = expected[i] = 2;
  const std::vector<Byte> ones(100, 1);
  for (const Kind kind : {Kind::Plain, Kind::Pinned}) {
    const Array<Byte> masked(kind, ones);
    overwrite_odd_bytes_during_call(masked);
    copy_where(mask.data(), mask.data(), masked.data(), 100);
    EXPECT_EQ(masked.values(), expected);

    const Array<Byte> strided(kind, ones);
    overwrite_odd_bytes_during_call(strided);
    copy_box(strided.data(), {2, 0}, strided.data(), {2, 0}, {50, 1, 1});
    EXPECT_EQ(strided.values(), expected);
  }
}

TEST_F(Staging, BytesThatOnlyMightBeTouchedNeedNotExist) {
  const auto values = random_values<Byte>(2 * kPage, 6);
  const Array<Byte> in(Kind::Plain, values);
  const Array<Byte> out(Kind::Plain, 2 * kPage);
  ASSERT_EQ(mprotect(out.data(), kPage, PROT_READ), 0);
  std::vector<Byte> mask(3 * kPage);
  std::fill_n(mask.begin() + kPage, kPage, 1);
  copy_where(mask.data(), in.data(), out.data(), 3 * kPage);
  auto expected = values;
  std::fill_n(expected.begin(), kPage, 0);
  EXPECT_EQ(out.values(), expected);

  const std::vector<Byte> none(100);
  copy_where(none.data(), nullptr, nullptr, 100);
}

TEST_F(Staging, AReturnedPointerIsTheCallers) {
  for (const Kind kind : kKinds) {
    const Array<Byte> text(kind, {5, 6, 7, 8});
    EXPECT_EQ(find_byte(text.data(), 4, 5), text.data());
    EXPECT_EQ(find_byte(text.data(), 4, 8), text.data() + 3);
    EXPECT_EQ(find_byte(text.data(), 4, 9), nullptr);
  }
}

TEST_F(Staging, ASearchMayHaveABoundFarBeyondItsBuffer) {
  const Array<Byte> text(Kind::Plain, {5, 6, 7, 8});
  EXPECT_EQ(find_byte(text.data(), Count{1} << 50, 7), text.data() + 2);
}

TEST_F(Staging, ASearchsBoundMayHappenToLieInAnotherObject) {
  constexpr Count kSpan = Count{1} << 33;
  const Array<Byte> sparse(Kind::Plain, kSpan);
  ASSERT_EQ(mprotect(sparse.data() + kPage, kSpan - (2 * kPage), PROT_NONE), 0);
  sparse.data()[2] = 7;
  avx2cuda_set_memory_limit(kMiB);
  EXPECT_EQ(find_byte(sparse.data(), kSpan, 7), sparse.data() + 2);
}

TEST_F(Staging, AVastRangeFromAPointerOutsideItsBufferIsRefused) {
  const Array<Byte> pages(Kind::Plain, 3 * kPage);
  ASSERT_EQ(mprotect(pages.data(), 2 * kPage, PROT_NONE), 0);
  find_byte(pages.data() + kPage + 8, Count{1} << 34, 7);
  expect_error(AVX2CUDA_ERROR_UNKNOWN_EXTENT, "text", "outside its buffer");
}

TEST_F(Staging, APointerToTheEndOfABufferIsOfItsKind) {
  for (const Kind kind : kKinds) {
    for (const Count size : {Count{100}, 2 * kMiB}) {
      std::vector<Byte> values(size);
      values[size - 8] = 1;
      const Array<Byte> bytes(kind, values);
      EXPECT_EQ(zeros_before(bytes.data() + size, size), 7) << size;
    }
  }
}

TEST_F(Staging, FollowsPointersInAStructAndLeavesThemAsTheyWere) {
  for (const Kind holder : kKinds) {
    for (const Kind kind : kKinds) {
      const Array<Word> pixels(kind, {1, 2, 3});
      const Array<Image> image(holder, std::vector<Image>{{pixels.data(), 3, 10}});
      brighten(image.data());
      if (holder == Kind::Device && kind == Kind::Plain) {
        expect_error(AVX2CUDA_ERROR_HOST_MEMORY, "image->pixels", "avx2cuda_alloc");
        continue;
      }
      EXPECT_EQ(pixels.values(), (std::vector<Word>{2, 3, 4}));
      EXPECT_EQ(image.values()[0].pixels, pixels.data());
      EXPECT_EQ(image.values()[0].visits, 11);
    }
  }
}

TEST_F(Staging, AnUnknownExtentWorksInEveryKindOfMemory) {
  const std::vector<Word> index{2, 0, 1};
  for (const Kind kind : kKinds) {
    const Array<Word> table(kind, {10, 20, 30});
    std::vector<Word> out(3);
    look_up(table.data(), index.data(), out.data(), 3);
    EXPECT_EQ(out, (std::vector<Word>{30, 10, 20}));
  }
}

TEST_F(Staging, AnUnknownExtentMayStartOutsideItsBuffer) {
  const Array<Word> pages(Kind::Plain, std::vector<Word>(3 * kPage / 4, 5));
  ASSERT_EQ(mprotect(pages.data(), 2 * kPage, PROT_NONE), 0);
  const Word index = kPage / 4;
  Word out = 7;
  look_up(pages.data() + (kPage / 4) + 1, &index, &out, 1);
  EXPECT_EQ(out, 5U);
}

TEST_F(Staging, AnIndexThatLeadsToNoMemoryIsBlamedOnItsTable) {
  const Array<Word> table(Kind::Plain, std::vector<Word>{10, 20, 30, 40});
  const Word indices[] = {3, 100};
  Word out[2] = {};
  look_up(table.data(), indices, out, 2);
  expect_error(AVX2CUDA_ERROR_INVALID_ARGUMENT, "table", "400 bytes after it");
  look_up(table.data(), indices, out, 1);
  EXPECT_EQ(out[0], 40U);
}

TEST_F(Staging, LoadedPointersMayLeadToEveryKindOfMemory) {
  const Array<Word> pinned(Kind::Pinned, std::vector<Word>{5});
  const Array<Word> device(Kind::Device, std::vector<Word>{7});
  const Word plain = 1;
  for (const Kind kind : kKinds) {
    const Array<const Word*> rows(kind, {pinned.data(), device.data(), &plain});
    EXPECT_EQ(sum_firsts(rows.data(), 3), 13U);
  }
}

}  // namespace
}  // namespace host_test
