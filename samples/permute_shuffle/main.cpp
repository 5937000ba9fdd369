#include <cstdio>
#include <exception>

#include "permute_shuffle.h"

static void print_floats(const char* name, const std::vector<float>& values) {
  std::printf("%-9s", name);
  for (const float value : values) std::printf(" %2g", value);
  std::printf("\n");
}

int main() {
  const std::vector<float> a = {0, 1, 2, 3, 4, 5, 6, 7};
  const std::vector<float> b = {10, 11, 12, 13, 14, 15, 16, 17};
  try {
    const Rearranged result = permute_shuffle(a, b);
    print_floats("a", a);
    print_floats("b", b);
    print_floats("reversed", result.reversed);
    print_floats("merged", result.merged);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "permute_shuffle: %s\n", error.what());
    return 1;
  }
}
