// What a search runs of an iteration: all of it if that is harmless, or else only its exit's test.
#include <llvm/ADT/STLExtras.h>

#include "choose/strategies/carry_state.h"
#include "ir/rewrite.h"

namespace avx2cuda::choose {
namespace {

// Without its exits, an inner loop might run on for long. One that takes too long counts as an
// exit.
ir::Statements with_patience(ir::Builder& make, const ir::Stmt& iteration) {
  constexpr std::int64_t kMostSteps = 1 << 20;
  const ir::Type* type = make.types().integer(4, true);
  const ir::Variable* left = make.variable("patience", type);
  const auto on_stmt = [&](const ir::Stmt& stmt) -> const ir::Stmt* {
    if (!stmt.is_loop()) return &stmt;
    const ir::Node fewer = make.update(ir::Op::Sub, make.local(left), make.integer(type, 1), type);
    ir::Stmt* loop = make.copy(stmt);
    loop->body = make.block({make.branch(make.binary(ir::Op::Less, fewer, make.zero(type)),
                                         {make.statement(ir::StmtKind::Return)}),
                             stmt.body});
    return loop;
  };
  return {make.declare(left, make.integer(type, kMostSteps)),
          rewrite(make.program(), iteration, {.on_stmt = on_stmt})};
}

}  // namespace

LoopCode build_search(const ParallelLoop& loop, Workshop& shop) {
  ir::Builder& make = shop.make;
  const analysis::Effects& body = loop.summary->body;
  const std::int64_t data_bytes = data_bytes_of(shop.terms, loop);
  LoopCode code;
  ir::Node goes_on = make.load(loop.search.value().goes_on);
  if (loop.carries) {
    CarriedState state(*loop.carries, make, data_bytes, code);
    dataflow::SliceWriter slice = state.writer();
    goes_on = slice.value_of(*loop.carries->goes_on->end);
    ir::Statements stores;
    for (const carry::Cell* cell : loop.carries->cells)
      stores.push_back(state.keep_in_share(cell, slice.value_of(*cell->end)));
    code.iteration = slice.code;
    llvm::append_range(code.iteration, stores);
  } else {
    const ir::Stmt* iteration = iteration_of(make, *loop.stmt, loop.summary->cells);
    code.iteration =
        body.workload.has_loop ? with_patience(make, *iteration) : ir::Statements{iteration};
    code.carry.emplace();
  }
  const ir::Variable* share = code.add_share(make, "goes_on", goes_on->type).own;
  code.iteration.push_back(make.store(make.deref(make.load(share)), goes_on));
  CarryLayout& layout = code.carry.value().layout;
  layout.searches = true;
  // Enough loads in flight to keep the memory busy.
  if (layout.stages.empty() && !body.workload.has_loop)
    layout.leaf = std::clamp<std::int64_t>(128 / std::max<std::int64_t>(data_bytes, 1), 1, 8);
  return code;
}

}  // namespace avx2cuda::choose
