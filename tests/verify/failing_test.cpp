// Wrong ports, false promises and bad options are reported, each for its own function.
#include <gmock/gmock.h>

#include "verify/reports.h"

namespace avx2cuda::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::StartsWith;

TEST(Verify, CatchesWhatTheUserGotWrong) {
  const Workspace folder;
  folder.write("flags", "-std=c11\n");
  const Outcome run = folder.tool(verify_command(
      "faults.c",
      {"--c-flags", "flags", "--extent", "short_table:table=100", "--extent",
       "short_by_one:table=255", "--extent", "whole_table:table=256", "--extent", "counts=9"}));
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(report_of(run, "histogram"), ContainsRegex("^different.*both write counts\\["));
  for (const char* name : {"short_table", "short_by_one"}) {
    EXPECT_THAT(report_of(run, name),
                StartsWith("different: the --extent of 'table' is too short"));
  }
  EXPECT_THAT(report_of(run, "whole_table"), StartsWith("passed"));
  EXPECT_THAT(report_of(run, "always_crashes"), ContainsRegex("^unverified.*crashes.*--arg n="));
  EXPECT_THAT(report_of(run, "never_returns"), StartsWith("unverified: the original hangs"));
  EXPECT_THAT(report_of(run, "refused"), ContainsRegex("^refused.*calls_outside"));
  EXPECT_THAT(report_of(run, "asks_the_host"), StartsWith("unverified: the host runs"));

  const std::string report = report_of(run, "running_sum");
  ASSERT_THAT(report, ContainsRegex("^different: x\\[[0-9]+\\] differs.*promise.*"
                                    "original: -?[0-9]+ \\(0x[0-9a-f]{8}\\).*n=[0-9]+.*repeat: "));
  EXPECT_THAT(report, HasSubstr(" --c-flags flags "));
  const Outcome again = folder.run({"sh", "-c", report.substr(report.find("repeat: ") + 8)});
  EXPECT_EQ(again.status, 1);
  EXPECT_THAT(again.out, StartsWith("running_sum: " + report));
}

TEST(Verify, CatchesAWrongPort) {
  const Workspace folder;
  folder.write("sabotage", R"(#!/bin/sh
for word; do
  case $word in *.cu)
    grep -q PORTED_CODE "$word" &&
      sed -i -E 's/\b1\.25[fF]/1.2500001f/; s/\b100\.5[fF]/101.5f/; s/\b1001\b/1000/
                 s/\b1002\b/1/; s/\b1003\b/-1/; s/\b1004\b/undeclared/
                 s/\b1005\b/-2000/' "$word"
  esac
done
exec g++ "$@"
)");
  std::filesystem::permissions(folder.path("sabotage"), std::filesystem::perms::owner_all);
  std::vector<std::string> command =
      verify_command("sabotaged.c", {"--format", "json", "--reassociate", "--math", "precise"});
  command.insert(command.begin(), {"env", "CXX=" + folder.path("sabotage"), PROGRAM});
  const Outcome run = folder.run(command);
  EXPECT_EQ(run.status, 1) << run;

  folder.write("report.json", run.out);
  const auto field = [&](const std::string& name, const std::string& filter) {
    const std::string query = ".functions[] | select(.name == \"" + name + "\") | " + filter;
    return folder.run({"jq", "-j", query, "report.json"}).out;
  };
  EXPECT_EQ(field("off_by_one_ulp", ".verdict, .mismatch.argument"), "differentx") << run;
  EXPECT_EQ(field("wrong_result", ".mismatch | (.original | tonumber) - (.port | tonumber)"), "1");
  EXPECT_EQ(field("wrong_bit_field", ".mismatch.element"), "the result.value[0]");
  EXPECT_EQ(field("beyond_tolerance", ".verdict"), "different");
  EXPECT_EQ(field("beside_tolerance", ".mismatch.element"), "exact[0]");
  EXPECT_EQ(field("loses_a_term", ".verdict"), "different");
  EXPECT_THAT(field("port_crashes", ".verdict, .message"), StartsWith("differentthe port "));
  EXPECT_THAT(field("port_hangs", ".verdict, .message"), StartsWith("differentthe port hangs"));
  EXPECT_THAT(field("port_does_not_compile", ".message"), HasSubstr("undeclared"));
  EXPECT_EQ(field("untouched", ".verdict"), "passed");
}

TEST(Verify, NamesMembersWithoutTheirWrappers) {
  const Outcome run = Workspace().tool(verify_command(
      "nested_vectors.cpp", {"--arg", "always_crashes:rows.M_finish_=3", "--arg",
                             "always_crashes:rows.M_start_.base.M_impl_.M_finish_=7"}));
  EXPECT_THAT(report_of(run, "double_rows"), StartsWith("passed"));
  EXPECT_THAT(report_of(run, "always_crashes"),
              ContainsRegex("^unverified.* --arg rows.M_end_of_storage_=VALUE.*"
                            " rows.M_start_.M_finish_=7,.* rows.M_finish_=3,"));
}

TEST(Verify, ExplainsBadOptions) {
  const Workspace folder;
  const std::string source = "void f(float* x, unsigned char count) { x[0] = count; }\n";
  folder.write("f.c", source);
  const std::pair<std::vector<std::string>, std::string> cases[] = {
      {{"verify", "--arg", "cont=1"}, "did you mean 'count'"},
      {{"verify", "--arg", "g:count=1"}, "no chosen function named 'g'"},
      {{"verify", "--arg", "count=256"}, "with no such value"},
      {{"verify", "--arg", "count=1.5"}, "with no such value"},
      {{"verify", "--arg", "count=@f.c"}, "is not a buffer"},
      {{"verify", "--arg", "x=one"}, "expected a number"},
      {{"verify", "--arg", "x=2..1"}, "a range goes from"},
      {{"verify", "--arg", "x=@missing"}, "missing"},
      {{"verify", "--seed", "x"}, "--seed takes"},
      {{"verify", "--emit", "f.c"}, "which is an input"},
      {{"tune", "--backend", "emulator"}, "tune needs a GPU"},
  };
  for (auto [command, complaint] : cases) {
    command.insert(command.end(), {"f.c", "--function", "f"});
    const Outcome run = folder.tool(command);
    EXPECT_EQ(run.status, 2) << run;
    EXPECT_THAT(run.err, HasSubstr(complaint));
  }
  EXPECT_EQ(folder.read("f.c"), source);
}

TEST(Verify, KeepsAnEarlierProgramIfAFunctionIsRefused) {
  const Workspace folder;
  folder.write("program.cu", "earlier");
  EXPECT_EQ(folder.tool(verify_command("faults.c", {"--emit", "program.cu"})).status, 1);
  EXPECT_EQ(folder.read("program.cu"), "earlier");
}

}  // namespace
}  // namespace avx2cuda::test
