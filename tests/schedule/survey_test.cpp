// What the survey makes of the loops that real code has, at sizes far beyond enumeration.
#include <gtest/gtest.h>

#include "schedule/described_port.h"

namespace schedule_test {
namespace {

constexpr std::int64_t kFirst = std::int64_t{1} << 44;
constexpr std::int64_t kSecond = std::int64_t{1} << 45;
constexpr std::int64_t kMany = 3'000'000'000;

using LoopFootprint = std::function<void(Schedule&, Pointer in, Pointer out, Index i)>;

Queue survey_loop(std::int64_t count, std::int64_t out_address, const LoopFootprint& footprint,
                  Promise promise = Promise::None, const KnownMemory& memory = {}) {
  return survey_of(
      [&](Schedule& s) {
        const Pointer in = root_at(s, kFirst);
        const Pointer out = root_at(s, out_address);
        spread(s, count, [&](Index i) { footprint(s, in, out, i); }, promise);
      },
      memory);
}

bool is_parallel(std::int64_t count, std::int64_t out_address, const LoopFootprint& footprint) {
  return survey_loop(count, out_address, footprint).verdict == Verdict::Parallel;
}

void map(Schedule& s, Pointer in, Pointer out, Index i) {
  s.read(in + 32 * i, 32);
  s.write(out + 32 * i, 32);
}

TEST(Dependence, OnlyAnExactInPlaceCallMayOverlap) {
  EXPECT_TRUE(is_parallel(kMany, kSecond, map));
  EXPECT_TRUE(is_parallel(kMany, kFirst, map));
  EXPECT_TRUE(is_parallel(kMany, kFirst + 32 * kMany, map));
  EXPECT_TRUE(is_parallel(1, kFirst + 4, map));
  for (const std::int64_t shift : {std::int64_t{1}, std::int64_t{32}, 32 * kMany - 1}) {
    EXPECT_FALSE(is_parallel(kMany, kFirst + shift, map));
    EXPECT_FALSE(is_parallel(kMany, kFirst - shift, map));
  }
  EXPECT_STREQ(survey_loop(kMany, kFirst + 4, map).setback.where, "here");
}

TEST(Dependence, InterleavedFieldsAreIndependent) {
  const auto fields = [](Schedule& s, Pointer in, Pointer out, Index i) {
    s.read(in + 24 * i, 8);
    s.write(out + 24 * i, 8);
  };
  EXPECT_TRUE(is_parallel(kMany, kFirst + 24 * 1000 + 8, fields));
  EXPECT_FALSE(is_parallel(kMany, kFirst + 24 * 1000 + 7, fields));
}

TEST(Dependence, NarrowingInPlaceIsDependent) {
  EXPECT_FALSE(is_parallel(kMany, kFirst, [](Schedule& s, Pointer in, Pointer out, Index i) {
    s.read(in + 32 * i, 32);
    s.write(out + 16 * i, 16);
  }));
}

TEST(Dependence, RowsMustFitTheirPitch) {
  const auto rows = [](std::int64_t pitch, std::int64_t out_offset) {
    return is_parallel(50000, kFirst + out_offset, [=](Schedule& s, auto in, auto out, Index y) {
      s.independent(1000, [&](Index x) { map(s, in + pitch * y, out + pitch * y, x); });
    });
  };
  for (const std::int64_t sign : {1, -1}) {
    EXPECT_TRUE(rows(sign * 32000, 0));
    EXPECT_TRUE(rows(sign * 32004, 0));
    EXPECT_FALSE(rows(sign * 31996, 0));
    EXPECT_TRUE(rows(sign * 64004, 32000));  // the left half of an image to its right half
    EXPECT_FALSE(rows(sign * 64004, 32008));
  }
  EXPECT_FALSE(rows(0, 0));
}

TEST(Dependence, AnInnerLevelIsCheckedOnlyIfSpread) {
  const auto prefix_rows = [](auto inner) {
    return is_parallel(1000, kFirst + 32, [=](Schedule& s, Pointer in, Pointer out, Index y) {
      (s.*inner)(100, [&](Index x) { map(s, in + 4096 * y, out + 4096 * y, x); });
    });
  };
  EXPECT_TRUE(prefix_rows(&Schedule::loop));
  EXPECT_FALSE(prefix_rows(&Schedule::independent));
}

TEST(Dependence, ATransposeIsIndependentUnlessInPlace) {
  constexpr std::int64_t kPitch = 4 * 40003;
  const auto transpose = [&](Schedule& s, Pointer in, Pointer out, Index i) {
    s.independent(5000, [&](Index j) {
      for (int row = 0; row < 8; ++row) {
        s.read(in + (8 * i + row) * kPitch + 32 * j, 32);
        s.write(out + (8 * j + row) * kPitch + 32 * i, 32);
      }
    });
  };
  EXPECT_TRUE(is_parallel(5000, kSecond, transpose));
  EXPECT_FALSE(is_parallel(5000, kFirst, transpose));
}

TEST(Dependence, AFlattenedNestIsFollowedRowByRow) {
  EXPECT_TRUE(is_parallel(1080 * 240, kSecond, [](Schedule& s, Pointer, Pointer out, Index i) {
    s.write(out + 8192 * quotient(i, 240) + 32 * remainder(i, 240), 32);
  }));
}

TEST(Dependence, ANarrowCounterThatWrapsIsDependent) {
  const auto wrapping = [](Schedule& s, Pointer, Pointer out, Index i) {
    s.write(out + 4 * wrap<std::uint32_t>(8 * i), 32);
  };
  EXPECT_TRUE(is_parallel(1 << 29, kSecond, wrapping));
  EXPECT_FALSE(is_parallel((1 << 29) + 1, kSecond, wrapping));
}

TEST(Dependence, AnUnknownOffsetReachesItsWholeAllocation) {
  const auto gather = [](Schedule& s, Pointer in, Pointer out, Index i) {
    s.read_anywhere(in);
    s.write(out + 32 * i, 32);
  };
  KnownMemory memory;
  memory.allocations = {{kFirst, kFirst + 65536}, {kSecond, kSecond + 65536}};
  const Queue apart = survey_loop(100, kSecond, gather, Promise::None, memory);
  EXPECT_EQ(apart.verdict, Verdict::Parallel);
  EXPECT_TRUE(apart.roots[0].reads_anywhere);
  EXPECT_FALSE(apart.roots[0].writes_anywhere || apart.roots[1].unknown_extent());
  EXPECT_EQ(survey_loop(100, kFirst + 4096, gather, Promise::None, memory).verdict,
            Verdict::Dependent);
  EXPECT_FALSE(is_parallel(100, kSecond, gather));
}

TEST(Dependence, APromiseDoesNotCoverOverlappingArguments) {
  const auto scatter = [](Schedule& s, Pointer in, Pointer out, Index i) {
    s.read(in + 32 * i, 32);
    s.write_anywhere(out);
    s.write(out, 4, Maybe);
  };
  EXPECT_FALSE(is_parallel(100, kSecond, scatter));
  EXPECT_EQ(survey_loop(100, kSecond, scatter, Promise::Given).verdict, Verdict::Parallel);
  EXPECT_EQ(survey_loop(100, kFirst + 4, map, Promise::Given).verdict, Verdict::Dependent);
}

TEST(Pieces, ClampsAndMaskedTailsTakeAFewExactPieces) {
  const Queue survey = survey_loop(kMany, kSecond, [](Schedule& s, auto in, auto out, Index i) {
    s.read(in + 32 * maximum(i - 1, 0), 32);
    s.read(in + 32 * minimum(i + 1, kMany - 1), 32);
    s.write(out + 32 * i, minimum(32, 32 * kMany - 12 - 32 * i));
  });
  EXPECT_EQ(survey.verdict, Verdict::Parallel);
  EXPECT_LE(survey.pieces.size(), 9U);
  std::int64_t ends[2] = {};
  for (const Piece& piece : survey.pieces) {
    EXPECT_FALSE(piece.maybe);
    EXPECT_GE(hull(piece).begin, 0);
    ends[piece.root] = std::max(ends[piece.root], hull(piece).end);
  }
  EXPECT_EQ(ends[0], 32 * kMany);
  EXPECT_EQ(ends[1], 32 * kMany - 12);
}

TEST(Pieces, AnUnrolledLoopIsOnePieceForEachStream) {
  const Queue survey = survey_loop(kMany, kSecond, [](Schedule& s, auto in, auto out, Index i) {
    for (int k = 0; k < 4; ++k) map(s, in, out, 4 * i + k);
  });
  ASSERT_EQ(survey.pieces.size(), 2U);
  EXPECT_EQ(normalized(survey.pieces[1]).width, 128 * kMany);
}

TEST(Pieces, PeriodicReadsBecomeTightHulls) {
  const Queue survey = survey_loop(kMany, kSecond, [](Schedule& s, auto in, auto out, Index i) {
    s.read(in + 32 * bit_and(i, 7), 32);
    s.read(in + 4096 + 4 * quotient(i, 3), 4);
    s.write(out + 32 * i, 32);
  });
  EXPECT_EQ(survey.verdict, Verdict::Parallel);
  ASSERT_EQ(survey.pieces.size(), 3U);
  EXPECT_TRUE(survey.pieces[0].maybe);
  EXPECT_EQ(hull(survey.pieces[0]).size(), 256);
  EXPECT_EQ(hull(survey.pieces[1]).end, 4096 + 4 * kMany / 3);
  EXPECT_FALSE(survey.pieces[2].maybe);
}

TEST(Pieces, AnOffsetBeyondAllBoundsIsAnUnknownExtent) {
  const Queue survey = survey_loop(
      kMany, kSecond, [](Schedule& s, Pointer in, Pointer, Index i) { s.read(in + i * i, 4); });
  EXPECT_TRUE(survey.roots[0].reads_anywhere);
  EXPECT_TRUE(survey.pieces.empty());
}

TEST(Pieces, LoopsTooDeepToFollowAreStillCovered) {
  const Queue survey = survey_loop(2, kSecond, [](Schedule& s, Pointer in, Pointer, Index i) {
    const std::function<void(int, Index)> nest = [&](int depth, Index offset) {
      if (depth == 0) return s.read(in + offset, 1);
      s.loop(2, [&](Index j) { nest(depth - 1, 2 * offset + j); });
    };
    nest(8, i);
  });
  ASSERT_EQ(survey.pieces.size(), 1U);
  EXPECT_EQ(hull(survey.pieces[0]).size(), 512);
}

TEST(Pieces, ALoopThatDoesNotRunTouchesNothing) {
  for (const std::int64_t count : {0, -5}) {
    const Queue survey = survey_loop(count, kFirst + 4, map);
    EXPECT_EQ(survey.verdict, Verdict::Parallel);
    EXPECT_TRUE(survey.pieces.empty());
    EXPECT_EQ(survey.steps[0].count, 0);
  }
}

TEST(Requirements, FailInAnySingleIteration) {
  const auto verdict = [](auto require, std::int64_t bad) {
    const auto check = [=](Schedule& s, auto, auto, Index i) {
      (s.*require)(1 - equal(i, bad), "here", "it is told to");
    };
    return survey_loop(kMany, kSecond, check).verdict;
  };
  EXPECT_EQ(verdict(&Schedule::require, kMany), Verdict::Parallel);
  EXPECT_EQ(verdict(&Schedule::require, 123456789), Verdict::Untrusted);
  EXPECT_EQ(verdict(&Schedule::require_for_parallel, 0), Verdict::Dependent);
}

TEST(Roots, AnUntrustedSurveyKnowsNoExtent) {
  const Queue survey = survey_of([](Schedule& s) {
    root_at(s, kFirst);
    root_at(s, 0);
    s.require(0, "here", "it is told to");
  });
  EXPECT_TRUE(survey.roots[0].unknown_extent());
  EXPECT_FALSE(survey.roots[1].unknown_extent());
}

TEST(Roots, ObjectsJoinTransitively) {
  const Queue survey = survey_of([](Schedule& s) {
    const Pointer p[] = {root_at(s, 1), root_at(s, 2), root_at(s, 3), root_at(s, 4)};
    s.same_object(p[3], p[2]);
    s.same_object(p[3] + 8, p[1]);
    s.needs_address(p[0]);
    s.extent(p[1], 40);
  });
  for (int i = 0; i < 4; ++i) EXPECT_EQ(survey.roots[i].object, std::min(i, 1));
  EXPECT_TRUE(survey.roots[0].unknown_extent());
  EXPECT_EQ(survey.roots[1].user_extent, 40);
}

class Peeks : public testing::Test {
 public:
  struct Image {
    std::int64_t data;
    short rows;
  };

  Peeks() { memory.allocations = {{image_address(), image_address() + 16}}; }

  std::int64_t image_address() const { return reinterpret_cast<std::int64_t>(&image); }

  void describe(Schedule& s) {
    const Pointer header = root_at(s, image_address());
    const Index rows = s.peek<short>(header + 8);
    const Pointer data = s.peek_pointer("image->data", header);
    seen_rows = value(rows);
    spread(s, -rows, [&](Index i) { s.write(data + 4 * i, 4); });
    s.serial([] {},
             [this, data](Launcher& l) {
               seen_data = reinterpret_cast<std::int64_t>(l.address(data + 1));
             },
             true);
  }

  Queue survey() {
    return survey_of([&](Schedule& s) { describe(s); }, memory);
  }

  Image image{kFirst, -3};
  KnownMemory memory;
  std::int64_t seen_rows = 0;
  std::int64_t seen_data = 0;
};

TEST_F(Peeks, GiveLaunchesTheStagedPointers) {
  const Queue surveyed = survey();
  EXPECT_EQ(surveyed.verdict, Verdict::Parallel);
  EXPECT_EQ(surveyed.peeks[1].new_root, 1);
  image = {};
  const std::uintptr_t staged[] = {4096, 8192};
  launch(surveyed, {.addresses = staged, .iterations = {}});
  EXPECT_EQ(seen_rows, -3);
  EXPECT_EQ(seen_data, 8193);
}

TEST_F(Peeks, AreRefusedInAFootprint) {
  const auto in_a_footprint = [&](Schedule& s) {
    const Pointer header = root_at(s, image_address());
    spread(s, 3, [&](Index) { s.peek<int>(header); });
  };
  EXPECT_THROW(survey_of(in_a_footprint, memory), std::logic_error);
}

TEST_F(Peeks, GiveZeroWhereUnreadable) {
  memory.allocations.clear();
  EXPECT_EQ(survey().roots[1].address, 0U);
  EXPECT_EQ(seen_rows, 0);
}

TEST_F(Peeks, AreUntrustedIfAnAliasOverwritesThem) {
  image.data = image_address() - 12;
  EXPECT_EQ(survey().verdict, Verdict::Parallel);
  image.data = image_address() - 11;
  EXPECT_EQ(survey().verdict, Verdict::Untrusted);
}

TEST_F(Peeks, AreUntrustedIfAnEarlierStepOverwroteThem) {
  const auto verdict = [&](std::int64_t distance) {
    const auto write_then_peek = [&](Schedule& s) {
      const Pointer header = root_at(s, image_address());
      const Pointer out = root_at(s, image_address() - distance);
      spread(s, 3, [&](Index i) { s.write(out + 4 * i, 4); });
      s.peek<std::int64_t>(header);
    };
    return survey_of(write_then_peek, memory).verdict;
  };
  EXPECT_EQ(verdict(12), Verdict::Parallel);
  EXPECT_EQ(verdict(11), Verdict::Untrusted);
}

TEST_F(Peeks, AreUntrustedInAnEnqueuedCall) {
  memory.peeks_allowed = false;
  EXPECT_EQ(survey().verdict, Verdict::Untrusted);
}

}  // namespace
}  // namespace schedule_test
