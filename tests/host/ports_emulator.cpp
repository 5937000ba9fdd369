#include "host/ports.inc"
#include "host/usage.h"

host_test::Count host_test::used_gpu_bytes() { return 0; }
