// The back end that runs kernels on the current GPU.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>

#include <atomic>
#include <map>
#include <mutex>

#include "host/backend.h"
#include "host/cuda_errors.h"
#include "host/cuda_graphs.h"
#include "host/cuda_stream_blocks.h"
#include "host/process.h"
#include "host/workspace.h"

namespace avx2cuda::detail {
namespace {

// What the runtime API lacks. Looked up by name, so that a library loads where there is no driver.
struct Driver {
  decltype(&cuCtxGetCurrent) get_context = nullptr;
  decltype(&cuCtxSetCurrent) set_context = nullptr;
  decltype(&cuCtxGetId) get_context_id = nullptr;
  decltype(&cuPointerGetAttributes) get_pointer_attributes = nullptr;
};

template <class Function>
void look_up(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(library != nullptr ? dlsym(library, name) : nullptr);
  if (function == nullptr) check(cudaErrorInsufficientDriver);
}

std::atomic<bool> driver_loaded = false;

const Driver& driver() {
  static const Driver loaded = [] {
    int count = 0;
    check(cudaGetDeviceCount(&count));
    if (count == 0) check(cudaErrorNoDevice);
    void* library = dlopen("libcuda.so.1", RTLD_LAZY);
    Driver found;
    look_up(library, "cuCtxGetCurrent", found.get_context);
    look_up(library, "cuCtxSetCurrent", found.set_context);
    look_up(library, "cuCtxGetId", found.get_context_id);
    look_up(library, "cuPointerGetAttributes", found.get_pointer_attributes);
    driver_loaded = true;
    return found;
  }();
  return loaded;
}

bool get_current_context(Context& context) {
  CUcontext handle = nullptr;
  unsigned long long id = 0;
  if (driver().get_context(&handle) != CUDA_SUCCESS || handle == nullptr ||
      driver().get_context_id(handle, &id) != CUDA_SUCCESS) {
    return false;
  }
  context = {id, handle};
  return true;
}

int current_device() {
  int device = 0;
  check(cudaGetDevice(&device));
  return device;
}

// While any thread captures a graph, CUDA by default forbids all threads to allocate and to wait.
// Neither concerns the capture when the runtime does it.
class BesideCapture {
 public:
  BesideCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  ~BesideCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  BesideCapture(const BesideCapture&) = delete;
  BesideCapture& operator=(const BesideCapture&) = delete;

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

bool device_has(cudaDeviceAttr attribute) {
  int device = 0;
  int value = 0;
  return succeeded(cudaGetDevice(&device)) &&
         succeeded(cudaDeviceGetAttribute(&value, attribute, device)) && value != 0;
}

// CUDA 13 fills in a longer struct than 12, and a library may link either, whichever built this.
struct PointerAttributes : cudaPointerAttributes {
  cudaError_t read(const void* pointer) { return cudaPointerGetAttributes(this, pointer); }

  std::byte room_to_grow[128];
};

// The one object of this type that the back end keeps for a context, until the device is reset.
template <class Object, class Create>
Object object_of(Context context, const Create& create) {
  static auto& objects = *new std::map<std::uint64_t, Object>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  Object& object = objects[context.id];
  if (object == nullptr) create(object);
  return object;
}

cudaEvent_t marker(Context context) {
  return object_of<cudaEvent_t>(context, [](cudaEvent_t& event) {
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  });
}

// A pool apart from the device's default one, which gives its memory back at every wait.
cudaMemPool_t scratch_pool(Context context) {
  return object_of<cudaMemPool_t>(context, [](cudaMemPool_t& pool) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = current_device();
    check(cudaMemPoolCreate(&pool, &properties));
    std::uint64_t keep = UINT64_MAX;
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep));
  });
}

// Null if the device has memory pools, which do the same job.
StreamBlocks* stream_blocks(Context context) {
  if (device_has(cudaDevAttrMemoryPoolsSupported)) return nullptr;
  return object_of<StreamBlocks*>(context,
                                  [](StreamBlocks*& blocks) { blocks = new StreamBlocks; });
}

// Pages stop being pinned when the context that pinned them is destroyed or reset.
void pin_again() {
  if (!process().pin_blocks()) {
    throw Failure{AVX2CUDA_ERROR_OUT_OF_MEMORY, "", "cannot pin the memory of avx2cuda_alloc"};
  }
}

class CudaBackend final : public Backend {
 public:
  Context enter() override {
    Context context;
    if (!get_current_context(context)) {
      const BesideCapture scope;
      check(cudaSetDevice(current_device()));
      check(cudaFree(nullptr));
      if (!get_current_context(context)) check(cudaErrorDeviceUninitialized);
    }
    static thread_local std::uint64_t last_context_id = UINT64_MAX;
    if (context.id != last_context_id) {
      pin_again();
      last_context_id = context.id;
    }
    return context;
  }
  void adopt(Context context) override {
    if (driver().set_context(static_cast<CUcontext>(context.handle)) != CUDA_SUCCESS) {
      check(cudaErrorDeviceUninitialized);
    }
  }

  MemoryKind native_kind_of(Address address) override {
    PointerAttributes attributes{};
    const cudaError_t error = attributes.read(bytes_at(address));
    if (error == cudaErrorInvalidValue && !succeeded(error)) return MemoryKind::Plain;
    check(error);
    if (attributes.type == cudaMemoryTypeUnregistered) {
      const Block block = process().find(address);
      if (block.kind != BlockKind::Shared || address == block.bytes.end) return MemoryKind::Plain;
      pin_again();
      check(attributes.read(bytes_at(address)));
    }
    const bool reachable = attributes.devicePointer == bytes_at(address);
    switch (attributes.type) {
      case cudaMemoryTypeHost:
        return reachable ? MemoryKind::Pinned : MemoryKind::Plain;
      case cudaMemoryTypeDevice:
        return reachable ? MemoryKind::Device : MemoryKind::Foreign;
      case cudaMemoryTypeManaged:
        return MemoryKind::Device;
      default:
        return MemoryKind::Plain;
    }
  }
  Range native_allocation(Address address) override {
    if (const Block block = process().find(address); block.kind != BlockKind::None) {
      return block.bytes;
    }
    CUdeviceptr begin = 0;
    std::size_t bytes = 0;
    CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                   CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void* values[] = {&begin, &bytes};
    if (driver().get_pointer_attributes(2, names, values, address) != CUDA_SUCCESS) return {};
    return {static_cast<Address>(begin), static_cast<Address>(begin + bytes)};
  }
  // A range from cuMemAddressReserve is mapped piece by piece, and may have holes.
  Range native_mapped(Address address, Range wanted) override {
    const Range all = allocation(address);
    if (all.empty() || process().find(address).kind != BlockKind::None) return all;
    const auto mapping = [&](Address inside) {
      CUdeviceptr begin = 0;
      std::size_t bytes = 0;
      CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR,
                                     CU_POINTER_ATTRIBUTE_MAPPING_SIZE};
      void* values[] = {&begin, &bytes};
      driver().get_pointer_attributes(2, names, values, inside);
      const Range found{static_cast<Address>(begin), static_cast<Address>(begin + bytes)};
      return found.overlaps({inside, inside + 1}) ? found : Range{};
    };
    Range found = mapping(address);
    wanted = common(wanted, all);
    for (Range more = found; !more.empty() && found.end < wanted.end;)
      found = covering(found, more = mapping(found.end));
    for (Range more = found; !more.empty() && found.begin > wanted.begin;)
      found = covering(found, more = mapping(found.begin - 1));
    return common(found, all);
  }
  bool reaches_plain_memory() override { return device_has(cudaDevAttrPageableMemoryAccess); }

  std::byte* allocate(Space space, std::int64_t bytes) override {
    const BesideCapture scope;
    void* memory = nullptr;
    const cudaError_t error = space != Space::Pinned
                                  ? cudaMalloc(&memory, bytes)
                                  : cudaHostAlloc(&memory, bytes, cudaHostAllocMapped);
    if (error == cudaErrorMemoryAllocation && !succeeded(error)) return nullptr;
    check(error);
    return static_cast<std::byte*>(memory);
  }
  void release(Space space, std::byte* memory, std::int64_t /*bytes*/) noexcept override {
    const BesideCapture scope;
    succeeded(space != Space::Pinned ? cudaFree(memory) : cudaFreeHost(memory));
  }
  std::byte* allocate_in(avx2cuda_stream stream, std::int64_t bytes) override {
    const BesideCapture scope;
    const Context context = enter();
    if (StreamBlocks* blocks = stream_blocks(context)) return blocks->take(bytes);
    void* memory = nullptr;
    check(cudaMallocFromPoolAsync(&memory, bytes, scratch_pool(context), stream));
    return static_cast<std::byte*>(memory);
  }
  void release_in(avx2cuda_stream stream, std::byte* memory) noexcept override {
    const BesideCapture scope;
    attempt([&] {
      StreamBlocks* blocks = stream_blocks(enter());
      if (blocks == nullptr) return check(cudaFreeAsync(memory, stream));
      // A graph may run at any later time, so it keeps its block.
      if (!is_capturing(stream)) blocks->give_back(memory, stream);
    });
  }
  bool is_capturing(avx2cuda_stream stream) override {
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    return succeeded(cudaStreamIsCapturing(stream, &status)) &&
           status != cudaStreamCaptureStatusNone;
  }

  avx2cuda_stream thread_stream() override { return cudaStreamPerThread; }
  void copy(void* to, const void* from, std::int64_t bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, cudaStreamPerThread));
  }
  void fill(void* to, int byte, std::int64_t bytes) override {
    check(cudaMemsetAsync(to, byte, bytes, cudaStreamPerThread));
  }
  void wait() override {
    const BesideCapture scope;
    check(cudaStreamSynchronize(cudaStreamPerThread));
  }
  void wait_for_earlier_work() override {
    const BesideCapture scope;
    // Waiting on the default stream itself would break another thread's capture, and waiting on
    // this one does not cover it. An event does, even if another thread records it again meanwhile.
    cudaEvent_t event = marker(enter());
    check(cudaEventRecord(event, cudaStreamPerThread));
    check(cudaEventSynchronize(event));
    check(cudaStreamSynchronize(cudaStreamPerThread));
  }

  void launch(const ErasedPort& port, const void* arguments, const Queue& queue,
              const LaunchRequest& request) override {
    cudaGetLastError();  // an error that the user left unread is not this launch's
    if (Graphs::could_serve(queue, request) &&
        !is_capturing(static_cast<avx2cuda_stream>(request.stream))) {
      const BesideCapture scope;
      auto* graphs = object_of<Graphs*>(enter(), [](Graphs*& made) { made = new Graphs; });
      if (graphs->launch(port, arguments, queue, request)) return;
    }
    launch_queue(port, arguments, queue, request);
    check(cudaGetLastError());
  }

  void begin_range(const char* name) noexcept override { nvtxRangePushA(name); }
  void end_range() noexcept override { nvtxRangePop(); }

  const char* name() const override { return "gpu"; }
  bool is_hostile() const override { return false; }
};

constinit CudaBackend backend;

class CudaServices final : public GpuServices {
 public:
  bool available() override {
    static const bool found = attempt([] { driver(); }).status == AVX2CUDA_SUCCESS;
    return found;
  }
  bool holds(Address address) override {
    if (!available()) return false;
    PointerAttributes attributes{};
    return succeeded(attributes.read(bytes_at(address))) && attributes.type == cudaMemoryTypeDevice;
  }
  bool pin(void* memory, std::size_t bytes) override {
    const BesideCapture scope;
    PointerAttributes attributes{};
    if (succeeded(attributes.read(memory)) && attributes.type == cudaMemoryTypeHost) return true;
    const cudaError_t error =
        cudaHostRegister(memory, bytes, cudaHostRegisterPortable | cudaHostRegisterMapped);
    // After fork or at exit no kernel can run, but the CPU can still use the memory.
    return succeeded(error) || error == cudaErrorInitializationError ||
           error == cudaErrorCudartUnloading;
  }
  void unpin(void* memory) override {
    const BesideCapture scope;
    succeeded(cudaHostUnregister(memory));
  }
  bool pins_in_place() override {
    // A CUDA that cannot answer cannot allocate either.
    return !device_has(cudaDevAttrCanMapHostMemory) ||
           (device_has(cudaDevAttrHostRegisterSupported) &&
            device_has(cudaDevAttrCanUseHostPointerForRegisteredMem));
  }
  void* allocate_pinned(std::size_t bytes) override {
    const BesideCapture scope;
    void* memory = nullptr;
    const bool is_allocated =
        succeeded(cudaHostAlloc(&memory, bytes, cudaHostAllocPortable | cudaHostAllocMapped));
    return is_allocated ? memory : nullptr;
  }
  void free_pinned(void* memory) override {
    const BesideCapture scope;
    succeeded(cudaFreeHost(memory));
  }

  void* device_alloc(const char* function, std::size_t bytes) override {
    void* memory = nullptr;
    attempt_and_report(function, [&] {
      backend.enter();
      const auto size = static_cast<std::int64_t>(std::clamp<std::size_t>(bytes, 1, INT64_MAX / 2));
      memory = allocate_or_trim(backend, Space::Device, size);
      if (memory == nullptr) throw out_of_memory("device", bytes);
    });
    return memory;
  }
  void device_free(void* memory) override {
    attempt_and_report("avx2cuda_device_free", [&] {
      const BesideCapture scope;
      const cudaError_t error = cudaFree(memory);
      if (error == cudaErrorInvalidValue && !succeeded(error)) {
        throw Failure{AVX2CUDA_ERROR_INVALID_ARGUMENT, "memory",
                      "it did not come from avx2cuda_device_alloc, or was already freed"};
      }
      // A static object's destructor may run after CUDA has shut down and freed everything.
      if (error != cudaErrorCudartUnloading) check(error);
    });
  }
  avx2cuda_status copy_and_wait(const char* function, void* to, const void* from,
                                std::size_t bytes) override {
    return attempt_and_report(function, [&] {
      backend.wait_for_earlier_work();
      backend.copy(to, from, static_cast<std::int64_t>(bytes));
      backend.wait();
    });
  }
  avx2cuda_status synchronize(avx2cuda_stream stream) override {
    return attempt_and_report("avx2cuda_synchronize", [&] {
      const BesideCapture scope;
      check(cudaStreamSynchronize(stream));
    });
  }
};

constinit CudaServices services;

[[gnu::constructor(101)]] void announce() {
  process().add_backend(&services, [] {
    Context context;
    if (driver_loaded && get_current_context(context)) trim_pool(backend, context);
  });
}

}  // namespace

Backend& cuda_backend() { return backend; }

[[gnu::weak]] void link_backend() {}

}  // namespace avx2cuda::detail
