// What `tune` keeps, from times that are made up.
#include "verify/tuning.h"

#include <gmock/gmock.h>

#include "support/workspace.h"

namespace avx2cuda::detail::verify {
namespace {

const Subject kTuned{.name = "f",
                     .file = "f.c",
                     .line = 1,
                     .command = "",
                     .variants = {{0, 2, nullptr},
                                  {8, 8, nullptr},
                                  {0, 2, nullptr, 1, 5, "plain"},
                                  {0, 2, nullptr, 1, 5, "rows steps=4"},
                                  {0, 2, nullptr, 3, 9, "plain"}},
                     .tuning_key = "f(int)"};

std::string after_tuning(const std::string& before, const std::vector<double>& times) {
  const test::Workspace folder;
  folder.write("t", before);
  Timing timing;
  timing.widths = times;
  store_tuning(folder.path("t"), kTuned, timing);
  EXPECT_EQ(folder.files().size(), 1U);
  return folder.read("t");
}

TEST(TuningFile, KeepsOnlyWhatIsClearlyFaster) {
  EXPECT_EQ(after_tuning("", {100, 99, 98, 200, 100}), "avx2cuda tuning 1\nf(int): lanes auto\n");
  EXPECT_EQ(after_tuning("", {100, 50, 70, 200, 100}), "avx2cuda tuning 1\nf(int): lanes 8\n");
  EXPECT_EQ(after_tuning("", {100, 99, 80, 70, 90}),
            "avx2cuda tuning 1\nf(int): kernel 1 rows steps=4\nf(int): kernel 3 plain\n");
}

TEST(TuningFile, LeavesOtherLinesAlone) {
  EXPECT_EQ(after_tuning("avx2cuda tuning 1\r\nf(int): kernel 1 plain\r\n# why\r\nf(long): lanes 1",
                         {100, 50, 99, 99, 99}),
            "avx2cuda tuning 1\n# why\nf(long): lanes 1\nf(int): lanes 8\n");
}

TEST(TuningFile, IsNeverAnotherFile) {
  EXPECT_THAT([] { after_tuning("int main() {}\n", {1, 1, 1, 1, 1}); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("will not overwrite")));
}

}  // namespace
}  // namespace avx2cuda::detail::verify
