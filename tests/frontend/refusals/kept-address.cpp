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

struct Note {
  void copy_to(int** out) const { *out = cell; }
  [[nodiscard]] int* get() const { return cell; }
  int* cell;
};

struct Indirect {
  explicit Indirect(int** out) {  // error: kept-address under construction
    const Note note{cells};
    note.copy_to(out);
  }
  explicit Indirect(int) {  // error: kept-address under construction
    const Note note{cells};
    const Note* notes[] = {&note};
    next = (*notes)->get();
  }
  explicit Indirect(char* bytes) {  // error: kept-address under construction
    const Note note{cells};
    for (int i = 0; i < 8; ++i) bytes[i] = reinterpret_cast<const char*>(&note)[i];
  }
  explicit Indirect(Note* out) {  // error: kept-address under construction
    const Note note{cells};
    __builtin_memcpy(out, &note, sizeof note);
  }
  int cells[4];
  int* next;
};

void check_through_locals(int** out, char* bytes, Note* note) {
  Indirect{out}, Indirect{1}, Indirect{bytes}, Indirect{note};
}

struct Tagged {
  int tag;
  const char* name;
};

void check_copied_from_a_member(Tagged* out) {  // error: kept-address on the GPU
  const Tagged tagged{1, name_of(1)};
  __builtin_memcpy(&out->tag, &tagged.tag, sizeof tagged);
}

struct Bytes {
  char each[8];
};

void check_copied_as_bytes(Tagged* out) {  // error: kept-address on the GPU
  const char* name = name_of(1);
  *reinterpret_cast<Bytes*>(&out->name) = *reinterpret_cast<const Bytes*>(&name);
}
