// How a pass over a call begins.
#include <llvm/ADT/STLExtras.h>

#include "analysis/terms/values.h"
#include "choose/modes.h"
#include "choose/path.h"

namespace avx2cuda::choose {
namespace {

using analysis::Bytes;

// What a part of a parameter holds when the call begins.
const Term* argument_value(Terms& terms, const ir::Variable& parameter,
                           const analysis::Leaf& leaf) {
  const ir::Type& type = *leaf.type;
  const std::string path = parameter.name + leaf.path;
  if (type.is(ir::TypeKind::Pointer)) return terms.as_pointer(terms.root(path, type));
  if (!type.is_integral() && !type.is(ir::TypeKind::Float)) return terms.opaque({});
  if (parameter.is_table) return terms.table(path);
  return terms.argument(path, analysis::Element::of(type));
}

}  // namespace

Pass::Pass(ir::Program& program, const wrap::Call& whole, bool reassociates, const Needs& known,
           analysis::Peeks& all_peeks)
    : call(whole), may_reassociate(reassociates), needs(known), peeks(all_peeks), scratch(program) {
  peeks.begin_run();
  terms.host_rounds_alike = !call.sets_modes;
  for (const ir::Variable* parameter : call.parameters) {
    for (const analysis::Leaf& leaf : analysis::leaves_of(*parameter->type)) {
      const Term* value = argument_value(terms, *parameter, leaf);
      if (leaf.type->is(ir::TypeKind::Pointer)) schedule.roots.push_back(value->operands[0]);
      set(start, *parameter, leaf.bytes, value);
    }
  }
  for (const ir::Variable* variable : {call.result, call.modes}) {
    if (variable != nullptr) set(start, *variable, Bytes::all_of(*variable), terms.constant(0));
  }
  for (const auto [variable, value] : llvm::zip(call.callers_modes, callers_modes(terms)))
    give(start, *variable, value);
  for (const auto& [array, pointer] : call.scratch) {
    const Term* root = terms.root(array->name, *pointer->type);
    schedule.scratch.emplace_back(root, array->type->size);
    give(start, *pointer, terms.as_pointer(root));
  }
  for (const wrap::Extent& extent : call.extents) add_extent(extent);
}

void Pass::add_extent(const wrap::Extent& extent) {
  const Term* pointer = terms.as_pointer(executor_at(start).value_of(*extent.pointer));
  const Term* root = pointer->operands[0];
  if (!root->is(TermKind::Root) || !pointer->operands[1]->equals(0)) return;
  const std::int64_t size =
      std::max<std::int64_t>(analysis::size_of(*extent.pointer->type->element), 1);
  const Term* bytes = terms.scale(executor_at(start).value_of(*extent.elements), size);
  if (!bytes->is_known()) return;
  extents[root] = bytes;
  if (extent.start != nullptr) {
    executor_.extent_starts[root] = extent.start;
  } else {
    schedule.extents.emplace_back(root, bytes);
  }
}

const Term* Pass::tape() {
  ir::Types& types = scratch.types();
  return terms.root("avx2cuda_tape", *types.pointer_to(types.integer(8, false), false));
}

const Term* Pass::slots() {
  ir::Types& types = scratch.types();
  const Term* root =
      terms.root("avx2cuda_slots", *types.pointer_to(types.integer(8, false), false));
  executor_.never_null.insert(root);
  return root;
}

analysis::Executor& Pass::executor_at(const Path& path) {
  executor_.state = path.state;
  executor_.fence = path.fence;
  executor_.depth = path.nest ? path.nest->rank : 0;
  return executor_;
}

void Pass::set(Path& path, const ir::Variable& variable, Bytes bytes, const Term* value) {
  executor_at(path).set(variable, bytes, value);
  path.state = executor_.state;
}

void Pass::forget(Path& path, const LoopCell& cell) {
  const Term* like = cell.carried != nullptr ? cell.carried : cell.initial;
  const Term* value = terms.opaque(
      {}, cell.type != nullptr ? analysis::Element::of(*cell.type) : analysis::Element{},
      like->bases);
  set(path, *cell.variable, cell.bytes,
      cell.type != nullptr ? as_type(terms, value, *cell.type) : value);
}

void Pass::give(Path& path, const ir::Variable& variable, const Term* value) {
  set(path, variable, Bytes::all_of(variable), value);
  path.tasks.push_back({Give{&variable, value}});
}

bool Needs::add(const Needs& more) {
  const auto count = [&] {
    return temporaries.size() + marks.size() + last_values.size() + whole_iterations.size() +
           unsearched.size();
  };
  const std::size_t known = count();
  for (const auto& need : more.last_values) {
    if (!marks.insert(need.first).second) last_values.insert(need);
  }
  temporaries.insert(more.temporaries.begin(), more.temporaries.end());
  whole_iterations.insert(more.whole_iterations.begin(), more.whole_iterations.end());
  unsearched.insert(more.unsearched.begin(), more.unsearched.end());
  bool adds = count() > known;
  for (const auto flag : {&Needs::tries_each_loop, &Needs::may_fetch, &Needs::never_fetches,
                          &Needs::keeps_loaded_pointers, &Needs::stays_whole}) {
    adds |= more.*flag && !std::exchange(this->*flag, true);
  }
  return adds;
}

const Term* value_of(Terms& terms, const State& state, const ir::Variable& variable) {
  if (!state.has(variable) || variable.type->size == 0) return terms.constant(0);
  return as_type(terms, state.read(terms, variable, Bytes::all_of(variable)).value, *variable.type);
}

}  // namespace avx2cuda::choose
