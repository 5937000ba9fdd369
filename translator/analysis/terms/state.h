// What the local variables hold at one point of a symbolic run.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "analysis/terms/term.h"

namespace avx2cuda::analysis {

// Counts writes, so that a read can tell whether its value is older than some point.
using Time = std::uint64_t;

inline std::int64_t size_of(const ir::Type& type) { return static_cast<std::int64_t>(type.size); }

struct Bytes {
  std::int64_t offset = 0;
  std::int64_t size = 0;

  static Bytes all_of(const ir::Variable& variable) { return {0, size_of(*variable.type)}; }
  [[nodiscard]] std::int64_t end() const { return offset + size; }
  [[nodiscard]] bool overlaps(Bytes other) const {
    return offset < other.end() && other.offset < end();
  }
  auto operator<=>(const Bytes&) const = default;
};

struct Cell {
  Bytes bytes{};
  const Term* value = nullptr;
  Time written = 0;  // No earlier than this, on every path.
};

// Copies share their variables, and a merge visits only those that have changed since.
class State {
 public:
  // The conditions under which this point is reached, within the innermost loop's iteration.
  TermList guard;
  bool is_reachable = true;
  TermList facts;  // Comparisons that hold on every path.

  [[nodiscard]] bool has(const ir::Variable& variable) const {
    return cells_of(variable) != nullptr;
  }
  void declare(const ir::Variable& variable, const Term* value, Time time);
  void forget(const ir::Variable& variable) { own(variable).cells = nullptr; }

  // The bytes must lie in a declared variable.
  Cell read(Terms& terms, const ir::Variable& variable, Bytes bytes) const;
  void write(Terms& terms, const ir::Variable& variable, const Cell& cell);

  void assume(const Term* condition);
  // Makes the choices that a condition on data decides, where that makes a value known.
  void settle(Terms& terms, const Term* condition);
  // Adds the paths of `other`, which are not among this state's.
  void merge(Terms& terms, const State& other);

 private:
  using Cells = std::vector<Cell>;  // In order, and without gaps.
  // A node of a search tree, in which the bits of a variable's hash lead to it.
  struct Object {
    const ir::Variable* variable = nullptr;
    Time declared = 0;
    std::shared_ptr<const Cells> cells{};  // Null once it is forgotten.
    std::array<std::shared_ptr<Object>, 2> below{};
  };

  [[nodiscard]] const Cells* cells_of(const ir::Variable& variable) const;
  static void sort_by_age(std::vector<const Object*>& objects);
  // Its node, which no other state then shares.
  Object& own(const ir::Variable& variable);
  // Adds those under `theirs` that this state lacks, or in which it holds something else.
  void find_changed(const Object* ours, const Object* theirs,
                    std::vector<const Object*>& changed) const;

  std::shared_ptr<Object> root_;
};

// A scalar or a vector in an object, or a part of it that is kept whole.
struct Leaf {
  Bytes bytes{};
  const ir::Type* type = nullptr;
  std::string path{};  // Such as `.rows[2]`.
};

std::vector<Leaf> leaves_of(const ir::Type& type);

}  // namespace avx2cuda::analysis
