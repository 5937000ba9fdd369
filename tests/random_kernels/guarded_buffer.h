// Host memory in which only the pages of a given range can be used.
#pragma once

#include <sys/mman.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <system_error>

namespace avx2cuda::random_kernels {

class GuardedBuffer {
 public:
  static constexpr std::ptrdiff_t kPage = 4096;

  // Holds the part of `data` around bytes [first, end), of which one side lies against a page that
  // faults. The rest of the other side's page serves as a canary.
  GuardedBuffer(const std::uint8_t* data, std::ptrdiff_t first, std::ptrdiff_t end, bool guards_end)
      : size_((end - first + kPage - 1) / kPage * kPage),
        offset_(guards_end ? end - size_ : first) {
    void* pages = mmap(nullptr, size_ + 2 * kGuard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
    bytes_ = static_cast<std::uint8_t*>(pages) + kGuard;
    if (mprotect(bytes_, size_, PROT_READ | PROT_WRITE) != 0)
      throw std::system_error(errno, std::generic_category(), "mprotect");
    std::memcpy(bytes_, data + offset_, size_);
  }
  GuardedBuffer(const GuardedBuffer&) = delete;
  GuardedBuffer& operator=(const GuardedBuffer&) = delete;
  ~GuardedBuffer() { munmap(bytes_ - kGuard, size_ + 2 * kGuard); }

  // Where byte 0 of the data would be.
  [[nodiscard]] std::uint8_t* origin() const { return bytes_ - offset_; }

  void copy_back(std::uint8_t* data) const { std::memcpy(data + offset_, bytes_, size_); }

 private:
  static constexpr std::ptrdiff_t kGuard = 128 * kPage;

  std::ptrdiff_t size_;
  std::ptrdiff_t offset_;
  std::uint8_t* bytes_ = nullptr;
};

}  // namespace avx2cuda::random_kernels
