// Usage: generate FIRST_SEED COUNT LANES FOLDER/STEM
// Writes the kernels to STEM.c, and STEM_list.cpp, which hands them and their ports to the test.
// The batch that starts at seed 0 also holds the reduced kernels.
#include <fstream>
#include <iostream>
#include <stdexcept>

#include "random_kernels/dice.h"
#include "random_kernels/loops.h"

namespace avx2cuda::random_kernels {
namespace {

constexpr const char* kPrelude = R"(#include <immintrin.h>
#include <stddef.h>
#include <stdint.h>

#ifndef AT
#define AT(element) element
#endif

#define EXTREMES(T)                                                 \
  static inline T smaller_##T(T x, T y) { return x < y ? x : y; }   \
  static inline T larger_##T(T x, T y) { return x > y ? x : y; }
EXTREMES(float) EXTREMES(unsigned) EXTREMES(uint8_t)
)";

constexpr const char* kList = R"(#include "$0_l$1_cuda.h"
#include "random_kernels/trace.h"

$2
namespace {
namespace traced {
#include "$0.c"
}
using namespace avx2cuda::random_kernels;
const bool kRegistered = register_kernels({
$3});
}
)";

void write_file(const std::string& path, const std::string& text) {
  if (!(std::ofstream(path) << text << std::flush))
    throw std::runtime_error("cannot write " + path);
}

void generate(std::uint64_t first, std::uint64_t count, const std::string& lanes,
              const std::string& path) {
  std::string kernels = kPrelude;
  std::string originals;
  std::string rows;
  std::vector<Source> sources = first == 0 ? reduced_kernels() : std::vector<Source>();
  for (std::uint64_t seed = first; seed < first + count; ++seed)
    sources.push_back(random_kernel(seed));
  for (const Source& source : sources) {
    kernels += "\n" + source.text;
    originals += fill("extern \"C\" decltype($0_l$1) $0;\n", {source.name, lanes});
    rows +=
        fill("{\"$0_l$1\", Element($2), Function(::$0), Function(traced::$0), Function($0_l$1)},\n",
             {source.name, lanes, std::to_string(static_cast<int>(source.element))});
  }
  write_file(path + ".c", kernels);
  write_file(path + "_list.cpp",
             fill(kList, {path.substr(path.rfind('/') + 1), lanes, originals, rows}));
}

}  // namespace
}  // namespace avx2cuda::random_kernels

int main(int argc, char** argv) try {
  if (argc != 5) throw std::invalid_argument("usage: generate FIRST_SEED COUNT LANES FOLDER/STEM");
  avx2cuda::random_kernels::generate(std::stoull(argv[1]), std::stoull(argv[2]), argv[3], argv[4]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "generate: " << error.what() << '\n';
  return 1;
}
