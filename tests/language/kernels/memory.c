// Vectors whose bytes the program can see, and memory that the lanes of a group share.
#include <immintrin.h>
#include <stdint.h>
#include <string.h>

void with_vector_pointers(const uint8_t* from, uint8_t* to, int k) {
  const __m256i* in = (const __m256i*)from + k;
  __m256i* out = (__m256i*)to;
  *out++ = _mm256_add_epi8(*in, in[1]);
  out[0] = in[2];
  out[1] ^= out[-1];
  *(__m128i_u*)(to + 129 + k) = *(const __m128i_u*)(from + 3);
  to[200] = (const uint8_t*)(in + 2) - from + sizeof(__m256) + sizeof *in / sizeof(__m128i);
}

static uint64_t first_bits(const __m128i* anywhere) {
  return *(const uint64_t*)anywhere + _mm_extract_epi32(_mm_loadu_si128(anywhere), 3);
}

void with_misaligned_vector_pointers(const uint8_t* from, uint64_t* to, int k) {
  to[0] = first_bits((const __m128i*)(from + k));
}

union Lanes {
  __m256 whole;
  __m128 halves[2];
  float parts[8];
  uint32_t bits[8];
};

void with_unions(const float* x, float* y, int k) {
  union Lanes u = {_mm256_loadu_ps(x)};
  u.parts[k] = u.parts[7 - k] * 2;
  u.bits[2] ^= 0x80000000;
  u.halves[0] = _mm_add_ps(u.halves[0], u.halves[1]);
  _mm256_storeu_ps(y, u.whole);
  union Lanes* shared = (union Lanes*)y;
  shared[1] = u;
  shared[1].whole = _mm256_mul_ps(shared[1].whole, u.whole);
  y[20] = shared[1].parts[k];
}

void with_vector_arrays(const float* x, float* y, int k) {
  __m256 rows[2][4];
  memset(rows, 0, sizeof rows);
  for (int i = 0; i < 7; ++i) rows[i / 4][i % 4] = _mm256_loadu_ps(x + 8 * i);
  __m256* row = &rows[k / 4][0];
  row[k % 4] = _mm256_add_ps(row[k % 4], rows[0][1]);
  _mm256_storeu_ps(y, rows[k / 4][k % 4]);
  __m256 seen[2] = {rows[0][0], *row};
  y[8] = ((const float*)&seen[0])[k + 5];
}

typedef struct {
  int count;
  __m256 sum;
  __m128i tags[2];
  float last;
} State;

static State advance(State state, __m256 v) {
  state.sum = _mm256_add_ps(state.sum, v);
  state.tags[state.count++ & 1] = _mm_cvtps_epi32(_mm256_extractf128_ps(v, 1));
  state.last = v[7];
  return state;
}

static void rescale(State* state, float by) { state->sum *= by; }

void with_struct_members(const float* x, float* y, int k) {
  State* stored = (State*)y;
  State state = advance((State){.count = k}, _mm256_loadu_ps(x));
  rescale(&state, x[9]);
  rescale(stored, x[10]);
  stored->count = k;
  const State next = advance(*stored, state.sum);
  stored[1].sum = next.sum;
  stored[1].tags[0] = _mm_add_epi32(next.tags[k & 1], state.tags[k & 1]);
  stored[1].last = next.last + state.count;
}

static void split(__m256 v, __m256* low, __m256* high, int* negatives) {
  *low = _mm256_unpacklo_ps(v, v);
  *high = _mm256_unpackhi_ps(v, v);
  *negatives += _mm_popcnt_u32(_mm256_movemask_ps(v));
}

void with_out_parameters(const float* x, float* y, int* counts, int k) {
  __m256 a, b;
  int negatives = 0;
  split(_mm256_loadu_ps(x), &a, &b, &negatives);
  split(_mm256_sub_ps(a, b), (__m256*)y, &b, counts);
  // Either a local variable or the caller's memory.
  __m256 c = b;
  int* target = k % 2 ? &negatives : counts + 1;
  split(a, k > 2 ? &c : (__m256*)y + 1, &a, target);
  _mm256_storeu_ps(y + 16, _mm256_add_ps(a, c));
  counts[2] = negatives;
}

void with_memcpy(const uint8_t* from, uint8_t* to, int k) {
  __m256i v;
  memcpy(&v, from + k, sizeof v);
  __m256 same;
  memcpy(&same, &v, sizeof v);
  memcpy(to + 1, &same, sizeof same);
  __m256i tail = _mm256_setzero_si256();
  memcpy(&tail, from, 3 * k);
  memcpy(to + 40, &tail, 27);
  uint32_t word;
  memcpy(&word, from + 5, sizeof word);
  memset(to + 70 + k, word, 13);
  memset(to + 100, k, 9 * k);
  memcpy(to + 200, from + k, 150);
  memmove(to + 400 + k, to + 403, 140);
  to[600] = (memcmp(from, from + k, 9) < 0) + 2 * (memcmp(to + 200, from + k, 150) == 0);
}

void with_stack_arrays(const float* x, float* y, int k) {
  _Alignas(32) float parts[16];
  _mm256_store_ps(parts, _mm256_loadu_ps(x));
  _mm256_store_ps(parts + 8, _mm256_loadu_ps(x + 20));
  y[0] = parts[k] + parts[15];
  parts[k + 1] = x[50];
  _mm256_storeu_ps(y + 8, _mm256_loadu_ps(parts + k));
  int16_t squares[200];
  for (int i = 0; i < 200; ++i) squares[i] = i * i - k;
  _mm256_storeu_ps(y + 16, _mm256_cvtepi32_ps(_mm256_cvtepi16_epi32(
                               _mm_loadu_si128((const __m128i*)(squares + 25 * k)))));
}

void with_stores_read_back(float* y, int k) {
  _mm256_storeu_ps(y + 1, _mm256_loadu_ps(y));
  y[k] += y[8];
  y[k + 1] *= y[k];
  _mm256_storeu_ps(y + 4, _mm256_mul_ps(_mm256_loadu_ps(y), _mm256_set1_ps(y[11])));
  y[0] = y[1] = y[11]--;
}

void with_punned_vectors(const float* x, float* y, int k) {
  __m256 v = _mm256_loadu_ps(x);
  ((float*)&v)[k] += ((float*)&v)[7];
  ((uint8_t*)&v)[4 * k + 1] = 77;
  y[8] = *(float*)&v + ((int16_t*)&v)[k];
  _mm256_storeu_si256((__m256i*)y, _mm256_add_epi32(*(__m256i*)&v, _mm256_set1_epi32(1)));
  __m256 seen = v;
  float* inside = &((float*)&seen)[2];
  inside[1] = x[9];
  _mm256_storeu_ps(y + 16, seen);
}

typedef int32_t Ints __attribute__((vector_size(32)));
typedef uint8_t Bytes __attribute__((vector_size(16)));
typedef int16_t Shorts __attribute__((vector_size(32)));

void with_float_operators(const float* x, float* y, double* wide, int k) {
  __m256 a = _mm256_loadu_ps(x);
  const __m256 b = {x[9], 2, 3, x[k], 5, 6, 7, 8};
  a[k] = a[7 - k] + 1;
  a[3]++;
  a = -(a * b + 2.0f) / b;
  a -= __builtin_shufflevector(a, b, 7, 8, 1, 15, 4, 4, 10, 0);
  _mm256_storeu_ps(y, (__m256)((Ints)a & (a < b)));
  _mm256_storeu_ps(y + 8, __builtin_convertvector(__builtin_convertvector(a, Ints), __m256));
  const __m256d doubles = __builtin_convertvector(_mm256_castps256_ps128(a), __m256d);
  _mm256_storeu_pd(
      wide, doubles * doubles[k % 4] + __builtin_shufflevector(doubles, doubles, 3, 0, 5, 5));
}

void with_integer_operators(const uint8_t* from, uint8_t* to, int k) {
  const Ints a = *(const Ints*)from;
  Bytes b = *(const Bytes*)(from + 32);
  ((Ints*)to)[0] = (a >> k) / (k + 3) + a % ((a & 15) + 1) + (~a >= (a ^ 5));
  b = b * b + (b >> 2) - (Bytes)(b > 100) + b / (b >> 4 | 1);
  b[k] <<= 1;
  *(Bytes*)(to + 32) =
      __builtin_shufflevector(b, b, 15, 1, 2, 30, 4, 5, 6, 7, 0, 0, 0, 9, 8, 17, 3, 2);
  ((Shorts*)to)[2] = __builtin_convertvector(b, Shorts) << 3;
  ((__m256i*)to)[3] = ((__m256i)a >> 33) - ((__m256i)a < 0);
}
