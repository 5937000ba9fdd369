#include <llvm/ADT/STLExtras.h>

#include <bit>

#include "choose/strategies/split_chain.h"

namespace avx2cuda::choose {
namespace {

// A group keeps two batches of what it reads, and one of what it writes.
std::int64_t batch_for(const Phases& phases, Phase chain) {
  constexpr std::uint64_t kRegisters = 128;
  constexpr std::uint64_t kMostUnrolledOperations = 512;
  std::uint64_t registers = 1;
  for (const Phases::Column& column : phases.columns()) {
    const std::uint64_t words = column.type->size == 8 ? 2 : 1;
    registers += column.writer == chain ? words : column.readers[chain] ? 2 * words : 0;
  }
  const analysis::Workload workload = phases.effects_in(chain).workload;
  const std::uint64_t most =
      std::min({kRegisters / registers, kMostUnrolledOperations / (workload.operations + 1),
                std::uint64_t{kLongestBatch}});
  return workload.has_loop ? 1 : static_cast<std::int64_t>(std::bit_floor(most));
}

}  // namespace

ir::Stmt* Slab::loop_over(ir::Builder& make, ir::Statements iteration) const {
  ir::Stmt* loop = make.counting_loop(position, make.load(count), std::move(iteration));
  loop->children.clear();
  return loop;
}

Phases::Tape Slab::tape(ir::Builder& make) const {
  return [&](std::size_t column) {
    return make.index(make.load(columns[column]), make.load(position));
  };
}

const ir::Stmt* fed_in_batches(ir::Builder& make, const Phases& phases, Phase chain,
                               const Slab& slab) {
  const ir::Location location = make.here;
  const ir::Stmt* rest = slab.loop_over(make, phases.iteration(chain, slab.tape(make)));
  const std::int64_t size = batch_for(phases, chain);
  if (size < 2) return rest;

  make.here = location;
  const ir::Type* index = slab.position->type;
  const ir::Variable* step = make.variable("step", make.types().integer(4, true));
  const auto each_step = [&](const ir::Statements& body) {
    ir::Renaming renaming;
    return make.fresh(*make.counting_loop(step, make.number(step->type, size), body), renaming);
  };
  const auto entry = [&](const ir::Variable* array) {
    return make.index(make.decay(make.local(array)), make.load(step));
  };
  const auto on_tape = [&](std::size_t column, std::int64_t ahead) {
    const ir::Node start =
        make.binary(ir::Op::Add, make.load(slab.position), make.number(index, ahead));
    return make.index(make.pointer_add(make.load(slab.columns[column]), start), make.load(step));
  };

  ir::Statements code;
  ir::Statements batch;
  ir::Statements stores;
  ir::Variables held;
  for (const auto [number, column] : llvm::enumerate(phases.columns())) {
    const ir::Type* type = make.types().array_of(column.type, size);
    held.push_back(make.variable(column.name + "_batch", type));
    if (column.writer == chain) {
      batch.push_back(make.declare(held.back(), make.zero(type)));
      stores.push_back(
          each_step({make.store(on_tape(number, -size), make.load(entry(held.back())))}));
    } else if (column.readers[chain]) {
      const ir::Variable* next = make.variable(column.name + "_next", type);
      code.push_back(make.declare(next));
      code.push_back(each_step({make.store(entry(next), make.load(on_tape(number, 0)))}));
      batch.push_back(make.declare(held.back()));
      batch.push_back(each_step({make.store(entry(held.back()), make.load(entry(next))),
                                 make.store(entry(next), make.load(on_tape(number, size)))}));
    }
  }
  ir::Statements iteration =
      phases.iteration(chain, [&](std::size_t column) { return entry(held[column]); });
  make.here = location;
  iteration.push_back(make.evaluate(rest->step));
  batch.push_back(each_step(iteration));
  llvm::append_range(batch, stores);
  const ir::Node end = make.binary(ir::Op::Add, make.load(slab.position), make.number(index, size));
  ir::Stmt* batches = make.statement(ir::StmtKind::While,
                                     make.binary(ir::Op::LessEqual, end, make.load(slab.count)));
  batches->body = make.block(batch);
  code.insert(code.end(), {batches, rest});
  return make.block(code);
}

}  // namespace avx2cuda::choose
