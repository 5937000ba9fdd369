#include <setjmp.h>

int check_constructs(int x) {
  void* next = &&done;                  // error: unsupported-construct AddrLabelExpr
  x += _setjmp(nullptr);  // error: unsupported-construct '_setjmp'
  x += __builtin_return_address(0) != nullptr;  // error: unsupported-construct built-in
  goto* next;                           // error: unsupported-construct IndirectGotoStmt
done:
  return x;
}

int check_unevaluated_ports(int x) { return sizeof(_setjmp(nullptr)) + (0 && _setjmp(nullptr)) + x; }

struct Sizes {
  int width, height, area = width * height;
};

int check_own_members(int x) {
  const Sizes sizes{x, sizes.width + 1};  // error: unsupported-construct name its variable
  return sizes.area;
}
