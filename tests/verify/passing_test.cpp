// Correct ports pass, with inputs that verify finds by itself.
#include <gmock/gmock.h>

#include "verify/reports.h"

namespace avx2cuda::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

TEST(Verify, GuessesTheInputsOfManyKindsOfFunction) {
  const Outcome run = Workspace().tool(
      verify_command("shapes.c", {"--function", "scale8", "--function", "*a*", "--function",
                                  "promised_*", "--function", "up_to", "--function", "item_sum",
                                  "--function", "in_registers", "--batch", "item=4+words%3"}));
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_THAT(run.out, HasSubstr("on the emulator, which times nothing"));
  EXPECT_THAT(report_of(run, "add_bytes"), testing::MatchesRegex("passed: 2. cases, bit-exact\n"));
  for (const char* name :
       {"scale8", "unnamed_pitch", "up_to", "safe_move", "scale_image", "scale_channels",
        "opaque_sum", "rotate", "rare_mode", "copy_and_mark", "masked_dots", "item_sum (batch)"}) {
    EXPECT_THAT(report_of(run, name),
                AllOf(StartsWith("passed"), Not(HasSubstr("tolerance")), Not(HasSubstr("note"))))
        << name;
  }
  // Its rows overlap unless the width is a multiple of 8.
  EXPECT_THAT(report_of(run, "promised_rows"),
              testing::MatchesRegex(
                  "passed: .. cases, bit-exact\n  note: with width=[^\n]* falls back[^\n]*\n"));
  EXPECT_THAT(report_of(run, "aligned_scale"), ContainsRegex("passed.*rounded up.*assertion"));
  EXPECT_THAT(report_of(run, "halves"), ContainsRegex("passed.*rounded up.*hangs"));
  EXPECT_THAT(report_of(run, "pad"), ContainsRegex("passed.*rounded up.*negative number of bytes"));
  EXPECT_THAT(report_of(run, "promised_fields"), ContainsRegex("passed.*multiples of 64"));
  EXPECT_THAT(report_of(run, "gather"), ContainsRegex("passed.*kept small"));
  EXPECT_THAT(report_of(run, "constant_table"), ContainsRegex("passed.*outside an array"));
  EXPECT_THAT(report_of(run, "local_buffer"), ContainsRegex("passed.*left out"));
  EXPECT_THAT(report_of(run, "nan_signs"), HasSubstr("bit-exact\n"));
  EXPECT_THAT(report_of(run, "estimate"), HasSubstr("bit-exact\n"));
  EXPECT_THAT(report_of(run, "library"),
              AllOf(ContainsRegex("passed.*tolerance for libm"),
                    ContainsRegex("tanhf at line [0-9]+ may differ"), Not(HasSubstr("powf"))));
  EXPECT_THAT(report_of(run, "library_pair"),
              AllOf(ContainsRegex("passed.*bit-exact"), Not(HasSubstr("libm"))));
  EXPECT_THAT(report_of(run, "in_registers"), StartsWith("skipped"));
}

TEST(Verify, AllowsPreciseMathItsNansAndEstimates) {
  const Outcome run = Workspace().tool(verify_command(
      "shapes.c", {"--function", "nan_signs", "--function", "estimate", "--math", "precise"}));
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_THAT(report_of(run, "nan_signs"), HasSubstr("bit-exact but for the bits of NaNs"));
  EXPECT_THAT(report_of(run, "estimate"), HasSubstr("within the tolerance for rcp/rsqrt"));
}

TEST(Verify, CallsTemplatesOverloadsAndMembers) {
  const Outcome run = Workspace().tool(verify_command(
      "classes.cpp",
      {"--function", "shift<3>", "--function", "first", "--function", "apply", "--function", "dot",
       "--function", "ratio", "--function", "count", "--math", "strict", "--reassociate"}));
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_EQ(reports_in(run.out).count("dsp::first"), 2U);
  EXPECT_EQ(reports_in(run.out).count("dsp::Filter::count"), 2U);
  EXPECT_THAT(report_of(run, "dsp::shift<3>"), HasSubstr("bit-exact\n"));
  EXPECT_THAT(report_of(run, "dsp::Gain::apply"), StartsWith("passed"));
  EXPECT_THAT(report_of(run, "dsp::ratio"),
              AllOf(StartsWith("passed"), Not(HasSubstr("tolerance"))));
  EXPECT_THAT(report_of(run, "dsp::dot"), HasSubstr("within the tolerance for --reassociate"));
}

TEST(Verify, TheOriginalHasTheConstantsOfItsStartUp) {
  const Outcome run = Workspace().tool(verify_command("start_up.cpp", {"--math", "precise"}));
  EXPECT_EQ(run.status, 0) << run;
  for (const char* name :
       {"plain", "chained", "in_table", "inline_variable", "constructed", "of_template", "local"}) {
    EXPECT_THAT(report_of(run, name), ContainsRegex("^passed.*bit-exact")) << name;
  }
  EXPECT_THAT(report_of(run, "estimated"), HasSubstr("within the tolerance for rcp/rsqrt"));
}

TEST(Verify, WritesOneFileForAnOriginalWithExceptionTables) {
  const Workspace folder;
  folder.write("guarded.cpp", R"(
    static int may_throw(int x) { return x ^ 5; }
    void guarded(int* x, int n) noexcept { for (int i = 0; i < n; ++i) x[i] = may_throw(x[i]); })");
  const Outcome written = folder.tool({"verify", "guarded.cpp", "--function", "guarded",
                                       "--backend", "emulator", "--emit", "program.cpp"});
  ASSERT_EQ(written.status, 0) << written;
  const Outcome built =
      folder.run({"g++", "-std=c++20", "-fno-strict-aliasing", "-fwrapv", "-ffp-contract=off",
                  "program.cpp", "-lboost_context", "-o", "program"});
  ASSERT_EQ(built.status, 0) << built;
  EXPECT_THAT(folder.run({"./program"}).out, HasSubstr("guarded: passed"));
}

TEST(Verify, BlamesNoPortForALackOfAddressSpace) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "AddressSanitizer does not start under such a limit";
#endif
  const Workspace folder;
  const Outcome written = folder.tool(verify_command(
      "shapes.c", {"--function", "gather", "--function", "scale8", "--emit", "program"}));
  ASSERT_EQ(written.status, 0) << written;
  const auto run_within = [&](int megabytes) {
    return folder.run({"sh", "-c", "ulimit -v " + std::to_string(megabytes << 10) + "; ./program"});
  };
  EXPECT_THAT(run_within(32).out, HasSubstr("unverified: out of memory"));
  for (const int megabytes : {32, 64, 96, 160, 300, 1100}) {
    EXPECT_THAT(run_within(megabytes).out, Not(HasSubstr("different"))) << megabytes;
  }
  EXPECT_EQ(run_within(2100).status, 0);
}

TEST(Verify, UsesGivenValuesAndWritesAProgram) {
  const Workspace folder;
  const std::vector<float> denormals(40, 1e-40F);
  folder.write("b.bin", {reinterpret_cast<const char*>(denormals.data()), 160});
  const Outcome written = folder.tool(
      verify_command("classes.cpp", {"--math", "fast", "--arg", "a=1..2", "--arg", "b=@b.bin",
                                     "--arg", "n=40", "--arg", "dot:n=41", "--emit", "program"}));
  ASSERT_EQ(written.status, 0) << written;
  EXPECT_EQ(written.out, "");

  const Outcome run = folder.run({"./program"});
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(report_of(run, "dsp::ratio"), HasSubstr("within the tolerance for --math fast"));
  EXPECT_THAT(report_of(run, "dsp::dot"),
              StartsWith("unverified: the file given for 'b' has 160 bytes"));
  EXPECT_EQ(folder.run({"./program"}).out, run.out);
  EXPECT_THAT(folder.run({"./program", "--format", "json", "--seed", "7"}).out,
              StartsWith(R"({"version": 1, "backend": "emulator", "seed": 7)"));
  EXPECT_EQ(folder.run({"./program", "--format", "xml"}).status, 2);
}

}  // namespace
}  // namespace avx2cuda::test
