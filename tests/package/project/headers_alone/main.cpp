#include <avx2cuda/warp.h>

#include <cstdio>

int main() { std::printf("%zu\n", sizeof(avx2cuda::m256<avx2cuda::Group<1>>)); }
