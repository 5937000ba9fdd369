// Repeated and concurrent calls reuse what earlier ones allocated.
#include <barrier>
#include <cstring>
#include <random>
#include <thread>

#include "host/fixture.h"
#include "host/usage.h"

namespace host_test {
namespace {

using Pooling = HostTest;

// One thread's data, in every kind of memory. Each call returns whether its result was right.
class Caller {
 public:
  static constexpr Count kSmall = 1000;
  static constexpr Count kStreamed = 256 * 1024;
  static constexpr int kShapes = 4;

  explicit Caller(int seed)
      : in_(random_values<Word>(kStreamed + kSmall, seed)),
        doubled_(sums_of(in_, in_)),
        arrived_(in_.size()),
        mask_(4 * kStreamed, 1) {
    for (const Kind kind : kKinds) {
      ins_.emplace_back(kind, in_);
      outs_.emplace_back(kind, std::ssize(in_));
    }
  }

  // Starting at `first` gives each call other values than the last one left behind.
  bool call(int shape, int in_kind, int out_kind, Count first, Count n) {
    const Word* in = ins_[in_kind].data() + first;
    Word* out = outs_[out_kind].data();
    switch (shape) {
      case 0:
        add(in, in, out, n);
        return holds(out, doubled_.data() + first, n);
      case 1:
        copy_where(mask_.data(), reinterpret_cast<const Byte*>(in), reinterpret_cast<Byte*>(out),
                   4 * n);
        return holds(out, in_.data() + first, n);
      case 2:
        return checksum(in, n) == checksum(ins_[2].data() + first, n);
      default:
        in = ins_[2].data() + first;
        add_async(in, in, outs_[2].data(), n, nullptr);
        return holds(outs_[2].data(), doubled_.data() + first, n);
    }
  }

 private:
  bool holds(const Word* out, const Word* expected, Count n) {
    avx2cuda_copy(arrived_.data(), out, sizeof(Word) * n);
    return std::memcmp(arrived_.data(), expected, sizeof(Word) * n) == 0;
  }

  std::vector<Word> in_, doubled_, arrived_;
  std::vector<Byte> mask_;
  std::vector<Array<Word>> ins_, outs_;
};

TEST_F(Pooling, ARepeatedCallAllocatesNothing) {
  Caller caller(1);
  for (const Count n : {Caller::kSmall, Caller::kStreamed}) {
    for (int variant = 0; variant < 3 * Caller::kShapes; ++variant) {
      const auto call = [&] { return caller.call(variant / 3, variant % 3, variant % 3, 0, n); };
      ASSERT_TRUE(call());
      const Usage before = Usage::now();
      ASSERT_TRUE(call());
      const Usage after = Usage::now();
      EXPECT_EQ(after.allocations, before.allocations) << "n " << n << ", variant " << variant;
      EXPECT_LE(after.mapped_bytes, before.mapped_bytes) << "n " << n << ", variant " << variant;
      EXPECT_LE(after.gpu_bytes, before.gpu_bytes) << "n " << n << ", variant " << variant;
    }
  }
}

TEST_F(Pooling, TrimGivesTheBuffersBack) {
  Caller caller(2);
  ASSERT_TRUE(caller.call(0, 0, 0, 0, Caller::kStreamed));
  const Usage before = Usage::now();
  avx2cuda_trim();
  const Usage after = Usage::now();
  EXPECT_LT(after.mapped_bytes + after.gpu_bytes, before.mapped_bytes + before.gpu_bytes);
  EXPECT_TRUE(caller.call(0, 0, 0, 1, Caller::kStreamed));
}

TEST_F(Pooling, SixteenThreadsMakeAThousandMixedCallsEachWithoutGrowth) {
  constexpr int kThreads = 16;
  std::barrier<> together(kThreads);
  std::atomic<int> wrong = 0;
  Usage before{};
  Usage after{};
  const auto measure = [&](int thread, Usage& usage) {
    together.arrive_and_wait();
    if (thread == 0) usage = Usage::now();
    together.arrive_and_wait();
  };
  const auto work = [&](int thread) {
    Caller caller(thread);
    // The pool reaches its full size once all threads have been inside each call at the same time.
    const auto warm_up = [&](int shape, int kind, Count n) {
      const auto meet = [](void* all) { static_cast<std::barrier<>*>(all)->arrive_and_wait(); };
      before_pass(0, meet, &together);
      if (!caller.call(shape, kind, kind, 0, n)) ++wrong;
    };
    for (int variant = 0; variant < 2 * Caller::kShapes; ++variant) {
      warm_up(variant / 2, variant % 2, Caller::kSmall);
    }
    for (const int kind : {0, 1}) warm_up(0, kind, Caller::kStreamed);
    measure(thread, before);

    std::mt19937 random(thread);
    const auto below = [&](Count limit) { return static_cast<int>(random() % limit); };
    for (int i = 0; i < 1000; ++i) {
      const bool large = i % 100 == thread;
      const int shape = large ? 0 : below(Caller::kShapes);
      const Count n = large ? Caller::kStreamed : 1 + below(Caller::kSmall);
      if (!caller.call(shape, below(3), below(3), below(Caller::kSmall), n)) ++wrong;
    }
    measure(thread, after);
  };
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) threads.emplace_back(work, thread);
  threads.clear();

  EXPECT_EQ(wrong, 0);
  // A list that is first used late takes one object; a leak would take one for each call.
  EXPECT_LE(after.live_objects - before.live_objects, 4 * kThreads);
  EXPECT_LE(after.mapped_bytes - before.mapped_bytes, kMiB);
  EXPECT_LE(after.gpu_bytes, before.gpu_bytes);
}

}  // namespace
}  // namespace host_test
