// Arrays in each kind of memory, and a fixture that records errors.
#pragma once

#include <gmock/gmock.h>
#include <sys/mman.h>

#include <array>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "host/ports.h"

namespace host_test {

inline constexpr Count kPage = 4096;
inline constexpr Count kMiB = Count{1} << 20;

enum class Kind { Plain, Pinned, Device };
inline constexpr std::array kKinds{Kind::Plain, Kind::Pinned, Kind::Device};

// Plain memory ends at an unreadable page.
std::shared_ptr<void> allocate(Kind kind, std::size_t bytes);
void fill_randomly(void* memory, std::size_t bytes, std::uint64_t seed);

template <class T>
std::vector<T> random_values(Count size, std::uint64_t seed) {
  std::vector<T> values(size);
  fill_randomly(values.data(), sizeof(T) * size, seed);
  return values;
}

template <class T>
class Array {
 public:
  Array(Kind kind, Count size) : memory_(allocate(kind, sizeof(T) * size)), size_(size) {}
  Array(Kind kind, const std::vector<T>& values) : Array(kind, std::ssize(values)) {
    avx2cuda_copy(data(), values.data(), sizeof(T) * size_);
  }

  T* data() const { return static_cast<T*>(memory_.get()); }
  std::vector<T> values() const {
    std::vector<T> values(size_);
    avx2cuda_copy(values.data(), data(), sizeof(T) * size_);
    return values;
  }

 private:
  std::shared_ptr<void> memory_;
  Count size_;
};

std::vector<Word> sums_of(const std::vector<Word>& a, const std::vector<Word>& b);

struct Error {
  avx2cuda_status status = AVX2CUDA_SUCCESS;
  std::string function, argument, cause;
};

// Skips if the back end cannot run, and fails on any error that a test does not take.
class HostTest : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  // Expects exactly one error since the last.
  void expect_error(avx2cuda_status status, const std::string& argument, const std::string& cause);

 private:
  std::mutex mutex_;
  std::vector<Error> errors_;
};

}  // namespace host_test
