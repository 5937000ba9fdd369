// C, where it differs from C++.
#include <assert.h>
#include <immintrin.h>
#include <stdint.h>
#include <stdlib.h>
#include <tgmath.h>

void with_void_pointers(const void* restrict from, void* restrict to) {
  const float* x = from;
  float* restrict y = to;
  _mm256_storeu_ps(y, _mm256_loadu_ps(x));
  float* later = to + 64;
  later[0] = x[9];
}

// NOLINTBEGIN(readability-identifier-naming): the names are the test.
struct class {
  float template, this;
};

static float operator(struct class new) { return new.template - new.this; }

void with_reserved_names(const float* x, float* y, int delete) {
  const struct class private = {x[0], x[1]};
  const float G = x[2], threadIdx = x[3], memory = x[4], ported = x[5], fp = x[6];
  __m256 m256 = _mm256_set1_ps(operator(private) + G * threadIdx);
  _mm256_storeu_ps(y + delete, m256);
  y[20] = memory + ported * fp;
}
// NOLINTEND(readability-identifier-naming)

typedef struct {
  int taps[4];
  float scale;
  union {
    int whole;
    float real;
  } bias;
} Filter;

static float apply(const Filter* filter, const float* x) {
  return x[filter->taps[1]] * filter->scale + x[filter->taps[3]] + filter->bias.real;
}

void with_initialisers(const float* x, float* y, int k) {
  Filter filter = {.scale = x[0], .taps = {[3] = k, [1] = 2}, .bias.real = 0.25f};
  y[0] = apply(&filter, x);
  y[1] = apply(&(Filter){.taps[1] = k, .scale = 3}, x);
  _mm256_storeu_ps(y + 8, _mm256_loadu_ps((float[8]){1, x[1], [6] = x[k]}));
  filter = (Filter){{filter.taps[3], filter.taps[1]}, .scale = filter.bias.real};
  y[2] = apply(&filter, x) + filter.taps[0];
}

void with_c_library_rules(const float* x, float* y, double* wide) {
  y[0] = abs(x[0]);  // Of an int.
  wide[0] = (sqrt)(fabs(x[1]));
  wide[1] = sqrt(fabs(x[1]));  // <tgmath.h> makes this one sqrtf.
  y[1] = floor(x[2]) + fmax(x[3], x[4]) + fmod(x[5], x[6]) + lrint(x[7]);
  y[2] = sizeof('a') + sizeof(x[0] < 0) + _Generic(x[0], float: 100, default: 200);
}

void with_complex(const float* x, float* y, int16_t* whole) {
  const float complex* in = (const float complex*)x;
  float complex* out = (float complex*)y;
  out[0] = in[0] * in[1] + conj(in[2]);
  out[1] = in[0] / in[1] - x[9] * I;
  out[2] *= in[3];
  __imag__ out[3] = creal(-in[4]) + (in[0] == in[1]);
  out[4] = (double complex)in[0] * 0.1;
  _Complex short* pairs = (_Complex short*)whole;
  pairs[0] = pairs[1] * pairs[2] + pairs[3];
}

void with_switch(const float* x, float* y, int k) {
  __m256 v = _mm256_loadu_ps(x);
  switch (k) {
    case 0:
      v = _mm256_add_ps(v, v);
    case 1:;
      const __m256 half = _mm256_set1_ps(0.5f);
      v = _mm256_mul_ps(v, half);
      break;
    case 5 ... 6:
      return;
    default:
      v = _mm256_permute2f128_ps(v, v, 1);
  }
  int rounds = 2;
  switch (k % 2) {
    do {
      case 0:
        *y++ = *x++;
      case 1:
        *y++ = -*x++;
    } while (--rounds > 0);
  }
  _mm256_storeu_ps(y, v);
}

int with_goto(const float* x, float* y, int k) {
  assert(k >= 0 && "k counts");
  __m256 v = _mm256_loadu_ps(x);
  int steps = 0;
again:
  if (_mm256_movemask_ps(_mm256_cmp_ps(v, _mm256_set1_ps(k + 20), _CMP_GT_OQ))) goto done;
  const __m256 grown = _mm256_add_ps(_mm256_mul_ps(v, v), _mm256_set1_ps(1));
  v = grown;
  ++steps;
  goto again;
done:
  _mm256_storeu_ps(y, v);
  return steps;
}

// A GPU compiler sees each comparison and the test of its signs together.
void with_branches_on_masks(const float* x, const double* wide, int* y, int k) {
  const __m256 above = _mm256_cmp_ps(_mm256_loadu_ps(x), _mm256_set1_ps(k + 3), _CMP_GT_OQ);
  y[0] = _mm256_movemask_ps(above);
  y[1] = _mm256_movemask_pd(_mm256_cmp_pd(_mm256_loadu_pd(wide), _mm256_set1_pd(k), _CMP_LT_OQ));
  y[2] = _mm256_testz_ps(above, above);
  y[3] = _mm_movemask_ps(_mm_cmpge_ps(_mm_loadu_ps(x + 8), _mm_setzero_ps()));
  const __m256i whole = _mm256_loadu_si256((const __m256i*)(y + 8));
  y[4] = _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpgt_epi32(whole, _mm256_set1_epi32(k))));
  _mm256_maskstore_epi32(y + 16, _mm256_castps_si256(above), whole);
}

static __m256 twice(__m256 v) { return _mm256_add_ps(v, v); }
static __m256 (*const kStep)(__m256) = twice;

void with_function_pointers(const float* x, float* y) {
  _mm256_storeu_ps(y, kStep((*twice)(_mm256_loadu_ps(x))));
}

void with_integer_rules(const uint32_t* x, uint64_t* y, int k) {
  const uint8_t byte = x[0];
  int8_t small = x[1];
  small += 200;
  y[0] = (uint8_t)~byte + (byte << 20) + small;
  y[1] = -k < x[2];
  y[2] = x[3] << (k + 29) | (uint64_t)x[4] >> (k + 60) << 32;
  y[3] = (int)x[5] / (k + 2) + (int)x[5] % -7 + ((int)x[6] >> k);
  y[4] = __builtin_popcount(x[7]) + __builtin_clzll(x[8] | 1) + __builtin_bswap32(x[9]);
  _Bool flag = x[10] & 256;
  flag += 2;
  y[5] = flag + (k ?: 9) + (k, -1L);
  y[6] *= 3;
  y[k + 8] = y[7]++;
}

struct Header {
  unsigned kind : 3;
  int delta : 11;
  _Bool last : 1;
  uint64_t length : 40;
};

struct __attribute__((packed)) Record {
  uint8_t tag;
  uint32_t value;
  uint16_t rest[3];
};

void with_bit_fields_and_packing(uint8_t* bytes, int k) {
  struct Header* headers = (struct Header*)bytes;
  struct Header copy = {.kind = k, .delta = headers[1].delta - 1, .length = headers[2].length};
  copy.last = copy.kind++ == 7;
  headers[3].delta += copy.delta + copy.kind + copy.last;
  headers[4].length = copy.length << 3;
  struct Record* records = (struct Record*)(bytes + 64);
  records[k].value += records[k + 1].rest[k % 3];
  records[9] = records[k];
  *(uint64_t*)(bytes + 257 + k) ^= *(const uint16_t*)(bytes + 301);
}
