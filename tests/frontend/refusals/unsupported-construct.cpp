static int first_of(int count, ...) { return count; }

int check_constructs(int x) {
  void* next = &&done;                  // error: unsupported-construct AddrLabelExpr
  x += first_of(1, x);                  // error: unsupported-construct '...'
  x += __builtin_cpu_supports("avx2");  // error: unsupported-construct '__builtin_cpu_supports'
  goto* next;                           // error: unsupported-construct IndirectGotoStmt
done:
  return x;
}

int check_unevaluated_ports(int x) { return sizeof(first_of(1, x)) + (0 && first_of(2, x)); }

struct Sizes {
  int width, height, area = width * height;
};

int check_own_members(int x) {
  const Sizes sizes{x, sizes.width + 1};  // error: unsupported-construct name its variable
  return sizes.area;
}
