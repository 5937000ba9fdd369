#include "host/process.h"

#include <dlfcn.h>
#include <link.h>

#include <atomic>
#include <cstring>
#include <mutex>
#include <vector>

#include "host/heap.h"
#include "host/mirror_table.h"

// Copies find each other through an ELF note that leads to this slot. A symbol would not do: the
// loader hides those of programs and of libraries opened with RTLD_LOCAL.
extern "C" {
[[gnu::used, gnu::visibility("hidden")]] avx2cuda::detail::Process* avx2cuda_process_slot = nullptr;
}
asm(R"(
  .pushsection .note.avx2cuda, "a", @note
  .balign 4
  .long 9, 4, 3
  .asciz "avx2cuda"
  .balign 4
  .long avx2cuda_process_slot - .
  .popsection
)");

namespace avx2cuda::detail {
namespace {

constexpr char kNoteName[] = "avx2cuda";
constexpr ElfW(Word) kNoteType = 3;

class SharedState final : public Process {
 public:
  ErrorHandler handler() override {
    const std::lock_guard lock(mutex_);
    return handler_;
  }
  void set_handler(ErrorHandler handler) override {
    const std::lock_guard lock(mutex_);
    handler_ = handler;
  }
  std::size_t memory_limit() override { return memory_limit_; }
  void set_memory_limit(std::size_t bytes) override { memory_limit_ = bytes; }

  void* allocate(BlockKind kind, std::size_t bytes) override {
    try {
      return heap_.allocate(kind, bytes, kind == BlockKind::Shared ? working_gpu() : nullptr);
    } catch (const std::bad_alloc&) {
      return nullptr;
    }
  }
  bool release(BlockKind kind, void* memory) override { return heap_.release(kind, memory, gpu_); }
  Block find(Address address) override { return heap_.find(address); }
  bool pin_blocks() override {
    GpuServices* gpu = working_gpu();
    return gpu == nullptr || heap_.pin_all(*gpu);
  }
  Mirrors& mirrors() override { return mirrors_; }

  void add_backend(GpuServices* gpu_or_null, void (*trim)()) override {
    const std::lock_guard lock(mutex_);
    trims_.push_back(trim);
    if (gpu_or_null == nullptr) has_emulator_ = true;
    if (gpu_ == nullptr) gpu_ = gpu_or_null;
  }
  GpuServices* gpu() override { return gpu_; }
  bool has_emulator() override { return has_emulator_; }
  void trim() override {
    const std::lock_guard lock(mutex_);
    for (const auto trim_one : trims_) trim_one();
  }

 private:
  GpuServices* working_gpu() {
    GpuServices* gpu = gpu_;
    return gpu != nullptr && gpu->available() ? gpu : nullptr;
  }

  std::mutex mutex_;
  ErrorHandler handler_;
  std::vector<void (*)()> trims_;
  std::atomic<std::size_t> memory_limit_ = 0;
  std::atomic<GpuServices*> gpu_ = nullptr;
  std::atomic<bool> has_emulator_ = false;
  Heap heap_;
  MirrorTable mirrors_;
};

Process* process_in_notes(Range notes, std::int64_t alignment) {
  ElfW(Nhdr) header;
  for (Address note = notes.begin; note + Address{sizeof header} <= notes.end;) {
    std::memcpy(&header, bytes_at(note), sizeof header);
    const Address name = note + Address{sizeof header};
    const Address description = round_up(name + header.n_namesz, alignment);
    note = round_up(description + header.n_descsz, alignment);
    if (note > notes.end || header.n_type != kNoteType || header.n_namesz != sizeof kNoteName ||
        std::memcmp(bytes_at(name), kNoteName, sizeof kNoteName) != 0) {
      continue;
    }
    std::int32_t distance = 0;
    std::memcpy(&distance, bytes_at(description), sizeof distance);
    if (Process* found = *reinterpret_cast<Process**>(bytes_at(description + distance))) {
      return found;
    }
  }
  return nullptr;
}

int search_module(dl_phdr_info* module, std::size_t /*size*/, void* result) {
  for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    const auto begin = static_cast<Address>(module->dlpi_addr + segment.p_vaddr);
    const Range notes{begin, begin + static_cast<Address>(segment.p_memsz)};
    if (Process* found = process_in_notes(notes, segment.p_align == 8 ? 8 : 4)) {
      *static_cast<Process**>(result) = found;
      return 1;
    }
  }
  return 0;
}

// Other copies and the copying threads run this library's code, so dlclose must leave it in place.
void stay_loaded() {
  Dl_info info;
  link_map* library = nullptr;
  if (dladdr1(kNoteName, &info, reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP) != 0 &&
      library->l_name[0] != '\0') {
    dlopen(library->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  }
}

Process* join_process() {
  stay_loaded();
  Process* found = nullptr;
  dl_iterate_phdr(search_module, static_cast<void*>(&found));
  avx2cuda_process_slot = found != nullptr ? found : new SharedState;
  return avx2cuda_process_slot;
}

}  // namespace

// A back end's constructor makes the first call, so the loader's lock keeps copies from racing.
Process& process() {
  static Process* const shared = join_process();
  return *shared;
}

}  // namespace avx2cuda::detail
