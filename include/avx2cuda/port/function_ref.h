#pragma once

namespace avx2cuda::detail {

// Refers to a callable that outlives it. It keeps <functional> out of generated code.
template <class Signature>
class FunctionRef;

template <class... Parameters>
class FunctionRef<void(Parameters...)> {
 public:
  template <class Callable>
  FunctionRef(const Callable& callable)
      : callable_(&callable), invoke_([](const void* erased, Parameters... arguments) {
          (*static_cast<const Callable*>(erased))(arguments...);
        }) {}

  void operator()(Parameters... arguments) const { invoke_(callable_, arguments...); }

 private:
  const void* callable_;
  void (*invoke_)(const void*, Parameters...);
};

}  // namespace avx2cuda::detail
