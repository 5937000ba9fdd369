#include "driver/scratch.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <mutex>
#include <set>
#include <thread>

namespace avx2cuda::driver {
namespace {

struct ScratchFolders {
  std::mutex mutex;
  std::set<std::string> paths;
};

// Never destroyed, since a signal may come during exit.
ScratchFolders& scratch_folders() {
  static auto* folders = new ScratchFolders;
  return *folders;
}

std::atomic<int> interrupting_signal;
sem_t interruption;

// A compiler that still runs may add files meanwhile. Links are not followed.
void remove_folder(const std::string& path) {
  constexpr int kMostTries = 100;
  std::error_code problem;
  for (int tries = 0; tries < kMostTries; ++tries) {
    std::filesystem::remove_all(path, problem);
    if (!problem) return;
  }
}

// A handler may not allocate or lock, so it leaves the work to a thread.
void on_interruption(int signal) {
  interrupting_signal = signal;
  sem_post(&interruption);
}

void await_interruption() {
  while (sem_wait(&interruption) != 0) {
  }
  const std::lock_guard lock(scratch_folders().mutex);
  for (const std::string& path : scratch_folders().paths) remove_folder(path);
  std::signal(interrupting_signal, SIG_DFL);
  std::raise(interrupting_signal);
  _exit(128 + interrupting_signal);  // The first process of a container survives its own signal.
}

}  // namespace

llvm::Expected<std::unique_ptr<ScratchDirectory>> ScratchDirectory::create() {
  llvm::SmallString<128> parent;
  llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, parent);
  const bool is_plain = parent.starts_with("/") && llvm::all_of(parent, [](char each) {
                          return llvm::isAlnum(each) || llvm::StringRef("/._-").contains(each);
                        });
  if (!is_plain) parent = "/tmp";
  llvm::SmallString<128> path;
  const std::lock_guard lock(scratch_folders().mutex);
  if (const auto problem = llvm::sys::fs::createUniqueDirectory(parent + "/avx2cuda", path)) {
    return llvm::createStringError("cannot make a temporary folder in '" + parent +
                                   "': " + problem.message());
  }
  scratch_folders().paths.insert(path.str().str());
  return std::unique_ptr<ScratchDirectory>(new ScratchDirectory(path.str().str()));
}

ScratchDirectory::~ScratchDirectory() {
  const std::lock_guard lock(scratch_folders().mutex);
  remove_folder(path_);
  scratch_folders().paths.erase(path_);
}

void remove_scratch_when_interrupted() {
  sem_init(&interruption, 0, 0);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(signal, on_interruption) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  std::thread(await_interruption).detach();
}

void halt_if_interrupted() {
  while (interrupting_signal != 0) pause();
}

}  // namespace avx2cuda::driver
