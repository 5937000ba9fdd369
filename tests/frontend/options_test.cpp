// What `--function`, `--extent`, `--batch`, `--parallel` and pragmas mean to the front end.
#include "frontend/lowered.h"

namespace avx2cuda::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kManyFunctions = R"(
#include <xmmintrin.h>
static void helper(float* p) { _mm_storeu_ps(p, _mm_setzero_ps()); }
inline void shared(float* p) { helper(p); }
void clear(float* p) { helper(p); }
int plain(int x) { return x; }
namespace dsp {
enum class Mode { Fast, Exact };
void clear(float* p, int) { shared(p); }
template <int N, Mode M = Mode::Fast> void fill(float* p) { helper(p + N); }
template void fill<1>(float*);
template <class T> struct Bank {
  void run(T* p) { helper(p); }
  float operator*(float x) const { return x; }
};
}
int main() { float p[8]; dsp::fill<2>(p); return dsp::Bank<float>() * 2; }
)";

class Selection : public FrontendTest {
 public:
  std::vector<std::string> chosen(const std::vector<std::string>& patterns,
                                  const std::string& path = "many.cpp") {
    folder.write(path, kManyFunctions);
    const frontend::Result result = lower(request_for(path, patterns));
    std::vector<std::string> names;
    if (!error.empty()) return names;
    for (const ir::Entry& entry : result.program->entries) {
      names.push_back(entry.source_name + (entry.function != nullptr ? "" : " refused"));
    }
    matches = result.matches;
    return names;
  }

  frontend::Matches matches;
};

TEST_F(Selection, DefaultIsWhatIsExportedAndReachesAnIntrinsic) {
  EXPECT_THAT(chosen({}), ElementsAre("clear", "dsp::clear", "dsp::fill<1, dsp::Mode::Fast>"));
}

TEST_F(Selection, DefaultInAHeaderHasStaticAndInlineFunctionsToo) {
  EXPECT_THAT(chosen({}, "many.h"), testing::IsSupersetOf({"helper", "shared", "clear"}));
}

TEST_F(Selection, NamesArePlainQualifiedOrWild) {
  EXPECT_THAT(chosen({"clear"}), ElementsAre("clear", "dsp::clear"));
  EXPECT_THAT(chosen({"::clear", "plain", "he*r"}), ElementsAre("clear", "plain", "helper"));
  EXPECT_THAT(chosen({"dsp::c*", "operator*"}),
              ElementsAre("dsp::clear", "dsp::Bank<float>::operator*"));
}

TEST_F(Selection, TemplatesAreInstantiatedOnRequest) {
  EXPECT_THAT(
      chosen({"fill<2*2, Mode::Exact>", "dsp::fill<2>", "run", "dsp::Bank<const int>::operator*"}),
      ElementsAre("dsp::fill<4, dsp::Mode::Exact>", "dsp::fill<2, dsp::Mode::Fast>",
                  "dsp::Bank<float>::run", "dsp::Bank<const int>::operator*"));
  EXPECT_THAT(chosen({"fill<float>"}), ElementsAre("dsp::fill refused"));
  EXPECT_THAT(chosen({"fill<nonsense>"}), IsEmpty());
  EXPECT_THAT(error, HasSubstr("undeclared identifier 'nonsense'"));
}

TEST_F(Selection, AMissLeavesNamesToSuggest) {
  EXPECT_THAT(chosen({"claer", "plain", "_mm_add_ps"}), ElementsAre("plain"));
  EXPECT_THAT(matches.function_patterns, ElementsAre(false, true, false));
  EXPECT_THAT(matches.defined_functions, testing::Contains("dsp::clear"));
}

class Sizes : public FrontendTest {
 public:
  frontend::Result with_extents(const std::vector<frontend::ParameterOption>& extents) {
    folder.write("rows.c",
                 "#define ROW 16\n"
                 "int count(void);\n"
                 "void f(float* in, int n, float scale) { in[0] = n * scale; }\n"
                 "void g(float* in, int n) { in[0] = n; }\n");
    frontend::Request request = request_for("rows.c", {"f", "g"});
    request.extents = extents;
    request.batch_strides = {{"g", "in", "ROW * sizeof(short)"}};
    return lower(request);
  }
};

TEST_F(Sizes, AreExpressionsOfTheArgumentsAndTheSourcesMacros) {
  const frontend::Result result =
      with_extents({{"g", "in", "7"}, {"", "in", "n * ROW"}, {"", "n", "1"}});
  ASSERT_EQ(error, "");
  EXPECT_THAT(result.matches.extents, ElementsAre(true, true, false));
  const ir::Entry& f = result.program->entries.at(0);
  const ir::Expr& product = *f.extents.at(0).elements;
  EXPECT_EQ(product.op, ir::Op::Mul);
  EXPECT_EQ(product.operands.at(0)->operands.at(0)->variable, f.function->parameters[1]);
  EXPECT_EQ(product.operands.at(1)->bits, 16U);
  EXPECT_FALSE(f.is_batched);
  const ir::Entry& g = result.program->entries.at(1);
  EXPECT_EQ(g.extents.at(0).elements->bits, 7U);
  EXPECT_EQ(g.batch_strides.at(g.function->parameters[0])->bits, 32U);
  EXPECT_TRUE(g.is_batched);
}

TEST_F(Sizes, BadOnesAreErrorsThatNameTheCause) {
  const std::pair<const char*, const char*> cases[] = {{"m + 1", "undeclared identifier 'm'"},
                                                       {"n +", "expected expression"},
                                                       {"n; 2", "not one expression"},
                                                       {"({", "expected"},
                                                       {"", "expected expression"},
                                                       {"(n", "expected ')'"},
                                                       {"n * scale", "not an integer"},
                                                       {"n++", "only operators"},
                                                       {"count()", "only operators"}};
  for (const auto& [expression, cause] : cases) {
    with_extents({{"f", "in", expression}});
    EXPECT_THAT(error, testing::AllOf(HasSubstr("--extent in="), HasSubstr(cause))) << expression;
  }
}

TEST_F(Sizes, OfABatchCannotLieInMemory) {
  folder.write("rows.c", "void f(float* in, int* n) { in[0] = *n; }");
  frontend::Request request = request_for("rows.c", {"f"});
  request.batch_strides = {{"", "in", "n[0]"}};
  lower(request);
  EXPECT_THAT(error, HasSubstr("only operators"));
}

using Promises = FrontendTest;

std::string describe(const ir::ParallelPromise& promise) {
  if (!promise.given) return "none";
  std::string text = "collapse " + std::to_string(promise.collapse);
  for (const ir::Variable* variable : promise.reductions) text += " reduces " + variable->name;
  for (const ir::Variable* variable : promise.privates) text += " owns " + variable->name;
  return text;
}

TEST_F(Promises, AreKeptOnlyWhereThePlanCanHonourThem) {
  folder.write("loops.c", R"(#include <omp.h>
    #define PARALLEL _Pragma("avx2cuda parallel")
    static int slot(void) { return omp_get_thread_num(); }
    void f(int* p, int n) {
      int sum = 0, t;
      for (int i = 0; i < n; ++i) p[p[i]] = 0;
      for (int i = 0; i < n; ++i) p[p[i]] = 0;
      #ifdef _OPENMP
      #pragma omp parallel for schedule(static, 4) collapse(2) \
          reduction(+ : sum) private(t)
      #endif
      for (int i = 0; i < n; ++i)
        for (int j = 0; j < n; ++j) sum += t = p[j];
      PARALLEL for (int i = 0; i < n; ++i) p[p[i]] = sum;
      #pragma omp simd
      for (int i = 0; i < n; ++i) p[i] = p[i + 8];
      #pragma omp parallel for reduction(+ : p[:4])
      for (int i = 0; i < n; ++i) ++p[i % 4];
      #pragma omp parallel for
      for (int i = 0; i < n; ++i) p[slot()] += i;
      #pragma omp parallel for
      for (int i = 0; i < n; ++i) {
        #pragma omp atomic
        *p += i;
      }
      #pragma omp parallel for if (n > 64)
      for (int i = 0; i < n; ++i) p[p[i]] = 0;
    })");
  frontend::Request request = request_for("loops.c", {"f"});
  request.compiler_flags = {"-fopenmp"};
  request.parallel_loops = {{"loops.c", 7}, {"loops.c", 5}, {"oops.c", 6}};
  const frontend::Result result = lower(request);
  ASSERT_EQ(error, "");
  EXPECT_THAT(result.matches.parallel_loops, ElementsAre(true, false, false));
  std::vector<std::string> promises;
  for (const ir::Stmt* stmt : result.program->entries.at(0).function->body->children) {
    if (stmt->is_loop()) promises.push_back(describe(stmt->promise));
  }
  EXPECT_THAT(promises, ElementsAre("none", "collapse 1", "collapse 2 reduces sum owns t",
                                    "collapse 1", "none", "none", "none", "none", "none"));
}

}  // namespace
}  // namespace avx2cuda::test
