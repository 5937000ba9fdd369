// Sorts an iteration's statements into several loops, which pass values on through a tape.
#pragma once

#include <bitset>

#include "choose/strategies/split_items.h"

namespace avx2cuda::choose {

// An odd one is a chain: the next state rests on it. An even one only uses earlier chains' state.
using Phase = unsigned;
inline constexpr Phase kMostPhases = 15;
inline bool is_chain(Phase phase) { return phase % 2 == 1; }

class Phases {
 public:
  // The place in a column of the tape that belongs to the iteration.
  using Tape = std::function<ir::Node(std::size_t column)>;

  struct Column {
    const ir::Type* type = nullptr;
    std::string name{};
    Phase writer = 0;
    std::bitset<kMostPhases> readers{};
  };

  // There is one chain, unless it `parts_chains` that do not feed each other both ways. Throws
  // dataflow::Declined.
  Phases(const Site& site, std::vector<Item> items, const LoopSummary& summary, TermList crowded,
         bool parts_chains);

  [[nodiscard]] Phase count() const { return count_; }

  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  // Of its own statements, and not of those that it runs again.
  [[nodiscard]] analysis::Effects effects_in(Phase phase) const;
  [[nodiscard]] ir::Statements iteration(Phase phase, const Tape& tape) const;
  // What shows that the loops, one after another, do what the iterations would.
  [[nodiscard]] Footprints checks() const;

 private:
  struct Handover {
    Slot slot{};
    std::size_t column = 0;
    bool is_copy = false;  // An earlier item has filled the column.
    std::bitset<kMostPhases> readers{};
  };
  struct Place {
    Phase phase = 0;
    std::bitset<kMostPhases> runs_in{};
    std::vector<Handover> handovers{};
  };

  void assign();
  // The two go into a chain that has all the state.
  void pin(std::size_t a, std::size_t b);
  // These give false if they have pinned an item, so that all must be done again.
  bool supply(std::size_t user, Phase phase);
  bool keeps_order();
  [[nodiscard]] bool can_run_again(const Item& item) const;
  void lay_out_tape();
  [[nodiscard]] Footprints accesses_of(std::size_t item, bool through_crowded) const;
  // The item's accesses in a phase, and those before it in the source that then come after it.
  [[nodiscard]] std::optional<Footprint> overtaking(std::size_t item, Phase phase) const;
  [[nodiscard]] ir::Statements code_of(std::size_t item, Phase phase, const Tape& tape,
                                       const std::set<const ir::Variable*>& mentioned) const;

  ir::Builder& make_;
  Terms& terms_;
  const LoopSummary& summary_;
  TermList crowded_;
  std::vector<Item> items_;
  bool parts_chains_;
  Phase count_ = 0;
  std::vector<Place> places_;
  std::vector<Column> columns_;
};

}  // namespace avx2cuda::choose
