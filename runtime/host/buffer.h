// Memory that is kept from call to call, and only grows.
#pragma once

#include "host/backend.h"

namespace avx2cuda::detail {

// If memory is short, frees the idle buffers of every library and tries again. Null if that fails.
std::byte* allocate_or_trim(Backend& backend, Space space, std::int64_t bytes);

class Buffer {
 public:
  Buffer(Backend& backend, Space space) : backend_(backend), space_(space) {}
  ~Buffer() { release(); }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  // Growing loses the contents.
  bool try_reserve(std::int64_t bytes);
  void reserve(std::int64_t bytes);  // throws a Failure
  void release();

  std::byte* data() const { return data_; }
  std::int64_t capacity() const { return capacity_; }

 private:
  Backend& backend_;
  Space space_;
  std::byte* data_ = nullptr;
  std::int64_t capacity_ = 0;
};

}  // namespace avx2cuda::detail
