#pragma once

#include <avx2cuda/port/device_inspection.h>
#include <avx2cuda/port/large_arguments.h>
#include <avx2cuda/port/launcher.h>
#include <avx2cuda/port/recorder.h>

#include <type_traits>

namespace avx2cuda {
inline namespace AVX2CUDA_BACKEND {

// What a port's host code calls. That code runs once, with the function's own loops and branches,
// and names each step with the bytes that it touches (its footprint) and its launches.
//
// Launches wait in a queue until the host needs a result, the queue is full or the call ends. So
// they come as a lambda that takes a Launcher&, and captures by value.
class Schedule {
 public:
  using Index = indexing::Index;
  using Integer = indexing::Integer;
  using Pointer = indexing::Pointer;
  using LoopBody = detail::FunctionRef<void(const Index&)>;
  using Block = detail::FunctionRef<void()>;

  explicit Schedule(detail::Recorder& recorder) : recorder_(recorder) {}

  // Declares a root. If the slot is among the arguments, kernels find their own address there.
  template <class T>
  Pointer pointer(const char* name, T* const& slot) {
    return recorder_.root(name, reinterpret_cast<std::uintptr_t>(slot), &slot);
  }

  // Reads an integer or a further root, between steps; 0 if the address is unreadable. `site`
  // tells the places in the host code apart.
  template <class T>
  Integer peek(const Pointer& at) {
    return static_cast<T>(recorder_.peek(at, sizeof(T)));
  }
  Pointer peek_pointer(const char* name, const Pointer& at, int site = 0) {
    return recorder_.peek_pointer(name, at, site);
  }

  // Waits for the steps so far, and reads the integer that one has left in the frame.
  template <class T>
  Integer fetch(std::size_t offset) {
    return static_cast<T>(recorder_.fetch(offset, sizeof(T)));
  }
  // Comes before the steps, if the code peeks or fetches after them.
  void needs_to_wait() { recorder_.needs_to_wait(); }

  // Comes before the steps, if the function allocates or frees memory, or calls host code.
  void uses_host() { recorder_.uses_host(); }
  // These two are steps of the host's own. Nothing but kernels sees a temporary.
  Integer allocate(Allocator allocator, const Index& bytes, const Index& alignment,
                   bool is_temporary) {
    return recorder_.allocate({allocator, number(alignment), 0, number(bytes)}, is_temporary);
  }
  void release(Allocator allocator, const Pointer& block, const Index& alignment) {
    recorder_.release({allocator, number(alignment), number(address(block)), 0});
  }
  // A further root, at an address that the host has allocated or fetched.
  Pointer pointer_at(const char* name, const Pointer& address_alone, int site) {
    return recorder_.root_at(name, number(address(address_alone)), site);
  }

  // The code subtracts or orders these, so staging must keep their distance.
  void same_object(const Pointer& a, const Pointer& b) { recorder_.same_object(a, b); }
  // What the user gave as --extent, for `verify` to check.
  void extent(const Pointer& root, const Index& bytes) { recorder_.extent(root, bytes); }
  // The code reveals this pointer's value, so it cannot be staged.
  void needs_address(const Pointer& pointer) { recorder_.needs_address(pointer); }
  // It may load pointers through this root.
  void holds_pointers(const Pointer& root) { recorder_.holds_pointers(root); }
  // What it peeks holds only if no write through such a pointer hits it.
  void peeks_past_loaded_writes() { recorder_.peeks_past_loaded_writes(); }
  // Of the roots' addresses, the code looks only at the low 8 bits.
  void ignores_addresses() { recorder_.ignores_addresses(); }

  // Asks for uninitialised device memory that carries values between steps.
  template <class Frame>
  void use_frame() {
    recorder_.frame(sizeof(Frame));
  }
  // A root for a local array that all groups share. It lies behind the frame, so it comes after it.
  Pointer scratch(const char* name, std::size_t bytes) { return recorder_.scratch(name, bytes); }
  // An address passes from step to step, so all steps must share one copy of the host data.
  void frame_holds_pointers() { recorder_.frame_holds_pointers(); }

  // Bodies take the arguments as LargeArguments.
  template <class Arguments>
  void use_large_arguments() {
    if constexpr (std::is_reference_v<LargeArguments<Arguments>>)
      recorder_.store_arguments(detail::store_arguments<Arguments>);
  }

  // The whole function on one group. It replaces all steps if a check fails outside an attempt.
  template <class Closure>
  void whole(const Closure& launches, Fallback fallback = Fallback::Allowed) {
    recorder_.whole(erased(launches), fallback);
  }

  // A step on one group. Unless `always`, it is left out when it writes nothing.
  template <class Closure>
  void serial(Block footprint, const Closure& launches, bool always) {
    recorder_.serial(footprint, erased(launches), always, nullptr);
  }

  // Reads that the original makes, and that no kernel needs to.
  void touch(Block footprint) {
    serial(footprint, [](Launcher&) {}, false);
  }

  // Only checks a footprint that other steps have too.
  void check(const char* where, Block footprint) { recorder_.check(where, footprint); }

  // A step whose iterations run at once, if their footprints prove independent.
  template <class Closure>
  void parallel(const char* where, const Index& count, LoopBody footprint, const Closure& launches,
                Promise promise = Promise::None) {
    recorder_.parallel(where, count, footprint, erased(launches), promise, nullptr);
  }

  // The same two, with code that finds what the footprint cannot tell. It runs only if needed.
  template <class Closure, class Code>
  void serial(Block footprint, const Closure& launches, bool always, const Code& inspector) {
    const detail::Inspect inspect{&inspector, inspect_on_host<Code>};
    recorder_.serial(footprint, erased(launches), always, &inspect);
  }
  template <class Closure, class Code>
  void parallel(const char* where, const Index& count, LoopBody footprint, const Closure& launches,
                Promise promise, const Code& inspector) {
    const detail::Inspect inspect{&inspector, inspect_on_host<Code>};
    recorder_.parallel(where, count, footprint, erased(launches), promise, &inspect);
  }
  // For code that loads only integers, from these tables. It runs on the device if they are there.
  template <class Closure, class Code>
  void parallel(const char* where, const Index& count, LoopBody footprint, const Closure& launches,
                Promise promise, const Code& inspector, std::initializer_list<Place> tables) {
    const detail::Inspect inspect{&inspector, inspect_on_host<Code>, detail::launch_inspector<Code>,
                                  tables};
    recorder_.parallel(where, count, footprint, erased(launches), promise, &inspect);
  }

  // A step that only reads, and looks for the iteration in which a loop ends. It stops before any
  // that might fault.
  template <class Closure>
  void search(const char* where, const Index& most, LoopBody footprint, const Closure& launches) {
    recorder_.search(where, most, footprint, erased(launches));
  }

  // The steps of one loop. If one fails its check, none is queued, and this gives false.
  bool attempt(Block steps, Fallback fallback = Fallback::Allowed) {
    return recorder_.attempt(steps, fallback);
  }

  // For a loop on the host, which must end once `next_round` gives false.
  std::size_t begin_rounds() { return recorder_.begin_rounds(); }
  bool next_round(std::size_t rounds) { return recorder_.next_round(rounds); }

  // The rest makes up footprints.
  void read(const Pointer& at, const Index& bytes, Certainty certainty = Surely) {
    recorder_.access(at, bytes, false, certainty);
  }
  void write(const Pointer& at, const Index& bytes, Certainty certainty = Surely) {
    recorder_.access(at, bytes, true, certainty);
  }
  void read_anywhere(const Pointer& root) { recorder_.access_anywhere(root, false); }
  void write_anywhere(const Pointer& root) { recorder_.access_anywhere(root, true); }
  void read_through_loaded_pointer() { recorder_.access_loaded(false); }
  void write_through_loaded_pointer() { recorder_.access_loaded(true); }
  // A value that the step writes is an address, which must be the caller's and not a copy's.
  void stores_address() { recorder_.stores_address(); }
  // It resumes a loop after a search, and so is likely to touch very little of all that it may.
  void ends_soon() { recorder_.ends_soon(); }
  // Its kernel may ask the host for memory, or call host code.
  void needs_host() { recorder_.needs_host(); }
  // It subtracts or compares two pointers that were peeked, so they must share a copy.
  void spans(const Pointer& a, const Pointer& b) { recorder_.spans(a, b); }
  // If so, the footprint leaves out the accesses that the inspector has found.
  bool is_inspected() const { return recorder_.is_inspected(); }

  void loop(const Index& count, LoopBody body) { recorder_.loop(count, body, false); }
  // An inner loop that is also spread over groups.
  void independent(const Index& count, LoopBody body) { recorder_.loop(count, body, true); }
  // No two of the body's runs, one for each side, may meet.
  void apart(int sides, LoopBody body) { recorder_.apart(sides, body); }
  void when(const Index& condition, Block body) { recorder_.when(condition, body); }

  // If this is false anywhere, the footprints are not to be trusted. The user is told the cause.
  void require(const Index& condition, const char* where, const char* cause) {
    recorder_.require(condition, false, where, cause);
  }
  // If this is false anywhere, the footprints hold but the loop must run in order.
  void require_for_parallel(const Index& condition, const char* where, const char* cause) {
    recorder_.require(condition, true, where, cause);
  }

 private:
  static std::uint64_t number(const Index& index) {
    return static_cast<std::uint64_t>(value(index));
  }

  template <class Code>
  static void inspect_on_host(const void* code, Inspector& inspector) {
    (*static_cast<const Code*>(code))(inspector);
  }

  template <class Closure>
  static detail::Launches erased(const Closure& launches) {
    static_assert(std::is_trivially_copy_constructible_v<Closure> && alignof(Closure) <= 8);
    const auto run = [](const void* closure, detail::LaunchSite& site) {
      Launcher launcher(site);
      (*static_cast<const Closure*>(closure))(launcher);
    };
    return {run, &launches, std::is_empty_v<Closure> ? 0 : sizeof launches};
  }

  detail::Recorder& recorder_;
};

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda
