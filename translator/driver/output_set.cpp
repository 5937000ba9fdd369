#include "driver/output_set.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Signals.h>

#include <filesystem>
#include <set>

#include "driver/files.h"

namespace avx2cuda::driver {
namespace {

namespace fs = std::filesystem;

// A new file that waits beside its target, and the old one, kept until all are in place.
struct Replacement {
  std::string target;
  std::string fresh;
  std::string backup;
};

llvm::Error cannot_write(const std::string& path, const std::string& reason) {
  return llvm::createStringError("cannot write '" + path + "': " + reason);
}

bool has_content(const Output& output) {
  auto existing = read_file(output.path);
  if (existing) return *existing == output.content;
  llvm::consumeError(existing.takeError());
  return false;
}

llvm::Error stage(const Output& output, const fs::path& target, std::vector<Replacement>& staged) {
  std::error_code problem;
  fs::create_directories(target.parent_path(), problem);
  if (problem) return cannot_write(output.path, problem.message());
  llvm::SmallString<64> name;
  llvm::sys::fs::createUniquePath(".avx2cuda-%%%%%%%%%%%%", name, /*MakeAbsolute=*/false);
  const std::string fresh = target.parent_path() / name.c_str();
  int descriptor = -1;
  problem =
      llvm::sys::fs::openFileForWrite(fresh, descriptor, llvm::sys::fs::CD_CreateNew,
                                      llvm::sys::fs::OF_None, output.is_executable ? 0777 : 0666);
  if (problem) return cannot_write(output.path, problem.message());
  staged.push_back({target, fresh, ""});
  llvm::sys::RemoveFileOnSignal(fresh);
  llvm::raw_fd_ostream stream(descriptor, /*shouldClose=*/true);
  stream << output.content;
  stream.close();
  problem = stream.error();
  stream.clear_error();
  return problem ? cannot_write(output.path, problem.message()) : llvm::Error::success();
}

llvm::Error put_in_place(Replacement& file) {
  std::error_code problem;
  if (fs::exists(file.target, problem)) {
    file.backup = file.fresh + ".old";
    fs::create_hard_link(file.target, file.backup, problem);
    if (problem) fs::copy_file(file.target, file.backup, problem);
  }
  if (!problem) fs::rename(file.fresh, file.target, problem);
  return problem ? cannot_write(file.target, problem.message()) : llvm::Error::success();
}

void restore(const Replacement& file) {
  std::error_code ignored;
  if (file.backup.empty()) {
    fs::remove(file.target, ignored);
  } else {
    fs::rename(file.backup, file.target, ignored);
  }
}

}  // namespace

llvm::Error write_outputs(const std::vector<Output>& outputs, bool keep_unchanged) {
  std::vector<Replacement> staged;
  const auto clean_up = llvm::make_scope_exit([&] {
    std::error_code ignored;
    for (const Replacement& file : staged) {
      fs::remove(file.fresh, ignored);
      if (!file.backup.empty()) fs::remove(file.backup, ignored);
    }
  });
  std::set<fs::path> targets;
  std::vector<const Output*> streams;  // Such as /dev/stdout, which must not be replaced.
  for (const Output& output : outputs) {
    std::error_code problem;
    const fs::file_status status = fs::status(output.path, problem);
    if (fs::is_directory(status)) return cannot_write(output.path, "it is a folder");
    if (output.path == "-" || fs::is_other(status)) {
      streams.push_back(&output);
      continue;
    }
    const fs::path target = fs::weakly_canonical(fs::absolute(output.path, problem), problem);
    if (problem) return cannot_write(output.path, problem.message());
    if (!targets.insert(target).second)
      return cannot_write(output.path, "two outputs have this name");
    if (keep_unchanged && has_content(output)) continue;
    if (auto error = stage(output, target, staged)) return error;
  }
  for (const Output* output : streams) {
    if (auto error = write_file(output->path, output->content)) return error;
  }
  for (auto file = staged.begin(); file != staged.end(); ++file) {
    if (auto error = put_in_place(*file)) {
      std::for_each(staged.begin(), file, restore);
      return error;
    }
  }
  return llvm::Error::success();
}

}  // namespace avx2cuda::driver
