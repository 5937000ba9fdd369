// Runs the address computation of a step whose bounds, rows or indices are data.
#pragma once

#include <avx2cuda/port/index.h>

#include <cstdint>

namespace avx2cuda {

class Inspector {
 public:
  // The caller's address, and the root that it is counted from.
  struct Place {
    Place() = default;
    explicit Place(const indexing::Pointer& pointer)
        : root(pointer.root), address(value(indexing::address(pointer))) {}

    Place operator+(std::uint64_t bytes) const {
      Place moved = *this;
      moved.address = static_cast<std::int64_t>(address + bytes);
      return moved;
    }

    std::int64_t root = -1;
    std::int64_t address = 0;
  };

  template <class T>
  std::int64_t load(Place at) {
    return static_cast<std::int64_t>(static_cast<T>(load_bytes(at, sizeof(T))));
  }
  virtual Place load_pointer(const char* name, Place at) = 0;

  // What follows belongs to this iteration of a parallel step.
  virtual void begin_iteration(std::int64_t iteration) = 0;
  virtual void read(Place at, std::int64_t bytes) = 0;
  virtual void write(Place at, std::int64_t bytes) = 0;
  // Unless this holds, the code does not describe the step.
  virtual void require(bool condition) = 0;

 protected:
  ~Inspector() = default;

  virtual std::uint64_t load_bytes(Place at, int bytes) = 0;
};

}  // namespace avx2cuda
