#include "host/safe_read.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace avx2cuda::detail {
namespace {

// For sandboxes that forbid process_vm_readv: writing to a pipe also fails without a fault.
class Pipe {
 public:
  Pipe() {
    if (pipe2(ends_, O_CLOEXEC | O_NONBLOCK) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot open a pipe");
    }
  }
  ~Pipe() {
    close(ends_[0]);
    close(ends_[1]);
  }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;

  // Passes a page or less. False if it is unreadable.
  bool pass(std::byte* to, Range from) {
    if (syscall(SYS_write, ends_[1], from.begin, from.size()) == from.size()) {
      if (read(ends_[0], to, from.size()) == from.size()) return true;
    } else if (errno == EFAULT) {
      return false;
    }
    throw std::system_error(errno, std::generic_category(), "cannot read host memory");
  }

 private:
  int ends_[2] = {};
};

Range first_page_of(Range range) {
  return common(range, {range.begin, round_down(range.begin, kPageBytes) + kPageBytes});
}

// Copies from the start of the range up to an unreadable page, and returns the number of bytes.
std::int64_t read_prefix(std::byte* to, Range from) {
  if (from.begin < 0) return 0;
  const iovec local{to, static_cast<std::size_t>(from.size())};
  const iovec remote{bytes_at(from.begin), local.iov_len};
  const long copied = syscall(SYS_process_vm_readv, getpid(), &local, 1L, &remote, 1L, 0L);
  if (copied > 0) return copied;
  // The call also refuses some readable pages, such as those that a driver maps, so ask again.
  Pipe pipe;
  Range rest = from;
  while (!rest.empty() && pipe.pass(to + (rest.begin - from.begin), first_page_of(rest))) {
    rest.begin = first_page_of(rest).end;
  }
  return rest.begin - from.begin;
}

}  // namespace

bool safe_read(std::byte* to, Range from) {
  bool whole = true;
  for (Range rest = from; !rest.empty();) {
    const std::int64_t copied = read_prefix(to + (rest.begin - from.begin), rest);
    rest.begin = copied > 0 ? rest.begin + copied : first_page_of(rest).end;
    whole = whole && copied > 0;
  }
  return whole;
}

bool is_readable(Address address) {
  std::byte byte{};
  return address < INT64_MAX && read_prefix(&byte, {address, address + 1}) == 1;
}

Range readable_around(Address anchor, Range range) {
  Range found{round_down(anchor, kPageBytes), round_down(anchor, kPageBytes)};
  while (found.end < range.end && is_readable(found.end)) found.end += kPageBytes;
  while (found.begin > range.begin && is_readable(found.begin - 1)) found.begin -= kPageBytes;
  return common(found, range);
}

}  // namespace avx2cuda::detail
