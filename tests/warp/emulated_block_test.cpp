// The emulator as a checker of blocks.
#include <avx2cuda/scan.h>
#include <gmock/gmock.h>

#include <functional>
#include <ranges>
#include <set>
#include <utility>

#include "warp/launch.h"

namespace avx2cuda::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using Four = Group<4>;
using TwoWarps = Block<Four, 2>;
using Cells = Shared<int, 16>;

// The message of the fault that a block ends in, or nothing.
template <class B = TwoWarps, class Memory = Cells, class Body>
std::string fault_in_block(Body body) {
  try {
    launch_blocks<B, Memory>(1, [&](std::uint32_t, Memory& shared) { body(B::group(), shared); });
  } catch (const emulator::Fault& fault) {
    return fault.what();
  }
  return "";
}

enum class Access { Read, Write };

// Two groups use one cell, one after the other.
template <class B>
std::string fault_of_pair(Access earlier, int a, Access later, int b, bool has_barrier) {
  return fault_in_block<B>([&](int group, Cells& cells) {
    const auto use = [&](Access access) {
      if (access == Access::Write) store_scalar<typename B::GroupType>(cells.write(3), 7);
      if (access == Access::Read && *cells.read(3) != 7) fail("wrong value");
    };
    if (earlier == Access::Read && group == 1) use(Access::Write);
    B::barrier();
    if (group == a) use(earlier);
    if (has_barrier) B::barrier();
    if (group == b) use(later);
  });
}

template <class B>
void check_hazard(Access earlier, Access later) {
  constexpr int kLast = B::groups - 1;
  for (const auto& [a, b] : {std::pair{0, 2}, {2, 0}, {0, kLast}, {kLast, 0}}) {
    EXPECT_EQ(fault_of_pair<B>(earlier, a, later, b, true), "");
    EXPECT_EQ(fault_of_pair<B>(earlier, a, later, a, false), "");
    const std::string writer =
        earlier == later ? "[0-9]+" : std::to_string(earlier == Access::Write ? a : b);
    EXPECT_THAT(fault_of_pair<B>(earlier, a, later, b, false),
                ContainsRegex("^missing barrier: group " + writer +
                              " writes byte 12 of shared memory at .*_test.cpp:[0-9]+, and group "
                              "[0-9]+ " +
                              (earlier == later ? "writes" : "reads") + " it at "));
  }
}

// Thread 0 copies, and the last group reads what it has copied.
std::string fault_after_copy(bool waits, bool has_barrier) {
  namespace machine = detail::machine;
  alignas(16) static constexpr int kSource[4] = {7, 7, 7, 7};
  return fault_in_block([&](int group, Cells& cells) {
    auto* to = reinterpret_cast<std::uint8_t*>(&cells);
    machine::copy_async<4>(machine::block_thread() == 0, to,
                           reinterpret_cast<const std::uint8_t*>(kSource), 0, detail::Site::here());
    machine::commit_copies();
    waits ? machine::wait_for_copies<0>() : machine::wait_for_copies<1>();
    if (has_barrier) TwoWarps::barrier();
    if (group == TwoWarps::groups - 1 && *cells.read(0) != 7) fail("wrong value");
    machine::wait_for_copies<0>();
  });
}

TEST(EmulatedBlock, LetsACopyBeReadOnlyAfterAWaitAndABarrier) {
  EXPECT_EQ(fault_after_copy(true, true), "");
  EXPECT_NE(fault_after_copy(false, true), "");
  EXPECT_NE(fault_after_copy(true, false), "");
}

TEST(EmulatedBlock, TellsAllThreadsOfOneVote) {
  for (const unsigned voter : {0U, 63U, 64U}) {
    EXPECT_EQ(fault_in_block([&](int, Cells&) {
                const bool vote = detail::machine::block_thread() == voter;
                if (detail::machine::barrier_any(vote, 64, 4, detail::Site::here()) != (voter < 64))
                  fail("wrong outcome");
              }),
              "");
  }
}

TEST(EmulatedBlock, FindsAMissingBarrierWhicheverGroupRunsFirst) {
  for (const auto check : {check_hazard<TwoWarps>, check_hazard<Block<Group<1>, 2>>}) {
    check(Access::Write, Access::Read);
    check(Access::Read, Access::Write);
    check(Access::Write, Access::Write);
  }
}

TEST(EmulatedBlock, FindsAWriteByOneOfSeveralReaders) {
  for (int writer = 0; writer < TwoWarps::groups; ++writer) {
    const auto body = [&](int group, Cells& cells) {
      if (group == 0) store_scalar<Four>(cells.write(0), 1);
      TwoWarps::barrier();
      const int value = *cells.read(0);
      if (group == writer) store_scalar<Four>(cells.write(0), value + 1);
    };
    EXPECT_THAT(fault_in_block(body), HasSubstr("missing barrier")) << writer;
  }
}

TEST(EmulatedBlock, FindsARaceOnOneElementOfAVector) {
  const auto with_stride = [](int stride) {
    return fault_in_block([&](int group, Cells& cells) {
      if (group < 2) store_shared(cells, stride * group, m256i<Four>{});
    });
  };
  EXPECT_EQ(with_stride(8), "");
  EXPECT_THAT(with_stride(7), HasSubstr("writes byte 28 of shared memory"));
}

TEST(EmulatedBlock, DoesNotTakeAShuffleForABarrier) {
  const auto body = [](int group, Cells& cells) {
    store_scalar<Four>(cells.write(group), 1);
    cells.read(TwoWarps::shuffle(group, group ^ 1));
  };
  EXPECT_THAT(fault_in_block(body), HasSubstr("missing barrier"));
}

TEST(EmulatedBlock, FindsAMissingBarrierBetweenTwoScans) {
  using Memory = ScanMemory<TwoWarps, int>;
  const auto body = [](int group, Memory& shared) {
    for (int round = 0; round < 2; ++round) block_inclusive_scan(shared, group, std::plus<>());
  };
  EXPECT_THAT((fault_in_block<TwoWarps, Memory>(body)),
              ContainsRegex("missing barrier.*_test.cpp.*_test.cpp"));
}

TEST(EmulatedBlock, FindsABarrierThatNotAllGroupsReach) {
  const auto leaves = [](int group, Cells&) {
    if (group != 11) TwoWarps::barrier();
  };
  EXPECT_THAT(fault_in_block(leaves),
              ContainsRegex("^not all groups reach a barrier: group 0 waits at .*, but group 11 "
                            "exits \\(block 0\\)"));
  const auto two_barriers = [](int group, Cells&) {
    if (group < 8) TwoWarps::barrier();
    if (group >= 8) TwoWarps::barrier();
  };
  EXPECT_THAT(fault_in_block(two_barriers), HasSubstr("but group 8 waits at"));
  const auto one_lane_leaves = [](int, Cells&) {
    if (Four::lane() != 1) TwoWarps::barrier();
  };
  EXPECT_THAT(fault_in_block(one_lane_leaves), ContainsRegex("lanes disagree.*waits at a barrier"));
}

TEST(EmulatedBlock, NeedsWholeWarpsInAWarpsScan) {
  const auto with_groups = [](int groups) {
    return fault_in_block([&](int group, Cells&) {
      if (group < groups) warp_inclusive_scan<TwoWarps>(group, std::plus<>());
    });
  };
  EXPECT_EQ(with_groups(8), "");
  EXPECT_THAT(with_groups(9), ContainsRegex("not all groups of a warp .* but group 9 exits"));
}

TEST(EmulatedBlock, FindsAReadOfWhatNothingWrote) {
  const auto body = [](int group, Cells& cells) {
    if (group != 6) store_scalar<Four>(cells.write(group), 1);
    TwoWarps::barrier();
    if (group == 2) load_shared<m256i<Four>>(cells, 0);
    warp_inclusive_scan<TwoWarps>(group, std::plus<>());
  };
  EXPECT_THAT(fault_in_block(body),
              HasSubstr("group 2 reads byte 24 of shared memory, which nothing wrote"));
}

TEST(EmulatedBlock, KeepsNothingOfAnEarlierBlock) {
  int blocks_run = 0;
  const auto body = [&](std::uint32_t, Cells& cells) {
    if (TwoWarps::group() != 0 || Four::lane() != 0) return;
    if (blocks_run++ == 0) *cells.write(0) = 0;
    cells.read(0);
  };
  EXPECT_THROW((launch_blocks<TwoWarps, Cells>(2, body)), emulator::Fault);
  EXPECT_EQ(blocks_run, 2);

  std::set<int> found;
  launch_blocks<TwoWarps, int>(3, [&](std::uint32_t, int& unchecked) {
    if (TwoWarps::group() == 0 && Four::lane() == 0) found.insert(std::exchange(unchecked, 0));
  });
  EXPECT_EQ(found.size(), 3U);
  EXPECT_FALSE(found.contains(0));
}

TEST(EmulatedBlock, FindsAnIndexOutOfBounds) {
  const auto store_at = [](int first) {
    return fault_in_block([&](int group, Cells& cells) {
      if (group == 5) store_shared(cells, first, m256i<Four>{});
    });
  };
  EXPECT_EQ(store_at(8), "");
  EXPECT_THAT(store_at(9), ContainsRegex("^index out of bounds at .*: elements \\[9, 17\\) of a "
                                         "Shared array of 16 \\(block 0, group 5, lane"));
  EXPECT_THAT(store_at(-1), HasSubstr("elements [-1, 7)"));
}

TEST(EmulatedBlock, VariesTheOrderOfBlocksWarpsGroupsAndLanes) {
  using B = Block<Four, 4>;
  std::vector<std::uint32_t> blocks;
  std::vector<int> threads[5][2];
  launch_blocks<B, Cells>(5, [&](std::uint32_t block, Cells&) {
    if (blocks.empty() || blocks.back() != block) blocks.push_back(block);
    for (std::vector<int>& order : threads[block]) {
      order.push_back(4 * B::group() + Four::lane());
      B::barrier();
    }
  });
  EXPECT_THAT(blocks, testing::UnorderedElementsAre(0, 1, 2, 3, 4));
  EXPECT_FALSE(std::ranges::is_sorted(blocks));
  // Of any two threads, each runs first at some time.
  EXPECT_EQ(threads[0][0].size(), 128U);
  EXPECT_TRUE(std::ranges::equal(threads[0][0], threads[0][1] | std::views::reverse));
  EXPECT_TRUE(std::ranges::equal(threads[0][0], threads[1][0] | std::views::reverse));
}

TEST(EmulatedBlock, KeepsEachThreadsVariablesAndModesApart) {
  using B = Block<Group<1>, 2>;
  const auto body = [](int group, Cells& cells) {
    detail::machine::mxcsr() = group;
    B::barrier();
    EXPECT_EQ(detail::machine::mxcsr(), group);
    EXPECT_TRUE(Group<1>::is_local(&group));
    EXPECT_FALSE(Group<1>::is_local(&cells));
  };
  EXPECT_EQ(fault_in_block<B>(body), "");
}

TEST(EmulatedBlock, RefusesMisuse) {
  EXPECT_THROW(emulator::run_groups(4, 1, [](std::uint64_t) { TwoWarps::barrier(); }),
               emulator::Fault);
  EXPECT_THAT(fault_in_block([](int, Cells&) { Block<Four, 3>::barrier(); }),
              HasSubstr("for another block than the launch"));
  Cells outside;
  EXPECT_THAT(fault_in_block([&](int, Cells&) { outside.write(0); }),
              HasSubstr("is not in the block's memory"));
  const auto nested = [](int, Cells&) {
    launch_blocks<TwoWarps, Cells>(1, [](std::uint32_t, Cells&) {});
  };
  EXPECT_THAT(fault_in_block(nested), HasSubstr("called from device code"));
}

}  // namespace
}  // namespace avx2cuda::test
