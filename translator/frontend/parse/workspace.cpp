#include "frontend/parse/workspace.h"

#include <llvm/ADT/Sequence.h>
#include <llvm/Support/MemoryBuffer.h>

#include <filesystem>

#include "frontend/parse/large_stack.h"

namespace avx2cuda::frontend {
namespace {

// A tree takes tens of megabytes.
constexpr std::size_t kMostIdleTrees = 6;
constexpr int kMostOutsideEntries = 5000;
constexpr int kMostOutsideParses = 16;

std::filesystem::path path_of(const Request& request) {
  return std::filesystem::path(request.working_directory) / request.source_path;
}

bool mentions(const std::filesystem::path& file, const Symbol& symbol) {
  const auto text = llvm::MemoryBuffer::getFile(file.string());
  return text && (*text)->getBuffer().contains(symbol.identifier);
}

llvm::Expected<FileIndex> make_index(const Request& request) {
  FileIndex index;
  const auto use = [&](ParsedSource& source) {
    index = FileIndex::of(source);
    return llvm::Error::success();
  };
  if (auto error = run_on_large_stack([&] { return parse(request, use); })) return error;
  return index;
}

}  // namespace

void Workspace::note(std::size_t file, const ParsedSource& source) {
  if (!indexes_.contains(file)) indexes_[file] = FileIndex::of(source);
}

llvm::Expected<std::shared_ptr<OpenSource>> Workspace::open(std::size_t file) {
  const auto known = llvm::find_if(recent_, [&](const auto& each) { return each.first == file; });
  if (known != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, known);
    return recent_.front().second;
  }
  llvm::Expected<std::shared_ptr<OpenSource>> source = OpenSource::open(request(file));
  if (!source) return source;
  recent_.emplace_front(file, *source);
  if (recent_.size() > kMostIdleTrees) recent_.pop_back();
  return source;
}

const FileIndex& Workspace::index_of(std::size_t file) {
  if (!indexes_.contains(file)) {
    if (files_.on_reading) files_.on_reading(request(file).source_path);
    if (auto source = llvm::expectedToOptional(open(file))) {
      note(file, (*source)->parsed());
    } else {
      unread_.insert(file);
    }
  }
  return indexes_[file];
}

std::vector<std::size_t> Workspace::definers_among(const Symbol& symbol, bool are_named,
                                                   bool mention_it) {
  std::vector<std::size_t> found;
  for (const std::size_t file : llvm::seq(files_.requests.size())) {
    if (is_named(file) == are_named &&
        (!mention_it || indexes_.contains(file) || mentions(path_of(request(file)), symbol)) &&
        index_of(file).exported.contains(symbol.linked))
      found.push_back(file);
  }
  return found;
}

std::vector<std::size_t> Workspace::definers_of(const Symbol& symbol) {
  const auto [place, is_new] = definers_.try_emplace(symbol.linked);
  if (!is_new) return place->second;
  // A macro may have made the name, so the last resort is to read every file.
  for (const bool are_named : {true, false}) {
    for (const bool mention_it : {true, false}) {
      if (place->second.empty()) place->second = definers_among(symbol, are_named, mention_it);
    }
  }
  return place->second;
}

std::optional<std::string> Workspace::find_outside(const Symbol& symbol, std::size_t like,
                                                   const std::vector<std::string>& folders) {
  namespace fs = std::filesystem;
  const auto [place, is_new] = outsiders_.try_emplace(symbol.linked);
  if (!is_new) return place->second;
  std::set<fs::path> candidates;
  for (const std::string& folder : folders) {
    std::error_code problem;
    fs::recursive_directory_iterator next(fs::path(request(like).working_directory) / folder / ".",
                                          fs::directory_options::skip_permission_denied, problem);
    for (int seen = 0; !problem && next != fs::end(next) && seen < kMostOutsideEntries; ++seen) {
      if (llvm::is_contained({".c", ".cc", ".cpp", ".cxx"}, next->path().extension().string()) &&
          next->is_regular_file(problem) && mentions(next->path(), symbol))
        candidates.insert(next->path().lexically_normal());
      next.increment(problem);
    }
  }
  int parses = 0;
  for (const fs::path& candidate : candidates) {
    const auto is_it = [&](const Request& each) {
      return llvm::sys::fs::equivalent(path_of(each).string(), candidate.string());
    };
    if (llvm::any_of(files_.requests, is_it)) continue;
    if (++parses > kMostOutsideParses) break;
    Request outside = request(like);
    outside.source_path = fs::absolute(candidate);
    if (candidate.extension() != path_of(request(like)).extension()) outside.compiler.clear();
    const auto index = llvm::expectedToOptional(make_index(outside));
    if (index && index->exported.contains(symbol.linked)) return place->second = candidate.string();
  }
  return std::nullopt;
}

std::optional<std::string> Workspace::unread_file() const {
  return unread_.empty() ? std::nullopt : std::optional(request(*unread_.begin()).source_path);
}

bool Workspace::reaches_intrinsic(const Symbol& function) {
  using Place = std::pair<std::size_t, std::size_t>;
  llvm::SetVector<Place> reached;
  const auto add = [&](const Symbol& symbol) {
    for (const std::size_t file : definers_of(symbol))
      reached.insert({file, index_of(file).exported.at(symbol.linked)});
  };
  add(function);
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const auto [file, number] = reached[next];
    if (without_intrinsics_.contains(reached[next])) continue;
    const FileIndex::Node& node = index_of(file).nodes[number];
    if (node.uses_intrinsic) return true;
    for (const std::size_t mention : node.mentions) reached.insert({file, mention});
    if (node.elsewhere) add(*node.elsewhere);
  }
  without_intrinsics_.insert(reached.begin(), reached.end());
  return false;
}

std::vector<Workspace::Target> Workspace::targets_of(const std::string& holder,
                                                     const std::string& type) {
  std::vector<Target> targets;
  std::set<std::pair<PointerFlow::Function, std::size_t>> seen;
  const auto add = [&](const auto PointerFlow::* list, const std::string& key) {
    for (const std::size_t file : llvm::seq(files_.requests.size())) {
      const auto& all = index_of(file).pointers.*list;
      for (auto at = all.lower_bound({key, {}}); at != all.end() && at->first == key; ++at) {
        if (seen.emplace(at->second, at->second.is_external ? 0 : file).second)
          targets.push_back({at->second, file});
      }
    }
  };
  std::vector<std::string> holders = {holder};
  for (std::size_t next = 0; next < holders.size(); ++next) {
    const std::string own = holders[next];
    if (own.empty()) continue;
    add(&PointerFlow::held, own);
    for (const std::size_t file : llvm::seq(files_.requests.size())) {
      const auto& all = index_of(file).pointers.copies;
      for (auto at = all.lower_bound({own, ""}); at != all.end() && at->first == own; ++at) {
        if (!llvm::is_contained(holders, at->second)) holders.push_back(at->second);
      }
    }
  }
  if (targets.empty() || llvm::is_contained(holders, "")) add(&PointerFlow::taken, type);
  if (targets.empty()) add(&PointerFlow::exported, type);
  return targets;
}

std::vector<Workspace::Target> Workspace::heirs_of(const std::string& table, std::size_t file) {
  std::vector<Target> heirs;
  std::set<std::string> seen;
  for (const std::size_t step : llvm::seq(size())) {
    const std::size_t other = (file + step) % size();
    const auto& all = index_of(other).pointers.heirs;
    for (auto at = all.lower_bound({table, {}}); at != all.end() && at->first == table; ++at) {
      if (!at->second.is_external || seen.insert(at->second.symbol).second)
        heirs.push_back({at->second, other});
    }
  }
  return heirs;
}

bool Workspace::has_namesake(const std::string& symbol, std::size_t file) {
  return llvm::any_of(llvm::seq(files_.requests.size()), [&](std::size_t other) {
    return other != file &&
           path_of(request(other)).filename() == path_of(request(file)).filename() &&
           (index_of(other).pointers.heirs.contains({symbol, {symbol, false}}) ||
            llvm::is_contained(llvm::make_second_range(index_of(other).pointers.taken),
                               PointerFlow::Function{symbol, false}));
  });
}

}  // namespace avx2cuda::frontend
