#include "carry/plan.h"

#include "carry/linear.h"
#include "carry/made_up_cells.h"

namespace avx2cuda::carry {
namespace {

using analysis::LoopCell;
using analysis::LoopSummary;
using dataflow::Declined;

constexpr std::size_t kMostStages = 5;  // Each is one more pass over the data.
constexpr const char* kNeither =
    " is neither a float sum nor an integer recurrence that can be split";
constexpr std::size_t kMostColumns = 1024;

std::string quoted(const Cell& cell) { return "'" + cell.start->name + "'"; }

bool is_observed(const LoopCell& cell, const LoopSummary& summary) {
  return llvm::is_contained(summary.body.observed, cell.carried);
}

Cells with_inputs(const dataflow::Iteration& iteration, Cells cells) {
  for (std::size_t done = 0; done < cells.size(); ++done) {
    for (const Cell& other : iteration.cells) {
      if (!llvm::is_contained(cells, &other) && Reach(Cells{&other}).includes(*cells[done]->end))
        cells.push_back(&other);
    }
  }
  llvm::sort(cells);
  return cells;
}

// Those whose values from earlier iterations matter.
Cells carried_cells(const dataflow::Iteration& iteration, const LoopSummary& summary,
                    bool keeps_all) {
  Cells cells;
  for (const LoopCell& cell : summary.cells) {
    if (cell.role != LoopCell::Role::Other) continue;
    if (!keeps_all && !is_observed(cell, summary) && !summary.builds_on_itself(cell)) continue;
    const auto own = std::ranges::find(iteration.cells, &cell, &Cell::cell);
    if (own == iteration.cells.end())
      throw Declined{"'" + cell.variable->source().name + "' is written in several forms",
                     cell.location};
    cells.push_back(&*own);
  }
  return with_inputs(iteration, cells);
}

std::vector<Algebra> all_algebras() {
  using enum Algebra::Kind;
  std::vector<Algebra> algebras;
  for (const Algebra::Kind kind : {Add, Xor, Max, Min, Or, And}) {
    for (const unsigned width : {32, 64, 16, 8}) {
      algebras.push_back({kind, width, false});
      if (kind == Max || kind == Min) algebras.push_back({kind, width, true});
    }
  }
  algebras.push_back({Xor, 1, false});
  return algebras;
}

bool suits(const ir::Type& type, Algebra algebra) {
  if (type.is(ir::TypeKind::Vector)) return type.size >= 16;
  if (type.is(ir::TypeKind::Pointer))
    return algebra.kind == Algebra::Kind::Add && algebra.width == 64;
  return (type.is(ir::TypeKind::Integer) || type.is(ir::TypeKind::Float)) &&
         (algebra.width == 1 || type.bits() == algebra.width);
}

class StageFinder {
 public:
  StageFinder(const dataflow::Dataflow& flow, const Cells& unsolved, Moves& moves)
      : unsolved_(unsolved), reach_(unsolved), moves_(moves) {
    // A pass runs from a made-up state, from which it must load nothing.
    std::set<const Node*> loads;
    for (const Node* node : flow.body) {
      if (node->is(Node::Kind::Load) && reach_.includes(*node)) loads.insert(node);
    }
    Reach loaded(loads);
    for (const Cell* cell : unsolved)
      (loaded.includes(*cell->end) ? barred_ : left_).push_back(cell);
  }

  Stage find() {
    Stage stage;
    for (const Algebra algebra : all_algebras()) {
      System system = largest_system(algebra);
      if (system.cells.empty()) continue;
      std::erase_if(left_,
                    [&](const Cell* cell) { return llvm::is_contained(system.cells, cell); });
      stage.push_back(std::move(system));
    }
    for (const unsigned width : {32, 64, 16, 8}) {
      std::erase_if(left_, [&](const Cell* cell) {
        const bool holds = is_only_scaled(*cell, {.width = width});
        if (holds) stage.push_back({.algebra = {.width = width}, .cells = {cell}});
        return holds;
      });
    }
    std::erase_if(left_, [&](const Cell* cell) {
      const std::optional<Extreme> extreme = find_extreme(*cell, reach_);
      if (extreme) stage.push_back({.cells = {cell}, .extreme = extreme});
      return extreme.has_value();
    });
    llvm::append_range(left_, barred_);
    return stage;
  }

  [[nodiscard]] const Cells& left() const { return left_; }

  // Of the algebra that got furthest.
  [[nodiscard]] Declined complaint(const dataflow::Dataflow& flow) const {
    Declined declined{quoted(*left_[0]) + kNeither, left_[0]->end->location};
    for (const Node& node : flow.nodes) {
      const auto found = obstacles_.find(&node);
      if (found != obstacles_.end() && node.is(Node::Kind::Compute)) {
        declined = {quoted(*found->second) + kNeither, node.location};
      }
    }
    return declined;
  }

 private:
  bool is_only_scaled(const Cell& cell, Algebra algebra) {
    if (!suits(*cell.start->type, algebra) || cell.start->type->is(ir::TypeKind::Pointer))
      return false;
    LinearForms forms(algebra, unsolved_, reach_, moves_);
    for (const auto& [start, end] : llvm::zip(forms.of(*cell.start), forms.of(*cell.end))) {
      const auto is_own = [&](unsigned column) { return start.row.contains(column); };
      if (end.obstacle != nullptr || !llvm::all_of(end.varying, is_own) ||
          !llvm::all_of(llvm::make_first_range(end.row), is_own))
        return false;
    }
    return true;
  }

  System largest_system(Algebra algebra) {
    System system{.algebra = algebra};
    llvm::copy_if(left_, std::back_inserter(system.cells),
                  [&](const Cell* cell) { return suits(*cell->start->type, algebra); });
    if (system.cells.empty()) return system;
    LinearForms forms(algebra, unsolved_, reach_, moves_);
    std::vector<const Cell*> owners;
    for (const Cell* cell : unsolved_)
      owners.resize(owners.size() + forms.atoms_in(*cell->start), cell);
    if (owners.size() > kMostColumns) return {};

    Cells members = system.cells;
    const auto strays = [&](const Cell* cell) {
      return llvm::any_of(forms.of(*cell->end), [&](const Atom& atom) {
        if (atom.obstacle != nullptr) obstacles_.try_emplace(atom.obstacle, cell);
        return atom.obstacle != nullptr || !atom.varying.empty() ||
               llvm::any_of(atom.row, [&](const auto& entry) {
                 return !llvm::is_contained(members, owners[entry.first]);
               });
      });
    };
    while (std::erase_if(system.cells, strays) != 0) members = system.cells;

    std::map<unsigned, unsigned> columns;
    for (const auto [column, owner] : llvm::enumerate(owners)) {
      if (llvm::is_contained(members, owner)) columns.emplace(column, columns.size());
    }
    for (const Cell* cell : members) {
      for (const Atom& atom : forms.of(*cell->end)) {
        Row& row = system.matrix.emplace_back();
        for (const auto& [column, coefficient] : atom.row) row[columns.at(column)] = coefficient;
      }
    }
    return system;
  }

  const Cells& unsolved_;
  Cells left_;
  Cells barred_;
  Reach reach_;
  Moves& moves_;
  std::map<const Node*, const Cell*> obstacles_;
};

void add_stages(dataflow::Maker& maker, Cells unsolved, Plan& plan) {
  Moves moves(maker.terms);
  while (!unsolved.empty()) {
    if (plan.stages.size() == kMostStages)
      throw Declined{quoted(*unsolved[0]) + " rests on too long a line of other carried values",
                     unsolved[0]->end->location};
    StageFinder finder(*plan.iteration.flow, unsolved, moves);
    plan.stages.push_back(finder.find());
    if (plan.stages.back().empty()) throw finder.complaint(*plan.iteration.flow);
    unsolved = Cells(finder.left());
    for (System& system : plan.stages.back()) {
      if (!system.matrix.empty() || (system.extreme && !system.extreme->restarts)) continue;
      system.gain = &plan.gains.emplace_back(system.extreme ? memory_of(maker, *system.extreme)
                                                            : gain_of(maker, system));
      plan.cells.push_back(system.gain);
    }
  }
}

}  // namespace

std::shared_ptr<const Plan> plan_carries(ir::Program& program, analysis::Terms& terms,
                                         const ir::Stmt& code, const LoopSummary& summary,
                                         analysis::TermList crowded, bool keeps_all) {
  const auto plan = std::make_shared<Plan>();
  plan->iteration = dataflow::evaluate_iteration(program, terms, code, summary);
  plan->cells = carried_cells(plan->iteration, summary, keeps_all);
  plan->walks = find_walks(plan->iteration, plan->cells);
  dataflow::Maker maker(program, terms, *plan->iteration.flow);
  for (const auto& [k, walk] : llvm::enumerate(plan->walks)) {
    std::erase(crowded, walk.root);
    if (walk.has_excess) plan->cells.push_back(&(plan->store_counts[k] = store_count(maker, walk)));
  }
  for (const Access& access : accesses_of(plan->iteration)) {
    if (!access.writes() || !access.reaches(crowded)) continue;
    for (const Cell* cell : plan->cells) {
      if (cell->start->type->is(ir::TypeKind::Vector) ||
          !Reach(Cells{cell}).includes(*access.pointer))
        continue;
      if (!Reach(Cells{cell}).includes(*access.node->operands[0]))
        throw Declined{"it stores at " + quoted(*cell) +
                           ", which does more than move forward by a bounded step",
                       access.node->location};
    }
  }
  plan->tables = find_tables(plan->iteration, crowded);
  for (const Cell* cell : plan->cells) {
    if (cell->start->type->is(ir::TypeKind::Pointer) &&
        std::ranges::count(plan->walks, cell, &Walk::position) == 0)
      throw Declined{quoted(*cell) + " is a pointer that does more than move forward",
                     cell->cell->location};
  }
  Cells unsolved;
  for (const Cell* cell : plan->cells) {
    const std::optional<Sum> sum = find_sum(*cell);
    if (!sum) {
      unsolved.push_back(cell);
      continue;
    }
    Reach reach(Cells{cell});
    const auto uses_it = [&](const Cell* other) {
      return other != cell && reach.includes(*other->end);
    };
    if (is_observed(*cell->cell, summary) || llvm::any_of(plan->cells, uses_it))
      throw Declined{"the loop uses the float sum " + quoted(*cell) + " before it is complete",
                     cell->cell->location};
    plan->sums.push_back(*sum);
  }
  add_stages(maker, unsolved, *plan);
  return plan;
}

std::shared_ptr<const Plan> plan_test(ir::Program& program, analysis::Terms& terms,
                                      const ir::Stmt& code, const LoopSummary& summary,
                                      const ir::Variable& goes_on) {
  const auto plan = std::make_shared<Plan>();
  plan->iteration = dataflow::evaluate_iteration(program, terms, code, summary);
  plan->goes_on = &*llvm::find_if(
      plan->iteration.cells, [&](const Cell& cell) { return cell.cell->variable == &goes_on; });
  const Cells needed = with_inputs(plan->iteration, {plan->goes_on});
  for (const Access& access : accesses_of(plan->iteration)) {
    Reach reach(std::set{access.node});
    if (llvm::any_of(needed, [&](const Cell* cell) { return reach.includes(*cell->end); }))
      unite(plan->tested_roots, access.roots);
  }
  std::ranges::remove_copy(needed, std::back_inserter(plan->cells), plan->goes_on);
  for (const Cell* cell : plan->cells) {
    if (cell->start->type->is(ir::TypeKind::Pointer))
      throw Declined{"its exit depends on " + quoted(*cell) + ", which data moves",
                     cell->cell->location};
  }
  dataflow::Maker maker(program, terms, *plan->iteration.flow);
  add_stages(maker, plan->cells, *plan);
  return plan;
}

}  // namespace avx2cuda::carry
