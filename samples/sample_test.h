// For the tests of all_samples.h. Each compares the port with its AVX original, bit for bit, and
// with Highway and a plain formula.
#pragma once

#include "checks.h"
#include "ports.h"
#include "support/port_test.h"

namespace samples {

using SampleTest = avx2cuda::test::PortTest;

}  // namespace samples
