#include "library.h"

#include <algorithm>
#include <atomic>
#include <cstdarg>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <utility>

#include "kernels/cases.h"

namespace {

using avx2cuda::test::kWidth;

std::string logged;
std::atomic<int> blocks = 0;

struct alignas(std::max_align_t) Header {
  bool is_counted;
};

}  // namespace

int library_count = kWidth + 8;

void library_log(const char* format, ...) {
  char line[200];
  va_list values;
  va_start(values, format);
  std::vsnprintf(line, sizeof line, format, values);
  va_end(values);
  logged += line;
}

void library_reverse(float* values, int count) { std::reverse(values, values + count); }
void library_swap_firsts(float* const* two_rows) { std::swap(*two_rows[0], *two_rows[1]); }
void library_halve_count() { library_count /= 2; }

std::string avx2cuda::test::take_log() {
  library_count = kWidth + 8;
  return std::exchange(logged, {});
}

int avx2cuda::test::live_blocks() { return blocks; }

void* operator new(std::size_t bytes) {
  auto* header = static_cast<Header*>(std::malloc(sizeof(Header) + bytes));
  if (header == nullptr) throw std::bad_alloc();
  header->is_counted = bytes != 0 && bytes % (kWidth * sizeof(float)) == 0;
  blocks += header->is_counted ? 1 : 0;
  return header + 1;
}

void operator delete(void* block) noexcept {
  if (block == nullptr) return;
  Header* header = static_cast<Header*>(block) - 1;
  blocks -= header->is_counted ? 1 : 0;
  std::free(header);
}

void operator delete(void* block, std::size_t /*bytes*/) noexcept { ::operator delete(block); }
