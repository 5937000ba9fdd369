struct Commit {
  int* target;
  ~Commit() { ++*target; }
  explicit operator bool() const { return *target < 4; }
};

void check_condition(int* out) {
  while (const Commit commit{out}) *out += 2;  // error: destructor condition
}

int check_statement_expression(int* out) {
  return ({  // error: destructor statement expression
    const Commit commit{out};
    *out;
  });
}

struct Outer {
  Commit inner;
};

void check_objects_port(int* out) {
  const Outer outer{{out}};
  *Commit{out}.target = 1;
}
