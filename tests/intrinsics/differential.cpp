#include "intrinsics/differential.h"

#include <stdexcept>

namespace avx2cuda::differential {

Results run_variant(const Form& form, const Variant& variant, const Inputs& inputs) try {
  Results results = run_batch(*form.row, inputs, guarded_memory(),
                              [&](const Batch& batch) { run_on_backend(variant.id, batch); });
  results.lanes = variant.lanes;
  return results;
} catch (const std::exception& error) {
  throw std::runtime_error(describe(form, variant) + ": " + error.what());
}

void Differential::SetUp() {
  if (!backend_is_present()) GTEST_SKIP() << "there is no GPU";
}

void Differential::TearDown() {
  if (IsSkipped()) return;
  EXPECT_GT(batches_, 0) << "the test compared nothing";
  RecordProperty("batches", std::to_string(batches_));
}

Results Differential::run(const Form& form, const Variant& variant, const Inputs& inputs) {
  ++batches_;
  return run_variant(form, variant, inputs);
}

void Differential::compare(const Form& form, const Inputs& inputs, const Oracle& oracle,
                           Operands operands) {
  const auto check = [&](const Variant& variant, const Inputs& given, const Results& expected) {
    return expect_agreement(describe(form, variant), *form.row, variant.math, given, expected,
                            run(form, variant, given));
  };
  const Results expected = run_oracle(form, oracle, inputs);
  for (const Variant& variant : form.variants) {
    if (find_launch(variant.id) == nullptr) continue;
    if (variant.constant_parameters == 0 && variant.alignment == 1) {
      if (!check(variant, inputs, expected)) return;
    } else if (variant.constant_parameters == 0 || operands == Operands::LoadedAndConstant) {
      Inputs fixed = inputs;
      for (Call& call : fixed.calls) fit_call(form, variant, call);
      if (!check(variant, fixed, run_oracle(form, oracle, fixed))) return;
    }
  }
}

}  // namespace avx2cuda::differential
