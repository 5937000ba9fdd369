// What `scan` says of the forms for blocks, and how a tuning file changes them.
#include "driver/driver_test.h"

namespace avx2cuda::test {
namespace {

constexpr const char* kProduct = R"(void product(const int* a, const int* b, unsigned* c, int n) {
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) {
      unsigned sum = 0;
      for (int k = 0; k < n; ++k) sum = sum * 3 + (a[i * n + k] ^ b[k * n + j]);
      c[i * n + j] = sum;
    }
  }
}
)";

class Tuning : public DriverTest {
 protected:
  Tuning() { write("p.c", kProduct); }

  [[nodiscard]] Outcome with(const std::string& choice,
                             std::vector<std::string> command = {"scan"}) const {
    write("p.tuning", "avx2cuda tuning 1\nproduct(const int*, const int*, unsigned int*, int): " +
                          choice + "\n");
    command.insert(command.end(), {"p.c", "--function", "product", "--tuning", "p.tuning"});
    return tool(command);
  }
};

constexpr const char* kOddTiles =
    "tiles lanes=2 levels=4x3,8/2 loops=3x2 run=2 buffers=3 stores=staged";

TEST_F(Tuning, ScanSaysWhatTheModelChose) {
  EXPECT_THAT(
      tool({"scan", "p.c", "--function", "product"}).out,
      testing::ContainsRegex("runs in tiles of [0-9]+ by [0-9]+ iterations.*shared memory"));
  EXPECT_THAT(tool({"scan", "p.c", "--function", "product", "--format", "json"}).out,
              HasSubstr(R"("form": "tiles lanes=)"));
}

TEST_F(Tuning, ScanNamesFusedLoops) {
  write("f.c",
        "void f(float* p, int n) {\nfor (int i = 0; i < n; ++i) p[i] += 1;\nfor (int i = 0; i < n; "
        "++i) p[i] *= 2;\n}\n");
  EXPECT_THAT(tool({"scan", "f.c", "--function", "f"}).out,
              AllOf(HasSubstr("fused with line 3"), HasSubstr("fused with line 2")));
}

TEST_F(Tuning, ChoosesWidthsAndForms) {
  EXPECT_THAT(with("lanes 4").out, HasSubstr("parallel, 4 lanes"));
  EXPECT_THAT(with("kernel 0 plain").out, Not(HasSubstr("tiles")));
  EXPECT_THAT(with(std::string("kernel 0 ") + kOddTiles).out,
              HasSubstr("tiles of 12 by 16 iterations, 6 for each group of 2 lanes"));
}

TEST_F(Tuning, KeepsTheBits) {
  const Outcome run = with(std::string("kernel 0 ") + kOddTiles,
                           {"verify", "--backend", "emulator", "--arg", "n=19"});
  EXPECT_THAT(run, succeeds());
  EXPECT_THAT(run.err, Not(HasSubstr("stale")));
  EXPECT_THAT(run.out, HasSubstr("bit-exact"));
}

TEST_F(Tuning, IsAnInputOfTheBuild) {
  EXPECT_THAT(with("lanes auto", {"translate", "-o", "out", "--depfile", "p.d"}), succeeds());
  EXPECT_THAT(read("p.d"), HasSubstr("p.tuning"));
}

TEST_F(Tuning, WarnsOfAFormThatNoLongerFits) {
  for (const char* choice :
       {"kernel 9 plain", "kernel 0 rows steps=8",
        "kernel 0 tiles lanes=1 levels=32x1 run=1 buffers=2 stores=direct",
        "kernel 0 tiles lanes=3 levels=0x1,-4x1 loops=1x1 run=0 buffers=9 stores=direct"}) {
    EXPECT_THAT(with(choice).out, AllOf(HasSubstr("[stale-tuning]"), HasSubstr("runs in tiles")))
        << choice;
  }
}

TEST_F(Tuning, TakesAFileAsEditorsSaveIt) {
  write("p.tuning",
        "\xef\xbb\xbf"
        "avx2cuda tuning 1\r\n\r\n# mine\r\nother(int): lanes 8\r\n"
        "product(const int*, const int*, unsigned int*, int): lanes 4 ");
  EXPECT_THAT(tool({"scan", "p.c", "--function", "product", "--tuning", "p.tuning"}).out,
              HasSubstr("parallel, 4 lanes"));
}

TEST_F(Tuning, NamesWhatIsWrongWithAFile) {
  for (const char* choice : {"lanes 3", "kernel 0 tiles lanes=2", "kernel plain", ""})
    EXPECT_THAT(with(choice), fails_with(2, "p.tuning:2: expected")) << choice;
  EXPECT_THAT(tool({"scan", "p.c", "--tuning", "p.c"}), fails_with(2, "no tuning file"));
  EXPECT_THAT(tool({"scan", "p.c", "--tuning", "missing"}), fails_with(2, "missing"));
  EXPECT_THAT(with("lanes 4", {"scan", "--lanes", "2"}), fails_with(2, "give one of them"));
}

}  // namespace
}  // namespace avx2cuda::test
