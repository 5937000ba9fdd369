#include "support/workspace.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <sstream>
#include <system_error>

namespace avx2cuda::test {

namespace fs = std::filesystem;

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "exit status " << outcome.status << "\n" << outcome.out << outcome.err;
}

Workspace::Workspace() {
  std::string name = fs::temp_directory_path() / "avx2cuda-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::system_category(), name);
  root_ = fs::canonical(name);
  folder_ = root_ / "work";
  fs::create_directory(folder_);
}

Workspace::~Workspace() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

void Workspace::write(const std::string& name, const std::string& content) const {
  fs::create_directories((folder_ / name).parent_path());
  std::ofstream(path(name), std::ios::binary) << content;
}

std::string Workspace::read(const std::string& name) const {
  const std::ifstream file(path(name), std::ios::binary);
  if (!file) throw std::system_error(errno, std::system_category(), name);
  return (std::ostringstream() << file.rdbuf()).str();
}

std::map<std::string, std::string> Workspace::files(const std::string& name) const {
  std::map<std::string, std::string> found;
  for (const auto& entry : fs::recursive_directory_iterator(path(name))) {
    if (!entry.is_regular_file()) continue;
    found[entry.path().lexically_relative(path(name))] = read(entry.path());
  }
  return found;
}

Outcome Workspace::run(const std::vector<std::string>& command) const {
  const std::string out = root_ / "out";
  const std::string err = root_ / "err";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder_.c_str());
  posix_spawn_file_actions_addopen(&actions, 1, out.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_addopen(&actions, 2, err.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  std::vector<char*> words;
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  pid_t child = 0;
  const int problem = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (problem != 0) throw std::system_error(problem, std::system_category(), command.front());
  int status = 0;
  waitpid(child, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read(out), read(err)};
}

Outcome Workspace::tool(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), AVX2CUDA_PROGRAM);
  return run(arguments);
}

}  // namespace avx2cuda::test
