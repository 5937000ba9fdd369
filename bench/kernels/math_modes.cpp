// What strict math costs: against precise math, under other MXCSR modes, and on NaNs.
#include <xmmintrin.h>

#include "measure.h"

namespace bench {
namespace {

class ScopedMxcsr {
 public:
  explicit ScopedMxcsr(unsigned bits) { _mm_setcsr(saved_ | bits); }
  ~ScopedMxcsr() { _mm_setcsr(saved_); }
  ScopedMxcsr(const ScopedMxcsr&) = delete;
  ScopedMxcsr& operator=(const ScopedMxcsr&) = delete;

 private:
  unsigned saved_ = _mm_getcsr();
};

}  // namespace

Result Workbench::measure_math_modes(const Case& test) {
  Result result = start_result(test);
  for (const Variant variant : {test.strict(), Precise}) measure_port(variant, result);
  return result;
}

void Workbench::measure_under(const Condition& condition, Result& result) {
  const Case& test = *result.of;
  // A long sum that always rounds one way drifts, so another order has nothing to be checked
  // against.
  const bool drifts = (condition.mxcsr & _MM_ROUND_MASK) != 0 && !test.is_exact(Strict);
  if (drifts || (condition.has_nans && (test.element != Element::Float || test.a == nullptr))) {
    result.conditions.emplace_back();
    return;
  }
  load_inputs(test, condition.has_nans);
  compute_expected(test, [&] {
    const ScopedMxcsr mode(condition.mxcsr);
    test.implementations.avx(pinned_, {});
  });
  const auto run = [&] {
    const ScopedMxcsr mode(condition.mxcsr);
    test.implementations.ports[test.strict()].enqueue(device_);
  };
  reset_on_device(test);
  run();
  verify(std::string("strict, ") + condition.name, test.is_exact(Strict), result,
         condition.has_nans ? NanSigns::MayDiffer : NanSigns::Same);
  result.conditions.emplace_back(time_on_gpu([&] { reset_on_device(test); }, run));
}

}  // namespace bench
