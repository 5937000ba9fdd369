// The rules of `--lanes auto`, as docs/performance.md lists them.
#include <gmock/gmock.h>

#include <string>

#include "support/workspace.h"

namespace avx2cuda::test {
namespace {

using testing::HasSubstr;

// What `scan` says of a loop over i with this body.
std::string choice_for(const std::string& body) {
  const Workspace workspace;
  workspace.write("loop.c", R"(#include <immintrin.h>
#define LOAD(i) _mm256_loadu_ps(in + (i))
#define STORE(i, v) _mm256_storeu_ps(out + (i), v)
#define TWICE(v) v = _mm256_mul_ps(v, v); v = _mm256_add_ps(v, v);
#define MUCH(v) TWICE(v) TWICE(v) TWICE(v) TWICE(v) TWICE(v) TWICE(v) TWICE(v) TWICE(v)
void loop(const float* in, float* out, long n, long width) {
  for (long i = 0; i < n; ++i) {)" +
                                body + "}\n}\n");
  const Outcome outcome = workspace.tool({"scan", "loop.c"});
  EXPECT_EQ(outcome.status, 0) << outcome;
  return outcome.out;
}

TEST(AutoLanes, NarrowVectorsGetOne) {
  EXPECT_THAT(choice_for("_mm_storeu_ps(out + 4 * i, _mm_loadu_ps(in + 4 * i));"),
              HasSubstr("1 lane (nothing is wider"));
}

TEST(AutoLanes, AnInnerLoopInRegistersGetsOne) {
  EXPECT_THAT(choice_for("__m256 v = LOAD(8 * i);"
                         "for (long k = 0; k < width; ++k) { TWICE(v) } STORE(8 * i, v);"),
              HasSubstr("1 lane (an inner loop"));
}

TEST(AutoLanes, UnpackingThroughLocalMemoryGetsOne) {
  EXPECT_THAT(choice_for("float t[8]; _mm256_storeu_ps(t, LOAD(8 * i)); out[i] = t[1] + t[6];"),
              HasSubstr("1 lane (it takes vectors apart"));
}

TEST(AutoLanes, HeavyArithmeticGetsOneOnlyIfIterationsAreAdjacent) {
  EXPECT_THAT(choice_for("__m256 v = LOAD(8 * i); MUCH(v) MUCH(v) STORE(8 * i, v);"),
              HasSubstr("1 lane (arithmetic outweighs"));
  EXPECT_THAT(choice_for("__m256 v = LOAD(64 * i); MUCH(v) MUCH(v) STORE(64 * i, v);"),
              HasSubstr("2 lanes (much arithmetic"));
}

TEST(AutoLanes, MapsOfOneOrTwoVectorsGetTwo) {
  EXPECT_THAT(choice_for("STORE(8 * i, LOAD(8 * i));"), HasSubstr("2 lanes (neighbouring"));
  EXPECT_THAT(choice_for("STORE(8 * i, _mm256_add_ps(LOAD(16 * i), LOAD(16 * i + 8)));"),
              HasSubstr("2 lanes (neighbouring"));
}

TEST(AutoLanes, FourVectorsApartGetTwoIfThereIsSomeArithmetic) {
  EXPECT_THAT(choice_for("__m256 v = LOAD(32 * i); TWICE(v) TWICE(v) STORE(8 * i, v);"),
              HasSubstr("2 lanes (much arithmetic"));
  EXPECT_THAT(choice_for("STORE(8 * i, LOAD(32 * i));"), HasSubstr("8 lanes"));
}

TEST(AutoLanes, SkewedStoresGetFour) {
  EXPECT_THAT(choice_for("STORE(8 * i + 1, LOAD(8 * i));"), HasSubstr("4 lanes (its stores"));
}

TEST(AutoLanes, DistantIterationsGetEight) {
  EXPECT_THAT(choice_for("STORE(8 * i, LOAD(64 * i));"), HasSubstr("8 lanes (iterations lie far"));
  EXPECT_THAT(choice_for("__m256 v = _mm256_setzero_ps();"
                         "for (long k = 0; k < width; k += 8)"
                         "  v = _mm256_div_ps(LOAD(i * width + k), v);"
                         "STORE(8 * i, v);"),
              HasSubstr("8 lanes (each iteration streams"));
}

}  // namespace
}  // namespace avx2cuda::test
