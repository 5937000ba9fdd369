// What `scan` and `translate` say about loops.
#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "support/workspace.h"

namespace avx2cuda::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// The report on the function that is defined on this line.
std::string report_at(const std::string& reports, const std::string& path, int line) {
  const std::size_t start = reports.find(path + ":" + std::to_string(line) + ": ");
  return start == std::string::npos ? ""
                                    : reports.substr(start, reports.find("\n\n", start) - start);
}

class KernelFile : public testing::TestWithParam<const char*> {};

TEST_P(KernelFile, IsPlannedAsItsCommentsExpect) {
  const std::string path = std::string(KERNELS "/") + GetParam();
  std::vector<std::string> command = {"scan", path};
  if (path.ends_with("reductions.c") || path.ends_with("in_memory.c")) {
    command.emplace_back("--reassociate");
  }
  command.insert(command.end(), {"--", "-fopenmp"});
  const Outcome scan = Workspace().tool(command);
  ASSERT_EQ(scan.status, 0) << scan;

  const std::string mark = "// expect: ";
  std::ifstream source(path);
  int expectations = 0;
  std::string text;
  for (int line = 1; std::getline(source, text); ++line) {
    if (!text.starts_with(mark)) continue;
    ++expectations;
    const std::string report = report_at(scan.out, path, line + 1);
    std::istringstream words(text.substr(mark.size()));
    std::string word;
    words >> word;
    EXPECT_THAT(report, HasSubstr(": " + word + ", ")) << "line " << line;
    if (words.eof()) {
      EXPECT_THAT(report, Not(HasSubstr("warning")));
    }
    while (words >> word) EXPECT_THAT(report, HasSubstr(word));
  }
  EXPECT_GT(expectations, 5);
}

INSTANTIATE_TEST_SUITE_P(, KernelFile,
                         testing::Values("shapes.c", "nests.c", "reductions.c", "in_memory.c",
                                         "neighbours.c", "indices.c", "hazards.c", "jumps.c",
                                         "interchange.c", "arguments.cpp"));

Outcome run_on(const std::string& code, std::vector<std::string> command) {
  const Workspace workspace;
  workspace.write("k.c", "#include <immintrin.h>\n" + code);
  command.insert(command.end(), {"k.c", "--function", "f"});
  return workspace.tool(command);
}

constexpr const char* kProduct = R"(float f(const float* x, int n) {
  float product = 1;
  for (int i = 0; i < n; ++i)
    product *= x[i];
  return product;
})";

TEST(EarlyExit, ANearMissNamesItsStatement) {
  const Outcome outcome = run_on(R"(int f(const float* x, const int* at, int n) {
  for (int i = 0; i < n; ++i)
    if (_mm_movemask_ps(_mm_loadu_ps(x + at[i]))) return i;
  return n;
})",
                                 {"translate", "-o", "out"});
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("[loop-early-exit]"),
                                 HasSubstr("at line 4, only the data shows where its test reads")));
}

TEST(RequireParallel, MakesOneGroupAnError) {
  const Outcome outcome = run_on(kProduct, {"translate", "-o", "out", "--require-parallel"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("k.c:5:"), HasSubstr("error: 'product'"),
                                 HasSubstr("--reassociate")));
}

TEST(RequireParallel, IsMetByReassociatingOrByABatch) {
  EXPECT_EQ(
      run_on(kProduct, {"translate", "-o", "out", "--require-parallel", "--reassociate"}).status,
      0);
  EXPECT_EQ(
      run_on(kProduct, {"translate", "-o", "out", "--require-parallel", "--batch", "x=n"}).status,
      0);
}

TEST(Scan, SuggestsReassociatingAProductInMemory) {
  const auto scan = [](const std::string& type) {
    return run_on("void f(" + type +
                      "* all, const short* x, int n) {\n"
                      "  for (int i = 0; i < n; ++i) *all *= x[i];\n}",
                  {"scan"})
        .out;
  };
  EXPECT_THAT(scan("float"), AllOf(HasSubstr("f: serial"), HasSubstr("'*all' accumulates")));
  EXPECT_THAT(scan("long"), HasSubstr("f: parallel"));
}

TEST(Scan, TakesTheUsersWordForIndirectStores) {
  const std::string code =
      "void f(float* y, const int* p, int n) {\n  for (int i = 0; i < n; ++i) y[p[i]] /= i;\n}";
  EXPECT_THAT(run_on(code, {"scan"}).out,
              AllOf(HasSubstr("serial"), HasSubstr("--parallel k.c:3")));
  EXPECT_THAT(run_on(code, {"scan", "--parallel", "k.c:3"}).out, HasSubstr("f: parallel"));
}

TEST(Scan, InfersDirectionsFromAccesses) {
  const Outcome scan = run_on(
      "void f(float* from, const float* to, int n) { for (int i = 0; i < n; ++i) ((float*)to)[i] = "
      "from[i]; }",
      {"scan"});
  EXPECT_THAT(scan.out, AllOf(HasSubstr("from: read,"), HasSubstr("to: written,")));
}

TEST(Scan, WarnsOfPointersThatAreLoadedAtRunTime) {
  const Outcome scan = run_on(
      "struct Node { struct Node* next; float x; };\n"
      "void f(struct Node* node) { for (; node; node = node->next) node->x = 0; }",
      {"scan"});
  EXPECT_THAT(scan.out, AllOf(HasSubstr("f: serial"), HasSubstr("[loaded-pointer]")));
}

TEST(Scan, TellsAnAddressFromItsAlignment) {
  const auto scan = [](const std::string& test) {
    return run_on("void f(float* x) { if (" + test + ") x[0] = 1; }", {"scan"}).out;
  };
  EXPECT_THAT(scan("(size_t)x % 32 == 0 || ((size_t)x & 63)"), Not(HasSubstr("[unknown-extent]")));
  EXPECT_THAT(scan("(size_t)x >> 12 & 1"), HasSubstr("[unknown-extent]"));
  EXPECT_THAT(scan("(size_t)x & 4095"), HasSubstr("[unknown-extent]"));
}

TEST(Scan, SaysWhyAFunctionIsNotDivided) {
  const Outcome scan = run_on(
      "void f(float* x, int n) { int i = 0; goto inside; for (; i < n; ++i) { x[i] = 0; inside: "
      "x[0] = 1; } }",
      {"scan"});
  EXPECT_THAT(scan.out, AllOf(HasSubstr("f: serial"), HasSubstr("[not-divided]")));
  EXPECT_THAT(scan.out, AllOf(HasSubstr("x: written,"), Not(HasSubstr("[unknown-extent]")),
                              Not(HasSubstr("[loaded-pointer]"))));
}

}  // namespace
}  // namespace avx2cuda::test
