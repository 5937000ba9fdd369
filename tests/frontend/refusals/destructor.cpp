struct Commit {
  int* target;
  ~Commit() { ++*target; }
};
struct Outer {
  Commit inner;
};
struct Quiet {
  int value;
  ~Quiet() {}
};

void check_objects(int* out) {
  const Outer outer{{out}};  // error: destructor 'Outer'
  *Commit{out}.target = 1;   // error: destructor 'Commit'
}

int check_borrowed_and_quiet_port(const Commit& commit) {
  const Quiet quiet{*commit.target};
  return quiet.value;
}
