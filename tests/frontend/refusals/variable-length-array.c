#include <alloca.h>

float check_arrays(int n) {
  float scratch[n];            // error: variable-length-array 'scratch'
  float* more = alloca(4 * n);  // error: variable-length-array alloca
  return scratch[0] = more[0] = 1;
}

float check_parameter_ports(int n, const float matrix[n][n]) { return matrix[1][1]; }
