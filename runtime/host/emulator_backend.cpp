// The back end that runs kernels on the CPU, at once, with the CPU's memory as the device's.
#include <cstdlib>
#include <cstring>

#include "host/backend.h"
#include "host/failure.h"
#include "host/fault_trap.h"
#include "host/process.h"
#include "host/workspace.h"

namespace avx2cuda::detail {
namespace {

class EmulatorBackend final : public Backend {
 public:
  Context enter() override { return {}; }
  void adopt(Context /*context*/) override {}

  MemoryKind native_kind_of(Address address) override {
    const BlockKind kind = process().find(address).kind;
    if (kind == BlockKind::Shared) return MemoryKind::Pinned;
    if (kind == BlockKind::EmulatedDevice) return MemoryKind::Device;
    GpuServices* gpu = process().gpu();
    return gpu != nullptr && gpu->holds(address) ? MemoryKind::Foreign : MemoryKind::Plain;
  }
  Range native_allocation(Address address) override { return process().find(address).bytes; }
  bool reaches_plain_memory() override { return true; }

  std::byte* allocate(Space space, std::int64_t bytes) override {
    if (space != Space::Temporary) return map_fenced_pages(bytes);
    return static_cast<std::byte*>(process().allocate(BlockKind::EmulatedDevice, bytes));
  }
  void release(Space space, std::byte* memory, std::int64_t bytes) noexcept override {
    if (space != Space::Temporary) return unmap_fenced_pages(memory, bytes);
    process().release(BlockKind::EmulatedDevice, memory);
  }
  std::byte* allocate_in(avx2cuda_stream /*stream*/, std::int64_t bytes) override {
    auto* memory = static_cast<std::byte*>(
        std::aligned_alloc(kDeviceAlignment, round_up(bytes, kDeviceAlignment)));
    if (memory == nullptr) throw out_of_memory("device", bytes);
    poison(memory, bytes);
    return memory;
  }
  void release_in(avx2cuda_stream /*stream*/, std::byte* memory) noexcept override {
    std::free(memory);
  }
  bool is_capturing(avx2cuda_stream /*stream*/) override { return false; }

  avx2cuda_stream thread_stream() override { return nullptr; }
  void copy(void* to, const void* from, std::int64_t bytes) override {
    std::memcpy(to, from, bytes);
  }
  void fill(void* to, int byte, std::int64_t bytes) override { std::memset(to, byte, bytes); }
  void wait() override {}
  void wait_for_earlier_work() override {}

  void launch(const ErasedPort& port, const void* arguments, const Queue& queue,
              const LaunchRequest& request) override {
    try {
      trap_memory_faults([&] { launch_queue(port, arguments, queue, request); });
    } catch (const LeftWindow&) {
      return;  // The windows say so.
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& fault) {
      throw Failure{AVX2CUDA_ERROR_KERNEL_FAULT, "",
                    std::string("a kernel faulted on the emulator: ") + fault.what()};
    }
  }

  void begin_range(const char* /*name*/) noexcept override {}
  void end_range() noexcept override {}

  const char* name() const override { return "emulator"; }
  bool is_hostile() const override { return true; }
};

constinit EmulatorBackend backend;

[[gnu::constructor(101)]] void announce() {
  process().add_backend(nullptr, [] { trim_pool(backend, {}); });
}

}  // namespace

Backend& emulator_backend() { return backend; }

[[gnu::weak]] void link_backend() {}

}  // namespace avx2cuda::detail
