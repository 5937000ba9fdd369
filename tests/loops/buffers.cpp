#include "buffers.h"

#include <avx2cuda/host.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>
#include <stdexcept>

namespace avx2cuda::test {
namespace {

constexpr std::size_t kPageFloats = 1024;
constexpr float kCanary = -12345;

float draw(Numbers numbers, std::minstd_rand& random) {
  constexpr float kIrregular[] = {NAN, NAN, INFINITY, -INFINITY, -0.0F, 0.0F};
  if (numbers == Numbers::MostlyNan && random() % 64 != 0) return NAN;
  if (numbers != Numbers::Whole && random() % 24 == 0)
    return kIrregular[random() % std::size(kIrregular)];
  return static_cast<float>(random() % 256 == 0 ? 7 : static_cast<int>(random() % 13) - 6);
}

}  // namespace

Buffer::Buffer(Memory memory, std::size_t floats, Numbers numbers, unsigned seed)
    : memory_(memory) {
  const std::size_t size = (floats / kPageFloats + 1) * kPageFloats;
  if (memory == Memory::Shared) {
    all_ = {static_cast<float*>(avx2cuda_alloc(size * sizeof(float))), size};
  } else {
    void* pages = mmap(nullptr, (size + 2 * kPageFloats) * sizeof(float), PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw std::runtime_error("mmap failed");
    all_ = {static_cast<float*>(pages) + kPageFloats, size};
    mprotect(all_.data(), all_.size_bytes(), PROT_READ | PROT_WRITE);
  }
  data_ = all_.data() + (memory == Memory::AfterGuard ? 0 : size - floats);
  std::ranges::fill(all_, kCanary);
  std::minstd_rand random(seed);
  std::generate_n(data_, floats, [&] { return draw(numbers, random); });
}

Buffer::~Buffer() {
  if (memory_ == Memory::Shared) {
    avx2cuda_free(all_.data());
  } else {
    munmap(all_.data() - kPageFloats, (all_.size() + 2 * kPageFloats) * sizeof(float));
  }
}

std::vector<std::uint32_t> Buffer::words() const {
  std::vector<std::uint32_t> words;
  for (const float value : all_)
    words.push_back(std::bit_cast<std::uint32_t>(std::isnan(value) ? NAN : value));
  return words;
}

}  // namespace avx2cuda::test
