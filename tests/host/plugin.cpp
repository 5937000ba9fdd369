// Makes a shared library with its own copy of the runtime, as a generated library has.
#include "host/ports.h"

extern "C" AVX2CUDA_API void plugin_look_up(const host_test::Word* table,
                                            const host_test::Word* index, host_test::Word* out,
                                            host_test::Count n) {
  host_test::look_up(table, index, out, n);
}
