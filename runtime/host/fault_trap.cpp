// The fortified longjmp refuses to leave a fiber's stack.
#undef _FORTIFY_SOURCE

#include "host/fault_trap.h"

#include <avx2cuda/emulator.h>

#include <cfenv>
#include <csetjmp>
#include <csignal>
#include <cstdio>

#include "host/failure.h"

extern "C" {
[[gnu::weak]] void __asan_init();
[[gnu::weak]] void __tsan_init();
}

namespace avx2cuda::detail {
namespace {

thread_local sigjmp_buf* landing = nullptr;
thread_local void* faulting_address = nullptr;
struct sigaction earlier_segv, earlier_bus;

void on_memory_fault(int number, siginfo_t* info, void* context) {
  const bool from_access = info->si_code > 0;  // not sent by kill or raise
  if (from_access && landing != nullptr) {
    faulting_address = info->si_addr;
    siglongjmp(*landing, 1);
  }
  const struct sigaction& earlier = number == SIGSEGV ? earlier_segv : earlier_bus;
  if (earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN ||
      (earlier.sa_flags & SA_RESETHAND) != 0) {
    // An access faults again by itself, which leaves a core dump at the right place.
    sigaction(number, &earlier, nullptr);
    if (!from_access) raise(number);
  } else if ((earlier.sa_flags & SA_SIGINFO) != 0) {
    earlier.sa_sigaction(number, info, context);
  } else {
    earlier.sa_handler(number);
  }
}

bool install_trap() {
  if (__asan_init != nullptr || __tsan_init != nullptr) return false;
  struct sigaction action{};
  action.sa_sigaction = on_memory_fault;
  action.sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK;
  return sigaction(SIGSEGV, &action, &earlier_segv) == 0 &&
         sigaction(SIGBUS, &action, &earlier_bus) == 0;
}

struct ClearsLanding {
  ~ClearsLanding() { landing = nullptr; }
};

}  // namespace

void trap_memory_faults(FunctionRef<void()> kernels) {
  [[maybe_unused]] static const bool installed = install_trap();
  std::fenv_t environment;
  std::fegetenv(&environment);
  const ClearsLanding scope;
  sigjmp_buf here;
  if (sigsetjmp(here, 0) == 0) {
    landing = &here;
    kernels();
    return;
  }
  landing = nullptr;
  std::fesetenv(&environment);
  emulator::detail::abandon_run();
  char address[32];
  std::snprintf(address, sizeof address, "%#zx", reinterpret_cast<std::size_t>(faulting_address));
  throw Failure{AVX2CUDA_ERROR_KERNEL_FAULT, "",
                std::string("a kernel faulted on the emulator: illegal memory access at ") +
                    address + "; a buffer, or an --extent, may be too short",
                true};
}

}  // namespace avx2cuda::detail
