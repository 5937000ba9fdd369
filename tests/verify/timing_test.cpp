// Which calls are timed, with a port whose speed and faults are made up.
#include "verify/timing.h"

#include <avx2cuda/port/recorder.h>
#include <gmock/gmock.h>

#include <chrono>
#include <functional>
#include <stdexcept>
#include <thread>

#include "verify/watch.h"

namespace avx2cuda::detail::verify {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::int64_t kMega = 1 << 20;

// Stands for `void fill(float* x, int64_t n)`.
struct MadeUpPort {
  std::function<void(std::int64_t n)> kernel = [](std::int64_t) {};
  std::int64_t largest_parallel = INT64_MAX;
  std::int64_t largest_launched = 0;
} made_up;

struct MadeUpArguments {
  std::uintptr_t x;
  std::int64_t n;
};

void made_up_schedule(Recorder& recorder, const void* arguments) {
  const auto& [address, size] = *static_cast<const MadeUpArguments*>(arguments);
  const auto x = recorder.root("x", address, &address);
  const auto launch = [](const void* /*closure*/, LaunchSite& site) {
    const std::int64_t n = static_cast<const MadeUpArguments*>(site.arguments)->n;
    ++site.launches;
    if (site.end == site.begin) return;
    made_up.largest_launched = std::max(made_up.largest_launched, n);
    made_up.kernel(n);
  };
  recorder.require(size <= made_up.largest_parallel, true, "fill.c:2", "it is large");
  recorder.whole({launch, &made_up}, Fallback::Allowed);
  recorder.parallel(
      "fill.c:2", size,
      [&](const Recorder::Index& i) { recorder.access(x + i * 4, 4, true, Surely); },
      {launch, &made_up}, Promise::None, nullptr);
}

void with_made_up_port(const void* frame, PortUse use) {
  const auto arguments = frame_value<MadeUpArguments>(frame, 0);
  const auto with_copy = [](const void* original, FunctionRef<void(void*)> use_copy) {
    MadeUpArguments copy = *static_cast<const MadeUpArguments*>(original);
    use_copy(&copy);
  };
  use({"fill", 0, false, made_up_schedule, sizeof arguments, with_copy}, &arguments);
}

void made_up_original(void* /*frame*/) {}

const Program kMadeUpProgram{.tunes = false,
                             .on_gpu = true,
                             .backend = emulator_backend,
                             .options = {},
                             .types = {{Kind::Float, 4, 4, -1, {}},
                                       {Kind::Pointer, 8, 8, 0, {}},
                                       {Kind::Signed, 8, 8, -1, {}},
                                       {Kind::Record, 16, 1, -1, {{"x", 0, 1}, {"n", 8, 2}}}},
                             .subjects = {{.name = "fill",
                                           .file = "fill.c",
                                           .line = 1,
                                           .command = "",
                                           .variants = {{0, 8, with_made_up_port}},
                                           .frame = 3,
                                           .reference = made_up_original,
                                           .instrumented = made_up_original,
                                           .optimised = made_up_original}}};

class Timings : public testing::Test {
 protected:
  void SetUp() override {
    made_up = {};
    start_watch(last_words_);
  }

  static Outcome time(Settings::Timing timing, std::int64_t size) {
    Outcome outcome;
    time_port(Model(kMadeUpProgram, *kMadeUpProgram.subjects.begin()),
              {.timing = timing, .size = size}, 1, outcome);
    return outcome;
  }

 private:
  LastWords last_words_{};
};

TEST_F(Timings, OnlyTheSizeThatIsAskedForIsReported) {
  EXPECT_THAT(time(Settings::Timing::Device, 80000).timings,
              ElementsAre(Field(&Timing::sizes, "n=80000")));
}

TEST_F(Timings, ASizeThatWouldTakeLongIsGivenUp) {
  made_up.kernel = [](std::int64_t n) {
    std::this_thread::sleep_for(std::chrono::microseconds(n));
  };
  EXPECT_THAT([] { time(Settings::Timing::Device, 64 * kMega); },
              ThrowsMessage<std::runtime_error>(HasSubstr("at n=67108864 it would take about")));
  EXPECT_LT(made_up.largest_launched, kMega);
}

TEST_F(Timings, ALargeCallThatFallsToOneGroupIsNotMade) {
  made_up.largest_parallel = kMega;
  EXPECT_THAT(
      [] { time(Settings::Timing::Device, 4 * kMega); },
      ThrowsMessage<std::runtime_error>(HasSubstr("n=4194304 the port falls to one group")));
  const Outcome outcome = time(Settings::Timing::Device, 0);
  EXPECT_THAT(outcome.notes, ElementsAre(HasSubstr("n=2097152 the port falls to one group")));
  EXPECT_THAT(outcome.timings, ElementsAre(Field(&Timing::sizes, "n=524288")));
  EXPECT_EQ(made_up.largest_launched, kMega);
}

// A GPU refuses all work after a fault, so nothing that follows may decide the verdict.
TEST_F(Timings, AFaultEndsThemAndFailsThePort) {
  int faults = 0;
  made_up.kernel = [&](std::int64_t n) {
    if (n < 8192) return;
    ++faults;
    throw std::logic_error("made up");
  };
  const Outcome outcome = time(Settings::Timing::Full, 0);
  EXPECT_EQ(outcome.verdict, Verdict::Different);
  EXPECT_THAT(outcome.message, HasSubstr("made up"));
  EXPECT_EQ(outcome.call, "n=8192");
  EXPECT_EQ(faults, 1);
}

}  // namespace
}  // namespace avx2cuda::detail::verify
