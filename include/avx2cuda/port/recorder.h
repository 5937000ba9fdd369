// What a port's host code talks to. It checks each step, and queues its launches.
#pragma once

#include <avx2cuda/detail/page_cache.h>
#include <avx2cuda/detail/read_windows.h>
#include <avx2cuda/port/function_ref.h>
#include <avx2cuda/port/index.h>
#include <avx2cuda/port/inspector.h>

#include <cstddef>
#include <cstdint>

namespace avx2cuda {

enum Certainty {
  Surely,
  Maybe,  // the original might leave these bytes alone
};

enum class Promise {
  None,
  Given,       // the user vouches that the iterations are independent
  Rearranged,  // none, and no order of the iterations is that of the source
  InOrder,     // none is needed: the iterations that have effects run in order
};

enum class Fallback {
  Allowed,
  ToInnerLoops,  // which are spread, and so are better for a few long rows
  Forbidden,     // by --require-parallel
  ToOwnLoops,    // which are spread too, as those that were fused are; the user need not hear of it
};

namespace indexing {
using avx2cuda::Maybe;
using avx2cuda::Promise;
using avx2cuda::Surely;
}  // namespace indexing

namespace detail {

// The host code counts a call's frame from here, where no process has memory.
inline constexpr std::uintptr_t kFrameAddress = std::uintptr_t{1} << 56;

inline bool is_in_frame(std::uintptr_t address) { return address >> 40 == kFrameAddress >> 40; }

// Where the next local array goes, in a frame that has so many bytes.
AVX2CUDA_HOST_DEVICE std::size_t scratch_offset(std::size_t frame_bytes) {
  constexpr std::size_t kAlignment = 256;
  return (frame_bytes + kAlignment - 1) / kAlignment * kAlignment;
}

// What the launches of one step run with. Given no iterations, they only say what they need.
struct LaunchSite {
  const void* arguments = nullptr;            // with the addresses that kernels must use
  const void* arguments_in_bodies = nullptr;  // the same, or a copy on the device
  const std::uintptr_t* addresses = nullptr;  // of each root; null if they are the caller's
  void* frame = nullptr;
  void* result = nullptr;
  void* partials = nullptr;
  std::size_t room = 0;  // in `partials`, for a step that wants as much as it has data
  void* stream = nullptr;
  PageCache page_cache{};
  ReadWindows* windows = nullptr;
  // On the device. If there is one, a kernel of one group runs only if it is set.
  int* gate = nullptr;

  std::int64_t count = 0;
  std::int64_t begin = 0;  // the iterations to run
  std::int64_t end = 0;
  std::int64_t inner_begin = 0;  // likewise, of a nest's second loop
  std::int64_t inner_end = INT64_MAX;
  int only_launch = -1;  // of a step's launches over iterations, if not all
  bool finish = false;   // whether to end the reductions

  int launches = 0;
  int rank = 0;                 // of the deepest launch
  std::int64_t row_groups = 0;  // of the widest, for one outer iteration
  static constexpr int kMostNoted = 4;
  std::int64_t columns[kMostNoted] = {};  // of the first launches; 0 unless its rank is 2
  bool reduces = false;
  bool carries = false;  // its chunks must be launched in order
  bool is_indivisible = false;
  std::size_t most_room = 0;
  bool searches = false;
  bool is_eager = false;     // it is a search that does not stop by itself
  std::size_t found_at = 0;  // where a search leaves its result in the frame
  bool can_page = false;
  bool can_guard = false;
  std::int64_t granule = 1;
  std::size_t partial_bytes = 0;

  // What has been launched.
  std::int64_t kernels = 0;
  std::int64_t kernels_in_blocks = 0;  // of those
  std::int64_t max_groups = 0;

  void count_kernel(std::int64_t groups) {
    ++kernels;
    if (groups > max_groups) max_groups = groups;
  }
};

// Those of a call's first roots. One that is not known is empty.
struct KnownAllocations {
  static constexpr int kMost = 16;

  std::int64_t begin[kMost] = {};
  std::int64_t end[kMost] = {};
  // The part around the root that has memory behind it. Only a port that searches is told.
  std::int64_t mapped_begin[kMost] = {};
  std::int64_t mapped_end[kMost] = {};
};

// For how many iterations some bytes stay between two addresses, if each moves them by `stride`.
AVX2CUDA_HOST_DEVICE std::int64_t iterations_within(std::int64_t low, std::int64_t high,
                                                    std::int64_t begin, std::int64_t end,
                                                    std::int64_t stride) {
  if (begin < low || end > high) return 0;
  return stride == 0 ? INT64_MAX : 1 + (stride > 0 ? high - end : low - begin) / stride;
}

// A step's launches, as a closure that can be copied and run later, on any thread.
struct Launches {
  void (*run)(const void* closure, LaunchSite& site) = nullptr;
  const void* closure = nullptr;
  std::size_t bytes = 0;
};

// Gives `use` a copy of the arguments that kernels can read, for as long as the stream needs it.
using ArgumentStore = void (*)(const void* arguments, void* stream,
                               FunctionRef<void(const void*)> use);

// See Schedule for what each function means.
class Recorder {
 public:
  using Index = indexing::Index;
  using Pointer = indexing::Pointer;

  virtual Pointer root(const char* name, std::uintptr_t address, const void* slot) = 0;
  virtual std::uint64_t peek(const Pointer& at, int bytes) = 0;
  virtual Pointer peek_pointer(const char* name, const Pointer& at, int site) = 0;
  virtual std::uint64_t fetch(std::size_t offset, int bytes) = 0;

  virtual void same_object(const Pointer& a, const Pointer& b) = 0;
  virtual void extent(const Pointer& root, const Index& bytes) = 0;
  virtual void needs_address(const Pointer& pointer) = 0;
  virtual void holds_pointers(const Pointer& root) = 0;
  virtual void peeks_past_loaded_writes() = 0;
  virtual void ignores_addresses() = 0;
  virtual void frame(std::size_t bytes) = 0;
  virtual Pointer scratch(const char* name, std::size_t bytes) = 0;
  virtual void frame_holds_pointers() = 0;
  virtual void store_arguments(ArgumentStore store) = 0;
  virtual void needs_to_wait() = 0;

  virtual void uses_host() = 0;
  virtual std::uintptr_t allocate(const HeapRequest& request, bool is_temporary) = 0;
  virtual void release(const HeapRequest& request) = 0;
  virtual Pointer root_at(const char* name, std::uintptr_t address, int site) = 0;

  virtual void whole(const Launches& launches, Fallback fallback) = 0;
  virtual void serial(FunctionRef<void()> footprint, const Launches& launches, bool always,
                      const Inspect* inspect) = 0;
  virtual void parallel(const char* where, const Index& count,
                        FunctionRef<void(const Index&)> footprint, const Launches& launches,
                        Promise promise, const Inspect* inspect) = 0;
  virtual void search(const char* where, const Index& most,
                      FunctionRef<void(const Index&)> footprint, const Launches& launches) = 0;
  virtual void check(const char* where, FunctionRef<void()> footprint) = 0;
  virtual bool attempt(FunctionRef<void()> steps, Fallback fallback) = 0;
  virtual std::size_t begin_rounds() = 0;
  virtual bool next_round(std::size_t rounds) = 0;

  virtual bool is_inspected() const = 0;
  virtual void access(const Pointer& at, const Index& bytes, bool write, Certainty certainty) = 0;
  virtual void access_anywhere(const Pointer& root, bool write) = 0;
  virtual void access_loaded(bool write) = 0;
  virtual void stores_address() = 0;
  virtual void ends_soon() = 0;
  virtual void needs_host() = 0;
  virtual void spans(const Pointer& a, const Pointer& b) = 0;
  virtual void loop(const Index& count, FunctionRef<void(const Index&)> body, bool independent) = 0;
  virtual void apart(int sides, FunctionRef<void(const Index&)> body) = 0;
  virtual void when(const Index& condition, FunctionRef<void()> body) = 0;
  virtual void require(const Index& condition, bool only_for_parallel, const char* where,
                       const char* cause) = 0;

 protected:
  ~Recorder() = default;
};

}  // namespace detail
}  // namespace avx2cuda
