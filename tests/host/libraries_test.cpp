// Several copies of the runtime in one process: the program's, and one in each library.
#include <dlfcn.h>

#include <filesystem>

#include "host/fixture.h"

namespace host_test {
namespace {

using Libraries = HostTest;

// The libraries lie beside the program, and are named after it.
void* open_plugin(const std::string& which) {
  const std::string program = std::filesystem::read_symlink("/proc/self/exe");
  void* library = dlopen((program + "_" + which + ".so").c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw std::runtime_error(dlerror());
  return library;
}

template <class Function>
Function* symbol(void* library, const char* name) {
  return reinterpret_cast<Function*>(dlsym(library, name));
}

TEST_F(Libraries, ShareOneAllocatorAndOneHandler) {
  void* first = open_plugin("first");
  void* second = open_plugin("second");
  auto* const first_alloc = symbol<decltype(avx2cuda_alloc)>(first, "avx2cuda_alloc");
  auto* const second_free = symbol<decltype(avx2cuda_free)>(second, "avx2cuda_free");
  ASSERT_NE(first_alloc, avx2cuda_alloc);
  ASSERT_NE(second_free, avx2cuda_free);

  auto* table = static_cast<Word*>(first_alloc(sizeof(Word)));
  *table = 42;
  const Array<Word> index(Kind::Device, std::vector<Word>(kMiB));
  for (void* library : {first, second}) {
    auto* const port = symbol<decltype(look_up)>(library, "plugin_look_up");
    std::vector<Word> out(kMiB);
    port(table, index.data(), out.data(), kMiB);
    EXPECT_TRUE(out == std::vector<Word>(kMiB, 42));
    port(table, nullptr, out.data(), 1);
    expect_error(AVX2CUDA_ERROR_INVALID_ARGUMENT, "index", "it is null");
  }

  // What a library made outlives it.
  ASSERT_EQ(dlclose(first), 0);
  avx2cuda_trim();
  second_free(table);
  ASSERT_EQ(dlclose(second), 0);
}

}  // namespace
}  // namespace host_test
