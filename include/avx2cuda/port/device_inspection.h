// An inspector's passes on the device, where the indices are. Each thread takes some iterations.
#pragma once

#include <avx2cuda/port/inspector.h>

#include <cstdint>

namespace avx2cuda::detail {

struct DeviceInspection {
  static constexpr int kMostRoots = 16;
  static constexpr std::uint32_t kNoOwner = ~std::uint32_t{0};

  enum class Pass {
    Measure,      // Fills in the hulls.
    ClaimWrites,  // Each iteration puts its number in the cells that it writes,
    CheckReads,   // and looks for another's in those that it reads.
  };

  struct Hull {
    long long begin = INT64_MAX;
    long long end = INT64_MIN;
  };

  struct Findings {
    Hull read[kMostRoots];
    Hull written[kMostRoots];
    Hull loaded[kMostRoots];
    unsigned long long bytes_touched = 0;
    unsigned long long write_edges = 0;  // All their addresses, ORed.
    int has_failed = 0;
    int meeting_root = -1;
    int writing_root = 0;
  };

  // Written addresses, with an owner for each cell of 2^cell_bits bytes.
  struct Region {
    Hull addresses;
    int root = 0;
    std::uint32_t* owners = nullptr;
  };

  Pass pass = Pass::Measure;
  std::int64_t threads = 0;
  Findings* findings = nullptr;
  Hull loadable[kMostRoots];
  std::int64_t distances[kMostRoots] = {};  // to the copy of a table that is mirrored
  Region regions[kMostRoots];
  int region_count = 0;
  int cell_bits = 0;
};

inline namespace AVX2CUDA_BACKEND {

class DeviceInspector {
 public:
  AVX2CUDA_HOST_DEVICE DeviceInspector(const DeviceInspection& job, std::int64_t thread)
      : job_(job), thread_(thread) {}

  AVX2CUDA_HOST_DEVICE std::int64_t first() const { return thread_; }
  AVX2CUDA_HOST_DEVICE std::int64_t stride() const { return job_.threads; }

  template <class T>
  AVX2CUDA_HOST_DEVICE std::int64_t load(Place at) {
    constexpr std::int64_t kBytes = sizeof(T);
    require(is_sound(at, kBytes) && at.address >= job_.loadable[at.root].begin &&
            at.address + kBytes <= job_.loadable[at.root].end && at.address % kBytes == 0);
    if (own_.has_failed != 0) return 0;
    widen(own_.loaded[at.root], at, kBytes);
    return static_cast<std::int64_t>(
        *reinterpret_cast<const T*>(at.address + job_.distances[at.root]));
  }

  AVX2CUDA_HOST_DEVICE void begin_iteration(std::int64_t iteration) {
    iteration_ = static_cast<std::uint32_t>(iteration);
  }
  AVX2CUDA_HOST_DEVICE void read(Place at, std::int64_t bytes) { access(at, bytes, false); }
  AVX2CUDA_HOST_DEVICE void write(Place at, std::int64_t bytes) { access(at, bytes, true); }
  AVX2CUDA_HOST_DEVICE void require(bool condition) { own_.has_failed |= condition ? 0 : 1; }

  // Adds what this thread has found to the job's findings.
  AVX2CUDA_HOST_DEVICE void report() const {
    if (job_.pass != Pass::Measure) return;
    DeviceInspection::Findings& all = *job_.findings;
    for (int root = 0; root < DeviceInspection::kMostRoots; ++root) {
      join(all.read[root], own_.read[root]);
      join(all.written[root], own_.written[root]);
      join(all.loaded[root], own_.loaded[root]);
    }
    if (own_.has_failed != 0) all.has_failed = 1;
#ifdef __CUDA_ARCH__
    atomicAdd(&all.bytes_touched, own_.bytes_touched);
    if ((own_.write_edges & ~all.write_edges) != 0) atomicOr(&all.write_edges, own_.write_edges);
#else
    all.bytes_touched += own_.bytes_touched;
    all.write_edges |= own_.write_edges;
#endif
  }

 private:
  using Hull = DeviceInspection::Hull;
  using Pass = DeviceInspection::Pass;

  static AVX2CUDA_HOST_DEVICE bool is_sound(Place at, std::int64_t bytes) {
    constexpr std::int64_t kFar = std::int64_t{1} << 56;
    return at.root >= 0 && at.root < DeviceInspection::kMostRoots && at.address >= 0 &&
           at.address < kFar && bytes < kFar;
  }

  static AVX2CUDA_HOST_DEVICE void widen(Hull& hull, Place at, std::int64_t bytes) {
    if (at.address < hull.begin) hull.begin = at.address;
    if (at.address + bytes > hull.end) hull.end = at.address + bytes;
  }

  static AVX2CUDA_HOST_DEVICE void join(Hull& all, const Hull& own) {
    if (own.end <= own.begin) return;
#ifdef __CUDA_ARCH__
    if (own.begin < all.begin) atomicMin(&all.begin, own.begin);
    if (own.end > all.end) atomicMax(&all.end, own.end);
#else
    if (own.begin < all.begin) all.begin = own.begin;
    if (own.end > all.end) all.end = own.end;
#endif
  }

  AVX2CUDA_HOST_DEVICE void access(Place at, std::int64_t bytes, bool writes) {
    if (bytes <= 0) return;
    require(is_sound(at, bytes));
    if (own_.has_failed != 0) return;
    if (job_.pass == Pass::Measure) {
      widen((writes ? own_.written : own_.read)[at.root], at, bytes);
      own_.bytes_touched += bytes;
      if (writes) own_.write_edges |= at.address | (at.address + bytes);
    } else if (writes == (job_.pass == Pass::ClaimWrites)) {
      for (int region = 0; region < job_.region_count; ++region) visit_cells(region, at, bytes);
    }
  }

  AVX2CUDA_HOST_DEVICE void visit_cells(int number, Place at, std::int64_t bytes) const {
    const DeviceInspection::Region& region = job_.regions[number];
    const std::int64_t origin = region.addresses.begin;
    const std::int64_t begin = plain_indexing::maximum(at.address, origin) - origin;
    const std::int64_t end =
        plain_indexing::minimum(at.address + bytes, region.addresses.end) - origin;
    if (end <= begin) return;
    for (std::int64_t cell = begin >> job_.cell_bits; cell << job_.cell_bits < end; ++cell) {
      const std::uint32_t owner =
          job_.pass == Pass::ClaimWrites ? claim(region.owners[cell]) : region.owners[cell];
      if (owner == DeviceInspection::kNoOwner || owner == iteration_) continue;
      job_.findings->meeting_root = static_cast<int>(at.root);
      job_.findings->writing_root = region.root;
      return;
    }
  }

  AVX2CUDA_HOST_DEVICE std::uint32_t claim(std::uint32_t& owner) const {
#ifdef __CUDA_ARCH__
    return atomicExch(&owner, iteration_);
#else
    const std::uint32_t before = owner;
    owner = iteration_;
    return before;
#endif
  }

  const DeviceInspection& job_;
  std::int64_t thread_;
  std::uint32_t iteration_ = 0;
  DeviceInspection::Findings own_{};
};

template <class Code>
AVX2CUDA_HOST_DEVICE void inspect_share(const Code& code, const DeviceInspection& job,
                                        std::int64_t thread) {
  DeviceInspector inspector(job, thread);
  code(inspector);
  inspector.report();
}

#if AVX2CUDA_GPU

inline constexpr int kInspectingThreads = 128;

template <class Code>
__global__ void inspector_kernel(const Code code, const __grid_constant__ DeviceInspection job) {
  const std::int64_t thread = blockIdx.x * blockDim.x + threadIdx.x;
  if (thread < job.threads) inspect_share(code, job, thread);
}

template <class Code>
void launch_inspector(const void* code, const DeviceInspection& job, void* stream) {
  const auto blocks = static_cast<unsigned>(plain_indexing::steps(job.threads, kInspectingThreads));
  inspector_kernel<<<blocks, kInspectingThreads, 0, static_cast<cudaStream_t>(stream)>>>(
      *static_cast<const Code*>(code), job);
}

#else

template <class Code>
void launch_inspector(const void* code, const DeviceInspection& job, void* /*stream*/) {
  for (std::int64_t thread = job.threads; thread-- > 0;)
    inspect_share(*static_cast<const Code*>(code), job, thread);
}

#endif

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda::detail
