#include "checked/original_run.h"

#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <system_error>
#include <thread>

#include "checked/confinement.h"
#include "host/mirrors.h"
#include "host/safe_read.h"

namespace avx2cuda::detail {
namespace {

struct Message {
  enum class Kind : std::int64_t {
    Fault,    // The parent answers with the pages around, and their bytes.
    Written,  // A WrittenPage follows.
    Read,
    Refusal,
    ForeignCode,
    Unconfined,
    Returned,
    Thrown,
  };

  Kind kind;
  Range addresses{};
};

template <class Byte, class Move>
bool move_all(Byte* bytes, std::size_t count, const Move& move) {
  while (count > 0) {
    const ssize_t moved = move(bytes, count);
    if (moved < 0 && errno == EINTR) continue;
    if (moved <= 0) return false;
    bytes += moved;
    count -= moved;
  }
  return true;
}

bool receive(int socket, void* to, std::size_t count) {
  return move_all(static_cast<char*>(to), count,
                  [&](char* bytes, std::size_t rest) { return read(socket, bytes, rest); });
}

int socket_to_parent = -1;

void tell(const void* from, std::size_t count) {
  move_all(static_cast<const char*>(from), count, [](const char* bytes, std::size_t rest) {
    return write(socket_to_parent, bytes, rest);
  });
}

void tell(const Message& message) { tell(&message, sizeof message); }

[[noreturn]] void end_with(const Message& message) {
  tell(message);
  _exit(0);
}

// Pages that it has fetched before hold its own writes.
void fetch_pages(Address address) {
  static std::map<Address, Address> fetched;
  const Address start = round_down(address, kMiB);
  Range wanted{start, start + kMiB};
  const auto next = fetched.upper_bound(address);
  if (next != fetched.end()) wanted.end = std::min(wanted.end, next->first);
  if (next != fetched.begin()) wanted.begin = std::max(wanted.begin, std::prev(next)->second);
  tell({Message::Kind::Fault, wanted});
  tell(&address, sizeof address);
  Range pages;
  if (!receive(socket_to_parent, &pages, sizeof pages) || pages.empty() ||
      mmap(bytes_at(pages.begin), pages.size(), PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED ||
      !receive(socket_to_parent, bytes_at(pages.begin), pages.size()))
    _exit(0);
  fetched[pages.begin] = pages.end;
}

class Child {
 public:
  explicit Child(Backend& backend) : backend_(backend) {
    for_each_mirror({0, kAddressLimit}, [&](const Mirror& /*mirror*/, Range host) {
      mirrors_.push_back(host);
      Mirrors& table = process().mirrors();
      for (Range run = table.first_written_in(host); !run.empty();
           run = table.first_written_in({run.end, host.end})) {
        std::vector<std::byte>& copy = newer_on_device_[run.begin];
        copy.resize(run.size());
        overlay_mirrors(backend_, copy.data(), run, nullptr);
      }
    });
  }

  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  ~Child() {
    close(socket_);
    while (child_ > 0 && waitpid(child_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

  OriginalRun run(const CheckedCall& call, SideOfCall original, void* result, bool is_second) {
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
      throw std::system_error(errno, std::generic_category(), "--checked cannot open a socket");
    socket_ = sockets[0];
    const int callers_errno = errno;
    child_ = fork();
    if (child_ == 0) {
      close(socket_);
      socket_to_parent = sockets[1];
      const auto work = [&] { be_child(call, original, result, is_second, callers_errno); };
      // A new thread has a heap of its own.
      if (is_second) std::thread(work).join();
      work();
    }
    const int problem = errno;
    close(sockets[1]);
    if (child_ < 0)
      throw std::system_error(problem, std::generic_category(), "--checked cannot fork");
    return listen();
  }

 private:
  [[noreturn]] void be_child(const CheckedCall& call, SideOfCall original, void* result,
                             bool is_second, int callers_errno) noexcept {
    const auto on_refusal = [](int number) {
      end_with({Message::Kind::Refusal, {number, number}});
    };
    if (!confine(mappings_, socket_to_parent, {fetch_pages, on_refusal}))
      end_with({Message::Kind::Unconfined});
    for (const auto& [start, bytes] : newer_on_device_)
      store_changed_pages(shifted({0, std::ssize(bytes)}, start), bytes.data());
    const RecordingSink sink{
        .written =
            [](Address address, const WrittenPage& page) {
              tell({Message::Kind::Written, {address, address}});
              tell(&page, sizeof page);
            },
        .read_in_mirror = [](Range bytes) { tell({Message::Kind::Read, bytes}); },
        .meets_foreign_code = [] { end_with({Message::Kind::ForeignCode}); }};
    errno = callers_errno;
    const bool has_thrown =
        record_original(call, original, result, mirrors_, is_second ? 0xa5 : 0, sink);
    end_with({has_thrown ? Message::Kind::Thrown : Message::Kind::Returned});
  }

  OriginalRun listen() {
    using enum Message::Kind;
    OriginalRun run;
    for (Message message{}; receive(socket_, &message, sizeof message);) {
      const Range addresses = message.addresses;
      switch (message.kind) {
        case Fault:
          serve_pages(addresses);
          continue;
        case Written:
          receive(socket_, &run.written[addresses.begin], sizeof(WrittenPage));
          continue;
        case Read:
          run.read_in_mirrors.push_back(addresses);
          continue;
        case Refusal:
          run.obstacle = addresses.begin == SYS_tgkill
                             ? "the original aborts"
                             : "the original needs the result of system call " +
                                   std::to_string(addresses.begin);
          break;
        case ForeignCode:
          run.obstacle = "the original calls through a pointer to code that the library lacks";
          break;
        case Unconfined:
          run.obstacle = "this system cannot keep the original from repeating its output";
          break;
        case Returned:
        case Thrown:
          run.has_thrown = message.kind == Thrown;
      }
      return run;
    }
    run.obstacle = "the original crashes";
    return run;
  }

  void serve_pages(Range wanted) {
    Address address = 0;
    if (!receive(socket_, &address, sizeof address)) return;
    const bool is_on_device =
        is_plausible(address) && backend_.kind_of(address) == MemoryKind::Device;
    Range bytes;
    for (const Mapping& mapping : mappings_) {
      if (mapping.addresses.overlaps({address, address + 1}))
        bytes = common(wanted, is_on_device ? backend_.mapped(address, wanted) : mapping.addresses);
    }
    // Small allocations share their pages, all of which are there.
    const Range pages =
        bytes.overlaps({address, address + 1})
            ? Range{round_down(bytes.begin, kPageBytes), round_up(bytes.end, kPageBytes)}
            : Range{};
    std::vector<std::byte> copy(pages.size());
    bool exists = !pages.empty();
    if (exists && is_on_device) {
      for (Address at = pages.begin; at < pages.end;) {
        const Range own = common(backend_.allocation(at), {at, pages.end});
        if (!own.empty()) read_anywhere(backend_, &copy[at - pages.begin], own);
        at = own.empty() ? round_up(at + 1, kDeviceAlignment) : own.end;
      }
    } else if (exists) {
      exists = safe_read(copy.data(), pages);
    }
    const Range answer = exists ? pages : Range{};
    const auto send_some = [&](const std::byte* from, std::size_t count) {
      return send(socket_, from, count, MSG_NOSIGNAL);
    };
    move_all(reinterpret_cast<const std::byte*>(&answer), sizeof answer, send_some);
    move_all(copy.data(), answer.size(), send_some);
  }

  Backend& backend_;
  std::vector<Range> mirrors_;
  std::map<Address, std::vector<std::byte>> newer_on_device_;
  std::vector<Mapping> mappings_ = list_mappings();
  int socket_ = -1;
  pid_t child_ = 0;
};

}  // namespace

OriginalRun run_original(Backend& backend, const CheckedCall& call, SideOfCall original,
                         void* result, bool is_second) {
  return Child(backend).run(call, original, result, is_second);
}

bool read_anywhere(Backend& backend, std::byte* to, Range from) {
  if (!is_plausible(from.begin)) return false;
  if (backend.kind_of(from.begin) == MemoryKind::Device) {
    backend.copy(to, bytes_at(from.begin), from.size());
    backend.wait();
    return true;
  }
  const bool exists = safe_read(to, from);
  overlay_mirrors(backend, to, from, nullptr);
  return exists;
}

}  // namespace avx2cuda::detail
