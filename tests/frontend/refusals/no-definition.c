#include <assert.h>
#include <immintrin.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

__m128 on_vectors(__m128 x);
__m256 on_wide_vectors(__m256 x);

void check_all_blockers(float* p) {
  _mm_storeu_ps(p, on_vectors(_mm_loadu_ps(p)));             // error: no-definition 'on_vectors'
  _mm256_storeu_ps(p, on_wide_vectors(_mm256_loadu_ps(p)));  // error: no-definition 'on_wide
}

__attribute__((weak)) int hook(void) { return 0; }

int check_weak(void) { return hook(); }  // error: no-definition weak

static float defined_later(float x);

static void die(const char* why) __attribute__((noreturn));
static void die(const char* why) {
  fputs(why, stderr);
  exit(1);
}

float check_library_and_failures_port(float x) {
  assert(x >= 0);
  printf("%f\n", x);
  if (x > 1e9f) die("too large");
  return defined_later(sqrtf(x));
}

static float defined_later(float x) { return x + 1; }
