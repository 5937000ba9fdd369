// Memory in which a port cannot stray unnoticed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace avx2cuda::test {

enum class Memory : std::uint8_t {
  BeforeGuard,  // Host memory that ends at a page that cannot be touched.
  AfterGuard,   // The same at its start.
  Shared,       // From avx2cuda_alloc.
};

enum class Numbers : std::uint8_t {
  Whole,      // Small, so that sums are exact and ties are common.
  Irregular,  // With NaNs, infinities and both zeros among them.
  MostlyNan,
};

// The bytes around the elements are canaries.
class Buffer {
 public:
  Buffer(Memory memory, std::size_t floats, Numbers numbers = Numbers::Whole, unsigned seed = 1);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  [[nodiscard]] float* data() const { return data_; }
  // With the canaries. NaNs are made alike, since arithmetic need not keep their bits.
  [[nodiscard]] std::vector<std::uint32_t> words() const;

 private:
  Memory memory_;
  std::span<float> all_;
  float* data_;
};

}  // namespace avx2cuda::test
