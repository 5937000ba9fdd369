// Corners of C where a lowering can go wrong without a sign.
#include <complex.h>
#include <math.h>
#include <stddef.h>

#include "digest.h"

static int bump(int* counter) { return ++*counter * 3; }
static int weigh(int a, int b, int c) { return a * 10000 + b * 100 + c; }

typedef struct {
  int a, b;
} Pair;

static Pair next_pair(int* counter) { return (Pair){bump(counter), bump(counter)}; }
static int pair_and(Pair p, int x, Pair q, int y) { return weigh(p.a, x, q.b) + y; }

uint64_t case_order_of_operands(int k) {
  uint64_t h = 0;
  int n = k;
  mix(&h, weigh(bump(&n), n, bump(&n)));
  mix(&h, n - bump(&n));
  mix(&h, bump(&n) - n);
  n += bump(&n);
  mix(&h, n);
  int cells[8] = {0};
  n = 0;
  cells[n] = bump(&n);
  cells[bump(&n) % 8] += bump(&n);
  (bump(&n) % 8)[cells + (n & 0)] ^= 5;
  Pair pairs[4] = {{0}};
  n = 0;
  pairs[n] = next_pair(&n);
  for (int i = 0; i < 8; ++i) mix(&h, cells[i]);
  for (int i = 0; i < 4; ++i) mix(&h, pairs[i].a * 100 + pairs[i].b);
  while (weigh(n, bump(&n), n) < 90000) mix(&h, n);
  mix(&h, pair_and(pairs[1], bump(&pairs[1].a), pairs[n & 3], bump(&n)));
  mix(&h, k > 3 && weigh(bump(&n), bump(&n), 0) > 5);
  mix(&h, k > 3 ? weigh(n, bump(&n), 0) : bump(&n) ?: 7);
  mix(&h, n);
  return h;
}

#define LARGER(a, b)                  \
  ({                                  \
    __typeof__(a) x_ = (a), y_ = (b); \
    x_ > y_ ? x_ : y_;                \
  })
#define SKIP_IF(test)   \
  ({                    \
    if (test) continue; \
    1;                  \
  })

uint64_t case_statement_expressions(int k) {
  uint64_t h = 0;
  int n = k;
  mix(&h, weigh(n, LARGER(bump(&n), 12), n));
  for (int i = 0; i < LARGER(k, 3); ++i) {
    mix(&h, i + ({
              if (i == 1) continue;
              i* i;
            }));
  }
  mix(&h, k & 1 ? LARGER(n, 7) : -1);
  for (int i = 0; i < 4; ++i) mix(&h, n++ + SKIP_IF(i == k));
  mix(&h, n);
  return h;
}

static int sum_of(const int* values, int count) {
  int sum = 0;
  while (count--) sum += *values++;
  return sum;
}

typedef struct {
  int values[3];
} Triple;

static Triple triple_from(int k) { return (Triple){{k, k + 1, k + 2}}; }
static const int* const kFromLiteral = (const int[]){11, 12};

uint64_t case_compound_literals(int k) {
  uint64_t h = 0;
  int* kept = (int[]){k, 2, 3};
  kept[1] += sum_of((int[4]){[2] = k, 1}, 4);
  mix(&h, sum_of(kept, 3));
  for (int i = 0; i < 3; ++i) {
    int* fresh = (int[2]){i};
    mix(&h, fresh[1]++);
  }
  Pair p = {k, 1};
  p = (Pair){p.b, p.a};
  mix(&h, p.a * 100 + p.b);
  mix(&h, triple_from(k).values[k % 3]);
  mix(&h, k > 2 && sum_of((int[]){k, k}, 2) > 8);
  k & 1 ? (void)(kept = (int[]){k, 2}) : (void)(kept = (int[]){5, k});
  mix(&h, sum_of((int[]){9, 9}, 2) + kept[0] * 10 + kept[1]);
  mix(&h, kFromLiteral[k & 1] + next_pair(&k).b);
  struct {
    Pair inner;
    char text[6];
    int range[5];
  } nested = {.inner.b = k, .text = "ab", .range = {[1 ... 3] = 9}};
  mix(&h,
      nested.inner.a + nested.inner.b + nested.text[1] + nested.text[5] + sum_of(nested.range, 5));
  return h;
}

uint64_t case_initialisers_that_read_their_object(int k) {
  uint64_t h = 0;
  const int powers[5] = {k + 2, powers[0] * 3, powers[1] * 3};
  for (int i = 0; i < 5; ++i) mix(&h, powers[i]);
  Pair pairs[2] = {{.a = k, .b = pairs[0].a + 1}, {pairs[0].b * 2}};
  mix(&h, weigh(pairs[0].b, pairs[1].a, pairs[1].b));
  union {
    char first;
    Pair pair;
  } either = {.pair = {k, either.pair.a - 9}};
  mix(&h, either.pair.b);
  return h;
}

static const int depth = 7;
static int limit(int limit) { return limit + 1; }
static int hides_global(int depth) { return depth * 2; }

uint64_t case_scopes(int k) {
  uint64_t h = 0;
  int x = k;
  {
    int x = 100;
    mix(&h, x++);
  }
  for (int k = 0; k < 2; ++k) mix(&h, k);
  mix(&h, x * 10 + k);
  mix(&h, limit(depth) + hides_global(k));
  return h;
}

uint64_t case_folding(int k) {
  uint64_t h = k;
  const unsigned char wrapped = 300;
  mix(&h, wrapped + (signed char)200 + (-7 / 2) + (-7 % 2) + (-8 >> 1));
  mix(&h, -1 < 1u);
  mix(&h, -1L < 1u);
  mix(&h, 0xffffffffu + 2u);
  mix(&h, ~0u >> 4);
  mix(&h, (unsigned short)-1 << 8);
  mix(&h, (_Bool)0.25 + (_Bool)256 + !0.0);
  mix(&h, (int)-2.9 + (unsigned char)200.7f + 'a' + '\377');
  mix(&h, sizeof('a') + sizeof(1 < 2) + offsetof(Pair, b));
  mix_float(&h, 0.1f + 0.2f);
  mix_float(&h, 0.1 + 0.2f);
  mix_float(&h, 1 / 3.0f);
  mix_float(&h, (float)16777217);
  mix_float(&h, (float)0xffffffffffffffffu);
  mix_float(&h, -0.0f);
  mix_float(&h, 0.0f - 0.0f);
  mix_float(&h, 1e-30f * 1e-10f);
  mix_float(&h, (float)1e300);
  mix_float(&h, (float)3.14159265358979323846L);
  mix(&h, NAN != NAN);
  mix(&h, _Generic(k + 1.0f, float: 1, default: 2));
  return h;
}

uint64_t case_narrow_updates(int k) {
  uint64_t h = 0;
  struct {
    unsigned low : 3;
    int signed_part : 5;
    _Bool flag : 1;
  } bits = {k, -k, k};
  mix(&h, bits.low = k + 13);
  mix(&h, bits.low++);
  mix(&h, bits.signed_part += 29);
  mix(&h, bits.low - 8 < 0);
  mix(&h, bits.flag);
  _Bool truth = k & 1;
  mix(&h, truth--);
  mix(&h, truth += 2);
  unsigned char byte = 250 + k;
  mix(&h, byte += 10);
  mix(&h, byte /= -3);
  mix(&h, byte *= 0.5);
  short half = k;
  mix(&h, half <<= 14);
  float x = 0.1f * k;
  x *= 0.3;
  mix_float(&h, x++);
  mix_float(&h, x);
  return h;
}

static void mix_complex(uint64_t* h, double complex z) {
  mix_float(h, creal(z));
  mix_float(h, cimag(z));
}

uint64_t case_complex_parts(int k) {
  uint64_t h = 0;
  float complex z = __builtin_complex(k - 2.0f, -0.0f);
  mix_complex(&h, 1.0f + z);
  mix_complex(&h, 1.0f - z);
  mix_complex(&h, z * INFINITY);
  mix_complex(&h, z / 3.0f);
  mix_complex(&h, 3.0f / (z + 0.5f * I));
  z += 0.25f * I;
  z += z * I;
  z -= cimagf(z);
  z *= 0.1;
  mix_complex(&h, z);
  float complex list[3] = {z, -z, conjf(z)}, *next = list;
  *next++ += 2;
  *next++ *= list[0];
  __imag__ list[2] = __real__ list[1];
  for (int i = 0; i < 3; ++i) mix_complex(&h, list[i]);
  float real = k;
  real *= list[1];
  mix_float(&h, real);
  mix(&h, (z == 0) + 2 * (z != list[0]) + 4 * !z);
  _Complex short a = 300 * k + 200i, b = 150 - 7i;
  mix_complex(&h, a * b);
  mix_complex(&h, a / b);
  a += a;
  a -= 32767;
  mix_complex(&h, ~a);
  float complex cells[2] = {0};
  cells[(int)crealf(cells[0])] += 1 + 2 * I;
  mix_complex(&h, cells[0]);
  return h;
}

uint64_t case_conversions(int k) {
  uint64_t h = 0;
  const double complex z = (double complex)(k - 2.5) * (k & 1 ? I : 0);
  const _Complex int whole = z + k;
  mix(&h, (_Bool)z + 2 * (_Bool)whole);
  mix_float(&h, (double)(z + 1) + (int)whole + __imag__ whole + __real__(k + 1) + __imag__ + k);
  int cells[4] = {1, 2, 3, 4};
  const uintptr_t address = (uintptr_t)cells + sizeof(int) * (k & 3);
  (void)*(void*)cells;
  mix(&h, *(int*)address);  // NOLINT(performance-no-int-to-ptr): the conversion is the case.
  union Number {
    int bits;
    float real;
  };
  mix(&h, ((union Number)(k + 0.5f)).bits);
  typedef int64_t Halves __attribute__((vector_size(16)));
  const Halves halves = (Halves)(((__int128)k << 70) + 5);
  mix(&h, (__int128)(halves + 1) >> 64);
  mix(&h, (-halves)[k & 1] + __func__[k]);
  return h;
}

static int trace_of(int n, int m, int matrix[n][m]) {
  const int width = m++;
  int sum = 0;
  for (int(*row)[width] = matrix; row < matrix + n; ++row) sum = sum * 3 + (*row)[row - matrix];
  sum += (*matrix++)[1];
  sum += (*matrix--)[1];
  return sum + matrix[1][2] + (int)sizeof *matrix;
}

static int one_more(int n, int list[n++]) { return list[n]; }

uint64_t case_variable_rows(int k) {
  int cells[24];
  for (int i = 0; i < 24; ++i) cells[i] = i * i + k;
  const int m = 3 + k % 3;
  uint64_t h = trace_of(3, m, (void*)cells) * 1000 + ((int(*)[m])cells)[2][1];
  int width = 2;
  __auto_type pairs = (int(*)[width++])cells;
  mix(&h, k > 1 ? ((int(*)[width])cells)[width++][0] : 0);
  mix(&h, pairs[3][1] * 100 + width + one_more(k, cells));
  return h;
}

static int twice(int x);
static int is_twice(int (*step)(int)) { return step == twice; }
static int twice(int x) { return 2 * x; }
static int square(int x) { return x * x; }
static int (*const kSteps[])(int) = {twice, square};
static int (*default_step)(int) = square;
static int apply(int (*step)(int), int x) { return step ? (*step)(x) + (step == twice) : -x; }
static int apply_again(int step(int), int x) { return apply(step, apply(step, x)); }

static int never_written[4] = {5, 6, 7};
static int tentative;
static const char* const kNames[] = {"sse", "avx2"};
static const int kOnlyReadThroughPointer[] = {3, 4};

uint64_t case_static_data(int k) {
  uint64_t h = 0;
  int (*step)(int) = twice;
  mix(&h, apply(step, k) + apply(NULL, k) + apply_again(square, k));
  mix(&h, kSteps[1](k) + default_step(k) + is_twice(twice) + 2 * is_twice(square));
  mix(&h, never_written[k % 4] + tentative + kNames[k & 1][2] + "xyz"[k % 3] +
              sum_of(kOnlyReadThroughPointer, 2));
  const short table[40] = {1, 2, 3, [39] = 4};
  mix(&h, table[k] + table[39]);
  return h;
}

uint64_t case_jumps(int k) {
  uint64_t h = 0;
  int n = k + 1;
  if (k == 2) goto inside;
  if (0) {
  inside:
    mix(&h, 99);
  }
  switch (n % 3) {
    do {
      case 0:
        mix(&h, n);
      case 2:
        mix(&h, -n);
      case 1:
        mix(&h, 7);
    } while ((n -= 3) > 0);
  }
  switch ((unsigned char)(k * 50)) {
    case 0 ... 60:
      return h + 1;
    case 100:
      __asm__("" : "+r"(h));
      __attribute__((fallthrough));
    case 250:
      break;
    default:
      h *= 3;
  }
  do {
    if (k & 1) continue;  // NOLINT(bugprone-terminating-continue)
    h += 5;
  } while (0);
  return h;
}

uint64_t case_wide_integers(int k) {
  uint64_t h = 0;
  const uint64_t a = 0x9e3779b97f4a7c15u * (k + 1), b = 0xfedcba9876543210u >> k;
  unsigned __int128 product = (unsigned __int128)a * b;
  mix(&h, (uint64_t)(product >> 64) ^ (uint64_t)product);
  __int128 value = (__int128)(int64_t)a * -k + b;
  for (int shift = 0; shift < 128; shift += 16 + k) {
    mix(&h, value >> shift);
    mix(&h, (product << shift) >> 64);
    mix(&h, product >> shift >> 63);
    product += value;
    product ^= ~value << 3;
    value -= -(product | 5) & product;
    mix(&h, (value < 0) + 2 * (product >= (unsigned __int128)1 << 127) + 4 * (value == product) +
                8 * !value);
  }
  value = -(k & 1);
  mix(&h, value++ >> 64);
  mix(&h, --value >> 64);
  mix(&h, value-- >> 64);
  mix(&h, ++value >> 64);
  return h;
}
