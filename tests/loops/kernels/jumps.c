#include "common.h"

#define STEP() (_mm256_storeu_ps(out, blend_of(a, b)), out += 8, a += 8, b += 8)

// expect: serial no-parallel-loop
void duffs_device(PARAMETERS) {
  const long vectors = n / 8;
  long rounds = (vectors + 2) / 3;
  if (vectors <= 0) return;
  switch (vectors % 3) {
    case 0:
      do {
        STEP();
        case 2:
          STEP();
        case 1:
          STEP();
      } while (--rounds > 0);
  }
}

// expect: parallel
void before_duffs_device(PARAMETERS) {
  for (; n >= 8; n -= 8) STEP();
  if (n <= 0) return;
  switch (n % 2) {
    case 0:
      do {
        *out++ = *a++, --n;
        case 1:
          *out++ = *b++;
      } while (--n > 0);
  }
}

// A codec that resumes where its last call stopped. How far it gets follows no formula.
// expect: serial unknown-extent fetches
long resumed_in_a_state(PARAMETERS) {
  float carry = 3;
  long state = k & 1;
  if (n < 0) return -1;
  switch (state) {
    for (;;) {
      case 0:
        for (; n >= 8; n -= 8) STEP();
        if (n-- == 0) break;
        carry = *a++, state = 1;
      case 1:
        if (n-- == 0) break;
        *out++ = carry + *a++, state = 0;
    }
  }
  return state;
}

// It counts on hitting zero at the first test, and may do so at the second.
// expect: serial no-parallel-loop
void resumed_and_counted_to_zero(PARAMETERS) {
  if (n < 0) return;
  switch (k % 2) {
    for (;;) {
      case 0:
        if (n-- == 0) break;
        *out++ = -*a++;
      case 1:
        if (n-- == 0) break;
        _mm_store_ss(out++, _mm_load_ss(a++));
    }
  }
}

// expect: serial not-divided
float entered_two_levels_down(PARAMETERS) {
  __m256 sum = _mm256_setzero_ps(), next;
  long strip = 0;
  if (n >= 8 && k % 2 != 0) {
    next = _mm256_loadu_ps(b), a += 8, n -= 8;
    goto add;
  }
  while (n >= 8) {
    strip = (n < 64 ? n : 64) & -8;
    n -= strip;
    while (strip >= 8) {
      next = _mm256_loadu_ps(a), a += 8, strip -= 8;
    add:
      sum = _mm256_add_ps(sum, next);
    }
    *out++ = sum_of(sum);
  }
  return sum_of(sum);
}

// expect: serial not-divided
void entered_at_its_test(PARAMETERS) {
  goto test;
  do {
    STEP();
  test:;
  } while ((n -= 8) >= 0);
}

// expect: serial not-divided
void entered_from_behind(PARAMETERS) {
  long i = 0;
  for (; i + 8 <= n && i < k; i += 8) {
    _mm256_storeu_ps(out + i, blend_of(a + i, b + i));
  again:;
  }
  if (i + 8 <= n) {
    out[i] = a[i + 7];
    goto again;
  }
}

// expect: serial not-divided
void entered_in_an_inner_block(PARAMETERS) {
  if (n > 3) {
    if (k % 2 != 0) goto copy;
    if (n > 20) {
      out[0] = 1;
    copy:
      for (; n >= 8; n -= 8) STEP();
    }
  }
}

// expect: serial no-parallel-loop
void entered_among_gotos(PARAMETERS) {
  if (n < 16) return;
  if (k % 2 == 0) goto second;
first:
  STEP(), n -= 8;
second:
  STEP(), n -= 8;
  if (n >= 16) goto first;
}

// The jump passes over `last`, which must outlive the loop.
// expect: serial no-parallel-loop
void past_a_declaration(PARAMETERS) {
  if (n < 8) return;
  goto start;
  long last;
start:
  for (long i = 0; i < n; ++i) {
    last = i;
    if (i > k) break;
  }
  _mm_store_ss(out + last, _mm_load_ss(a + last));
}
