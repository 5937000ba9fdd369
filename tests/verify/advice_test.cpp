// What the reports conclude from timings.
#include <gmock/gmock.h>

#include "verify/outcome.h"

namespace avx2cuda::detail::verify {
namespace {

using testing::HasSubstr;

TEST(Advice, APortPaysFromTheSizeAfterWhichItAlwaysWins) {
  const Program program{false, true, nullptr, {}, {}, {}};
  const Subject subject{"f", "f.c", 1, ""};
  Outcome outcome;
  for (const double device : {9, 11, 9, 8}) {
    const std::string sizes = "n=" + std::to_string(outcome.timings.size());
    outcome.timings.push_back({sizes, 4, 4, 10, device, 20, 1, {}});
  }
  EXPECT_THAT(text_report(program, subject, outcome),
              HasSubstr("the port pays from n=2; with transfers it does not pay up to n=3"));
  EXPECT_THAT(json_report(program, subject, outcome),
              HasSubstr(R"("pays_on_device_from": "n=2", "pays_with_transfers_from": null)"));
}

TEST(Advice, AutoIsKeptUnlessAWidthIsClearlyFaster) {
  const Program program{true, true, nullptr, {}, {}, {}};
  const Subject subject{
      "f", "f.c", 1, "", Verdict::Passed, "", {{0, 2, nullptr}, {8, 8, nullptr}, {2, 2, nullptr}}};
  const auto report = [&](const std::vector<double>& widths) {
    Outcome outcome;
    outcome.timings.push_back({"n=8", 4, 4, 0, widths[0], 0, 1, widths});
    return text_report(program, subject, outcome);
  };
  EXPECT_THAT(report({100, 120, 99}), HasSubstr("keep: --lanes auto"));
  EXPECT_THAT(report({100, 90, 99}), HasSubstr("keep: --lanes 8"));
}

}  // namespace
}  // namespace avx2cuda::detail::verify
