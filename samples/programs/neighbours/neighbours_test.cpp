#include "neighbours.h"

#include "kmeans_cuda.h"
#include "program_test.h"
#include "search_cuda.h"

namespace avx2cuda::test {
namespace {

constexpr std::size_t kCount = 300;
constexpr std::size_t kDim = 19;

TEST(Neighbours, SearchFindsTheSamePoints) {
  constexpr std::size_t kQueries = 5;
  constexpr std::size_t kBest = 7;
  const Floats data = random_floats((kCount + kQueries) * kDim, 1);
  const neighbours::Points points{data.data(), kCount, kDim};
  const neighbours::Points queries{points[kCount], kQueries, kDim};
  std::vector distances(2, Floats(kQueries * kBest));
  std::vector labels(2, std::vector<std::int64_t>(kQueries * kBest));
  search(points, queries, kBest, distances[0].data(), labels[0].data());
  search_cuda(points, queries, kBest, distances[1].data(), labels[1].data());
  EXPECT_EQ(distances[1], distances[0]);
  EXPECT_EQ(labels[1], labels[0]);
  EXPECT_THROW(search_cuda(points, queries, 0, nullptr, nullptr), std::invalid_argument);
}

TEST(Neighbours, KmeansMovesTheCentresAlike) {
  constexpr std::size_t kCentres = 6;
  const Floats data = random_floats(kCount * kDim, 1);
  const neighbours::Points points{data.data(), kCount, kDim};
  Floats wanted = random_floats(kCentres * kDim, 2);
  Floats found = wanted;
  EXPECT_EQ(kmeans_step_cuda(points, found.data(), kCentres),
            kmeans_step(points, wanted.data(), kCentres));
  EXPECT_EQ(found, wanted);
  EXPECT_THAT(last_trace_line(), testing::HasSubstr(R"("fallbacks": [])"));
  EXPECT_GE(traced("max_groups"), kCount);
}

}  // namespace
}  // namespace avx2cuda::test
