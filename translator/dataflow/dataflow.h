// One iteration of a kernel, as values that are each computed once.
#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "analysis/terms/term.h"
#include "dataflow/binding.h"
#include "ir/tree.h"

namespace avx2cuda::dataflow {

using analysis::Term, analysis::TermKind, analysis::TermList, analysis::Terms;

// A loop of laps is an outermost one on whose counter the length of an inner loop depends, as when
// that walks a cache panel. Its counter has this depth, and is a constant to the loops inside.
inline constexpr unsigned kLapDepth = 62;
inline constexpr std::uint64_t kLapCounter = std::uint64_t{1} << kLapDepth;

struct Node;
using Nodes = std::vector<Node*>;

// Its value is a scalar or a vector.
struct Node {
  enum class Kind : std::uint8_t {
    Input,    // What `binding` names, or the variable that `model` loads, which holds `term`.
    Given,    // `term`. If that points into a constant, `model` is its place.
    Compute,  // `model`, on `operands`.
    Load,     // At `term`. If it has a `model` instead, that reads through its `operands`.
    Store,    // The operand, at `term` or else through the second operand.
    Loop,     // `body`, `term` times. The counter has this `depth`.
    Carried,  // The first operand, and after each step of its loop the second.
  };

  Kind kind = Kind::Compute;
  const ir::Type* type = nullptr;  // Of a Store: of what it stores.
  std::string name{};              // The source's, if it has one.
  ir::Location location{};
  const Term* term = nullptr;
  const Term* loaded_pointer =
      nullptr;  // Of a Load in an Iteration: the same, as the host reads it.
  ir::Node model = nullptr;
  Nodes operands{};
  Node* condition = nullptr;  // Of a Load or a Store. A Load gives zero unless it holds.
  Binding binding{};
  // It owes nothing to memory or to a Carried, so it is in no list, and is computed where needed.
  bool is_free = false;
  bool is_in_constant = false;  // A pointer into a constant table, or a Load through one.
  unsigned depth = 0;
  Nodes carried{};
  Nodes body{};

  [[nodiscard]] bool is(Kind other) const { return kind == other; }
  [[nodiscard]] bool runs_laps() const { return is(Kind::Loop) && depth == kLapDepth; }
  // A Load or a Store whose place in the caller's memory follows from the counters.
  [[nodiscard]] bool is_plain_access() const {
    return (is(Kind::Load) || is(Kind::Store)) && model == nullptr;
  }
  [[nodiscard]] std::int64_t bytes() const { return static_cast<std::int64_t>(type->size); }
};

struct Dataflow {
  std::deque<Node> nodes;
  unsigned rank = 0;
  Nodes body;
  // It describes the iteration only where none of these is negative. Each has only the
  // counters of the nest and of laps, and is `affine_in_plane`.
  TermList assumptions;
  bool has_edges = false;  // Some of those leave out iterations near the ends of a level.
};

// Thrown by whatever meets code that it has no form for. The kernel then stays as it is.
struct Declined {
  std::string cause{};
  ir::Location location{};
};

// Visits each node of the list, and of its loops, with the loops that are around it.
void for_each_node(const Nodes& list, const std::function<void(Node&, const Nodes& loops)>& visit);

Nodes without_laps(Nodes loops);

// The operands, and the condition if there is one.
Nodes inputs_of(const Node& node);

// Makes the whole iteration use another node in place of one.
void replace(Dataflow& flow, const Node* old, Node* replacement);

// Drops what no Store needs.
void prune(Dataflow& flow);

}  // namespace avx2cuda::dataflow
