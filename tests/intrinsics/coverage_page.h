// The text of docs/coverage.md, with shuffles counted in the emulator.
#pragma once

#include <string>

namespace avx2cuda::differential {

std::string coverage_page();

}  // namespace avx2cuda::differential
