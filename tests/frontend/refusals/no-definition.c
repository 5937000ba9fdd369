#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

float defined_elsewhere(float x);
extern const float kElsewhere;

float check_all_blockers(float x) {
  printf("%f\n", x);         // error: no-definition 'printf'
  x = defined_elsewhere(x);  // error: no-definition 'defined_elsewhere'
  return x * kElsewhere;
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
  if (x > 1e9f) die("too large");
  return defined_later(sqrtf(x));
}

static float defined_later(float x) { return x + 1; }

int check_output_that_may_be_survived(int k) {
  if (k == 1) {
    puts("one");  // error: no-definition 'puts'
    if (k > 0) return 0;
    abort();
  }
  if (k == 2) {
    puts("two");  // error: no-definition 'puts'
    __builtin_unreachable();
  }
  do {
    puts("more");  // error: no-definition 'puts'
    if (k == 4) break;
    abort();
  } while (0);
  puts("last");  // error: no-definition 'puts'
  assert(k != 3);
  return k;
}

void check_last_words_port(int k, int* status) {
  if (k >= 0) return;
  do {
    if (k < -1) fprintf(stderr, "%d\n", k);
  } while (0);
  *status = k;
  assert(0 && "negative");
}
