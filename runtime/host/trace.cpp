#include "host/trace.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "host/failure.h"
#include "host/json.h"

namespace avx2cuda::detail {
namespace {

struct TraceTarget {
  int file = -1;
  bool is_json = false;
};

const TraceTarget& trace_target() {
  static const TraceTarget target = []() -> TraceTarget {
    const char* value = secure_getenv("AVX2CUDA_TRACE");
    const std::string_view wish = value != nullptr ? value : "";
    if (wish.empty() || wish == "0") return {};
    if (wish == "1") return {STDERR_FILENO};
    const int file = open(value, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0) {
      std::fprintf(stderr, "avx2cuda: cannot append to '%s', which AVX2CUDA_TRACE names: %s\n",
                   value, std::strerror(errno));
    }
    return {file, true};
  }();
  return target;
}

std::string amount_of(std::int64_t count, const char* one, const char* many) {
  return std::to_string(count) + " " + (count == 1 ? one : many);
}

}  // namespace

Trace::Trace(Backend& backend, const char* function)
    : backend_(backend), function_(function), file_(trace_target().file) {
  backend.begin_range(function);
}

// One write, so that the lines of threads and processes do not mix.
Trace::~Trace() {
  backend_.end_range();
  if (file_ < 0) return;
  attempt([&] {
    const std::string lines = trace_target().is_json ? as_json() : as_text();
    if (write(file_, lines.data(), lines.size()) < 0) std::perror("avx2cuda: cannot write a trace");
  });
}

void Trace::note_fallbacks(const Queue& queue) {
  if (file_ >= 0) fallbacks_ = fallbacks_in(queue);
}

void Trace::note_copies(const Queue& queue, const Placement& placement) {
  if (file_ >= 0) copies_.note(queue, placement);
}

std::string Trace::as_text() const {
  const std::string head = std::string("avx2cuda: ") + function_ + ": ";
  const std::int64_t count = tally_.launches_in_blocks;
  const std::string in_blocks = count > 0 ? " (" + std::to_string(count) + " in blocks)" : "";
  std::string text = head + amount_of(tally_.launches, "launch", "launches") + " on the " +
                     backend_.name() + in_blocks + ", of at most " +
                     amount_of(tally_.max_groups, "group", "groups") + "; " +
                     amount_of(tally_.bytes_to_device, "byte", "bytes") + " to the device, " +
                     std::to_string(tally_.bytes_to_host) + " to the host\n";
  for (const FallenLoop& fallback : fallbacks_) text += head + describe(fallback) + "\n";
  for (const RepeatedCopy& copy : copies_.conclude()) {
    text += head + "'" + copy.argument + "' (" + std::to_string(copy.bytes) +
            " bytes) has been copied in " + std::to_string(copy.calls) +
            " calls; avx2cuda_mirror would keep it on the device\n";
  }
  return text;
}

std::string Trace::as_json() const {
  std::string list;
  for (const FallenLoop& fallback : fallbacks_) {
    const std::size_t colon = fallback.where.rfind(':');
    list += (list.empty() ? "" : ", ") + JsonObject()
                                             .string("file", fallback.where.substr(0, colon))
                                             .raw("line", fallback.where.substr(colon + 1))
                                             .string("cause", fallback.cause)
                                             .close();
  }
  std::string copies;
  for (const RepeatedCopy& copy : copies_.conclude()) {
    copies += (copies.empty() ? "" : ", ") + JsonObject()
                                                 .string("argument", copy.argument)
                                                 .raw("bytes", copy.bytes)
                                                 .raw("calls", copy.calls)
                                                 .close();
  }
  return JsonObject()
             .string("function", function_)
             .string("ran_on", backend_.name())
             .raw("launches", tally_.launches.load())
             .raw("launches_in_blocks", tally_.launches_in_blocks.load())
             .raw("max_groups", tally_.max_groups.load())
             .raw("bytes_to_device", tally_.bytes_to_device.load())
             .raw("bytes_to_host", tally_.bytes_to_host.load())
             .raw("copied_again", "[" + copies + "]")
             .raw("fallbacks", "[" + list + "]")
             .close() +
         "\n";
}

}  // namespace avx2cuda::detail
