// A kernel's form for blocks. It stands beside the plain kernel, which runs whatever it cannot.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "dataflow/dataflow.h"
#include "ir/intrinsic.h"
#include "outline/port.h"

namespace avx2cuda::reuse {

// NOLINTBEGIN(misc-unused-using-decls)
using analysis::Term, analysis::TermKind, analysis::TermList, analysis::Terms;
using dataflow::Dataflow, dataflow::Declined, dataflow::Node, dataflow::Nodes;
// NOLINTEND(misc-unused-using-decls)
using Numbers = std::vector<std::int64_t>;

// Straight code, as a function that touches the caller's memory only where data says where.
struct Piece {
  outline::KernelFunction code{};  // It has no function if there is nothing to do.
  Nodes supplied{};                // What its caller must have ready under their names.
  Nodes kept{};                    // What it takes from earlier pieces.
};

// As in <avx2cuda/port/box.h>.
struct Reach {
  const Term* first = nullptr;
  std::int64_t bytes = 0;
  TermList strides{};                                        // Of the nest's levels.
  std::vector<std::pair<const Term*, const Term*>> loops{};  // Strides, with their counts.

  bool operator==(const Reach&) const = default;
};

// What the host checks of the addresses: that these are apart from each other.
struct Separation {
  std::vector<Reach> reaches{};
  bool may_be_in_step = false;

  bool operator==(const Separation&) const = default;
};

// The accesses to one buffer that move together, and that leave no gaps between them.
struct Window {
  struct Axis {
    const Term* pitch = nullptr;
    Numbers steps{};        // In rows, for each counter.
    std::int64_t rows = 1;  // That one iteration touches.
  };
  struct Member {
    const Node* node = nullptr;
    std::int64_t row = 0;  // On the last axis.
    std::int64_t byte = 0;
  };

  Nodes loops{};  // Around them.
  bool writes = false;
  const Term* start = nullptr;  // Where all counters are 0.
  std::vector<Axis> axes{};
  Numbers steps{};  // In bytes.
  std::int64_t bytes = 0;
  std::vector<Member> members{};
};

// How a block covers some values of a counter: each is a base, which differs between groups or
// between turns of a loop, plus an offset, which is a constant in unrolled code.
struct Spread {
  std::int64_t bases = 1;
  std::int64_t offsets = 1;
  bool has_adjacent_offsets = true;

  [[nodiscard]] std::int64_t extent() const { return bases * offsets; }
  [[nodiscard]] std::int64_t base_step() const { return has_adjacent_offsets ? offsets : 1; }
  [[nodiscard]] std::int64_t offset_step() const { return has_adjacent_offsets ? 1 : bases; }
  auto operator<=>(const Spread&) const = default;
};

// A window in shared memory, as in <avx2cuda/reuse/panel.h>.
struct Panel {
  const Window* window = nullptr;
  std::vector<Spread> spreads{};  // For each counter.
  Numbers rows{};                 // For each axis.
  std::int64_t lead = 0;          // Unused bytes before a row's first.
  std::int64_t end = 0;           // Of its last.
  std::int64_t row_bytes = 0;
  std::int64_t pitch = 0;
  std::int64_t period = 0;
  std::int64_t pad = 0;
  bool is_in_words = false;
  Numbers granules{};   // For each member: the size of its accesses there.
  std::int64_t at = 0;  // In shared memory, or in a buffer.

  [[nodiscard]] std::int64_t all_rows() const;
  [[nodiscard]] std::int64_t bytes() const { return all_rows() * pitch; }
};

// All that the cost model, or a tuning file, chooses for tiles.
struct TileShape {
  unsigned lanes = 1;
  std::size_t rank = 0;
  // The nest's levels, whose bases are groups, and then each inner loop in the order of the text.
  std::vector<Spread> spreads{};
  std::int64_t run = 1;  // As in <avx2cuda/reuse/tile.h>.
  std::int64_t buffers = 2;
  bool stages_stores = false;

  auto operator<=>(const TileShape&) const = default;
};

// A piece, and then perhaps a loop.
struct Stretch {
  Piece piece{};
  const Node* loop = nullptr;
  std::vector<Stretch> body{};
};

struct Tiles {
  TileShape shape{};
  std::map<const Node*, Spread> loops{};
  std::vector<Window> windows{};
  std::vector<Panel> panels{};
  std::int64_t buffers_at = 0;
  std::map<const Node*, std::int64_t> buffer_bytes{};  // For each outermost loop.
  std::int64_t shared_bytes = 0;
  std::int64_t resident_blocks = 1;
  double gain = 1;
  std::vector<Stretch> stretches{};
  Nodes stores{};
};

// One of a row's loops, whose steps the groups share out, with the code before it.
struct Sweep {
  Piece before{};
  bool loads_before = false;
  Nodes stores_before{};
  const Node* loop = nullptr;
  bool speculates = false;  // It is long, so it corrects NaNs only where it meets one.

  // Slots are given by their numbers.
  std::map<const Node*, std::size_t> slots{};
  Nodes fetched{};    // Loads whose slots it fills.
  Nodes forwarded{};  // Those that it need not fill if the slots last.
  std::vector<Stretch> terms{};
  bool has_lanewise_terms = false;  // No lane needs another for them.
  Nodes saved{};                    // What the terms leave in slots.
  Nodes stores{};
  Nodes overwritten{};  // Stores that are left out if the slots last.

  Piece fold{};
  unsigned fold_lanes = 0;  // 0 if its lanes talk to each other, and so are the kernel's own.
  Nodes fold_inputs{};      // From before the loop.
  Nodes fold_nans{};        // Carried values that may have the GPU's NaNs.
  // Where it finds a value: twice, if that is carried. And where the extremes of a term go.
  std::map<const Node*, std::int64_t> cells{};
  std::vector<std::pair<const Node*, ir::Meaning>> extremes{};  // As in a Split.
};

struct Rows {
  struct Slot {
    const Term* steps = nullptr;
    std::int64_t bytes = 0;
    std::size_t first_sweep = 0;  // Of those that use it.
    std::size_t last_sweep = 0;
  };

  std::vector<Sweep> sweeps{};
  std::vector<Slot> slots{};
  std::int64_t cell_bytes = 0;
  std::int64_t step_vectors = 1;  // That one step loads, at most.
  std::int64_t steps_of_group = 16;
  std::int64_t resident_blocks = 5;
};

struct Blocks {
  std::shared_ptr<const Dataflow> flow{};
  unsigned lanes = 1;
  bool has_idioms = false;
  std::vector<Separation> separations{};
  TermList assumptions{};  // As in the dataflow, and more.
  std::map<const Node*, std::string> names{};
  Nodes kept{};  // From one piece to another.
  std::variant<Tiles, Rows> form{};

  [[nodiscard]] std::vector<const outline::KernelFunction*> functions() const;
};

}  // namespace avx2cuda::reuse
