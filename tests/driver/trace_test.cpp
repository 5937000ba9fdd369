// What a call says of itself: AVX2CUDA_TRACE, and the error of --require-parallel.
#include <llvm/Support/JSON.h>

#include <csignal>

#include "driver_test.h"

namespace avx2cuda::test {
namespace {

class Trace : public DriverTest {
 protected:
  // The program's argument says how far the output lies behind the input; -1 gives it other memory.
  void build(std::vector<std::string> options = {}) {
    write("two \"loops\".c", R"(int f(const int* in, int* out, int n) {
      for (int i = 0; i < n; ++i) out[i] = in[i] + 1;
      int sum = 0;
      for (int i = 0; i < n; ++i) sum += out[i];
      return sum;
    })");
    write("main.c", R"(#include <stdio.h>
      #include <stdlib.h>
      int f_cuda(const int* in, int* out, int n);
      int main(int count, char** words) {
        static int in[1100], out[1000];
        const int shift = atoi(words[1]);
        printf("%d", f_cuda(in, shift < 0 ? out : (int*)((char*)in + shift), 1000));
      })");
    options.insert(options.begin(), {"build", "two \"loops\".c", "-o", "libf.so", "--function=f",
                                     "--backend=emulator"});
    ASSERT_THAT(tool(options), succeeds());
    link();
  }

  void link() {
    std::vector<std::string> link = {"gcc", "main.c", "-I.", "-L.", "-lf", "-Wl,-rpath,$ORIGIN",
                                     "-o",  "app"};
    if (!std::string(SANITIZER_FLAG).empty()) link.emplace_back(SANITIZER_FLAG);
    ASSERT_THAT(run(link), succeeds());
  }

  Outcome call(const std::string& trace, const std::string& shift) {
    return run({"env", "AVX2CUDA_TRACE=" + trace, path("app"), shift});
  }
};

TEST_F(Trace, ABadIndexIsBlamedOnItsTable) {
  if (!std::string(SANITIZER_FLAG).empty())
    GTEST_SKIP() << "the sanitizer reports such a fault itself";
  write("look_up.c", R"(struct Table { const int* values; };
    void look_up(int* out, const struct Table* table, const int* indices, int n) {
      for (int i = 0; i < n; ++i) out[i] = table->values[indices[i]];
    })");
  write("main.c", R"(#include "look_up_cuda.h"
    struct Table { const int* values; };
    int main(int count, char** words) {
      static int values[4], out[100], indices[100] = {[50] = 2000000000};
      const int* const kinds[] = {values, avx2cuda_alloc(16), avx2cuda_device_alloc(16), 0};
      look_up_cuda(out, &(struct Table){kinds[words[1][0] - '0']}, indices, 100);
    })");
  ASSERT_THAT(
      tool({"build", "look_up.c", "-o", "libf.so", "--function=look_up", "--backend=emulator"}),
      succeeds());
  link();
  for (const char* kind : {"0", "1", "2", "3"})
    EXPECT_THAT(call("0", kind).err, HasSubstr("argument 'table->values': ")) << kind;
}

TEST_F(Trace, ShowsLaunchesCopiesAndFallbacks) {
  build();
  EXPECT_EQ(call("", "-1").err, "");
  EXPECT_EQ(call("0", "-1").err, "");
  EXPECT_EQ(call("1", "0").err,
            "avx2cuda: f: 5 launches on the emulator, of at most 1000 groups; 4000 bytes to the "
            "device, 4000 to the host\n");
  EXPECT_THAT(call("1", "4").err,
              HasSubstr("f: the loop at two \"loops\".c:2 falls back to one group, because "
                        "iterations may meet where 'out' overlaps 'in'\n"));

  EXPECT_EQ(call("trace.json", "0").out, "1000");
  EXPECT_EQ(call("trace.json", "4").out, "500500");
  const std::string lines = read("trace.json");
  const auto [first, second] = llvm::StringRef(lines).split('\n');
  const auto parsed = [](llvm::StringRef text) { return llvm::cantFail(llvm::json::parse(text)); };
  EXPECT_TRUE(parsed(first) == parsed(R"({"function": "f", "ran_on": "emulator", "launches": 5,
    "launches_in_blocks": 0, "max_groups": 1000,
    "bytes_to_device": 4000, "bytes_to_host": 4000, "copied_again": [], "fallbacks": []})"))
      << lines;
  EXPECT_TRUE(parsed(second) == parsed(R"({"function": "f", "ran_on": "emulator", "launches": 5,
    "launches_in_blocks": 0, "max_groups": 1000,
    "bytes_to_device": 4004, "bytes_to_host": 4000, "copied_again": [], "fallbacks": [
      {"file": "two \"loops\".c", "line": 2, "cause": "iterations may meet where 'out' overlaps 'in'"}]})"))
      << lines;

  const Outcome unwritable = call("absent/trace.json", "0");
  EXPECT_EQ(unwritable.out, "1000");
  EXPECT_THAT(unwritable.err, HasSubstr("cannot append to 'absent/trace.json'"));
}

TEST_F(Trace, NamesABufferThatIsCopiedAgainAndAgain) {
  build();
  write("main.c", R"(#include "avx2cuda/host.h"
    int f_cuda(const int* in, int* out, int n);
    int main(void) {
      static int in[1000], out[1000];
      avx2cuda_mirror(out, sizeof out);
      for (int i = 0; i < 3; ++i) f_cuda(in, out, 1000);
      return avx2cuda_unmirror(out) || out[999] != 1;
    })");
  link();
  const Outcome outcome = call("1", "");
  EXPECT_THAT(outcome, succeeds());
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("f: 'in' (4000 bytes) has been copied in 3 calls"),
                                 Not(HasSubstr("2 calls")), Not(HasSubstr("'out'"))));
  call("trace.json", "");
  EXPECT_THAT(read("trace.json"), HasSubstr(R"([{"argument": "in", "bytes": 4000, "calls": 3}])"));
}

TEST_F(Trace, RequireParallelMakesAFallbackAnError) {
  build({"--require-parallel"});
  EXPECT_EQ(call("", "0").out, "1000");
  const Outcome outcome = call("", "4");
  EXPECT_EQ(outcome.status, 128 + SIGABRT);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr(".c:2"), HasSubstr("'out' overlaps 'in'"),
                                 HasSubstr("--require-parallel")));
}

TEST_F(Trace, VerifyNamesAFallbackThatItsSizesCause) {
  write("k.c", R"(void frames(const int* in, int* out, int count, int size) {
    for (int t = 0; t < count; ++t)
      for (int i = 0; i < size; ++i) out[t * (size > 20 ? 20 : size) + i] = in[i] + t;
  }
  void apart(const int* in, int* out, int n) {
    for (int i = 0; i < n; ++i) out[i] = in[i];
  })");
  const Outcome outcome = tool({"verify", "k.c", "--function=frames", "--function=apart",
                                "--backend=emulator", "--require-parallel"});
  EXPECT_THAT(outcome, succeeds());
  EXPECT_THAT(outcome.out,
              testing::ContainsRegex("note: with count=.*, the loop at k.c:2 runs in order"));
  EXPECT_THAT(outcome.out, Not(HasSubstr("the loop at k.c:6")));
}

}  // namespace
}  // namespace avx2cuda::test
