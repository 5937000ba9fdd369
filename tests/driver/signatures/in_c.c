#include "in_c.h"

Floats sig_floats(Floats a, float k) { return (Floats){a.z * k, a.x, a.y}; }

struct Mixed sig_mixed(struct Mixed a) {
  return (struct Mixed){(int16_t)(a.count + 1), a.scale * 2, a.offset - a.scale};
}

struct Large sig_large(int first, struct Large a, int last) {
  a.values[0] += first;
  a.values[4] += last;
  return a;
}

struct Packed sig_packed(struct Packed a) {
  a.value += a.tag;
  return a;
}

float sig_union(union Either a) {
  a.bits ^= 0x80000000U;
  return a.number;
}

float _Complex sig_complex(float _Complex a, double _Complex b) { return a + (float _Complex)b; }

int sig_narrow(bool flag, int8_t a, uint16_t b, enum Direction direction) {
  return flag ? (a + b) * direction : 0;
}

double sig_spilled(int a, int b, int c, int d, int e, int f, struct Mixed g, int h) {
  return a + b + c + d + e + f + g.count * g.offset + 1000 * h;
}

/* The generated functions have parameters of these names too. */
int sig_rows(const int rows[2][3], int result, int stream) { return rows[1][2] * result + stream; }

int sig_sum4(const int* p, int count) { return (p[0] + p[1] + p[2] + p[3]) * count; }

const int* sig_middle(const int* p) { return p + p[0]; }

/* No other file can name this type, so callers declare their own. */
typedef struct {
  short low, high;
} Span;

int sig_span(Span span, const Span* limit) { return span.high - span.low + limit->high; }
