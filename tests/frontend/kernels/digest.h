// Each case folds what it computes into one number, which the port must reproduce.
#pragma once

#include <stdint.h>
#include <string.h>

static inline void mix(uint64_t* digest, int64_t value) {
  *digest = (*digest ^ (uint64_t)value) * 0x100000001b3u + 1;
}

static inline void mix_float(uint64_t* digest, double value) {
  int64_t bits;
  memcpy(&bits, &value, sizeof bits);
  mix(digest, value == value ? bits : -1);
}
