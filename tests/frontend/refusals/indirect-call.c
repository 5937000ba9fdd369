typedef int (*Step)(int);
static int twice(int x) { return 2 * x; }
static int square(int x) { return x * x; }

int check_argument(Step step, int x) {
  return step(x);  // error: indirect-call not a compile-time constant
}

static Step chosen = twice;
void choose(void) { chosen = square; }

int check_dispatch(int x) {
  return chosen(x);  // error: indirect-call
}

void check_stored(Step* out) {
  *out = twice;  // error: indirect-call 'twice'
}

static int apply(Step step, int x) { return step(x); }

int check_constant_ports(int x) { return apply(twice, x) + apply(&square, x); }

int optional(int x) __attribute__((weak));
int check_weak_function(void) { return optional ? 1 : 2; }  // error: indirect-call 'optional'
