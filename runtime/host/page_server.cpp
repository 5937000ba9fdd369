#include "host/page_server.h"

#include <atomic>
#include <bit>
#include <cstring>
#include <thread>

#include "host/failure.h"
#include "host/mirrors.h"
#include "host/safe_read.h"
#include "host/undo_log.h"

namespace avx2cuda::detail {
namespace {

static_assert(PageMailbox::kPageBytes == kPageBytes);

Range page_of(Address address) { return shifted({0, kPageBytes}, round_down(address, kPageBytes)); }

// It blames the nearest of the pointers whose accesses could not be foreseen.
Failure stray_access(const Queue& queue, Address address) {
  const Root* culprit = nullptr;
  const auto distance = [&](const Root& root) {
    const auto at = static_cast<std::uintptr_t>(address);
    return std::max(at, root.address) - std::min(at, root.address);
  };
  for (const Root& root : queue.roots) {
    if (root.unknown_extent() && (culprit == nullptr || distance(root) < distance(*culprit)))
      culprit = &root;
  }
  if (culprit != nullptr && !queue.unknown_pointers) {
    return {AVX2CUDA_ERROR_INVALID_ARGUMENT, culprit->name,
            "the function has touched an address " + std::to_string(distance(*culprit)) +
                " bytes " + (address < address_of(*culprit) ? "before" : "after") +
                " it, where there is no memory"};
  }
  const auto table = std::ranges::find_if(queue.roots, &Root::holds_pointers);
  return {AVX2CUDA_ERROR_INVALID_ARGUMENT, table != queue.roots.end() ? table->name : "",
          "a pointer or an index that the function has loaded leads to no memory"};
}

}  // namespace

void PageServer::run(const Call& call, LaunchRequest request, HostServices& services) {
  call_ = &call;
  services_ = &services;
  refusal_ = {};
  stray_address_.reset();
  has_hit_watched_ = false;
  request.page_cache = empty_cache();
  upload_mirrors(request.page_cache);
  backend_.wait_for_earlier_work();
  try {
    launch_and_serve(request);
  } catch (const Failure&) {
    if (!stray_address_ && refusal_.status == AVX2CUDA_SUCCESS) throw;
  }
  if (refusal_.status != AVX2CUDA_SUCCESS) throw Failure(refusal_);
  if (stray_address_) throw stray_access(call.queue, *stray_address_);
}

PageCache PageServer::empty_cache() {
  constexpr std::uint64_t kMostSlots = std::uint64_t{1} << 16;
  constexpr std::int64_t kTagBytes = sizeof(std::uint64_t);
  const std::uint64_t limit = process().memory_limit();
  auto slots = static_cast<std::int64_t>(
      limit == 0 ? kMostSlots
                 : std::clamp<std::uint64_t>(std::bit_floor(limit / kPageBytes), 1, kMostSlots));
  while (slots > 1 && !cache_.try_reserve(slots * (kPageBytes + kTagBytes))) slots /= 2;
  cache_.reserve(slots * (kPageBytes + kTagBytes));
  std::byte* const tags = cache_.data() + (slots * kPageBytes);
  backend_.fill(tags, 0, slots * kTagBytes);
  mailbox_.reserve(sizeof(PageMailbox));
  mailbox().asked = mailbox().answered = 0;
  mailbox().request.service = Service::None;
  return {.mailbox = &mailbox(),
          .tags = reinterpret_cast<std::uint64_t*>(tags),
          .frames = reinterpret_cast<std::uint8_t*>(cache_.data()),
          .slots = static_cast<std::uint64_t>(slots),
          .serve = [](void* self) { static_cast<PageServer*>(self)->serve(); },
          .server = this};
}

// Those on another device count as plain memory that cannot be read.
void PageServer::upload_mirrors(PageCache& cache) {
  std::vector<PagedMirror> all;
  for_each_mirror({0, kAddressLimit}, [&](const Mirror& mirror, Range host) {
    if (backend_.kind_of(host.begin) != MemoryKind::Mirrored) return;
    all.push_back({static_cast<std::uint64_t>(host.begin), static_cast<std::uint64_t>(host.end),
                   static_cast<std::uint64_t>(mirror.distance)});
  });
  if (all.empty()) return;
  const auto bytes = static_cast<std::int64_t>(std::span(all).size_bytes());
  mirrors_.reserve(bytes);
  backend_.copy(mirrors_.data(), all.data(), bytes);
  backend_.wait();
  cache.mirrors = reinterpret_cast<const PagedMirror*>(mirrors_.data());
  cache.mirror_count = all.size();
}

// Under a debugger or a profiler the launch itself waits, so it takes two threads. Host code must
// run on the caller's.
void PageServer::launch_and_serve(const LaunchRequest& request) {
  const auto launch = [&] {
    backend_.launch(call_->port, call_->arguments, call_->queue, request);
    backend_.wait();
  };
  if (backend_.is_hostile()) return launch();
  const Context context = backend_.enter();
  if (!call_->queue.uses_host) {
    const std::jthread server([&](const std::stop_token& stop) {
      attempt([&] { backend_.adopt(context); });
      serve_until([&] { return stop.stop_requested(); });
    });
    return launch();
  }
  Failure failure;
  std::atomic<bool> is_over = false;
  std::thread launcher([&] {
    failure = attempt([&] {
      backend_.adopt(context);
      launch();
    });
    is_over = true;
  });
  serve_until([&] { return is_over.load(); });
  launcher.join();
  if (failure.status != AVX2CUDA_SUCCESS) throw Failure(failure);
}

void PageServer::serve_until(const std::function<bool()>& is_over) {
  for (std::uint32_t served = 0; !is_over(); std::this_thread::yield()) {
    if (std::atomic_ref(mailbox().asked).load(std::memory_order_acquire) == served) continue;
    // The kernel must get an answer, whatever has gone wrong.
    if (attempt([&] { serve(); }).status != AVX2CUDA_SUCCESS) {
      mailbox().answer = PageMailbox::Answer::Unreadable;
      stray_address_ = static_cast<Address>(mailbox().address);
    }
    std::atomic_ref(mailbox().answered).store(++served, std::memory_order_release);
  }
}

bool PageServer::is_watched(Range bytes) const {
  const Queue& queue = call_->queue;
  return queue.verdict == Verdict::Parallel && queue.steps.front().is_watched &&
         std::ranges::any_of(queue.watched, [&](Range each) { return each.overlaps(bytes); });
}

void PageServer::serve() {
  PageMailbox& box = mailbox();
  for (const PageMailbox::Write& write : std::span(box.writes).first(box.write_count)) {
    const Range bytes =
        shifted({0, static_cast<std::int64_t>(write.size)}, static_cast<Address>(write.address));
    has_hit_watched_ |= is_watched(bytes);
    if (!mirror_at(bytes.begin).host.empty()) {
      process().mirrors().note_write(bytes, false);
      continue;
    }
    if (is_watched(page_of(bytes.begin)) && backend_.kind_of(bytes.begin) == MemoryKind::Device)
      continue;
    if (call_->undo_log != nullptr) call_->undo_log->save(bytes);
    std::memcpy(bytes_at(bytes.begin), write.bytes, write.size);
    if (call_->tally != nullptr) call_->tally->bytes_to_host += bytes.size();
  }
  if (box.wants_page != 0) {
    box.answer = copy_page(static_cast<Address>(box.address));
  } else if (box.request.service != Service::None) {
    refusal_ = attempt([&] { services_->serve(box.request); });
    box.request.service = Service::None;
    box.answer = refusal_.status == AVX2CUDA_SUCCESS ? PageMailbox::Answer::Copied
                                                     : PageMailbox::Answer::Unreadable;
  }
}

PageMailbox::Answer PageServer::copy_page(Address address) {
  if (is_plausible(address)) {
    const Range page = page_of(address);
    const MemoryKind kind = backend_.kind_of(address);
    if (kind == MemoryKind::Device)
      return is_watched(page) ? PageMailbox::Answer::Watched : PageMailbox::Answer::OnDevice;
    if (kind != MemoryKind::Foreign &&
        safe_read(reinterpret_cast<std::byte*>(mailbox().page), page)) {
      if (call_->tally != nullptr) call_->tally->bytes_to_device += kPageBytes;
      return PageMailbox::Answer::Copied;
    }
  }
  stray_address_ = address;
  return PageMailbox::Answer::Unreadable;
}

}  // namespace avx2cuda::detail
