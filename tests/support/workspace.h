// A temporary folder in which a test writes files and runs programs, as a user would.
#pragma once

#include <filesystem>
#include <map>
#include <ostream>
#include <string>
#include <vector>

namespace avx2cuda::test {

struct Outcome {
  int status = 0;  // 128 and the signal's number if one ended the program.
  std::string out;
  std::string err;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

// Paths are relative to the folder, which goes when the object does.
class Workspace {
 public:
  Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  [[nodiscard]] std::string path(const std::string& name) const { return folder_ / name; }
  void write(const std::string& name, const std::string& content) const;
  [[nodiscard]] std::string read(const std::string& name) const;
  // The content of every file below `name`, by its path from there.
  [[nodiscard]] std::map<std::string, std::string> files(const std::string& name = ".") const;

  [[nodiscard]] Outcome run(const std::vector<std::string>& command) const;
  // Runs the avx2cuda program of this build.
  [[nodiscard]] Outcome tool(std::vector<std::string> arguments) const;

 private:
  std::filesystem::path root_;  // Holds the folder, and what programs print.
  std::filesystem::path folder_;
};

}  // namespace avx2cuda::test
