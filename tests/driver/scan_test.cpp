#include <llvm/Support/JSON.h>

#include "driver_test.h"

namespace avx2cuda::test {
namespace {

using Scan = DriverTest;

constexpr const char* kOneOfEach = R"(#include <immintrin.h>
__attribute__((weak)) void elsewhere(void) {}
static void helper(void) {
	elsewhere();
}
void spread(float* p, int n) {
  for (int i = 0; i < n; i += 8) _mm256_storeu_ps(p + i, _mm256_sqrt_ps(_mm256_loadu_ps(p + i)));
}
void carried(float* p, int n) {
  __m256 last = _mm256_setzero_ps();
  for (int i = 0; i < n; i += 8) {
    last = _mm256_div_ps(_mm256_loadu_ps(p + i), _mm256_div_ps(last, last));
    _mm256_storeu_ps(p + i, last);
  }
}
__m256 square(__m256 x) { return _mm256_mul_ps(x, x); }
void blocked(float* p) { _mm_storeu_ps(p, _mm_setzero_ps()); helper(); }
void blocked_too(float* p) { _mm_storeu_ps(p, _mm_setzero_ps()); helper(); }
int plain(void) { return 1; }
)";

std::vector<llvm::json::Object> functions_in(const Outcome& outcome) {
  llvm::json::Value report = llvm::cantFail(llvm::json::parse(outcome.out));
  EXPECT_EQ(report.getAsObject()->getInteger("version"), 1);
  std::vector<llvm::json::Object> functions;
  for (const auto& function : *report.getAsObject()->getArray("functions")) {
    functions.push_back(*function.getAsObject());
  }
  return functions;
}

std::string text_of(const llvm::json::Object& object, const char* key) {
  return object.getString(key).value_or("(missing)").str();
}

TEST_F(Scan, JsonHasAVerdictForEachFunctionThatReachesAnIntrinsic) {
  write("k.c", kOneOfEach);
  const Outcome outcome = tool({"scan", "k.c", "--format", "json", "--lanes", "4"});
  ASSERT_THAT(outcome, succeeds());
  const auto functions = functions_in(outcome);
  std::vector<std::string> verdicts;
  for (const auto& each : functions) {
    verdicts.push_back(text_of(each, "name") + " " + text_of(each, "status"));
  }
  ASSERT_THAT(verdicts, ElementsAre("spread parallel", "carried serial", "square device-only",
                                    "blocked unsupported", "blocked_too unsupported"));
  EXPECT_EQ(text_of(functions[0], "file"), "k.c");
  EXPECT_EQ(functions[0].getInteger("line"), 6);
  EXPECT_EQ(functions[0].getInteger("lanes"), 4);
  EXPECT_EQ(functions[1].getObject("intrinsics")->getInteger("_mm256_div_ps"), 2);

  const auto& warning = *functions[1].getArray("diagnostics")->front().getAsObject();
  EXPECT_EQ(text_of(warning, "id"), "loop-carried-value");
  EXPECT_EQ(text_of(warning, "severity"), "warning");
  EXPECT_THAT(text_of(warning, "message"), HasSubstr("'last'"));
  const auto& error = *functions[3].getArray("diagnostics")->front().getAsObject();
  EXPECT_EQ(text_of(error, "severity"), "error");
  EXPECT_EQ(text_of(error, "file"), "k.c");
  EXPECT_EQ(error.getInteger("line"), 4);
  EXPECT_EQ(error.getInteger("column"), 2);
  EXPECT_THAT(files(), ElementsAre(Key("k.c")));
}

TEST_F(Scan, NamesEachLibmCallThatMayDifferFromGlibcs) {
  write("k.cpp", R"(#include <cmath>
#include <complex>
static float soft(float x) { return std::tanh(x); }
void f(float* p, int n) {
  for (int i = 0; i < n; ++i) {
    p[i] = soft(expf(p[i])) + std::sin(p[i]) + sqrtf(p[i]) + exp(double{p[i]});
    p[i] += std::abs(std::complex<float>(p[i], 1));
    p[i] += std::abs(std::complex<float>(p[i], 2));
  }
}
)");
  const auto calls = [&](const char* math) {
    const auto functions = functions_in(
        tool({"scan", "k.cpp", "--function", "f", "--format", "json", "--math", math}));
    std::vector<std::string> found;
    for (const auto& each : *functions.at(0).getArray("inexact_calls")) {
      const llvm::json::Object& call = *each.getAsObject();
      found.push_back(text_of(call, "name") + " " + text_of(call, "file") + ":" +
                      std::to_string(*call.getInteger("line")));
    }
    return found;
  };
  EXPECT_THAT(calls("strict"),
              ElementsAre("tanhf k.cpp:3", "exp k.cpp:6", "cabsf k.cpp:7", "cabsf k.cpp:8"));
  EXPECT_THAT(calls("fast"), testing::IsSupersetOf({"expf k.cpp:6", "sinf k.cpp:6"}));
  EXPECT_THAT(tool({"scan", "k.cpp", "--function", "f"}).out,
              HasSubstr("  tanhf at line 3 may differ from glibc's by 2 ULP\n"));
}

TEST_F(Scan, TextShowsCaretsAndCallChainsAndEndsWithTheBlockers) {
  write("k.c", kOneOfEach);
  const Outcome outcome = tool({"scan", "k.c"});
  ASSERT_THAT(outcome, succeeds());
  EXPECT_THAT(outcome.out, HasSubstr("k.c:6: spread: parallel"));
  EXPECT_THAT(outcome.out, testing::ContainsRegex("k.c:4:2: error: .*elsewhere.* \\[[a-z-]+\\]\n"));
  EXPECT_THAT(outcome.out, HasSubstr("    4 |         elsewhere();\n"
                                     "      |         ^\n"
                                     "k.c:17:62: note: called from 'blocked'\n"));
  EXPECT_THAT(outcome.out,
              testing::ContainsRegex("5 functions in 1 file: 1 parallel, 1 serial, 1 device-only, "
                                     "2 unsupported\n\nWhat blocks the most functions:\n"
                                     " +2  [a-z-]+ .unsupported."));
}

TEST_F(Scan, ListsStaticFunctionsThoseOfOwnHeadersAndThoseWithGnuVectors) {
  write("own.h", R"(typedef float four __attribute__((vector_size(16)));
    static inline void in_header(four* p) { *p += *p; })");
  write("system/other.h", "static inline void in_system(four* p) { *p += *p; }");
  write("a.c", R"(#include "own.h"
    #include <other.h>
    static void hidden(four* p) { *p *= *p; }
    void caller(void* p) { hidden(p); }
    static int plain(void) { return 1; })");
  write("b.c", "#include \"./own.h\"");
  std::vector<std::string> names;
  for (const auto& each :
       functions_in(tool({"scan", "a.c", "b.c", "--format=json", "--", "-isystem", "system"})))
    names.push_back(text_of(each, "name"));
  EXPECT_THAT(names, ElementsAre("in_header", "hidden", "caller"));
}

TEST_F(Scan, SaysHowOftenALoopIsLaunchedAndWhenItFallsBack) {
  write("k.c", R"(void f(int* x, int* y, long n, int steps) {
    for (int step = 0; step < steps; ++step) {
      for (long i = 0; i < n; ++i) y[i] = x[i + 1];
      int* const old = x;
      x = y, y = old;
    }
    for (unsigned i = 0; i < n; ++i) x[i] = 0;
  })");
  const Outcome outcome = tool({"scan", "k.c", "--function=f"});
  EXPECT_THAT(outcome.out,
              HasSubstr("    launched once in each iteration of line 2\n"
                        "    falls back if iterations meet in memory, through 'x', 'y'\n"));
  EXPECT_THAT(outcome.out,
              testing::ContainsRegex("launched once\n.*falls back if a counter would wrap"));
}

TEST_F(Scan, NothingToPortIsStillAReport) {
  write("a.c", kTwice);
  EXPECT_THAT(tool({"scan", "a.c"}).out, HasSubstr("0 functions in 1 file"));
  EXPECT_THAT(functions_in(tool({"scan", "a.c", "--format=json"})), testing::IsEmpty());
  EXPECT_THAT(tool({"translate", "a.c", "-o", "out"}), fails_with(1, "nothing to port"));
}

class Database : public DriverTest {
 protected:
  void SetUp() override {
    write("inc dir/name.h", "#define FIRST from_header\n");
    write("src/a.c", "#include <name.h>\nint FIRST(void) { return SIZE; }");
    write("src/b.cpp", "namespace n { int from_cxx() { return SIZE; } }");
    write("src/broken.c", "int f( {");
    write("build/more.rsp", "-DSIZE=2");
    const std::string entry = R"({"directory": ")" + path("build") + R"(", )";
    write("build/compile_commands.json", "[" + entry + R"("file": "../src/a.c", "command":
      "ccache gcc -I'../inc dir' -DSIZE=1 -fno-tree-pre -Werror -MD -MF a.d -o a.o -c ../src/a.c"},
      )" + entry + R"("file": "../src/b.cpp", "arguments": ["g++", "@more.rsp", "../src/b.cpp"]},
      )" + entry + R"("file": "../src/broken.c", "command": "gcc -c ../src/broken.c"},
      )" + entry + R"("file": "../src/k.cu", "command": "nvcc -c ../src/k.cu"}])");
  }
};

TEST_F(Database, AWholeProjectIsScannedPastAFileThatDoesNotParse) {
  const auto before = files();
  const Outcome outcome = tool({"scan", "-p", "build", "--function", "from_*", "--format", "json"});
  ASSERT_THAT(outcome, succeeds());
  const auto functions = functions_in(outcome);
  ASSERT_EQ(functions.size(), 2U);
  EXPECT_EQ(text_of(functions[0], "name"), "from_header");
  EXPECT_EQ(text_of(functions[1], "name"), "n::from_cxx");
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("broken.c:1"), Not(HasSubstr("k.cu"))));
  EXPECT_EQ(files(), before);
}

TEST_F(Database, ANamedFileGetsItsFlags) {
  ASSERT_THAT(tool({"translate", "src/a.c", "-p", "build", "-o", "out", "--function", "from_*",
                    "--depfile", "out/d"}),
              succeeds());
  EXPECT_THAT(read("out/d"), HasSubstr(path("inc\\ dir/name.h")));
  EXPECT_THAT(tool({"scan", "src/broken.c", "-p", "build"}), fails_with(2, "broken.c:1"));
}

TEST_F(Database, ABadOneIsOneErrorThatNamesTheCause) {
  const std::string whole = read("build/compile_commands.json");
  const std::pair<std::string, std::string> cases[] = {
      {"", "Unexpected EOF"},
      {"{}", "compile commands\n"},
      {whole.substr(0, whole.size() - 1), "Expected , or ]"},
      {R"([{"file": "a.c", "command": "gcc a.c"}])", "directory"}};
  for (const auto& [text, cause] : cases) {
    write("build/compile_commands.json", text);
    const Outcome outcome = tool({"scan", "-p", "build"});
    EXPECT_THAT(outcome, fails_with(2, "compile_commands.json' is not a JSON array"));
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome;
  }
}

}  // namespace
}  // namespace avx2cuda::test
