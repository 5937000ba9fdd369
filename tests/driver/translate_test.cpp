#include "driver_test.h"

namespace avx2cuda::test {
namespace {

class Translate : public DriverTest {
 protected:
  Outcome translate(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"translate", "-o", "out", "--function", "*"});
    return tool(arguments);
  }
};

TEST_F(Translate, WritesThreeFilesThatKeepNamesAndComments) {
  write("gain.c", kGain);
  const Outcome outcome = tool({"translate", "gain.c", "-o", "new/out"});
  ASSERT_THAT(outcome, succeeds());
  EXPECT_EQ(outcome.out + outcome.err, "");
  EXPECT_THAT(files("new/out"),
              ElementsAre(Key("gain.cu"), Key("gain_cuda.cuh"), Key("gain_cuda.h")));
  EXPECT_THAT(read("new/out/gain_cuda.h"),
              HasSubstr("void gain_cuda(const float* in, float* out, size_t n, float k);"));
  EXPECT_THAT(read("new/out/gain_cuda.cuh"), HasSubstr("// Scales a signal."));
}

TEST_F(Translate, ASourceOfAnotherVersionSaysToTranslateAgain) {
  write("a.c", kTwice);
  ASSERT_THAT(translate({"a.c"}), succeeds());
  std::string source = read("out/a.cu");
  const std::size_t line = source.find("#define AVX2CUDA_PORT_FORMAT");
  write("out/old.cpp", source.erase(line, source.find('\n', line) - line));
  const auto include = std::filesystem::path(AVX2CUDA_PROGRAM).parent_path() / "../include";
  EXPECT_THAT(run({"g++", "-E", "-o", "old.i", "-I" + include.string(), "out/old.cpp"}),
              fails_with(1, "translate again"));
}

TEST_F(Translate, HeadersCompileAloneAndTogetherInBothLanguages) {
  write("a.c", kTwice);
  write("b.c", "struct point { int x; };\nint get(const struct point* p) { return p->x; }");
  write("use.c",
        "#include \"out/a_cuda.h\"\n#include \"out/b_cuda.h\"\nstruct point { int x; };\n");
  ASSERT_THAT(translate({"a.c", "b.c"}), succeeds());
  const std::string include =
      "-I" + (std::filesystem::path(AVX2CUDA_PROGRAM).parent_path() / "../include").string();
  for (const std::string& extra : {include, std::string("-I.")}) {
    EXPECT_THAT(
        run({"gcc", "-std=c99", "-pedantic", "-Wall", "-Werror", "-fsyntax-only", extra, "use.c"}),
        succeeds());
    EXPECT_THAT(run({"g++", "-std=c++11", "-pedantic", "-Wall", "-Werror", "-fsyntax-only", extra,
                     "use.c"}),
                succeeds());
  }
}

TEST_F(Translate, AFailedRunLeavesEarlierOutputsAsTheyWere) {
  write("a.c", kTwice);
  write("b.c", "int one(void) { return 1; }");
  const std::vector<std::string> arguments = {"a.c", "b.c", "--depfile", "out/d"};
  ASSERT_THAT(translate(arguments), succeeds());
  const auto before = files("out");

  write("a.c", "int changed(void) { return 2; }");
  write("b.c",
        "__attribute__((weak)) int unseen(void) { return 0; }\nint one(void) { return unseen(); }");
  EXPECT_THAT(translate(arguments), fails_with(1, "b.c:2:24: error: "));
  write("b.c", "int one(void) { return }");
  EXPECT_THAT(translate(arguments), fails_with(2, "b.c:1:"));
  EXPECT_THAT(translate({"a.c", "--depfile", "a.c/d"}), fails_with(2, "cannot write 'a.c/d'"));
  EXPECT_THAT(translate({"a.c", "--depfile", "out"}), fails_with(2, "it is a folder"));
  EXPECT_EQ(files("out"), before);
}

TEST_F(Translate, OneRunReportsTheBlockersOfEveryFile) {
  write("a.c", "__attribute__((weak)) void x(void) {}\nvoid f(void) { x(); }");
  write("b.c", "__attribute__((weak)) void y(void) {}\nvoid g(void) { y(); }\nvoid fine(void) {}");
  EXPECT_THAT(translate({"a.c", "b.c"}), AllOf(fails_with(1, "a.c:2:"), fails_with(1, "b.c:2:"),
                                               fails_with(1, "2 of 5 functions cannot be ported")));
}

TEST_F(Translate, RequireParallelTurnsTheWarningIntoAnError) {
  write("a.c", "void sums(float* p, int n) { for (int i = 1; i < n; ++i) p[i] += p[i - 1]; }");
  EXPECT_THAT(translate({"a.c"}), fails_with(0, ": warning: "));
  EXPECT_EQ(translate({"a.c", "-w"}).err, "");
  EXPECT_THAT(translate({"a.c", "--require-parallel", "-w"}), fails_with(1, ": error: "));
}

TEST_F(Translate, VariablesThatNoGpuHasRoomForAreRefused) {
  write("a.c", "char f(int i) {\n  char all[1 << 30];\n  all[i] = 1;\n  return all[i];\n}");
  EXPECT_THAT(translate({"a.c"}), fails_with(1, "a.c:2:8: error: 'all' takes 1048576 KiB"));
  write("b.c", "struct big { char c[600000]; };\nstruct big g(struct big* p) { return *p; }");
  EXPECT_THAT(translate({"b.c"}), fails_with(1, "a GPU thread's stack holds at most 480 KiB"));
}

TEST_F(Translate, TwoOutputsWithOneNameAreAnError) {
  write("one/a.c", "static int f(void) { return 1; }");
  write("two/a.c", "int g(void) { return 2; }");
  write("b.c", "static int f(void) { return 3; }");
  write("c.cpp",
        "struct A { static int f() { return 1; } };\nstruct B { static int f() { return 2; } };");
  EXPECT_THAT(translate({"one/a.c", "two/a.c"}), fails_with(2, "would both write 'a_cuda.h'"));
  EXPECT_THAT(translate({"one/a.c", "b.c"}), fails_with(1, "[name-clash]"));
  EXPECT_THAT(translate({"c.cpp"}), fails_with(1, "'B::f' would become 'f_cuda', as would 'A::f'"));
  EXPECT_FALSE(std::filesystem::exists(path("out")));
}

TEST_F(Translate, NeverOverwritesAnInput) {
  write("out/a_cuda.h", "#define MINE 1\n");
  write("a.c", "#include \"out/a_cuda.h\"\nint f(void) { return MINE; }");
  EXPECT_THAT(translate({"a.c"}), fails_with(2, "which is an input"));
  EXPECT_EQ(read("out/a_cuda.h"), "#define MINE 1\n");
}

TEST_F(Translate, KeepUnchangedLeavesTimesAlone) {
  write("a.c", kTwice);
  ASSERT_THAT(translate({"a.c"}), succeeds());
  const auto old = std::filesystem::last_write_time(path("out/a.cu")) - std::chrono::hours(1);
  std::filesystem::last_write_time(path("out/a.cu"), old);
  ASSERT_THAT(translate({"a.c", "--keep-unchanged"}), succeeds());
  EXPECT_EQ(std::filesystem::last_write_time(path("out/a.cu")), old);
  ASSERT_THAT(translate({"a.c"}), succeeds());
  EXPECT_GT(std::filesystem::last_write_time(path("out/a.cu")), old);
}

}  // namespace
}  // namespace avx2cuda::test
