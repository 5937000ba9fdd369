// Where our own headers and libraries are. The build tree has the layout of an install prefix.
#pragma once

#include <llvm/Support/Error.h>

#include <string>

namespace avx2cuda::driver {

struct Installation {
  std::string include_directory;  // Holds avx2cuda/.
  std::string library_directory;
};

llvm::Expected<Installation> find_installation();

}  // namespace avx2cuda::driver
