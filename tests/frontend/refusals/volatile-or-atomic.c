#include <stdatomic.h>

void check_shared(volatile int* flag, int* counter, atomic_int* total) {
  while (*flag == 0) {  // error: volatile-or-atomic
  }
  __sync_fetch_and_add(counter, 1);
  ++*total;  // error: volatile-or-atomic
}

float check_local_ports(float x) {
  volatile float rounded = x + 1e8f;
  return rounded - 1e8f;
}
