// Runs the address computation of a step whose bounds, rows or indices are data.
//
// A port gives that code as a struct with `template <class Inspector> void operator()(Inspector&)`.
// It runs with the class here, or with that of device_inspection.h.
#pragma once

#include <avx2cuda/port/index.h>

#include <cstdint>

namespace avx2cuda {

// The caller's address, and the root that it is counted from.
struct Place {
  Place() = default;
  explicit Place(const indexing::Pointer& pointer)
      : root(pointer.root), address(fixed_address(pointer).value) {}

  AVX2CUDA_HOST_DEVICE Place operator+(std::uint64_t bytes) const {
    Place moved = *this;
    moved.address = static_cast<std::int64_t>(address + bytes);
    return moved;
  }

  std::int64_t root = -1;
  std::int64_t address = 0;
};

// On the host.
class Inspector {
 public:
  // The iterations of the outermost loops that are this inspector's.
  static std::int64_t first() { return 0; }
  static std::int64_t stride() { return 1; }

  template <class T>
  std::int64_t load(Place at) {
    return static_cast<std::int64_t>(static_cast<T>(load_bytes(at, sizeof(T))));
  }
  virtual Place load_pointer(const char* name, Place at) = 0;

  // What follows belongs to this iteration of a parallel step.
  virtual void begin_iteration(std::int64_t iteration) = 0;
  virtual void read(Place at, std::int64_t bytes) = 0;
  virtual void write(Place at, std::int64_t bytes) = 0;
  // The code subtracts or compares these, so they must share a copy.
  virtual void spans(Place a, Place b) = 0;
  // Unless this holds, the code does not describe the step.
  virtual void require(bool condition) = 0;

 protected:
  ~Inspector() = default;

  virtual std::uint64_t load_bytes(Place at, int bytes) = 0;
};

namespace detail {

struct DeviceInspection;

// A port's code, with its type erased.
struct Inspect {
  const void* code = nullptr;
  void (*on_host)(const void* code, Inspector& inspector) = nullptr;
  // Null if it loads pointers, whose memory only the host can classify.
  void (*on_device)(const void* code, const DeviceInspection& job, void* stream) = nullptr;
  std::initializer_list<Place> tables{};  // All that it loads from, if it can run on the device.
};

}  // namespace detail
}  // namespace avx2cuda
