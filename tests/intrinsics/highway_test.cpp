// The runtime against Highway's AVX2 target, for the operations that both have.
#include "intrinsics/differential.h"
#include "intrinsics/highway_operations.h"

namespace avx2cuda::differential {
namespace {

using AgainstHighway = Differential;

TEST_F(AgainstHighway, RandomAndEdgeOperands) {
  for (const HighwayOperation& operation : highway_operations()) {
    const Form& form = find_form(operation.intrinsic, operation.immediate);
    const auto oracle = [&](const Call& call, std::uint8_t* /*memory*/, std::uint8_t* result) {
      operation.run(call, result);
    };
    Random random(~form.id);
    compare(form, {mixed_calls(*form.row, form.immediate, 256, random)}, oracle);
  }
}

}  // namespace
}  // namespace avx2cuda::differential
