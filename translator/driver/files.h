// Reading files, and scratch space that cleans up after itself.
#pragma once

#include <llvm/Support/Error.h>

#include <memory>
#include <string>

namespace avx2cuda::driver {

llvm::Expected<std::string> read_file(const std::string& path);
llvm::Error write_file(const std::string& path, llvm::StringRef content);

// A temporary folder whose path means nothing to a shell, which nvcc runs on its arguments.
class ScratchDirectory {
 public:
  static llvm::Expected<std::unique_ptr<ScratchDirectory>> create();
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string file(const std::string& name) const { return path_ + "/" + name; }

 private:
  explicit ScratchDirectory(std::string path) : path_(std::move(path)) {}

  std::string path_;
};

}  // namespace avx2cuda::driver
