// Loops that data ends early, against the CPU.
#include <avx2cuda/host.h>
#include <gmock/gmock.h>
#include <sys/mman.h>

#include <memory>
#include <random>

#include "carry_ports.h"
#include "support/trace.h"

#define SEARCHES(X)    \
  X(find)              \
  X(length)            \
  X(compare_backwards) \
  X(find_pair) X(copy_and_count) X(second_difference) X(divide) X(step_back) X(validate)
#define DECLARE(name) extern "C" DECLARE_ORIGINAL(run_##name);
SEARCHES(DECLARE)
DECLARE(pack_some)
DECLARE(restored_bound)
DECLARE(leave_nest)

namespace avx2cuda::test {
namespace {

using testing::HasSubstr;
using Text = std::vector<std::uint8_t>;

struct Search {
  const char* name;
  decltype(&run_find) original;
  decltype(&run_find) port;
  decltype(&run_find_lauto_async) enqueue;
};

void PrintTo(const Search& search, std::ostream* stream) { *stream << search.name; }

#define ENTRY(name) Search{#name, run_##name, run_##name##_lauto, run_##name##_lauto_async},
const Search kSearches[] = {SEARCHES(ENTRY)};

using Memory = std::shared_ptr<std::uint8_t>;

// Its last byte is the last before a page that is not there.
Memory at_edge(const Text& text) {
  constexpr std::size_t kPage = 4096;
  const std::size_t room = ((text.size() / kPage) + 1) * kPage;
  auto* const pages = static_cast<std::uint8_t*>(
      mmap(nullptr, room + kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(pages + room, kPage, PROT_NONE);
  std::ranges::copy(text, pages + room - text.size());
  return {pages + room - text.size(), [=](void*) { munmap(pages, room + kPage); }};
}

Memory on_device(const Text& text) {
  auto* const bytes = static_cast<std::uint8_t*>(avx2cuda_device_alloc(text.size() + 32));
  avx2cuda_copy(bytes, text.data(), text.size());
  return {bytes, avx2cuda_device_free};
}

Text contents(const Memory& memory, std::size_t size) {
  Text text(size);
  avx2cuda_copy(text.data(), memory.get(), size);
  return text;
}

class Searches : public testing::TestWithParam<Search> {
 protected:
  // The texts differ at each stop, where `a` has a zero. It also ends in one.
  void prepare(std::size_t size, const std::vector<std::size_t>& stops) {
    std::mt19937 random(size);
    a_.resize(size);
    for (std::uint8_t& byte : a_) byte = 1 + (random() % 255);
    a_.back() = 0;
    b_ = a_;
    for (const std::size_t stop : stops) a_[stop] = 0;
  }

  // `out` lies so many bytes into `a`, or else apart.
  void check(Memory (*place)(const Text&), std::int64_t n, int overlap = -1) {
    const auto run = [&](auto* function, Memory (*where)(const Text&)) {
      const Memory a = where(a_);
      const Memory out = where(Text(a_.size()));
      const std::int64_t result =
          function(a.get(), where(b_).get(), overlap < 0 ? out.get() : a.get() + overlap, n);
      return std::tuple(result, contents(a, a_.size()), contents(out, a_.size()));
    };
    const auto expected = run(GetParam().original, at_edge);
    const auto actual = run(GetParam().port, place);
    EXPECT_EQ(std::get<0>(actual), std::get<0>(expected));
    EXPECT_TRUE(actual == expected);
  }

  Text a_;
  Text b_;
};

TEST_P(Searches, StopWhereTheCpuDoes) {
  for (const std::size_t size : {1, 31, 64, 1000, 200003}) {
    const std::size_t last = size - 1;
    for (const auto& stops : std::vector<std::vector<std::size_t>>{
             {0}, {last / 2}, {last / 3, last / 2, last * 2 / 3}, {last * 31 / 32}, {}}) {
      SCOPED_TRACE(testing::Message() << size << " bytes, " << testing::PrintToString(stops));
      prepare(size, stops);
      for (const auto place : {at_edge, on_device}) {
        check(place, std::ssize(a_));
        if (size < 2000) continue;
        EXPECT_THAT(last_trace_line(), HasSubstr(R"("fallbacks": [])"));
        EXPECT_GT(traced("max_groups"), 16);
      }
    }
  }
}

TEST_P(Searches, GiveTheCpusResultWhereStoresReachTheTest) {
  prepare(9000, {7000, 7001});
  a_[3000] = b_[3000] = 1;
  for (const int overlap : {0, 1, 32, 500}) {
    for (const auto place : {at_edge, on_device}) check(place, 8000, overlap);
  }
}

TEST_P(Searches, CopyLittleForAnEarlyExit) {
  constexpr std::size_t kSize = 3 << 20;
  prepare(kSize, {4000, 4010, kSize - 4000});
  check(at_edge, kSize);
  EXPECT_LT(traced("bytes_to_device"), kSize / 8);
}

TEST_P(Searches, RunInAStream) {
  prepare(50016, {30000, 40000});
  Text out(a_.size());
  const std::int64_t expected =
      GetParam().original(at_edge(a_).get(), b_.data(), out.data(), 50000);
  const Memory buffers[] = {on_device(a_), on_device(b_), on_device(Text(a_.size()))};
  const std::shared_ptr<void> result(avx2cuda_alloc(sizeof expected), avx2cuda_free);
  GetParam().enqueue(buffers[0].get(), buffers[1].get(), buffers[2].get(), 50000,
                     static_cast<std::int64_t*>(result.get()), nullptr);
  avx2cuda_synchronize(nullptr);
  EXPECT_EQ(*static_cast<std::int64_t*>(result.get()), expected);
  EXPECT_TRUE(contents(buffers[2], out.size()) == out);
  EXPECT_GT(traced("max_groups"), 16);
}

INSTANTIATE_TEST_SUITE_P(, Searches, testing::ValuesIn(kSearches),
                         [](const auto& search) { return search.param.name; });

class ForwardSearches : public Searches {};

TEST_P(ForwardSearches, TakeACountFarPastTheBuffer) {
  prepare(70016, {69000, 69001});
  for (const auto place : {at_edge, on_device}) {
    check(place, std::int64_t{1} << 40);
    EXPECT_GT(traced("max_groups"), 16);
  }
}

INSTANTIATE_TEST_SUITE_P(, ForwardSearches,
                         testing::Values(kSearches[0], kSearches[4], kSearches[5]),
                         [](const auto& search) { return search.param.name; });

TEST(SearchWithLaterWork, KeepsWhatRestoresAVariableOfItsTest) {
  Text text(4096, 1);
  text[3000] = 0;
  Text out(text.size());
  EXPECT_EQ(run_restored_bound_lauto(text.data(), nullptr, out.data(), std::ssize(text)),
            run_restored_bound(text.data(), nullptr, out.data(), std::ssize(text)));
}

TEST(SearchOfNest, GivesUpOnLongInnerLoops) {
  const Text text(640, 1);
  EXPECT_EQ(run_leave_nest_lauto(on_device(text).get(), std::ssize(text)),
            run_leave_nest(text.data(), std::ssize(text)));
}

TEST(SearchWithLimit, StopsAtARunningPosition) {
  Text text(70016);
  std::ranges::generate(text, std::mt19937());
  for (const std::uint32_t limit : {0, 100, 30000, 70000}) {
    for (const auto place : {at_edge, on_device}) {
      Text expected(text.size());
      const Memory out = place(expected);
      EXPECT_EQ(run_pack_some_lauto(place(text).get(), &limit, out.get(), std::ssize(text)),
                run_pack_some(text.data(), &limit, expected.data(), std::ssize(text)));
      EXPECT_TRUE(contents(out, text.size()) == expected);
    }
  }
}

}  // namespace
}  // namespace avx2cuda::test
