#include "sgemm.h"

#include "program_test.h"
#include "sgemm_cuda.h"

namespace avx2cuda::test {
namespace {

void compare(int m, int n, int k, float beta) {
  const Floats a = random_floats(std::size_t{1} * m * k, 1);
  const Floats b = random_floats(std::size_t{1} * k * n, 2);
  Floats wanted = random_floats(std::size_t{1} * m * n, 3);
  Floats found = wanted;
  EXPECT_EQ(sgemm(m, n, k, 0.5F, a.data(), k, b.data(), n, beta, wanted.data(), n), 0);
  EXPECT_EQ(sgemm_cuda(m, n, k, 0.5F, a.data(), k, b.data(), n, beta, found.data(), n), 0);
  EXPECT_TRUE(found == wanted);
  EXPECT_THAT(last_trace_line(), testing::HasSubstr(R"("fallbacks": [])"));
}

TEST(Sgemm, SeveralPanelsDeep) { compare(13, 35, 300, 2); }

TEST(Sgemm, BlocksOfRowsHavePanelsOfTheirOwn) {
  compare(1000, 19, 5, 0);
  EXPECT_LT(traced("launches"), 1000 / 144 * 2) << last_trace_line();
}

}  // namespace
}  // namespace avx2cuda::test
