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

class BatchWriter {
 public:
  BatchWriter(ir::Builder& make, const Slab& slab, std::int64_t size, bool has_vectors)
      : make_(make),
        slab_(slab),
        size_(size),
        has_vectors_(has_vectors),
        step_(make.variable("step", make.types().integer(4, true))) {}

  const ir::Variable* batch_of(const Phases::Column& column, const char* ending) {
    return make_.variable(column.name + ending, make_.types().array_of(column.type, size_));
  }
  ir::Node entry(const ir::Variable* batch) { return entry(batch, make_.load(step_)); }

  const ir::Stmt* each_step(const ir::Statements& body, std::int64_t together = 1) {
    ir::Renaming renaming;
    return make_.fresh(
        *make_.counting_loop(step_, make_.number(step_->type, size_ / together), body), renaming);
  }

  // Between a batch and the column, from an entry on. One thread moves several scalars at once.
  const ir::Stmt* moved(const ir::Variable* batch, std::size_t column, ir::Node first,
                        bool stores) {
    const ir::Type* type = batch->type->element;
    const bool is_wide = !has_vectors_ && type->size >= 4 && size_ * type->size >= 16;
    const std::int64_t together = is_wide ? 16 / analysis::size_of(*type) : 1;
    ir::Node tape = make_.load(slab_.columns[column]);
    ir::Statements code;
    if (is_wide) {
      ir::Variable* wide =
          make_.variable(slab_.columns[column]->name,
                         make_.types().pointer_to(make_.types().filled_with(type, 16), false));
      wide->is_tape = true;
      code.push_back(
          make_.declare(wide, make_.convert(make_.pointer_add(tape, first), wide->type)));
      tape = make_.load(wide);
    }
    const ir::Node step = make_.convert(make_.load(step_), first->type);
    const ir::Node place =
        make_.index(tape, is_wide ? step : make_.binary(ir::Op::Add, first, step));
    if (!is_wide)
      return each_step({stores ? make_.store(place, make_.load(entry(batch)))
                               : make_.store(entry(batch), make_.load(place))});
    const ir::Variable* all = make_.variable("entries", place->type);
    ir::Statements loads = {make_.declare(all, make_.load(place))};
    ir::Nodes parts;
    for (std::int64_t k = 0; k < together; ++k) {
      const ir::Node own =
          entry(batch, make_.binary(ir::Op::Add,
                                    make_.binary(ir::Op::Mul, make_.load(step_),
                                                 make_.number(step_->type, together)),
                                    make_.number(step_->type, k)));
      parts.push_back(make_.load(own));
      loads.push_back(
          make_.store(own, make_.node(ir::ExprKind::Extract, type,
                                      {make_.load(all), make_.number(step_->type, k)})));
    }
    code.push_back(each_step(
        stores ? ir::Statements{make_.store(place, make_.aggregate(place->type, parts))} : loads,
        together));
    ir::Renaming renaming;
    return make_.fresh(*make_.block(code), renaming);
  }

 private:
  ir::Node entry(const ir::Variable* batch, ir::Node index) {
    return make_.index(make_.decay(make_.local(batch)), index);
  }

  ir::Builder& make_;
  const Slab& slab_;
  std::int64_t size_;
  bool has_vectors_;
  const ir::Variable* step_;
};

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

// The first turn stores zeros where the second then stores the first batch.
const ir::Stmt* fed_in_batches(ir::Builder& make, const Phases& phases, Phase chain,
                               const Slab& slab) {
  const ir::Location location = make.here;
  const ir::Stmt* rest = slab.loop_over(make, phases.iteration(chain, slab.tape(make)));
  const std::int64_t size = batch_for(phases, chain);
  if (size < 2) return rest;

  make.here = location;
  BatchWriter writer(make, slab, size, phases.effects_in(chain).workload.widest_vector > 0);
  const ir::Node position = make.load(slab.position);
  const ir::Node end = make.binary(ir::Op::Add, position, make.number(position->type, size));
  const ir::Variable* previous = make.variable("previous", position->type);
  ir::Statements code = {make.declare(previous, position)};
  ir::Statements turn;
  ir::Statements stores;
  ir::Variables held;
  for (const auto [number, column] : llvm::enumerate(phases.columns())) {
    const ir::Variable* batch = held.emplace_back(writer.batch_of(column, "_batch"));
    if (column.writer == chain) {
      code.push_back(make.declare(batch, make.zero(batch->type)));
      stores.push_back(writer.moved(batch, number, make.load(previous), true));
    } else if (column.readers[chain]) {
      const ir::Variable* next = writer.batch_of(column, "_next");
      code.insert(code.end(), {make.declare(next), writer.moved(next, number, position, false)});
      turn.insert(
          turn.end(),
          {make.declare(batch),
           writer.each_step({make.store(writer.entry(batch), make.load(writer.entry(next)))}),
           writer.moved(next, number, end, false)});
    }
  }
  llvm::append_range(turn, stores);
  turn.push_back(make.store(make.local(previous), position));
  for (const auto [batch, column] : llvm::zip(held, phases.columns())) {
    if (column.writer == chain)
      turn.push_back(make.store(make.local(batch), make.zero(batch->type)));
  }
  ir::Statements iteration =
      phases.iteration(chain, [&](std::size_t column) { return writer.entry(held[column]); });
  make.here = location;
  iteration.push_back(make.evaluate(rest->step));
  turn.push_back(writer.each_step(iteration));
  ir::Stmt* turns = make.statement(ir::StmtKind::While,
                                   make.binary(ir::Op::LessEqual, end, make.load(slab.count)));
  turns->body = make.block(turn);
  code.push_back(turns);
  if (!stores.empty())
    code.push_back(
        make.branch(make.binary(ir::Op::Less, make.zero(position->type), position), stores));
  code.push_back(rest);
  return make.block(code);
}

}  // namespace avx2cuda::choose
