// Decides which integers and pointers in the caller's memory the host reads.
//
// Planning is repeated until `is_settled`: a run may find that a peek was not needed, or that a
// loop overwrites what it had peeked.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include "analysis/terms/term.h"

namespace avx2cuda::analysis {

class Peeks {
 public:
  // Eager ones are also made past writes through loaded pointers, which each call must then check,
  // and of what earlier steps have written, for which the host must wait.
  explicit Peeks(bool is_eager = false) : is_eager_(is_eager) {}

  void begin_run();

  // A point between steps, after which the host may read what has been written before it. `place`
  // names it in every run. Null unless peeks are eager.
  const Term* fence(Terms& terms, const void* place);
  [[nodiscard]] bool is_used(const Term* fence) const { return fences_.at(fence).is_used; }

  enum class Occasion : std::uint8_t { Once, InLoop, ForInspector };
  // The value at the pointer, or null if the host is not to read it.
  const Term* peek(Terms& terms, const Term* pointer, const ir::Type& type,
                   const ir::Location& location, Occasion occasion, const Term* fence);
  void note_write(const Term* pointer, const Term* bytes);
  // Of anything that the pointer may lead to. No call could check that.
  void note_host_write(const Term* pointer) { writes_.push_back({pointer, nullptr}); }

  // A run for any iteration takes a table of pointers for data, which a run on the host need not.
  // So the writes through such pointers can be taken back, to be met again or not.
  struct Mark {
    std::size_t writes = 0;
    std::size_t peeks = 0;
  };
  [[nodiscard]] Mark mark() const { return {writes_.size(), peeks_made_}; }
  void forget_foreign_writes(Mark since);
  // Whether there have been both peeks and writes that could hit anything.
  [[nodiscard]] bool may_be_stale(Mark since) const;

  // Keeps only the peeks that these terms need, unless that has been done before.
  void narrow_to(const TermList& needed);
  [[nodiscard]] TermList pointers() const;  // That this run has peeked.
  [[nodiscard]] bool is_settled() const { return is_settled_; }
  // Because of a write, in any run.
  [[nodiscard]] bool has_refused() const { return has_refused_; }
  [[nodiscard]] bool has_passed_loaded_writes() const { return has_passed_loaded_writes_; }

 private:
  // Where in the source a load is, its root, and the fixed part of its offset. All the loads of an
  // inlined accessor, such as `s[i]`, are at one place in the source.
  using Site = std::tuple<std::string_view, unsigned, unsigned, std::string, std::int64_t>;
  struct Write {
    const Term* pointer = nullptr;
    const Term* bytes = nullptr;  // Null if host code writes.

    [[nodiscard]] bool is_foreign() const;
  };

  struct Fence {
    const void* place = nullptr;
    std::size_t writes = 0;  // Before it.
    bool is_used = false;
  };
  using Use = std::pair<Site, const void*>;  // With the place of the fence before it.

  [[nodiscard]] bool may_be_written(Terms& terms, const Term* pointer, std::int64_t bytes,
                                    std::size_t first_write) const;

  bool is_eager_;
  bool has_refused_ = false;
  bool has_passed_loaded_writes_ = false;
  std::map<const Term*, Fence> fences_;
  std::size_t fenced_writes_ = 0;
  std::optional<std::set<Site>> allowed_;
  std::set<Use> banned_;
  bool is_settled_ = true;
  std::map<const Term*, std::set<Site>> sites_;
  std::set<Use> used_in_loops_;
  std::vector<Write> writes_;
  std::size_t peeks_made_ = 0;
};

}  // namespace avx2cuda::analysis
