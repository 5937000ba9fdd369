// Loads and stores at the host's own addresses, for code whose accesses nothing can foresee.
//
// The kernel asks the host for each page that it touches, and sends it each write. Pointers keep
// their values, so the code may follow, store and compare them.
#pragma once

#include <avx2cuda/detail/page_cache.h>
#include <avx2cuda/group.h>

#include <cstddef>

namespace avx2cuda::detail {
inline namespace AVX2CUDA_BACKEND {

AVX2CUDA_DEVICE void copy_bytes(std::uint8_t* to, const std::uint8_t* from, std::size_t size) {
  if ((reinterpret_cast<std::uintptr_t>(to) | reinterpret_cast<std::uintptr_t>(from) | size) % 4 !=
      0) {
    for (std::size_t i = 0; i < size; ++i) to[i] = from[i];
    return;
  }
  for (std::size_t i = 0; i < size; i += 4) {
    Word word;
    machine::load_wide<1>(&word, from + i);
    machine::store_wide<1>(to + i, &word);
  }
}

class Pager {
 public:
  // The kernel's only one.
  static AVX2CUDA_DEVICE Pager& current() {
#if AVX2CUDA_GPU
    __shared__ Pager pager;
#else
    static thread_local Pager pager;
#endif
    return pager;
  }

  AVX2CUDA_DEVICE void start(const PageCache& cache) {
    mailbox_ = cache.mailbox, tags_ = cache.tags, frames_ = cache.frames, slots_ = cache.slots;
    mirrors_ = cache.mirrors, mirror_count_ = cache.mirror_count;
    serve_ = cache.serve, server_ = cache.server;
    write_count_ = requests_ = is_locked_ = generation_ = 0;
  }

  AVX2CUDA_DEVICE void finish() {
    if (write_count_ != 0) ask(0, false);
  }

  AVX2CUDA_DEVICE bool is_on() const { return mailbox_ != nullptr; }
  AVX2CUDA_DEVICE bool covers(const void* address) const {
    return machine::is_global(address) && is_on();
  }

  AVX2CUDA_DEVICE HostRequest& request() const { return mailbox_->request; }

  // For one lane, while the others wait. The host may change any memory, so all pages are dropped.
  AVX2CUDA_DEVICE_CALL void ask_for(Service service) {
    request().service = service;
    ask(0, false);
    stop_if_refused();
    generation_ = (generation_ + kAnswers) % kPage;
    for (std::uint64_t slot = 0; generation_ == 0 && slot < slots_; ++slot) tags_[slot] = 0;
  }

  // Either side may be any memory, and they may overlap.
  AVX2CUDA_DEVICE_CALL void move(void* to, const void* from, std::size_t size) {
    const auto target = reinterpret_cast<std::uintptr_t>(to);
    const auto source = reinterpret_cast<std::uintptr_t>(from);
    const bool goes_backwards = target - source < size;
    lock();
    for (std::size_t done = 0; done < size;) {
      const std::size_t first = goes_backwards ? size - 1 - done : done;
      std::size_t bytes = goes_backwards ? 1 : sizeof(PageMailbox::Write::bytes);
      bytes =
          least(least(bytes, size - done), least(room_at(source + first), room_at(target + first)));
      PageMailbox::Write write{target + first, bytes, {}};
      copy_bytes(write.bytes, find(source + first).bytes, bytes);
      const Found found = find(write.address);
      copy_bytes(found.bytes, write.bytes, bytes);
      if (found.reports_writes) send(write);
      done += bytes;
    }
    unlock();
  }

 private:
  static constexpr std::uint64_t kPage = PageMailbox::kPageBytes;
  // A tag is the sum of a page's address, a generation and an answer.
  static constexpr std::uint32_t kAnswers = 4;
  using Answer = PageMailbox::Answer;

  struct Found {
    std::uint8_t* bytes;
    bool reports_writes;
  };

  static AVX2CUDA_DEVICE std::size_t least(std::size_t a, std::size_t b) { return a < b ? a : b; }

  // The first that ends after the address.
  AVX2CUDA_DEVICE PagedMirror next_mirror(std::uintptr_t address) const {
    std::uint64_t low = 0;
    for (std::uint64_t high = mirror_count_; low < high;) {
      const std::uint64_t middle = (low + high) / 2;
      if (mirrors_[middle].end > address) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low < mirror_count_ ? mirrors_[low] : PagedMirror{UINT64_MAX, UINT64_MAX, 0};
  }

  // Up to the end of its page, or the edge of a mirror.
  AVX2CUDA_DEVICE std::size_t room_at(std::uintptr_t at) const {
    const PagedMirror mirror = next_mirror(at);
    return least(kPage - at % kPage, (at < mirror.begin ? mirror.begin : mirror.end) - at);
  }

  AVX2CUDA_DEVICE Found find(std::uintptr_t address) {
    auto* const direct = reinterpret_cast<std::uint8_t*>(address);
    if (!covers(direct)) return {direct, false};
    if (const PagedMirror mirror = next_mirror(address); address >= mirror.begin)
      return {reinterpret_cast<std::uint8_t*>(address + mirror.distance), true};
    // Buffers that lie a power of two apart must not take each other's slots.
    constexpr std::uint64_t kScatter = 0x9e3779b1;
    const std::uint64_t page = address / kPage;
    const std::uint64_t slot = (page + (page >> 12) * kScatter) & (slots_ - 1);
    std::uint8_t* const frame = frames_ + slot * kPage;
    const std::uint64_t tag = page * kPage + generation_;
    if (tags_[slot] / kAnswers != tag / kAnswers || tags_[slot] == 0)
      tags_[slot] = tag + static_cast<std::uint64_t>(fetch(address, frame));
    const auto answer = static_cast<Answer>(tags_[slot] % kAnswers);
    return {answer == Answer::Copied ? frame + address % kPage : direct,
            answer != Answer::OnDevice};
  }

  AVX2CUDA_DEVICE Answer stop_if_refused() const {
    const auto answer = *static_cast<volatile Answer*>(&mailbox_->answer);
    if (answer == Answer::Unreadable) {
#if AVX2CUDA_GPU
      // The host reports it. A failure would end the context, but other lanes cannot be left
      // waiting.
      if (blockDim.x == 1) asm volatile("exit;" ::: "memory");
#endif
      machine::fail("an address that leads to no memory");
    }
    return answer;
  }

  AVX2CUDA_DEVICE_CALL Answer fetch(std::uintptr_t address, std::uint8_t* frame) {
    ask(address, true);
    const Answer answer = stop_if_refused();
    if (answer != Answer::Copied) return answer;
#if AVX2CUDA_GPU
    // Each load crosses the bus, so many must be under way at once.
    constexpr int kAtOnce = 16;
#pragma unroll 1
    for (unsigned first = 0; first < kPage / sizeof(uint4); first += kAtOnce) {
      uint4 parts[kAtOnce];
#pragma unroll
      for (int k = 0; k < kAtOnce; ++k)
        parts[k] = machine::load_uncached(reinterpret_cast<uint4*>(mailbox_->page) + first + k);
#pragma unroll
      for (int k = 0; k < kAtOnce; ++k) reinterpret_cast<uint4*>(frame)[first + k] = parts[k];
    }
#else
    __builtin_memcpy(frame, mailbox_->page, kPage);
#endif
    return answer;
  }

  // The emulator's kernels free memory of the host's, which a late write would hit.
  AVX2CUDA_DEVICE void send(const PageMailbox::Write& write) {
    mailbox_->writes[write_count_++] = write;
    if (write_count_ == (AVX2CUDA_GPU ? PageMailbox::kMostWrites : 1)) ask(0, false);
  }

  AVX2CUDA_DEVICE_CALL void ask(std::uintptr_t address, bool wants_page) {
    mailbox_->address = address;
    mailbox_->wants_page = wants_page ? 1 : 0;
    mailbox_->write_count = write_count_;
    write_count_ = 0;
#if AVX2CUDA_GPU
    volatile PageMailbox& mailbox = *mailbox_;
    __threadfence_system();
    mailbox.asked = ++requests_;
    while (mailbox.answered != requests_) {
    }
    __threadfence_system();
#else
    serve_(server_);
#endif
  }

  // Among a group's lanes. The emulator's take turns anyway.
  AVX2CUDA_DEVICE void lock() {
#if AVX2CUDA_GPU
    if (blockDim.x == 1) return;
    while (atomicCAS(&is_locked_, 0, 1) != 0) __nanosleep(20);
    __threadfence_system();
#endif
  }

  AVX2CUDA_DEVICE void unlock() {
#if AVX2CUDA_GPU
    if (blockDim.x == 1) return;
    __threadfence_system();
    atomicExch(&is_locked_, 0);
#endif
  }

  // Shared memory allows no constructor, so these are not a PageCache.
  PageMailbox* mailbox_;
  std::uint64_t* tags_;
  std::uint8_t* frames_;
  std::uint64_t slots_;
  const PagedMirror* mirrors_;
  std::uint64_t mirror_count_;
  void (*serve_)(void*);
  void* server_;
  std::uint32_t write_count_;
  std::uint32_t requests_;
  std::uint32_t is_locked_;
  std::uint32_t generation_;
};

// Runs a body of one group with a pager.
template <class Body>
struct Paged : Body {
  AVX2CUDA_DEVICE void operator()() const {
    using G = typename Body::G;
    if (G::lane() == 0) Pager::current().start(cache);
    G::sync();
    Body::operator()();
    G::sync();
    if (G::lane() == 0) Pager::current().finish();
  }

  PageCache cache;
};

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda::detail
