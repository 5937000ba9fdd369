float gain = 2;
static float offset;
static float table[4];
static float lent[4];
static float untouched[4] = {1, 2, 3, 4};

void set_offset(float x) { offset = x; }
static void fill(float* p) { p[0] = 1; }
void prepare(void) { fill(table); }
float* lend(void) { return lent; }

float check_reads(float x) {
  x *= gain;           // error: mutable-global 'gain'
  x += offset;         // error: mutable-global 'offset'
  x += table[0];       // error: mutable-global 'table'
  return x + lent[1];  // error: mutable-global 'lent'
}

static float first(float* p) { return p[0]; }

float check_unchanged_ports(int i) { return untouched[i] + first(untouched) + sizeof gain; }
