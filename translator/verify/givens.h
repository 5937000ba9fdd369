// The values that the user gives with `--arg`.
#pragma once

#include <map>

#include "verify/target.h"

namespace avx2cuda::verify {

struct Given {
  std::string path;  // A parameter, and any members after dots.
  std::string low;   // With `high`, empty for a file.
  std::string high;
  std::string data;
};

using Givens = std::map<const frontend::ParameterOption*, Given>;

// Reads the options and their files, and gives each target those that fit it. Fails if a value does
// not suit its parameter, or if an option fits no function.
llvm::Expected<Givens> read_givens(const driver::Options& options, std::vector<Target>& targets);

// How the target's reports spell the path of one of its arguments.
std::string reported_path(const Target& target, const Given& given);

}  // namespace avx2cuda::verify
