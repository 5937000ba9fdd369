/* Records that the calling convention carries in each of its ways. */
#ifndef SIGNATURES_IN_C_H
#define SIGNATURES_IN_C_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  float x, y, z;
} Floats;

struct Mixed {
  int16_t count;
  float scale;
  double offset;
};

struct Large {
  int64_t values[5];
};

struct __attribute__((packed)) Packed {
  char tag;
  int32_t value;
};

union Either {
  float number;
  uint32_t bits;
};

enum Direction { kBackward = -1, kForward = 1 };

Floats sig_floats(Floats a, float k);
struct Mixed sig_mixed(struct Mixed a);
struct Large sig_large(int first, struct Large a, int last);
struct Packed sig_packed(struct Packed a);
float sig_union(union Either a);
float _Complex sig_complex(float _Complex a, double _Complex b);
int sig_narrow(bool flag, int8_t a, uint16_t b, enum Direction direction);
double sig_spilled(int a, int b, int c, int d, int e, int f, struct Mixed g, int h);
int sig_rows(const int rows[2][3], int result, int stream);
int sig_sum4(const int* p, int count);
const int* sig_middle(const int* p);

#ifdef __cplusplus
}
#endif
#endif
