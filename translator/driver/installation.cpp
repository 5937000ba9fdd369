#include "driver/installation.h"

#include <llvm/Support/FileSystem.h>

#include <filesystem>

namespace avx2cuda::driver {

llvm::Expected<Installation> find_installation() {
  const std::filesystem::path program =
      llvm::sys::fs::getMainExecutable("avx2cuda", reinterpret_cast<void*>(&find_installation));
  const auto beside = [&](const char* path) {
    return (program.parent_path() / path).lexically_normal().string();
  };
  const Installation installation{beside("../include"), beside("../lib/avx2cuda")};
  if (llvm::sys::fs::exists(installation.include_directory + "/avx2cuda/host.h")) {
    return installation;
  }
  return llvm::createStringError("cannot find avx2cuda's headers in '" +
                                 installation.include_directory +
                                 "'; move or copy the whole install prefix, not just the program");
}

}  // namespace avx2cuda::driver
