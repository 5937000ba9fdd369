#include <xmmintrin.h>

float gain = 2;
thread_local float own;
static float offset, lent[4], table[4], drifting[4], chosen[4], untouched[4] = {1, 2, 3, 4};
static float* moving = untouched;
static bool is_on;

void set_offset(float x) { offset = x; }
float* lend() { return lent; }
void prepare() { table[0] = 1; }
void drift() { drifting[0] += 1; }
void choose_one() { chosen[0] = 1; }
void choose_two() { chosen[0] = 2; }
static float preset[4] = {1, 1, 1, 1}, doubling[4];
void sharpen() { preset[0] = 5; }
void step() {
  static bool is_done;
  if (is_done) return;
  doubling[0] += doubling[0] + 1;
  if (doubling[0] > 4) is_done = true;
}
void switch_on() { is_on = true; }

float check_reads(float x) {
  x += own;          // error: mutable-global thread-local
  x += *moving++;    // error: mutable-global first value
  x += offset;       // error: mutable-global 'set_offset'
  x += lent[1];      // error: mutable-global 'lend'
  x += drifting[0];  // error: mutable-global 'drift'
  x += chosen[0];    // error: mutable-global 'choose_one'
  x += preset[0];  // error: mutable-global 'sharpen'
 x += doubling[0];  // error: mutable-global 'step'
 return x * is_on;  // error: mutable-global 'switch_on'
}

float check_first_call(float x) {
  static const float first = x;  // error: mutable-global first call
  return first;
}

static const float kFirstGain = gain;

float check_value_at_start_up() {
  return kFirstGain;  // error: mutable-global 'gain' was
}

static int calls;
static void count() { ++calls; }  // error: mutable-global 'elsewhere'
void elsewhere() { count(); }
void check_shared_helper() { count(); }

float check_variables_port(float x) {
  static float last;
  const float before = last;
  last = x;
  return before + gain++ + table[0];
}

void check_constants_port(float* out) {
  static const __m128 kOne = _mm_set1_ps(1);
  _mm_storeu_ps(out, kOne);
}

extern "C" int rand();
static const int kSeed = rand();
int check_result_of_host_code() {
  return kSeed;  // error: mutable-global 'rand' gave
}
