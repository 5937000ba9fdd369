// Runs a port, and waits for its results.
#include <cstring>
#include <map>
#include <optional>
#include <utility>

#include "host/argument_checks.h"
#include "host/mirror_placement.h"
#include "host/returned_pointer.h"
#include "host/running_call.h"
#include "host/safe_read.h"
#include "host/search_windows.h"
#include "host/staged_call.h"
#include "host/undo_log.h"

namespace avx2cuda::detail {
namespace {

class WaitingCall final : public RunningCall {
 public:
  using RunningCall::RunningCall;

  ~WaitingCall() {
    workspace_.heap.end_call();
    services_.restore_errno();
  }

  // Gives the exception that the function has ended with, if any.
  std::exception_ptr run(void* result) {
    try {
      record();
      if (queue_.verdict != Verdict::Parallel) workspace_.heap.roll_back();
      launch_all(Then::Return);
      workspace_.residence.move_out(workspace_.station);
      if (!call_.placement.stages) call_.backend.wait();
      workspace_.heap.commit();

    } catch (Failure& failure) {
      if (failure.is_bad_address) blame(call_.backend, queue_, failure);
      undo();
      throw;
    } catch (...) {
      undo();
      throw;
    }
    if (request_.result == nullptr || result == nullptr || services_.exception())
      return services_.exception();
    if (call_.port.result_is_pointer && !was_paged_) {
      auto& pointer = *static_cast<Address*>(request_.result);
      pointer =
          pointer_for_caller(call_, was_staged_ ? &workspace_.station.stage : nullptr, pointer);
    }
    std::memcpy(result, request_.result, call_.port.result_bytes);
    return nullptr;
  }

  bool can_wait() const override { return true; }
  bool is_plain(std::uintptr_t address) override { return kind_of(address) == MemoryKind::Plain; }
  bool can_read(std::uintptr_t address) override {
    return is_plausible(static_cast<Address>(address)) &&
           is_readable(static_cast<Address>(address));
  }
  bool is_on_device(std::uintptr_t address) override {
    return address == 0 || kind_of(address) == MemoryKind::Device;
  }

  bool peek(std::uintptr_t address, void* out, std::size_t bytes) override {
    if (address == 0 || address >= kFrameAddress) return false;
    const Range range{static_cast<Address>(address), static_cast<Address>(address + bytes)};
    const MemoryKind kind = settle(range);
    if (kind == MemoryKind::Foreign) return false;
    if (!first_mirror_in(range).host.empty())
      return peek_by_views(range, static_cast<std::byte*>(out));
    if (kind != MemoryKind::Device) return safe_read(static_cast<std::byte*>(out), range);
    if (range.end > call_.backend.allocation(range.begin).end) return false;
    download(out, range);
    return true;
  }

  View view(std::uintptr_t address) override {
    constexpr std::int64_t kDownloadBytes = 256 * 1024;
    const auto at = static_cast<Address>(address);
    if (is_in_frame(address)) return view_of_frame();
    if (!is_plausible(at)) return {};
    const Range page{round_down(at, kPageBytes), round_down(at, kPageBytes) + kPageBytes};
    const MemoryKind kind = settle(page, at);
    if (kind == MemoryKind::Foreign) return {};
    if (kind != MemoryKind::Device && kind != MemoryKind::Mirrored) {
      Range own = page;
      for_each_mirror(page, [&](const Mirror& /*mirror*/, Range part) {
        own =
            common(own, part.end <= at ? Range{part.end, page.end} : Range{page.begin, part.begin});
      });
      return is_readable(at) ? View{own, bytes_at(own.begin)} : View{};
    }
    const Address first = round_down(at, kDownloadBytes);
    const Range block = common({first, first + kDownloadBytes}, call_.backend.allocation(at));
    std::vector<std::byte>& copy = downloads_[block.begin];
    if (copy.empty() && !block.empty()) {
      copy.resize(block.size());
      download(copy.data(), shifted(block, mirror_at(at).distance));
    }
    return {block, copy.data()};
  }

  bool leads_to_plain_memory(Range table) override {
    settle(table);
    return detail::leads_to_plain_memory(call_.backend, table);
  }

  bool inspect_on_device(const Inspect& inspect, std::int64_t count,
                         DeviceInspection::Findings& findings) override {
    return workspace_.inspector.run(inspect, count, call_.tally, findings);
  }

  bool launch_early(Queue& /*queue*/, bool is_needed) override {
    // Host data would cross the bus again for the next steps.
    constexpr std::size_t kStepsWorthACopy = 1024;
    const auto may_move = [&](const Root& root) { return !is_on_device(root.address); };
    if (queue_.frame_holds_pointers && std::ranges::any_of(queue_.roots, may_move)) return false;
    const auto is_copied = [&](const Root& root) {
      return may_move(root) && mirror(root.address).empty();
    };
    if (!is_needed && queue_.steps.size() < kStepsWorthACopy &&
        std::ranges::any_of(queue_.roots, is_copied))
      return false;
    launch_all(is_needed ? Then::Wait : Then::GoOn);
    has_waited_ = false;
    downloads_.clear();
    return true;
  }

  std::optional<Setback> launch_guarded(std::size_t step) override {
    begin_launches(Then::GoOn);
    workspace_.residence.move_out(workspace_.station);
    downloads_.clear();
    return workspace_.guarded_step.run(call_, step, request_, workspace_.station);
  }

  bool has_hit_watched() const override { return workspace_.page_server.has_hit_watched(); }
  bool can_take_back() override {
    return is_all_logged_ && !services_.has_served() && !has_freed_ && writes_only_plain_memory();
  }
  void take_back() override {
    call_.backend.wait();
    undo();
  }

  std::uintptr_t allocate(const HeapRequest& request, bool is_temporary) override {
    CallHeap& heap = workspace_.heap;
    return is_temporary ? heap.allocate_temporary(request) : heap.allocate(request);
  }

  bool release(const HeapRequest& request) override {
    constexpr std::uint64_t kMostWaitingBytes = 256 * kMiB;
    workspace_.heap.release(request);
    return workspace_.heap.released_bytes() > kMostWaitingBytes;
  }

  void settle_heap() override {
    workspace_.residence.move_out(workspace_.station);
    undo_log_.forget();
    workspace_.heap.commit();
    has_freed_ = true;
  }

  void read_frame(std::size_t offset, void* out, std::size_t bytes) override {
    const Address field = address_of(request_.frame) + static_cast<Address>(offset);
    workspace_.fetched.reserve(sizeof(std::uint64_t));
    download(workspace_.fetched.data(), {field, field + static_cast<Address>(bytes)});
    std::memcpy(out, workspace_.fetched.data(), bytes);
  }

 private:
  // What the host does after some launches.
  enum class Then { GoOn, Wait, Return };

  MemoryKind kind_of(std::uintptr_t address) {
    return is_in_frame(address) ? MemoryKind::Device
                                : call_.backend.kind_of(static_cast<Address>(address));
  }

  bool writes_only_plain_memory() {
    const auto is_logged = [&](const auto& access) {
      if (!access.write) return true;
      if (access.root < 0) return false;
      const Root& root = queue_.roots[access.root];
      return is_in_frame(root.address) || workspace_.heap.is_temporary(address_of(root)) ||
             detail::is_plain(*this, root);
    };
    return std::ranges::all_of(queue_.pieces, is_logged) &&
           std::ranges::all_of(queue_.strays, is_logged);
  }

  void undo() {
    workspace_.residence.forget();
    if (has_launched_) {
      workspace_.station.channel.abandon();
    } else {
      workspace_.heap.roll_back();
    }
    undo_log_.undo();
  }

  // One download serves all the fields of a struct.
  bool peek_by_views(Range bytes, std::byte* out) {
    while (!bytes.empty()) {
      const View seen = view(bytes.begin);
      const Range part = common(bytes, seen.addresses);
      if (part.empty()) return false;
      out = std::copy_n(seen.bytes + (part.begin - seen.addresses.begin), part.size(), out);
      bytes.begin = part.end;
    }
    return true;
  }

  View view_of_frame() {
    if (!has_launched_) return {};
    const Range all{0, static_cast<Address>(queue_.frame_bytes)};
    std::vector<std::byte>& copy = downloads_[kFrameAddress];
    if (copy.empty()) {
      copy.resize(all.size());
      download(copy.data(), shifted(all, address_of(request_.frame)));
    }
    return {shifted(all, kFrameAddress), copy.data()};
  }

  // Makes the bytes show what launched kernels have written.
  MemoryKind settle(Range bytes, std::optional<Address> inside = {}) {
    if (workspace_.residence.has_changed(bytes)) workspace_.residence.move_out(workspace_.station);
    const MemoryKind kind = call_.backend.kind_of(inside.value_or(bytes.begin));
    if (kind != MemoryKind::Plain && kind != MemoryKind::Foreign &&
        !std::exchange(has_waited_, true))
      call_.backend.wait_for_earlier_work();
    return kind;
  }

  void download(void* to, Range from) {
    call_.backend.copy(to, bytes_at(from.begin), from.size());
    call_.backend.wait();
    if (call_.tally != nullptr) call_.tally->bytes_to_host += from.size();
  }

  std::byte* ready(Buffer& buffer, std::size_t bytes) {
    if (bytes == 0) return nullptr;
    const auto size = static_cast<std::int64_t>(bytes);
    if (has_launched_ && size > buffer.capacity()) call_.backend.wait();
    buffer.reserve(size);
    if (call_.backend.is_hostile()) poison(buffer.data(), size);
    return buffer.data();
  }

  // Some steps run by themselves, when the host's memory is up to date.
  void launch_all(Then then) {
    if (queue_.verdict != Verdict::Parallel) return launch(queue_.whole.is_paged, then);
    if (std::ranges::none_of(queue_.steps, &Step::runs_alone)) return launch(false, then);
    const Queue whole = queue_;
    const std::size_t count = whole.steps.size();
    for (std::size_t first = 0, end = 1; first < count; first = end++) {
      const Step& step = whole.steps[first];
      while (end < count && !step.runs_alone() && !whole.steps[end].runs_alone()) ++end;
      take_steps(whole, first, end, queue_);
      if (step.found_at) {
        search(*step.found_at);
      } else if (!step.is_paged || step.launches) {
        launch(step.is_paged, end == count ? then : Then::GoOn);
      }
    }
    if (then == Then::Return) call_.backend.wait();
  }

  void search(std::size_t found_at) {
    begin_launches(Then::GoOn);
    workspace_.residence.move_out(workspace_.station);
    search_in_windows(call_, request_, workspace_.station, lease_.crew(), [&] {
      std::int64_t first = 0;
      read_frame(found_at, &first, sizeof first);
      return first;
    });
  }

  void begin_launches(Then then) {
    if (then == Then::Return) {
      undo_log_.close();
    } else {
      call_.undo_log = &undo_log_;
      is_all_logged_ = can_take_back();
    }
    if (!has_launched_) {
      request_.stream = call_.backend.thread_stream();
      request_.frame = ready(workspace_.frame, queue_.frame_bytes);
      request_.result = ready(workspace_.result, call_.port.result_bytes);
    }
    request_.partials = ready(workspace_.partials, queue_.partial_bytes);
    has_launched_ = true;
  }

  void launch(bool is_paged, Then then) {
    if (!is_paged) {
      place_call(call_.backend, queue_, workspace_.placement);
      trace_.note_copies(queue_, call_.placement);
    }
    begin_launches(then);
    was_paged_ = is_paged;
    if (is_paged) {
      workspace_.residence.move_out(workspace_.station);
      return workspace_.page_server.run(call_, request_, services_);
    }
    was_staged_ = true;
    if (workspace_.residence.launch(call_, request_, workspace_.station, then == Then::Wait))
      return;
    was_staged_ = call_.placement.stages;
    if (was_staged_) return run_staged(call_, request_, workspace_.station, lease_.crew());
    LaunchRequest request = request_;
    request.addresses = addresses_in_mirrors(queue_, workspace_.placement);
    call_.backend.launch(call_.port, call_.arguments, queue_, request);
  }

  std::map<Address, std::vector<std::byte>> downloads_;  // of device memory, for inspectors
  UndoLog undo_log_;
  HostServices services_{call_, workspace_.heap};
  bool has_freed_ = false;
  bool is_all_logged_ = true;
  bool has_waited_ = false;
  bool has_launched_ = false;
  // Of the last launches.
  bool was_paged_ = true;
  bool was_staged_ = false;
};

}  // namespace

void call_port(Backend& backend, const ErasedPort& port, const void* arguments, void* result) {
  if (result != nullptr) std::memset(result, 0, port.result_bytes);
  std::exception_ptr thrown;
  attempt_and_report(port.name, [&] {
    if (HostServices::is_in_host_code())
      throw Failure{AVX2CUDA_ERROR_RUNTIME, "", "it was called from the host code of another port"};
    thrown = WaitingCall(backend, port, arguments).run(result);
  });
  if (thrown) std::rethrow_exception(thrown);
}

}  // namespace avx2cuda::detail
