// Constants that the program computes before `main`, or at their first use.
#include <immintrin.h>

#include <cstdlib>

static const __m256 kTwo = _mm256_set1_ps(2);
// No chosen function needs this, so it must not run.
static const int kUnrelated = (std::abort(), 1);
static const __m256 kSix = _mm256_mul_ps(kTwo, _mm256_set1_ps(3));
static const __m256 kThird = _mm256_rcp_ps(_mm256_set1_ps(3));
static const __m256 kSteps[] = {_mm256_set1_ps(5), _mm256_add_ps(kSix, kTwo)};
inline const __m256 kInline = _mm256_set1_ps(7);

struct Line {
  Line(float a, float b) : slope(_mm256_set1_ps(a)), offset(_mm256_set1_ps(b)) {}
  __m256 slope, offset;
};
static const Line kLine(3, 4);

template <int N>
struct Splat {
  static const __m256 kValue;
};
template <int N>
const __m256 Splat<N>::kValue = _mm256_set1_ps(N);

static void scale(float* x, __m256 k) { _mm256_storeu_ps(x, _mm256_mul_ps(_mm256_loadu_ps(x), k)); }

void plain(float* x) { scale(x, kTwo); }
void chained(float* x) { scale(x, kSix); }
void in_table(float* x, bool second) { scale(x, kSteps[second]); }
void inline_variable(float* x) { scale(x, kInline); }
void constructed(float* x) { scale(x, _mm256_add_ps(kLine.slope, kLine.offset)); }
void of_template(float* x) { scale(x, Splat<9>::kValue); }
void estimated(float* x) { scale(x, kThird); }

void local(float* x) {
  static const __m256 kTwelve = _mm256_add_ps(kSix, kSix);
  scale(x, kTwelve);
}
