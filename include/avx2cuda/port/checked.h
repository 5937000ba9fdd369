// The entry point of a library that was built with --checked runs the original too.
#pragma once

#include <avx2cuda/port/byte_kind.h>
#include <avx2cuda/port/erased_port.h>
#include <avx2cuda/port/function_ref.h>

#include <initializer_list>
#include <type_traits>

namespace avx2cuda {
namespace detail {

struct CheckedCall {
  struct Pointer {
    const char* name;
    const void* address;
  };

  const char* function;
  bool is_exact;  // Otherwise only mirrors are checked.
  bool has_host_code;
  const char* result_kinds;  // A digit for each byte: see ByteKind.
  std::initializer_list<Pointer> pointers;
};

using SideOfCall = FunctionRef<void(void* result)>;

void check_call(Backend& backend, const CheckedCall& call, SideOfCall original, SideOfCall port,
                void* result);

inline namespace AVX2CUDA_BACKEND {

template <class Original, class Port>
auto checked(const CheckedCall& call, const Original& original, const Port& port) {
  using Result = decltype(port());
  if constexpr (std::is_void_v<Result>) {
    check_call(
        compiled_backend(), call, [&](void*) { original(); }, [&](void*) { port(); }, nullptr);
  } else {
    Result result{};
    check_call(
        compiled_backend(), call, [&](void* to) { *static_cast<Result*>(to) = original(); },
        [&](void* to) { *static_cast<Result*>(to) = port(); }, &result);
    return result;
  }
}

}  // namespace AVX2CUDA_BACKEND
}  // namespace detail
}  // namespace avx2cuda
