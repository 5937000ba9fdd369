#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <cstddef>

namespace avx2cuda::emulator {

// A stack and a place to resume on it. Boost's own fiber class cannot be linked statically into a
// shared library on Debian, so this uses the raw context switch beneath it.
class Fiber {
 public:
  using Entry = void (*)(void* argument);

  // Stands for the calling thread's own stack.
  Fiber() = default;
  // Runs entry(argument), which must never return, when first switched to.
  Fiber(Entry entry, void* argument);
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber();

  // Suspends this fiber, which must be the running one, until another switches back to it.
  void switch_to(Fiber& next);

  // One past the highest address of a stack that this fiber owns.
  [[nodiscard]] const void* stack_top() const;

 private:
  static void start(boost::context::detail::transfer_t transfer);
  void arrive(boost::context::detail::transfer_t transfer);

  boost::context::detail::fcontext_t context_ = nullptr;
  Entry entry_ = nullptr;
  void* argument_ = nullptr;
  Fiber* previous_ = nullptr;
  void* mapping_ = nullptr;
  const void* stack_bottom_ = nullptr;
  std::size_t stack_bytes_ = 0;
  void* fake_stack_ = nullptr;
};

// Whether the address is in a live frame of the running stack, below `top`. This includes the
// frames that AddressSanitizer moves to the heap.
bool is_on_running_stack(const void* address, const void* top);

}  // namespace avx2cuda::emulator
