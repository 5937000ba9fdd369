// The launch skeletons, on whichever back end this file is compiled for.
#include <avx2cuda/group.h>
#include <gtest/gtest.h>

#include <bit>
#include <memory>
#include <numeric>

#include "schedule/described_port.h"

namespace schedule_test {
inline namespace AVX2CUDA_BACKEND {
namespace {

using avx2cuda::Group;
using avx2cuda::detail::LaunchRequest;
using avx2cuda::detail::Part;

template <class T>
auto shared_array(std::size_t size) {
  T* memory = static_cast<T*>(avx2cuda_alloc(sizeof(T) * (size + 1)));
  std::fill_n(memory, size + 1, T{});
  return std::unique_ptr<T[], void (*)(void*)>(memory, avx2cuda_free);
}

class Launches : public testing::Test {
 protected:
  void SetUp() override {
    if (AVX2CUDA_GPU && avx2cuda_backend_available(AVX2CUDA_BACKEND_CUDA) == 0) {
      GTEST_SKIP() << "no GPU";
    }
  }
};

// Each lane counts its own visits.
template <int Lanes>
struct CountVisits {
  using G = Group<Lanes>;

  AVX2CUDA_DEVICE void operator()(std::int64_t i = 0, std::int64_t j = 0,
                                  std::int64_t k = 0) const {
    ++visits[((i * second + j) * third + k) * Lanes + G::lane()];
  }

  int* visits;
  std::int64_t second = 1;
  std::int64_t third = 1;
};

template <int Lanes>
void expect_each_visited_once(std::int64_t first, std::int64_t second, std::int64_t third) {
  const std::int64_t size = first * second * third * Lanes;
  const auto visits = shared_array<int>(size);
  const auto describe = [&](Schedule& s) {
    s.parallel(
        "nest", first, [](Index) {},
        [&](Launcher& l) {
          l.for_each(CountVisits<Lanes>{visits.get(), second * third}, second * third);
          l.for_each_in_patches(CountVisits<Lanes>{visits.get(), second * third}, second * third);
          l.for_each(CountVisits<Lanes>{visits.get(), second, third}, second, third);
        });
    s.parallel(
        "flat", first * second * third, [](Index) {},
        [&](Launcher& l) { l.for_each(CountVisits<Lanes>{visits.get()}); });
  };
  launch(survey_of(describe));
  avx2cuda_synchronize(nullptr);
  EXPECT_EQ(std::count(visits.get(), visits.get() + size, 4), size);
  EXPECT_EQ(visits[size], 0);
}

TEST_F(Launches, EveryRankVisitsEachIterationOnce) {
  expect_each_visited_once<1>(37, 3, 101);
  expect_each_visited_once<2>(1001, 1, 7);
  expect_each_visited_once<4>(1, 1, 1);
  expect_each_visited_once<8>(5, 33, 2);
  expect_each_visited_once<8>(5, 0, 2);
}

struct MarkFarIterations {
  using G = Group<1>;

  AVX2CUDA_DEVICE void operator()(std::int64_t i) const {
    if (i >= from) ++marks[i - from];
  }

  int* marks;
  std::int64_t from;
};

TEST_F(Launches, IterationNumbersGoBeyond32Bits) {
  constexpr std::int64_t kCount = (std::int64_t{1} << 32) + 50;
  const auto marks = shared_array<int>(100);
  const auto describe = [&](Schedule& s) {
    s.parallel(
        "long", kCount, [](Index) {},
        [&](Launcher& l) { l.for_each(MarkFarIterations{marks.get(), kCount - 100}); });
  };
  // The emulator has time only for the loop's end.
  launch(survey_of(describe),
         {.addresses = {},
          .part = AVX2CUDA_GPU ? Part::Everything : Part::Chunk,
          .iterations = {kCount - 1000, kCount}});
  avx2cuda_synchronize(nullptr);
  EXPECT_EQ(std::count(marks.get(), marks.get() + 101, 1), 100);
}

TEST_F(Launches, TheWholeFunctionReplacesEveryStep) {
  for (const bool holds : {true, false}) {
    const auto visits = shared_array<int>(5);
    const auto describe = [&](Schedule& s) {
      int* slot = visits.get();
      const Pointer root = s.pointer("visits", slot);
      s.whole(on_one_group(CountVisits<1>{slot}));
      s.serial([&] { s.read(root, 4); }, on_one_group(CountVisits<1>{slot + 1}), false);
      s.serial([&] { s.read(root, 4); }, on_one_group(CountVisits<1>{slot + 2}), true);
      s.serial([&] { s.write(root, 4, Maybe); }, on_one_group(CountVisits<1>{slot + 3}), false);
      s.parallel(
          "one", 1, [&](Index) { s.require_for_parallel(holds, "one", "it is told to"); },
          [=](Launcher& l) { l.for_each(CountVisits<1>{slot + 4}); });
    };
    launch(survey_of(describe));
    avx2cuda_synchronize(nullptr);
    const std::vector<int> expected =
        holds ? std::vector{0, 0, 1, 1, 1} : std::vector{1, 0, 0, 0, 0};
    EXPECT_EQ(std::vector(visits.get(), visits.get() + 5), expected);
  }
}

struct Totals {
  std::uint64_t tree;  // a hash that changes with any change to the order or the bracketing
  std::int64_t sum;
  std::int64_t first;
  std::int64_t last;
  bool consecutive;
  unsigned char lane;

  bool operator==(const Totals&) const = default;
};

template <int Lanes, bool Ordered>
struct Fingerprint {
  using G = Group<Lanes>;
  using Partial = Totals;
  static constexpr bool ordered = Ordered;

  AVX2CUDA_DEVICE Partial identity() const {
    return {1, 0, -1, -1, true, static_cast<unsigned char>(G::lane())};
  }

  AVX2CUDA_DEVICE void operator()(Partial& partial, std::int64_t i) const {
    partial = combine(partial, {static_cast<std::uint64_t>(i), i, i, i, true, partial.lane});
  }

  AVX2CUDA_DEVICE Partial combine(const Partial& a, const Partial& b) const {
    const std::uint64_t mixed = a.tree * 0x9e3779b97f4a7c15 + b.tree;
    const bool joins = a.first < 0 || a.last + 1 == b.first;
    // The shuffle shows that the whole group is here.
    const auto lane = static_cast<unsigned char>(G::shuffle(a.lane & b.lane, G::lane()));
    return {mixed ^ (mixed >> 29),
            a.sum + b.sum,
            a.first < 0 ? b.first : a.first,
            b.last,
            a.consecutive && b.consecutive && joins,
            lane};
  }

  AVX2CUDA_DEVICE void finish(const Partial& total) const { out[G::lane()] = total; }

  Totals* out;
};

// Runs in one go if `chunk_granules` is 0, else in chunks from the last to the first.
template <int Lanes, bool Ordered>
Totals fingerprint(std::int64_t count, std::int64_t chunk_granules = 0) {
  const auto out = shared_array<Totals>(Lanes);
  const auto describe = [&](Schedule& s) {
    s.parallel(
        "sum", count, [](Index) {},
        [&](Launcher& l) { l.reduce(Fingerprint<Lanes, Ordered>{out.get()}); });
  };
  const Queue survey = survey_of(describe);
  const auto scratch = shared_array<char>(survey.partial_bytes);
  LaunchRequest request;
  request.partials = scratch.get();
  if (const std::int64_t chunk = chunk_granules * survey.steps[0].granule; chunk > 0) {
    request.part = Part::Chunk;
    for (std::int64_t begin = count / chunk * chunk; begin >= 0; begin -= chunk) {
      request.iterations = {begin, std::min(begin + chunk, count)};
      launch(survey, request);
    }
    request.part = Part::Finish;
  }
  launch(survey, request);
  avx2cuda_synchronize(nullptr);

  EXPECT_EQ(scratch[survey.partial_bytes], 0);
  for (int lane = 0; lane < Lanes; ++lane) {
    EXPECT_EQ(std::exchange(out[lane].lane, 0), lane);
    EXPECT_EQ(out[lane], out[0]);
  }
  return out[0];
}

template <bool Ordered>
void expect_one_tree(std::int64_t count) {
  SCOPED_TRACE(count);
  const Totals expected = fingerprint<1, Ordered>(count);
  EXPECT_EQ(expected.sum, count * (count - 1) / 2);
  EXPECT_TRUE(expected.consecutive || !Ordered);
  EXPECT_EQ((fingerprint<1, Ordered>(count, 37)), expected);
  EXPECT_EQ((fingerprint<2, Ordered>(count, 3)), expected);
  if (!AVX2CUDA_GPU && count > 100000) return;
  EXPECT_EQ((fingerprint<4, Ordered>(count)), expected);
  EXPECT_EQ((fingerprint<8, Ordered>(count)), expected);
}

TEST_F(Launches, AReductionIsTheSameAtEveryWidthAndInAnyChunks) {
  for (const std::int64_t count : {0, 1, 2, 63, 64, 65, 1000, 8193, 262145, 600001}) {
    expect_one_tree<false>(count);
    expect_one_tree<true>(count);
  }
}

// The same numbers on both back ends. A change here changes users' reassociated sums.
TEST_F(Launches, AReductionIsTheSameOnEveryBackEnd) {
  EXPECT_EQ((fingerprint<1, false>(600001).tree), 12552992833439147898U);
  EXPECT_EQ((fingerprint<1, true>(600001).tree), 2465519340812399788U);
}

struct DoublePort {
  static constexpr const char* name = "double_and_count";
  struct Arguments {
    const int* in;
    int* out;
    int n;
  };
  using Result = int;

  struct Loop {
    using G = Group<1>;
    AVX2CUDA_DEVICE void operator()(std::int64_t i) const { a.out[i] = 2 * a.in[i]; }
    Arguments a;
  };

  struct Rest {
    using G = Group<1>;
    AVX2CUDA_DEVICE void operator()() const {
      for (int i = from; i < a.n; ++i) Loop{a}(i);
      *result = a.n;
    }
    Arguments a;
    int from;
    int* result;
  };

  static void schedule(Schedule& s, const Arguments& a) {
    const Pointer in = s.pointer("in", a.in);
    const Pointer out = s.pointer("out", a.out);
    const auto footprint = [&](Index i) {
      s.read(in + 4 * i, 4);
      s.write(out + 4 * i, 4);
    };
    const auto rest = [](int from) {
      return [=](Launcher& l) { l.on_one_group(Rest{l.arguments<Arguments>(), from, l.result<int>()}); };
    };
    s.whole(rest(0));
    s.parallel("loop", a.n, footprint, [](Launcher& l) { l.for_each(Loop{l.arguments<Arguments>()}); });
    s.serial([] {}, rest(a.n), true);
  }
};

TEST_F(Launches, ACallGivesTheSerialResultForAnyOverlap) {
  for (const int shift : {0, 1, 20}) {
    std::vector<int> data(40);
    std::iota(data.begin(), data.end(), 1);
    std::vector<int> expected = data;
    for (int i = 0; i < 20; ++i) expected[i + shift] = 2 * expected[i];
    EXPECT_EQ(avx2cuda::call<DoublePort>({data.data(), data.data() + shift, 20}), 20);
    EXPECT_EQ(data, expected);
  }
}

TEST_F(Launches, AnEnqueuedCallStoresItsResult) {
  const auto data = shared_array<int>(3);
  data[0] = 21;
  ASSERT_EQ(avx2cuda::enqueue<DoublePort>({&data[0], &data[1], 1}, &data[2], nullptr),
            AVX2CUDA_SUCCESS);
  avx2cuda_synchronize(nullptr);
  EXPECT_EQ(data[1], 42);
  EXPECT_EQ(data[2], 1);
}

}  // namespace
}  // namespace AVX2CUDA_BACKEND
}  // namespace schedule_test
