#include <alloca.h>

struct Cell {
  float value = 1;
};

float check_constructed(int n) {
  Cell cells[n];  // error: variable-length-array 'cells'
  return cells[0].value;
}

float check_plain_ports(int n) {
  float scratch[n];
  auto* more = static_cast<float*>(alloca(4 * n));
  return scratch[0] = more[0] = 1;
}
