// Sources that are large in one way get their usual plan, or the stated limit.
#include "driver_test.h"

namespace avx2cuda::test {
namespace {

class LargeSource : public DriverTest {
 protected:
  // A loop over `p` with more levels inside it.
  Outcome scan_nest(int levels, const std::string& innermost) {
    std::string source = "void nest(int* p, int n, int m) {\nint kept = 0;\n";
    source += "for (int i = 0; i < n; ++i) {\nint x = p[i];\n";
    for (int level = 1; level < levels; ++level) source += "for (int k = 0; k < m; ++k)\n";
    write("k.c", source + innermost + "\np[i] = x;\n}\n}\n");
    return tool({"scan", "k.c", "--function", "nest", "--format", "json"});
  }
};

TEST_F(LargeSource, ADeepNestIsSpread) {
  EXPECT_THAT(scan_nest(24, "x = x * x + 1;").out, HasSubstr(R"("status": "parallel")"));
}

TEST_F(LargeSource, ADeepNestShowsWhatItsInnermostLoopCarries) {
  for (const char* innermost :
       {"x ^= kept = kept * kept + x;", "{ if (x == kept) goto out; kept = x; } out:;"}) {
    EXPECT_THAT(scan_nest(12, innermost).out,
                AllOf(HasSubstr(R"("status": "serial")"), HasSubstr("'kept'")));
  }
}

TEST_F(LargeSource, ADeepNestShowsThatItsInnermostLoopReturns) {
  EXPECT_THAT(scan_nest(12, "if (++x == 7) return;").out, HasSubstr("to find its exit"));
}

TEST_F(LargeSource, ANestBeyondTheLimitIsNotAnalysed) {
  EXPECT_THAT(scan_nest(61, "x = x * x + 1;").out, HasSubstr("its loops nest too deeply"));
}

TEST_F(LargeSource, AnIndexOfManyChoicesHasNoKnownExtent) {
  std::string source =
      "void pick(const float* in, const char* table, int* out, long step) {\n"
      "for (int i = 0; i < 1000; ++i) {\nlong at = 0;\n";
  for (int k = 0; k < 50; ++k) source += "if (in[i] > " + std::to_string(k) + ") at += step;\n";
  write("k.c", source + "out[i] = table[at];\n}\n}\n");
  EXPECT_THAT(tool({"scan", "k.c", "--function", "pick", "--format", "json"}).out,
              AllOf(HasSubstr(R"("status": "parallel")"), HasSubstr("unknown-extent")));
}

TEST_F(LargeSource, ALongTableIsWrittenAsWordsWithoutItsLastZeros) {
  std::string values;
  std::string words;
  for (int k = 0; k < 20'000; ++k) {
    values += "1, -2, ";
    words += k == 0 ? "0xfffe0001" : ", 0xfffe0001";
  }
  write("k.cpp", "#include <array>\nconst std::array<short, 1000000> table = {" + values +
                     "};\nvoid look_up(int* p, int n) {\n"
                     "for (int i = 0; i < n; ++i) p[i] = table[p[i]];\n}\n");
  ASSERT_THAT(tool({"translate", "k.cpp", "--function", "look_up", "-o", "out"}), succeeds());
  EXPECT_TRUE(read("out/k_cuda.cuh").find("table[500000] = {" + words + "};") != std::string::npos);
}

}  // namespace
}  // namespace avx2cuda::test
