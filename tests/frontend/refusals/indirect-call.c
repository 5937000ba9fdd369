typedef int (*Step)(int);
static int twice(int x) { return 2 * x; }
static int square(int x) { return x * x; }

int check_argument_ports(Step step, int x) { return step(x); }

float check_no_target(float (*step)(float, char), float x) {
  return step(x, 1);  // error: indirect-call no function in these sources
}

void check_stored_ports(Step* out) { *out = twice; }

static int apply(Step step, int x) { return step(x); }

int check_constant_ports(int x) { return apply(twice, x) + apply(&square, x); }

int optional(int x) __attribute__((weak));
int check_weak_function(void) { return optional ? 1 : 2; }  // error: indirect-call 'optional'
