#include "checked/confinement.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <fstream>
#include <optional>
#include <sstream>

namespace avx2cuda::detail {
namespace {

// They only concern the process itself, or only look.
constexpr std::uint32_t kHarmlessCalls[] = {
    SYS_brk,          SYS_munmap,        SYS_mremap,         SYS_mprotect,
    SYS_madvise,      SYS_rt_sigreturn,  SYS_rt_sigprocmask, SYS_sigaltstack,
    SYS_exit_group,   SYS_clock_gettime, SYS_gettimeofday,   SYS_time,
    SYS_clock_getres, SYS_getrusage,     SYS_times,          SYS_getpid,
    SYS_gettid,       SYS_getuid,        SYS_getrandom,      SYS_sched_getaffinity,
    SYS_sched_yield,  SYS_fstat,         SYS_newfstatat,     SYS_clock_nanosleep,
    SYS_nanosleep};

ConfinementHandlers confinement_handlers;

std::optional<greg_t> made_up_result(int number, const greg_t* registers) {
  constexpr greg_t kSomeFile = 1 << 19;
  const greg_t second = registers[REG_RSI];
  const greg_t third = registers[REG_RDX];
  switch (number) {
    case SYS_write:
    case SYS_pwrite64:
    case SYS_sendto:
      return third;
    case SYS_writev: {
      greg_t bytes = 0;
      for (const iovec& part : std::span(reinterpret_cast<const iovec*>(bytes_at(second)), third))
        bytes += static_cast<greg_t>(part.iov_len);
      return bytes;
    }
    case SYS_openat:
      return (third & O_ACCMODE) == O_WRONLY ? std::optional(kSomeFile) : std::nullopt;
    case SYS_close:
    case SYS_lseek:
    case SYS_fsync:
    case SYS_fdatasync:
      return 0;
    case SYS_futex: {
      constexpr greg_t kWake = 1;
      constexpr greg_t kOperation = 0x7f;
      return (second & kOperation) == kWake ? std::optional<greg_t>(0) : std::nullopt;
    }
    case SYS_ioctl:
      return -ENOTTY;
    default:
      return std::nullopt;
  }
}

void on_signal(int signal, siginfo_t* info, void* context) {
  if (signal != SIGSYS) return confinement_handlers.on_fault(address_of(info->si_addr));
  greg_t* const registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  if (const std::optional<greg_t> result = made_up_result(info->si_syscall, registers)) {
    registers[REG_RAX] = *result;
  } else {
    confinement_handlers.on_refusal(info->si_syscall);
  }
}

bool filter_system_calls(int socket) {
  const auto load = [](std::size_t offset) {
    return sock_filter{BPF_LD | BPF_W | BPF_ABS, 0, 0, static_cast<std::uint32_t>(offset)};
  };
  const auto unless_equal_skip = [](std::uint32_t value, std::uint8_t count) {
    return sock_filter{BPF_JMP | BPF_JEQ | BPF_K, 0, count, value};
  };
  constexpr sock_filter kAllow{BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW};
  constexpr sock_filter kTrap{BPF_RET | BPF_K, 0, 0, SECCOMP_RET_TRAP};
  std::vector<sock_filter> code = {load(offsetof(seccomp_data, nr))};
  for (const std::uint32_t number : kHarmlessCalls)
    code.insert(code.end(), {unless_equal_skip(number, 1), kAllow});
  for (const std::uint32_t number : {SYS_read, SYS_write}) {
    code.insert(code.end(), {unless_equal_skip(number, 4), load(offsetof(seccomp_data, args[0])),
                             unless_equal_skip(socket, 1), kAllow, kTrap});
  }
  code.insert(code.end(),
              {unless_equal_skip(SYS_mmap, 3), load(offsetof(seccomp_data, args[3])),
               sock_filter{BPF_JMP | BPF_JSET | BPF_K, 1, 0, MAP_SHARED}, kAllow, kTrap});
  const sock_fprog program{static_cast<unsigned short>(code.size()), code.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

}  // namespace

std::vector<Mapping> list_mappings() {
  std::vector<Mapping> mappings;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    Range addresses;
    char dash = 0;
    std::string rights;
    if (std::istringstream(line) >> std::hex >> addresses.begin >> dash >> addresses.end >> rights)
      mappings.push_back({addresses, rights.find('w') == 1 && rights.ends_with('s')});
  }
  return mappings;
}

bool confine(const std::vector<Mapping>& mappings, int socket, ConfinementHandlers handlers) {
  // Where the child lacks a mapping, nothing else may take its place.
  for (const auto& [addresses, is_shared] : mappings) {
    void* const wanted = bytes_at(addresses.begin);
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | (is_shared ? MAP_FIXED : 0);
    void* const got = mmap(wanted, addresses.size(), PROT_NONE, flags, -1, 0);
    if (got != wanted && is_shared) return false;
    if (got != wanted && got != MAP_FAILED) munmap(got, addresses.size());
  }
  confinement_handlers = handlers;
  struct sigaction action = {};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_NODEFER;
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int signal : {SIGSEGV, SIGBUS, SIGSYS}) {
    sigaction(signal, &action, nullptr);
    sigdelset(&blocked, signal);
  }
  pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
  return !mappings.empty() && filter_system_calls(socket);
}

}  // namespace avx2cuda::detail
