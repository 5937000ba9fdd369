#include "choose/strategies/scatter_records.h"

#include <avx2cuda/scatter/form.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

#include "carry/updates.h"
#include "choose/loop_code.h"
#include "dataflow/object.h"
#include "dataflow/slice_writer.h"

namespace avx2cuda::choose {
namespace {

namespace update_form = detail::update_form;

// The dataflow of the code. Its cells are all that it leaves in variables, and the accumulators.
class StraightCode {
 public:
  StraightCode(Pass& pass, Path path, ir::Statements code, const analysis::Effects& effects,
               const std::set<const ir::Variable*>& wanted, const ir::Variables& accumulators) {
    ir::Builder& make = pass.scratch;
    llvm::SetVector<const ir::Variable*> outer;
    for (const auto* uses : {&effects.writes, &effects.reads}) {
      for (const analysis::LocalUse& use : *uses) {
        if (path.state.has(*use.variable) &&
            (uses == &effects.writes || llvm::is_contained(accumulators, use.variable)))
          outer.insert(use.variable);
      }
    }
    for (const ir::Stmt* stmt : ir::Statements(code)) {
      if (stmt->kind != ir::StmtKind::Declare || !wanted.contains(stmt->variable)) continue;
      const ir::Variable* own = stmt->variable;
      const auto is_written = [&](const analysis::LocalUse& use) { return use.variable == own; };
      // A declaration alone counts as one write.
      if (stmt->expr == nullptr && llvm::count_if(effects.writes, is_written) < 2) {
        left_unset.push_back(own);
        continue;
      }
      if (!dataflow::is_single(*own->type))
        throw dataflow::Declined{"'" + own->source().name + "' is declared among its updates",
                                 stmt->location};
      const ir::Variable* copy = make.variable(own->source().name, own->type);
      pass.set(path, *copy, analysis::Bytes::all_of(*copy), pass.terms.constant(0));
      code.push_back(make.store(make.local(copy), make.load(own)));
      outer.insert(copy);
      declared[copy] = own;
    }
    summary_ = {.iteration_start = path.state, .body = effects};
    for (const ir::Variable* variable : outer) {
      for (const analysis::Leaf& leaf : analysis::leaves_of(*variable->type)) {
        if (!dataflow::is_single(*leaf.type))
          throw dataflow::Declined{"it writes '" + variable->source().name + "' among its updates"};
        summary_.cells.push_back(
            {.variable = variable,
             .bytes = leaf.bytes,
             .type = leaf.type,
             .carried = path.state.read(pass.terms, *variable, leaf.bytes).value});
      }
    }
    iteration =
        dataflow::evaluate_iteration(make.program(), pass.terms, *make.block(code), summary_);
  }

  dataflow::Iteration iteration;
  std::map<const ir::Variable*, const ir::Variable*> declared;  // By their stand-ins.
  ir::Variables left_unset;

 private:
  LoopSummary summary_;
};

class VersionWriter {
 public:
  VersionWriter(ir::Builder& make, const StraightCode& code, const carry::Updates& updates,
                Scatter& scatter, bool records)
      : make_(make),
        code_(code),
        updates_(updates),
        scatter_(scatter),
        records_(records),
        word_(make.types().integer(8, false)),
        slice_(make) {}

  // Gives the number of records too.
  std::pair<ir::Statements, std::int64_t> write() {
    const auto& cells = code_.iteration.cells;
    for (const carry::Cell& cell : cells)
      slice_.give(*cell.start, make_.load(place_of(make_, *cell.cell)));
    for (const carry::Node* node : code_.iteration.flow->body) add(*node);
    ir::Statements results;
    for (const ir::Variable* unset : code_.left_unset) results.push_back(make_.declare(unset));
    for (const carry::Cell& cell : cells) {
      const ir::Variable* variable = cell.cell->variable;
      const ir::Node place = place_of(make_, *cell.cell);
      if (const auto own = updates_.of_variables.find(&cell); own != updates_.of_variables.end()) {
        add_records(make_.address_of(place), *cell.start->type, own->second, nullptr);
      } else if (cell.end != cell.start) {
        const ir::Node value = slice_.value_of(*cell.end);
        results.push_back(
            code_.declared.contains(variable)
                ? make_.declare(code_.declared.at(variable), make_.bit_cast(value, variable->type))
                : make_.store(place, make_.bit_cast(value, place->type)));
      }
    }
    ir::Statements all = slice_.code;
    llvm::append_range(all, results);
    if (count_ > 0) {
      const ir::Type* type = scatter_.made->type;
      all.push_back(make_.evaluate(
          make_.update(ir::Op::Add, make_.local(scatter_.made), make_.number(type, count_), type)));
    }
    return {all, count_};
  }

 private:
  // Other loads and stores keep their order.
  void add(const carry::Node& node) {
    if (const auto own = updates_.of_stores.find(&node); own != updates_.of_stores.end()) {
      return add_records(records_ ? slice_.value_of(*node.operands[1]) : nullptr, *node.type,
                         own->second, node.condition);
    }
    if (!records_) return;
    if (node.is(carry::Node::Kind::Load) && !updates_.old_values.contains(&node))
      slice_.value_of(node);
    if (!node.is(carry::Node::Kind::Store)) return;
    const ir::Stmt* store = make_.store(make_.deref(slice_.value_of(*node.operands[1])),
                                        slice_.value_of(*node.operands[0]));
    const ir::Node condition =
        node.condition != nullptr ? slice_.value_of(*node.condition) : nullptr;
    slice_.code.push_back(condition != nullptr ? make_.branch(condition, {store}) : store);
  }

  ir::Node element_of(const carry::Node& value, std::int64_t bytes, std::int64_t index,
                      bool is_signed) {
    const ir::Type* scalar = make_.types().integer(bytes, is_signed);
    const ir::Node bits =
        make_.bit_cast(slice_.value_of(value), make_.types().filled_with(scalar, value.bytes()));
    if (bits->type == scalar) return bits;
    return make_.node(ir::ExprKind::Extract, scalar,
                      {bits, make_.number(make_.types().integer(4, true), index)});
  }

  ir::Node is_taken(const carry::SumStep& step, const carry::Node* condition, std::int64_t bytes,
                    std::int64_t index) {
    ir::Node all = condition != nullptr ? slice_.value_of(*condition) : nullptr;
    for (const auto& [node, holds] : step.conditions) {
      ir::Node own = slice_.value_of(*node);
      if (node->type->is(ir::TypeKind::Vector)) {
        const ir::Node mask = element_of(*node, bytes, index, true);
        own = make_.binary(ir::Op::Less, mask, make_.zero(mask->type));
      }
      if (!holds) own = make_.unary(ir::Op::Not, own);
      all = all != nullptr ? make_.logical(ir::ExprKind::LogicalAnd, all, own) : own;
    }
    return all;
  }

  void add_records(ir::Node pointer, const ir::Type& type, const std::vector<carry::SumStep>& steps,
                   const carry::Node* condition) {
    const analysis::Element element = analysis::Element::of(type);
    const std::int64_t bytes = element.bytes;
    for (const carry::SumStep& step : steps) {
      const std::uint64_t form = (bytes == 8 ? update_form::kWide : 0) |
                                 (element.is_float ? 0 : update_form::kInteger) |
                                 (step.subtracts ? update_form::kSubtracts : 0) |
                                 (step.factor != nullptr ? update_form::kFused : 0) |
                                 (step.is_term_first ? update_form::kTermFirst : 0);
      scatter_.forms |= form;
      scatter_.common_forms &= form;
      for (std::int64_t k = 0; k * bytes < analysis::size_of(type); ++k) {
        if ((step.left_out >> k & 1) != 0) continue;
        if (records_) {
          ir::Node place = make_.binary(ir::Op::Add, make_.convert(pointer, word_),
                                        make_.integer(word_, form + (k * bytes)));
          if (const ir::Node taken = is_taken(step, condition, bytes, k))
            place = make_.conditional(taken, place, make_.zero(word_));
          const auto bits = [&](const carry::Node* value) {
            return value != nullptr ? make_.convert(element_of(*value, bytes, k, false), word_)
                                    : make_.zero(word_);
          };
          store_record({place, bits(step.term), bits(step.factor)});
        }
        ++count_;
      }
    }
  }

  // As an UpdateRecord of <avx2cuda/scatter/buckets.h>.
  void store_record(ir::Nodes words) {
    if (!scatter_.has_wide_records) {
      const ir::Node high = make_.binary(ir::Op::Shl, words[2], make_.number(word_, 32));
      words = {words[0], make_.binary(ir::Op::Or, words[1], high)};
    }
    const ir::Node all = make_.load(scatter_.records);
    const ir::Type* type = all->type->element;
    const ir::Node index = make_.binary(ir::Op::Add, make_.load(scatter_.made),
                                        make_.number(scatter_.made->type, count_));
    slice_.code.push_back(make_.store(make_.index(all, index), make_.aggregate(type, words)));
  }

  ir::Builder& make_;
  const StraightCode& code_;
  const carry::Updates& updates_;
  Scatter& scatter_;
  bool records_;
  const ir::Type* word_;
  dataflow::SliceWriter slice_;
  std::int64_t count_ = 0;
};

}  // namespace

void Versions::append(const Versions& later) {
  llvm::append_range(recording, later.recording);
  llvm::append_range(counting, later.counting);
}

Versions with_records(Pass& pass, Path path, const ir::Statements& code,
                      const analysis::Effects& effects, const std::set<const ir::Variable*>& wanted,
                      Recording& recording) {
  Scatter& scatter = recording.scatter;
  const StraightCode straight(pass, std::move(path), code, effects, wanted, scatter.accumulators);
  const carry::Updates updates =
      carry::find_updates(straight.iteration, recording.tables, scatter.accumulators);
  recording.mixes_roots |= updates.mixes_roots;
  for (const carry::Access& access : carry::accesses_of(straight.iteration)) {
    if (!updates.of_stores.contains(access.node)) continue;
    for (const Term* root : access.roots)
      recording.element_bytes[root].insert(analysis::Element::of(*access.node->type).bytes);
  }
  const auto [counting, count] =
      VersionWriter(pass.scratch, straight, updates, scatter, false).write();
  scatter.fixed_records += count;
  return {VersionWriter(pass.scratch, straight, updates, scatter, true).write().first, counting};
}

}  // namespace avx2cuda::choose
