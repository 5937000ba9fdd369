// The fixture of the tests that run on both back ends.
#pragma once

#include <gtest/gtest.h>

#include "intrinsics/backend.h"
#include "intrinsics/compare.h"

namespace avx2cuda::differential {

Results run_variant(const Form& form, const Variant& variant, const Inputs& inputs);

class Differential : public testing::Test {
 protected:
  enum class Operands : std::uint8_t { Loaded, LoadedAndConstant };

  void SetUp() override;
  void TearDown() override;

  // Compares each variant of the form that this program holds with the oracle.
  void compare(const Form& form, const Inputs& inputs, const Oracle& oracle,
               Operands operands = Operands::Loaded);

  // run_variant, counted: a test that runs nothing fails.
  Results run(const Form& form, const Variant& variant, const Inputs& inputs);

 private:
  std::size_t batches_ = 0;
};

}  // namespace avx2cuda::differential
