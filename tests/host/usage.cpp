#include "host/usage.h"

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <new>

namespace {
std::atomic<host_test::Count> news, deletes;
}  // namespace

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  ++news;
  return std::malloc(bytes == 0 ? 1 : bytes);
}

void* operator new(std::size_t bytes) {
  if (void* memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}

void operator delete(void* memory) noexcept {
  if (memory != nullptr) ++deletes;
  std::free(memory);
}

void operator delete(void* memory, std::size_t /*bytes*/) noexcept { operator delete(memory); }

namespace host_test {

Usage Usage::now() {
  char pages[32] = {};
  std::FILE* file = std::fopen("/proc/self/statm", "r");
  if (file == nullptr || std::fgets(pages, sizeof pages, file) == nullptr) std::abort();
  std::fclose(file);
  return {news, news - deletes, std::atoll(pages) * getpagesize(), used_gpu_bytes()};
}

}  // namespace host_test
