// A port that is built only for sm_75, with no PTX.
#include <avx2cuda/port.h>

#include "host/kernels.h"

namespace host_test {
namespace {

struct StoreOne : OneLane {
  AVX2CUDA_DEVICE void operator()() const { *result = 1; }
  int* result;
};

struct OnePort {
  static constexpr const char* name = "one";  // NOLINT(readability-identifier-naming)
  struct Arguments {};
  using Result = int;

  static void schedule(avx2cuda::Schedule& s, const Arguments& /*arguments*/) {
    s.serial([] {}, [](avx2cuda::Launcher& l) { l.on_one_group(StoreOne{{}, l.result<int>()}); },
             true);
  }
};

}  // namespace

int one_for_sm_75() { return avx2cuda::call<OnePort>({}); }

}  // namespace host_test
