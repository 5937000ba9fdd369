// The files of one program. Each is read only when another needs something of it.
#pragma once

#include <list>

#include "frontend/parse/file_index.h"
#include "frontend/parse/open_source.h"

namespace avx2cuda::frontend {

class Workspace {
 public:
  struct Target {
    PointerFlow::Function function;
    std::size_t file = 0;  // One that takes its address.
  };

  explicit Workspace(ProgramFiles files) : files_(std::move(files)) {}

  [[nodiscard]] const Request& request(std::size_t file) const { return files_.requests[file]; }
  [[nodiscard]] std::size_t size() const { return files_.requests.size(); }
  [[nodiscard]] bool is_named(std::size_t file) const { return file < files_.named; }
  // So that it need not be parsed again.
  void note(std::size_t file, const ParsedSource& source);
  llvm::Expected<std::shared_ptr<OpenSource>> open(std::size_t file);

  // The files that define it. Those that the user has named hide the others.
  std::vector<std::size_t> definers_of(const Symbol& symbol);
  // A file outside the program, in or below these folders, that defines it if read as `like` is.
  std::optional<std::string> find_outside(const Symbol& symbol, std::size_t like,
                                          const std::vector<std::string>& folders);
  // One that a search has needed, and that cannot be parsed.
  [[nodiscard]] std::optional<std::string> unread_file() const;
  bool reaches_intrinsic(const Symbol& function);

  // The functions that the holder may lead to, or else all that are taken as such a type.
  std::vector<Target> targets_of(const std::string& holder, const std::string& type);
  // The virtual tables of a class and of all that derive from it, if possible from the given file.
  std::vector<Target> heirs_of(const std::string& table, std::size_t file);
  // Whether a file of the same name takes the address of a `static` function of the same name, or
  // has such a class.
  bool has_namesake(const std::string& symbol, std::size_t file);

 private:
  const FileIndex& index_of(std::size_t file);
  std::vector<std::size_t> definers_among(const Symbol& symbol, bool are_named, bool mention_it);

  ProgramFiles files_;
  std::map<std::size_t, FileIndex> indexes_;
  std::set<std::size_t> unread_;
  std::map<std::string, std::vector<std::size_t>> definers_;
  std::map<std::string, std::optional<std::string>> outsiders_;
  std::set<std::pair<std::size_t, std::size_t>> without_intrinsics_;
  std::list<std::pair<std::size_t, std::shared_ptr<OpenSource>>> recent_;
};

}  // namespace avx2cuda::frontend
