// Sources as people save them, and files that are not sources.
#include "frontend/lowered.h"

namespace avx2cuda::test {
namespace {

using testing::HasSubstr;

const std::string kClean = R"(#include <xmmintrin.h>
#define SCALED(v) \
  _mm_mul_ps(v, _mm_set1_ps(2))

/* Doubles four
 * floats. */
void twice(float* p) {
  // Café au lait.
  const __m128 v = _mm_loadu_ps(p);

  _mm_storeu_ps(p, SCALED(v));  // In place.
}
)";

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string as_utf16(const std::string& ascii) {
  std::string bytes;
  for (const char c : ascii) bytes += {c, '\0'};
  return bytes;
}

class Input : public FrontendTest {
 protected:
  std::map<std::string, std::string> translated(const std::string& text,
                                                const std::string& path = "twice.c") {
    folder.write(path, text);
    const Outcome outcome = folder.tool({"translate", path, "-o", "out"});
    EXPECT_EQ(outcome.status, 0) << outcome;
    return folder.files("out");
  }
};

TEST_F(Input, EveryWayToSaveAFileGivesTheSamePort) {
  const auto clean = translated(kClean);
  EXPECT_THAT(clean.at("twice_cuda.cuh"),
              testing::AllOf(HasSubstr("// Doubles four\n// floats.\n"),
                             HasSubstr("// Café au lait."), HasSubstr("// In place.")));
  const std::map<std::string, std::string> forms = {
      {"CRLF", replaced(kClean, "\n", "\r\n")},
      {"CR", replaced(kClean, "\n", "\r")},
      {"BOM", "\xef\xbb\xbf" + kClean},
      {"Latin-1", replaced(kClean, "é", "\xe9")},
      {"tabs", replaced(kClean, "  ", "\t")},
      {"trailing blanks", replaced(kClean, "\n", " \t\n")},
      {"no final newline", kClean.substr(0, kClean.size() - 1)}};
  for (const auto& [name, text] : forms) EXPECT_EQ(translated(text), clean) << name;
}

TEST_F(Input, OddPathsGiveTheSameDeviceCode) {
  const std::string clean = translated(kClean).at("twice_cuda.cuh");
  EXPECT_EQ(translated(kClean, "my \"files\" it's $HOME `x`/twice.c").at("twice_cuda.cuh"), clean);
}

TEST_F(Input, WhatIsNoSourceGetsAMessageAndLeavesEarlierOutput) {
  const auto earlier = translated(kClean);
  const std::pair<std::string, const char*> cases[] = {
      {"\xff\xfe" + as_utf16("int x;"), "UTF-16"},
      {as_utf16("int x;"), "UTF-16"},
      {std::string("\177ELF\2\1\1\0\0\0\0\3", 12), "binary file"},
      {"#include \"absent.h\"\n", "twice.c:1:10: fatal error: 'absent.h' file not found"},
      {replaced(kClean, "(p);", "(p)"), "twice.c:9:35: error: expected ';'"}};
  for (const auto& [text, cause] : cases) {
    folder.write("twice.c", text);
    const Outcome outcome = folder.tool({"translate", "twice.c", "-o", "out"});
    EXPECT_EQ(outcome.status, 2) << cause;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_EQ(folder.files("out"), earlier);
  }
}

TEST_F(Input, AHeaderIsReadInTheLanguageThatItIsWrittenIn) {
  folder.write("c.h", "static int f(void* p) { int* class = p; return *class; }");
  EXPECT_TRUE(lower(request_for("c.h", {"f"})).program->is_c);
  folder.write("cxx.h", "namespace n { inline int f(auto x) { return x; } }");
  EXPECT_FALSE(lower(request_for("cxx.h", {"f"})).program->is_c);
  folder.write("broken.h", "namespace n {\ninline int f() { return missing; } }");
  lower(request_for("broken.h"));
  EXPECT_THAT(error, HasSubstr("broken.h:2:25: error: use of undeclared identifier 'missing'"));
}

TEST_F(Input, AHeaderThatSaysOnceIsReadOnce) {
  folder.write("all.h", "#pragma once\n#include \"part.h\"\n");
  folder.write("part.h", "#pragma once\n#include \"all.h\"\nstatic int f(void) { return 7; }\n");
  frontend::Request request = request_for("part.h", {"f"});
  for (const auto& flags : {std::vector<std::string>{}, {"-include", "all.h"}}) {
    request.compiler_flags = flags;
    const frontend::Result result = lower(request);
    ASSERT_EQ(error, "");
    EXPECT_EQ(result.program->entries.at(0).function->body->children.at(0)->expr->bits, 7U);
  }
}

TEST_F(Input, TheDefaultInstructionsAreThoseOfAnAvx2Processor) {
  folder.write("a.c", "int f(void) { return\n#if __AES__ && __PCLMUL__\n2 +\n#endif\n__AVX2__; }");
  const std::pair<const char*, unsigned> cases[] = {{"-O2", 3}, {"-mno-aes", 1}, {"-mavx2", 1}};
  for (const auto& [flag, expected] : cases) {
    frontend::Request request = request_for("a.c", {"f"});
    request.compiler_flags = {flag};
    const frontend::Result result = lower(request);
    ASSERT_EQ(error, "");
    EXPECT_EQ(result.program->entries.at(0).function->body->children.at(0)->expr->bits, expected);
  }
}

TEST_F(Input, FlagsThatOnlyGccKnowsAreDropped) {
  folder.write("include/size.h", "enum { kSize = SIZE };");
  folder.write("a.c", "#include <size.h>\nint f(void) { int unused; return kSize + (char)200; }");
  frontend::Request request = request_for("a.c", {"f"});
  request.compiler_flags = {
      "-fipa-pta", "-Wall",          "-Werror", "-Wlogical-op", "-mavx256-split-unaligned-load",
      "-Iinclude", "-DSIZE=4",       "-c",      "-o",           "a.o",
      "-MD",       "-funsigned-char"};
  const frontend::Result result = lower(request);
  ASSERT_EQ(error, "");
  EXPECT_EQ(result.program->entries.at(0).function->body->children.back()->expr->bits, 204U);
  EXPECT_THAT(
      result.program->files_read,
      testing::ElementsAre(testing::EndsWith("/a.c"), testing::EndsWith("/include/size.h")));
}

// The emulator wraps in any case, so its results would not show this.
TEST_F(Input, FlagsThatDefineOverflowMakeArithmeticUnsigned) {
  folder.write("a.c", "int f(int x) { return x + 1; }");
  for (const char* flag : {"-fwrapv", "-fno-strict-overflow"}) {
    frontend::Request request = request_for("a.c", {"f"});
    request.compiler_flags = {flag};
    const frontend::Result result = lower(request);
    ASSERT_EQ(error, "");
    const ir::Expr& returned = *result.program->entries.at(0).function->body->children[0]->expr;
    EXPECT_EQ(returned.operands.at(0)->op, ir::Op::Add) << flag;
    EXPECT_FALSE(returned.operands.at(0)->type->is_signed) << flag;
  }
}

TEST_F(Input, NestingFarPastTheLimitIsRefused) {
  std::string sum = "x";
  std::string negations;
  for (int i = 0; i < 20'000; ++i) {
    sum += "+x";
    if (i < 5'000) negations += "~";
  }
  folder.write("deep.c",
               "int f(int x) { return " + sum + "; }\nint g(int x) { return " + negations + "x; }");
  const frontend::Result result = lower(request_for("deep.c", {"f", "g"}));
  ASSERT_EQ(error, "");
  for (const ir::Entry& entry : result.program->entries) {
    EXPECT_EQ(entry.diagnostics.at(0).id, "limit-exceeded");
  }
}

}  // namespace
}  // namespace avx2cuda::test
