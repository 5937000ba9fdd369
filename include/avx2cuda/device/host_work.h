// The heap and host code, for a kernel of one group. The host does the work while the kernel waits.
#pragma once

#include <avx2cuda/detail/indirect.h>

#include <type_traits>

namespace avx2cuda {
namespace detail {
inline namespace AVX2CUDA_BACKEND {

// `describe` fills in the request. A kernel that does not page has such code only where a check of
// the host has ruled it out.
template <class G, class Result, class Describe>
AVX2CUDA_DEVICE Result ask_host([[maybe_unused]] Service service,
                                [[maybe_unused]] const Describe& describe) {
  using Bytes = std::conditional_t<std::is_void_v<Result>, char, Result>;
  alignas(Bytes) std::uint8_t bytes[sizeof(Bytes)] = {};
  if constexpr (kMayPage<G>) {
    Pager& pager = Pager::current();
    G::sync();
    if (!pager.is_on()) machine::fail("a kernel needs the host, which is not waiting for it");
    if (G::lane() == 0) {
      describe(pager.request());
      pager.ask_for(service);
    }
    G::sync();
    const volatile std::uint8_t* const given = pager.request().result;
    for (std::size_t i = 0; !std::is_void_v<Result> && i < sizeof bytes; ++i) bytes[i] = given[i];
  } else {
    machine::fail("a kernel needs the host, which is not waiting for it");
  }
  if constexpr (!std::is_void_v<Result>) return *reinterpret_cast<const Result*>(bytes);
}

template <class G, class Result>
AVX2CUDA_DEVICE Result ask_heap(Service service, const HeapRequest& heap) {
  return ask_host<G, Result>(service, [&](HostRequest& request) { request.heap = heap; });
}

template <class Input>
AVX2CUDA_DEVICE void add_input(HostRequest& request, std::size_t& slot, const Input& input) {
  if constexpr (std::is_pointer_v<Input>) {
    request.call.pointers |= std::uint64_t{1} << slot;
    if (!std::is_const_v<std::remove_pointer_t<Input>>)
      request.call.writable_pointers |= std::uint64_t{1} << slot;
  }
  __builtin_memcpy(request.inputs + slot * HostCall::kSlotBytes, &input, sizeof input);
  slot += (sizeof input + HostCall::kSlotBytes - 1) / HostCall::kSlotBytes;
}

}  // namespace AVX2CUDA_BACKEND
}  // namespace detail

namespace on_host {

// These two give null if there is no memory.
template <class G>
AVX2CUDA_DEVICE void* allocate(Allocator allocator, std::uint64_t bytes, std::uint64_t alignment) {
  return detail::ask_heap<G, void*>(detail::Service::Allocate, {allocator, alignment, 0, bytes});
}

template <class G>
AVX2CUDA_DEVICE void* reallocate(Allocator allocator, const void* block, std::uint64_t bytes) {
  return detail::ask_heap<G, void*>(detail::Service::Reallocate,
                                    {allocator, 0, reinterpret_cast<std::uintptr_t>(block), bytes});
}

template <class G>
AVX2CUDA_DEVICE void release(Allocator allocator, const void* block, std::uint64_t alignment) {
  if (block == nullptr) return;
  detail::ask_heap<G, void>(detail::Service::Release,
                            {allocator, alignment, reinterpret_cast<std::uintptr_t>(block), 0});
}

template <class G, class Result, bool Constructs, bool WritesAfar, class... Inputs>
AVX2CUDA_DEVICE Result call(std::uint64_t code, Inputs... inputs) {
  return detail::ask_host<G, Result>(detail::Service::Call, [&](detail::HostRequest& request) {
    request.call = {code, Constructs, WritesAfar};
    [[maybe_unused]] std::size_t slot = 0;
    (detail::add_input(request, slot, inputs), ...);
  });
}

// Of the last call. The host keeps the exception for the port's caller.
template <class G>
AVX2CUDA_DEVICE bool has_thrown() {
  if constexpr (detail::kMayPage<G>) {
    return *static_cast<const volatile std::uint32_t*>(
               &detail::Pager::current().request().has_thrown) != 0;
  } else {
    return false;
  }
}

}  // namespace on_host
}  // namespace avx2cuda
