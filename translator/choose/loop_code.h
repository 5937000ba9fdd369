// What a strategy builds for a parallel loop, and the parts that it builds with.
#pragma once

#include <map>
#include <optional>
#include <span>

#include "choose/tasks.h"
#include "ir/builder.h"

namespace avx2cuda::choose {

// What <avx2cuda/carry.h> is told of a loop, besides its code.
struct CarryLayout {
  // A SumBank.
  struct Bank {
    const ir::Type* element = nullptr;
    std::uint64_t chains = 0;
    std::size_t steps = 0;
    std::vector<std::string> form{};
    std::uint64_t terms_first = 0;
  };
  // All but `mask` and `factor` are set.
  struct SumTerm {
    const ir::Variable* value = nullptr;
    const ir::Variable* factor = nullptr;
    const ir::Variable* mask = nullptr;
    bool subtracts = false;
  };
  struct Sum {
    const ir::Variable* share = nullptr;
    std::size_t bank = 0;
    std::uint64_t first_chain = 0;
    std::vector<SumTerm> terms{};
  };

  // A store or an update that the runtime makes, if `flag` is set.
  struct Write {
    const ir::Variable* flag = nullptr;
    const ir::Variable* address = nullptr;
    const ir::Variable* value = nullptr;
    const ir::Variable* limit = nullptr;  // Of a store: the address from which bytes are left out.
  };
  // A Table.
  struct Table {
    const ir::Variable* start = nullptr;  // A share.
    std::int64_t element_bytes = 0;
    std::string operation{};
    std::int64_t cached = 0;  // How many of its elements a block keeps for itself.
    std::vector<Write> updates{};
  };

  std::int64_t leaf = 1;
  std::int64_t data_bytes = 0;
  bool searches = false;  // It is for <avx2cuda/search.h>, and its last share is `goes_on`.
  bool has_effects = false;
  bool is_indivisible = false;
  bool joins_slowly = false;
  bool hands_out_writes = false;        // The loop's `iteration` then lacks them.
  std::vector<ir::Variables> stages{};  // Their shares.
  std::vector<Bank> banks{};
  std::vector<Sum> sums{};
  std::vector<Write> stores{};
  std::vector<Table> tables{};

  // The references that `record` sets.
  [[nodiscard]] ir::Variables handed_out() const;
};

// The code that <avx2cuda/carry.h> runs, on the loop's shares.
struct CarryCode {
  struct Stage {
    ir::Statements reset{};
    ir::Statements advance{};
    ir::Statements join{};  // With each `later`, at `level`.
  };

  CarryLayout layout{};
  ir::Statements start{};
  ir::Statements whole_iteration{};  // If the loop's is not.
  ir::Statements record{};           // Each `later` is the state in which the slab ends.
  std::vector<Stage> stages{};
  const ir::Variable* level = nullptr;
};

// For a loop whose shares lie in the frame, as its totals, where all groups see them.
struct InFrameCode {
  ir::Statements start{};
  // By the endings of their names. Each runs as an iteration does.
  std::vector<std::pair<std::string, ir::Statements>> functions{};
  ir::Statements whole{};  // If the loop's iteration is not.
  // What the runtime passes to those, by its names.
  std::vector<std::pair<const ir::Variable*, std::string>> values{};
};

struct LoopCode {
  // What each group accumulates.
  struct Share {
    const ir::Variable* own = nullptr;    // A reference to the group's.
    const ir::Variable* later = nullptr;  // The share, or the total, that is joined to it.
  };

  ir::Statements iteration{};
  std::vector<Share> shares{};
  bool is_ordered = false;                // Shares must be joined in the order of their iterations.
  ir::Statements identity{};              // Sets each `own`.
  ir::Statements combine{};               // Joins each `later` to its `own`.
  ir::Statements totals{};                // Joins each `later` to the loop's variables.
  std::optional<CarryCode> carry{};       // In place of `identity` and `combine`.
  std::optional<InFrameCode> in_frame{};  // Likewise.

  Share add_share(ir::Builder& make, const std::string& name, const ir::Type* type);
};

// Moves variables to the frame while a loop runs.
class FrameState {
 public:
  FrameState(ir::Builder& make, LoopCode& code) : make_(make), code_(code) {
    code.in_frame.emplace();
  }

  // One that is given a `first` value exists only there.
  void add(const ir::Variable& variable, ir::Node first = nullptr);
  const ir::Stmt* in_frame(const ir::Stmt* stmt);

 private:
  ir::Builder& make_;
  LoopCode& code_;
  std::map<const ir::Variable*, ir::Node> places_;
};

class Workshop {
 public:
  Workshop(ir::Builder& builder, Terms& pool) : make(builder), terms(pool) {}

  ir::Builder& make;
  Terms& terms;
  std::map<const ir::Variable*, const Term*> given;  // The host computes these.

  // Those, by their names.
  [[nodiscard]] std::vector<std::pair<const ir::Variable*, const Term*>> in_order() const;

  ir::Node amount(const Term* term, const ir::Type* type);
  // A counter without a period may move on by a multiple of that, which only kernels know.
  const ir::Stmt* advance(const LoopCell& counter, const Term* iterations,
                          ir::Node factor = nullptr);
};

const ir::Variable* reference_to(ir::Builder& make, const std::string& name, const ir::Type* type);

// By how much an iteration moves on in the caller's memory.
std::int64_t data_bytes_of(Terms& terms, const ParallelLoop& loop);

// A scalar, or a vector of so many bytes.
const ir::Type* type_of(ir::Builder& make, analysis::Element element, std::int64_t bytes = 0);
ir::Node place_of(ir::Builder& make, const LoopCell& cell);

// Of two scalars or vectors of one type, which it may evaluate several times.
ir::Node bits_differ(ir::Builder& make, ir::Node a, ir::Node b);

bool does_more_than_count(const ir::Expr& expr, std::span<const LoopCell> counters);

// The loop without its initialisation, which goes on from wherever its counters stand.
ir::Stmt* resumed(ir::Builder& make, const ir::Stmt& loop);
// A complete iteration. What ends it is left out if it only moves the `unused` counters.
const ir::Stmt* iteration_of(ir::Builder& make, const ir::Stmt& loop,
                             std::span<const LoopCell> unused);
// Runs a copy of the statement, and then puts the loop's counters back.
ir::Statements keeping_counters(ir::Builder& make, const LoopSummary& summary,
                                const ir::Stmt& stmt);

}  // namespace avx2cuda::choose
