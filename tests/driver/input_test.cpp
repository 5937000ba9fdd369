// Files as people save them.
#include "driver_test.h"

namespace avx2cuda::test {
namespace {

using Input = DriverTest;

constexpr const char* kClean = R"(#define HALF(x) \
  ((x) / 2)

// Halves each element.
void halve(int* p, int n) {
  /* One at a time,
     in any order. */
  for (int i = 0; i < n; ++i) {
    p[i] = HALF(p[i]);  // Rounds towards zero.
  }
}
)";

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = text.find(from); at != std::string::npos;
       at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

TEST_F(Input, EncodingsAndLineEndsDoNotChangeTheOutput) {
  const auto output_for = [&](const std::string& text) {
    write("a.c", text);
    EXPECT_THAT(tool({"translate", "a.c", "-o", "out", "--function", "halve"}), succeeds());
    return files("out");
  };
  const std::string clean = kClean;
  const auto expected = output_for(clean);
  EXPECT_EQ(output_for(replaced(clean, "\n", "\r\n")), expected);
  EXPECT_EQ(output_for("\xEF\xBB\xBF" + clean), expected);
  EXPECT_EQ(output_for(replaced(clean, "  ", "\t")), expected);
  EXPECT_EQ(output_for(clean.substr(0, clean.size() - 1)), expected);
  EXPECT_EQ(output_for(replaced(clean, "Halves", "Moiti\xE9")),
            output_for(replaced(clean, "Halves", "Moiti\xC3\xA9")));
}

TEST_F(Input, WhatCannotBeReadGetsItsCauseAndNothingIsWritten) {
  std::string utf16;
  for (const char character : std::string(kClean)) utf16 += {character, '\0'};
  write("wide.c", "\xFF\xFE" + utf16);
  write("wide_without_mark.c", utf16);
  write("binary.c", read("/proc/self/exe").substr(0, 4096));
  write("header.c", "#include \"lost.h\"\n");
  write("syntax.c", "int f(void) {\n  return 1 +;\n}\n");
  write("folder.c/file", "");
  const std::pair<const char*, const char*> cases[] = {
      {"wide.c", "UTF-16"},        {"wide_without_mark.c", "UTF-16"},
      {"binary.c", "binary"},      {"header.c", "'lost.h' file not found"},
      {"syntax.c", "syntax.c:2:"}, {"absent.c", "No such file"},
      {"folder.c", "folder.c"}};
  for (const auto& [file, cause] : cases) {
    EXPECT_THAT(tool({"translate", file, "-o", "out"}), fails_with(2, cause));
    EXPECT_THAT(tool({"scan", file}), fails_with(2, cause));
  }
  EXPECT_FALSE(std::filesystem::exists(path("out")));
}

TEST_F(Input, DiagnosticsPointAtTheRightColumnInAnyEncoding) {
  write("a.c", "\xEF\xBB\xBFvoid g(void); void f(void) { /* \xE9 */ asm(\"hlt\"); }\r\n");
  EXPECT_THAT(tool({"translate", "a.c", "-o", "out", "--function", "f"}),
              fails_with(1, " */ asm(\"hlt\"); }\n      | " + std::string(37, ' ') + "^\n"));
}

}  // namespace
}  // namespace avx2cuda::test
