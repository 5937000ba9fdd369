#include "host/host_services.h"

#include <cstring>
#include <vector>

#include "host/mirrors.h"
#include "host/undo_log.h"

namespace avx2cuda::detail {
namespace {

thread_local bool runs_host_code = false;

Address input_address(const HostRequest& request, std::size_t slot) {
  Address address = 0;
  std::memcpy(&address, request.inputs + (slot * HostCall::kSlotBytes), sizeof address);
  return address;
}

// Host code may reach any mirror, so all get what ports have written.
void update_host_sides(const Call& call) {
  Mirrors& mirrors = process().mirrors();
  for_each_mirror({0, kAddressLimit}, [&](const Mirror& /*mirror*/, Range host) {
    for (Range run = mirrors.first_written_in(host); !run.empty();
         run = mirrors.first_written_in({run.end, host.end})) {
      std::vector<std::byte> now(run.size());
      overlay_mirrors(call.backend, now.data(), run, call.tally);
      store_changed_pages(run, now.data());
      mirrors.note_agreement(run);
    }
  });
}

// As the destructors that an exception runs see it, through std::uncaught_exceptions.
template <class Work>
void run_while_unwinding(const std::exception_ptr& exception, const Work& work) {
  struct Destructor {
    const Work& work;
    ~Destructor() { work(); }
  };
  try {
    const Destructor runs{work};
    std::rethrow_exception(exception);
  } catch (...) {  // NOLINT(bugprone-empty-catch): the caller still has it.
  }
}

}  // namespace

bool HostServices::is_in_host_code() { return runs_host_code; }

void HostServices::restore_errno() const {
  if (has_served_) errno = errno_;
}

void HostServices::serve(HostRequest& request) {
  has_served_ = true;
  if (call_.undo_log != nullptr) call_.undo_log->forget();
  heap_.commit();
  Address block = 0;
  switch (request.service) {
    case Service::None:
      return;
    case Service::Call:
      return run_host_code(request);
    case Service::Allocate:
      block = heap_.allocate(request.heap);
      break;
    case Service::Reallocate:
      block = heap_.reallocate(request.heap);
      break;
    case Service::Release:
      heap_.release(request.heap);
  }
  heap_.commit();
  std::memcpy(request.result, &block, sizeof block);
}

void HostServices::call_code(HostRequest& request) noexcept {
  const HostCall& host = request.call;
  request.has_thrown = 0;
  runs_host_code = true;
  errno = errno_;
  try {
    if (host.code == 0) throw std::bad_alloc();
    void* const result =
        host.constructs ? static_cast<void*>(bytes_at(input_address(request, 0))) : request.result;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    reinterpret_cast<HostCall::Code>(host.code)(result, request.inputs);
  } catch (...) {
    request.has_thrown = 1;
    if (!exception_) exception_ = std::current_exception();
  }
  errno_ = errno;
  runs_host_code = false;

  // The runtime's own calls change the real errno, so a kernel that asks for it gets the copy.
  const int* const real = &errno;
  const int* const copy = &errno_;
  if (std::memcmp(request.result, static_cast<const void*>(&real), sizeof real) == 0)
    std::memcpy(request.result, static_cast<const void*>(&copy), sizeof copy);
}

void HostServices::run_host_code(HostRequest& request) {
  const HostCall& host = request.call;
  std::vector<Mirror> changed;
  for (std::size_t slot = 0; slot < HostCall::kMostSlots; ++slot) {
    const Address address = (host.pointers >> slot & 1) != 0 ? input_address(request, slot) : 0;
    if (!is_plausible(address)) continue;
    const MemoryKind kind = call_.backend.kind_of(address);
    if (kind == MemoryKind::Device || kind == MemoryKind::Foreign) {
      throw Failure{AVX2CUDA_ERROR_INVALID_ARGUMENT, "",
                    "the function passes device memory to code that runs on the host"};
    }
    if (kind == MemoryKind::Mirrored && (host.writable_pointers >> slot & 1) != 0)
      changed.push_back(mirror_at(address));
  }
  if (host.writes_afar) {
    changed.clear();
    for_each_mirror({0, kAddressLimit},
                    [&](const Mirror& mirror, Range /*host*/) { changed.push_back(mirror); });
  }
  update_host_sides(call_);

  if (exception_) {
    run_while_unwinding(exception_, [&] { call_code(request); });
  } else {
    call_code(request);
  }

  for (const Mirror& mirror : changed) {
    write_mirror(call_.backend, mirror, mirror.host, bytes_at(mirror.host.begin), call_.tally);
    process().mirrors().note_agreement(mirror.host);
  }
}

}  // namespace avx2cuda::detail
