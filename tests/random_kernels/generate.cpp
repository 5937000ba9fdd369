// Usage: generate FIRST_SEED COUNT LANES FOLDER/STEM
// Writes the kernels to STEM.c, and STEM_originals.c, which hands them and their ports to the test.
// The batch that starts at seed 0 also holds the reduced kernels.
#include <fstream>
#include <iostream>
#include <stdexcept>

#include "random_kernels/dice.h"
#include "random_kernels/loops.h"
#include "random_kernels/tables.h"

namespace avx2cuda::random_kernels {
namespace {

constexpr const char* kPrelude = R"(#include <immintrin.h>
#include <stddef.h>
#include <stdint.h>

#include "random_kernels/geometry.h"

#ifndef AT
#define AT(element) element
#define SUM(x, y) (x + y)
#define PRODUCT(x, y) (x * y)
#endif

#define EXTREMES(T)                                                 \
  static inline T smaller_##T(T x, T y) { return x < y ? x : y; }   \
  static inline T larger_##T(T x, T y) { return x > y ? x : y; }
EXTREMES(float) EXTREMES(unsigned) EXTREMES(uint8_t) EXTREMES(int)

union Word { float real; int bits; };
static inline int bits_of(float x) { return (union Word){.real = x}.bits; }
static inline float from_bits(int x) { return (union Word){.bits = x}.real; }
)";

constexpr const char* kOriginals = R"(#include "random_kernels/original.h"
#include "$0.c"

__attribute__((constructor)) static void register_kernels(void) {
$1}
)";

void write_file(const std::string& path, const std::string& text) {
  if (!(std::ofstream(path) << text << std::flush))
    throw std::runtime_error("cannot write " + path);
}

void generate(std::uint64_t first, std::uint64_t count, const std::string& lanes,
              const std::string& path) {
  std::string kernels = kPrelude;
  std::string rows;
  std::vector<Source> sources = first == 0 ? reduced_kernels() : std::vector<Source>();
  for (std::uint64_t seed = first; seed < first + count; ++seed)
    sources.push_back(random_kernel(seed));
  for (const Source& source : sources) {
    kernels += "\n" + source.text;
    rows += fill(
        "void $0_l$1(), $0_l$1_async();\n"
        "register_kernel(\"$0_l$1\", $2, $3, (void (*)())$0, $0_l$1, $0_l$1_async);\n",
        {source.name, lanes, std::to_string(static_cast<int>(source.element)),
         follows_pointers(source.text) ? "1" : "0"});
  }
  write_file(path + ".c", kernels);
  write_file(path + "_originals.c", fill(kOriginals, {path.substr(path.rfind('/') + 1), rows}));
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
