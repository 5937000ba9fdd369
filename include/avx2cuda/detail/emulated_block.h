// The operations of gpu_block.cuh on a CPU, where each of them is checked.
#pragma once

#include <avx2cuda/detail/emulated_machine.h>

namespace avx2cuda::detail::machine {
inline namespace AVX2CUDA_BACKEND {

// Where a call was made. It tells barriers apart, and goes into messages.
struct Site {
  static Site here(const char* in_file = __builtin_FILE(), int at_line = __builtin_LINE()) {
    return {in_file, at_line};
  }

  const char* file;
  int line;
};

struct BlockLaunch {
  std::uint32_t blocks;
  int threads;
  int width;
  std::size_t shared_bytes;
  std::size_t shared_alignment;
  void (*run)(const void* body, std::uint32_t block, void* shared);
  const void* body;
};

// What one thread sends to its warp, and whose words it wants.
struct Exchange {
  Word* received;
  const Word* sent;
  int count;
  unsigned from_lane;
};

// The avx2cuda_emulator library defines the functions that are only declared here.
unsigned block_thread();
bool barrier_any(bool vote, int threads, int width, Site site);
void start_copy(std::uint8_t* to, const std::uint8_t* from, int bytes, Site site);
void commit_copies();
void finish_copies(int pending);
void exchange_words(const Exchange& exchange, int threads, int width, Site site);
void will_access_bytes(const void* address, std::size_t bytes, bool writes, Site site);
[[noreturn]] void fail_out_of_bounds(int first, int count, int size, Site site);
void run_blocks(const BlockLaunch& launch);

inline void barrier(int threads, int width, Site site) { barrier_any(false, threads, width, site); }

template <int Bytes>
inline void copy_async(bool is_wanted, std::uint8_t* to, const std::uint8_t* from, int first,
                       Site site) {
  if (!is_wanted) return;
  check_alignment(to, Bytes);
  check_alignment(from, Bytes);
  start_copy(to + first, from + first, Bytes - first, site);
}

template <int Pending>
inline void wait_for_copies() {
  finish_copies(Pending);
}

template <int Count>
inline void exchange(Word* received, const Word* sent, unsigned from_lane, int threads, int width,
                     Site site) {
  exchange_words({received, sent, Count, from_lane}, threads, width, site);
}

template <class T, int Size>
inline void will_access(const T (&array)[Size], int first, int count, bool writes, Site site) {
  if (first < 0 || count < 0 || count > Size - first) fail_out_of_bounds(first, count, Size, site);
  will_access_bytes(array + first, sizeof(T) * count, writes, site);
}

template <int Threads, int Width, class Memory, class Body>
void launch_blocks(std::uint32_t blocks, const Body& body, void* /*stream*/) {
  const auto run = [](const void* erased, std::uint32_t block, void* shared) {
    (*static_cast<const Body*>(erased))(block, *static_cast<Memory*>(shared));
  };
  run_blocks({blocks, Threads, Width, sizeof(Memory), alignof(Memory), run, &body});
}

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda::detail::machine
