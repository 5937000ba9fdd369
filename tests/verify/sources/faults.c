/* Functions, promises and extents that verify must not pass. */
#include <immintrin.h>
#include <stdint.h>

void running_sum(int* x, int n) {
#pragma avx2cuda parallel
  for (int i = 4; i < n - 3; i += 4) {
    const __m128i before = _mm_loadu_si128((const __m128i*)(x + i - 4));
    _mm_storeu_si128((__m128i*)(x + i), _mm_add_epi32(before, _mm_set1_epi32(1)));
  }
}

void histogram(const uint8_t* pixels, int* counts, int n) {
#pragma avx2cuda parallel
  for (int i = 0; i < n; ++i) counts[_mm_popcnt_u32(pixels[i])] += 1;
}

static inline void look_up(const float* table, const int* keys, float* out, int n) {
  for (int i = 0; i + 8 <= n; i += 8) {
    const __m256i key = _mm256_loadu_si256((const __m256i*)(keys + i));
    _mm256_storeu_ps(out + i, _mm256_i32gather_ps(table, key & _mm256_set1_epi32(255), 4));
  }
}

void short_table(const float* table, const int* keys, float* out, int n) {
  look_up(table, keys, out, n);
}

void short_by_one(const float* table, const int* keys, float* out, int n) {
  look_up(table, keys, out, n);
}

void whole_table(const float* table, const int* keys, float* out, int n) {
  look_up(table, keys, out, n);
}

void always_crashes(int* x, int n) { x[0] = _mm_popcnt_u32(x[0]) / (n - n); }

void never_returns(int* x) {
  while (_mm_popcnt_u32(x[0]) < 33) x[1] = 1;
}

__attribute__((weak)) int calls_outside(int x) { return x; }
void refused(int* x) { x[0] = calls_outside(_mm_popcnt_u32(x[0])); }

int has_no_source(int x);
void asks_the_host(int* x) { x[0] = has_no_source(_mm_popcnt_u32(x[0])); }
