struct Cursor {
  Cursor() : next(cells) {}  // error: kept-address under construction
  int cells[4];
  int* next;
};

int check_self_reference() {
  Cursor cursor;
  return *cursor.next = 1;
}

static int square(int x) { return x * x; }
static const int& shared() {
  static const int kStart = square(4);  // error: kept-address 'kStart'
  return kStart;
}

int check_computed() { return shared(); }

static const char* name_of(int i) { return i != 0 ? "avx" : "sse"; }

const char* check_returned(int i) { return name_of(i); }  // error: kept-address on the GPU

void check_stored(const char** out) { *out = name_of(1); }  // error: kept-address on the GPU

struct Filled {
  Filled() { fill(cells); }
  static void fill(int* p) { p[0] = 1; }
  int cells[4];
};

int check_passing_use_ports(int i) { return Filled().cells[0] + name_of(i)[0]; }
