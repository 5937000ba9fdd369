#include "driver/files.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

#include <filesystem>

namespace avx2cuda::driver {

llvm::Expected<std::string> read_file(const std::string& path) {
  auto buffer = llvm::MemoryBuffer::getFile(path);
  if (buffer) return (*buffer)->getBuffer().str();
  return llvm::createStringError("cannot read '" + path + "': " + buffer.getError().message());
}

llvm::Error write_file(const std::string& path, llvm::StringRef content) {
  std::error_code problem;
  llvm::raw_fd_ostream stream(path, problem);
  if (!problem) {
    (stream << content).flush();
    if (path != "-") stream.close();
    problem = stream.error();
    stream.clear_error();
  }
  if (!problem) return llvm::Error::success();
  return llvm::createStringError("cannot write '" + path + "': " + problem.message());
}

llvm::Expected<std::unique_ptr<ScratchDirectory>> ScratchDirectory::create() {
  llvm::SmallString<128> parent;
  llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, parent);
  const bool is_plain = parent.starts_with("/") && llvm::all_of(parent, [](char each) {
                          return llvm::isAlnum(each) || llvm::StringRef("/._-").contains(each);
                        });
  if (!is_plain) parent = "/tmp";
  llvm::SmallString<128> path;
  if (const auto problem = llvm::sys::fs::createUniqueDirectory(parent + "/avx2cuda", path)) {
    return llvm::createStringError("cannot make a temporary folder in '" + parent +
                                   "': " + problem.message());
  }
  return std::unique_ptr<ScratchDirectory>(new ScratchDirectory(path.str().str()));
}

ScratchDirectory::~ScratchDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);  // It does not follow links.
}

}  // namespace avx2cuda::driver
