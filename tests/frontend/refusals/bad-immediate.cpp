#include <emmintrin.h>

template <int Order>
__m128 shuffled(__m128 v) {
  return _mm_shuffle_ps(v, v, Order);  // error: bad-immediate is 256, but must be from 0 to 255
}

void check_immediates(float* p, int order) {
  __m128 v = _mm_loadu_ps(p);
  v = _mm_shuffle_ps(v, v, order);  // error: bad-immediate not a compile-time constant
  _mm_storeu_ps(p, shuffled<256>(v));
}

constexpr int reversed() { return _MM_SHUFFLE(0, 1, 2, 3); }

void check_constants_port(__m128i* p, int count) {
  const int kBytes = 4;
  *p = _mm_slli_epi32(_mm_srli_si128(_mm_shuffle_epi32(*p, reversed()), 2 * kBytes), count);
}
