// The accesses of a group that cannot take every address as it stands: see `Addressing`.
#pragma once

#include <avx2cuda/detail/paging.h>
#include <avx2cuda/detail/read_windows.h>

namespace avx2cuda::detail {
inline namespace AVX2CUDA_BACKEND {

class WindowReader {
 public:
  // Each thread sets it, to the same value.
  static AVX2CUDA_DEVICE ReadWindows*& current() {
#if AVX2CUDA_GPU
    __shared__ ReadWindows* windows;
#else
    static thread_local ReadWindows* windows;
#endif
    return windows;
  }

  static AVX2CUDA_DEVICE bool covers(const void* address) {
    return reinterpret_cast<std::uintptr_t>(address) >> kAddressBits != 0;
  }

  static AVX2CUDA_DEVICE_CALL void move(void* to, const void* from, std::size_t size) {
    // An address may lie below zero, and so borrow from its tag.
    const auto tagged = reinterpret_cast<std::uintptr_t>(from);
    const int number = static_cast<int>(((tagged >> (ReadWindows::kTagShift - 1)) + 1) >> 1) - 1;
    if (number < 0 || number >= ReadWindows::kMost)
      machine::fail("an address that leads to no memory");
    const auto begin = static_cast<long long>(
        tagged - (std::uint64_t{1} * (number + 1) << ReadWindows::kTagShift));
    const auto end = begin + static_cast<long long>(size);
    ReadWindows& windows = *current();
    for (int write = 0; write < windows.written_count; ++write) {
      if (end <= windows.written[write].begin || begin >= windows.written[write].end) continue;
      windows.meeting_window = number;
      windows.meeting_write = write;
      stop();
    }
    const ReadWindows::Span held = windows.held[number];
    if (begin < held.begin || end > held.end) {
      note_miss(windows.missed[number], begin, end);
      stop();
    }
    copy_bytes(static_cast<std::uint8_t*>(to), windows.copies[number] + (begin - held.begin), size);
  }

 private:
  static constexpr int kAddressBits = 58;

#if AVX2CUDA_GPU
  static AVX2CUDA_DEVICE void note_miss(ReadWindows::Span& missed, long long begin, long long end) {
    const volatile ReadWindows::Span& so_far = missed;
    if (begin < so_far.begin) atomicMin(&missed.begin, begin);
    if (end > so_far.end) atomicMax(&missed.end, end);
  }
  static AVX2CUDA_DEVICE void stop() { asm volatile("exit;" ::: "memory"); }
#else
  static void note_miss(ReadWindows::Span& missed, long long begin, long long end) {
    missed = {begin, end};
  }
  [[noreturn]] static void stop() { throw LeftWindow{}; }
#endif
};

// Runs a body's iterations with windows.
template <class Body>
struct Guarded : Body {
  template <class... Operands>
  AVX2CUDA_DEVICE void operator()(Operands&&... operands) const {
    static_assert(Body::G::lanes == 1, "avx2cuda: no lane may wait for one that has stopped");
    WindowReader::current() = windows;
    Body::operator()(operands...);
  }

  ReadWindows* windows;
};

template <class G>
inline constexpr bool kMayPage = G::addressing == Addressing::OnDemand;
template <class G>
inline constexpr bool kIsGuarded = G::addressing == Addressing::Guarded;
template <class G>
inline constexpr bool kIsIndirect = kMayPage<G> || kIsGuarded<G>;

// Whether an access must go through the pager or a window.
template <class G>
AVX2CUDA_DEVICE bool is_indirect([[maybe_unused]] const void* address) {
  if constexpr (kMayPage<G>) {
    return !G::is_local(address) && Pager::current().covers(address);
  } else if constexpr (kIsGuarded<G>) {
    return !G::is_local(address) && WindowReader::covers(address);
  } else {
    return false;
  }
}

// If either side is indirect, these three move the bytes and give true.
template <class G>
AVX2CUDA_DEVICE bool moves_indirectly([[maybe_unused]] void* to, [[maybe_unused]] const void* from,
                                      [[maybe_unused]] std::size_t size) {
  if constexpr (kMayPage<G>) {
    if (!is_indirect<G>(to) && !is_indirect<G>(from)) return false;
    Pager::current().move(to, from, size);
  } else if constexpr (kIsGuarded<G>) {
    if (!is_indirect<G>(from)) return false;
    WindowReader::move(to, from, size);
  }
  return kIsIndirect<G>;
}

// These two go through a copy, so that the caller's own variable can stay in registers.
template <class G, std::size_t Size>
AVX2CUDA_DEVICE bool loads_indirectly([[maybe_unused]] void* own,
                                      [[maybe_unused]] const void* address) {
  if constexpr (kIsIndirect<G>) {
    alignas(4) std::uint8_t bytes[Size];
    if (!moves_indirectly<G>(bytes, address, Size)) return false;
    __builtin_memcpy(own, bytes, Size);
  }
  return kIsIndirect<G>;
}

template <class G, std::size_t Size>
AVX2CUDA_DEVICE bool stores_indirectly([[maybe_unused]] void* address,
                                       [[maybe_unused]] const void* own) {
  if constexpr (kMayPage<G>) {
    if (!is_indirect<G>(address)) return false;
    alignas(4) std::uint8_t bytes[Size];
    __builtin_memcpy(bytes, own, Size);
    Pager::current().move(address, bytes, Size);
  }
  return kMayPage<G>;
}

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda::detail
