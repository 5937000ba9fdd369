#include "carry/tables.h"

#include <set>

namespace avx2cuda::carry {
namespace {

using dataflow::Declined;

// Without the casts that keep the bytes that are stored.
const Node* stored_part(const Node* node, std::int64_t bytes) {
  const auto is_integer = [&](const Node* each) {
    return each->type->is(ir::TypeKind::Integer) && each->bytes() >= bytes;
  };
  while (is_cast(*node) && (node->model->kind == ir::ExprKind::BitCast ||
                            (is_integer(node) && is_integer(node->operands[0]))))
    node = node->operands[0];
  return node;
}

const Node* uncast(const Node* pointer) {
  while (is_cast(*pointer)) pointer = pointer->operands[0];
  return pointer;
}

class TableFinder {
 public:
  explicit TableFinder(const dataflow::Iteration& iteration)
      : iteration_(iteration), accesses_(accesses_of(iteration)) {}

  Table find(const analysis::Term* root) {
    Table table;
    std::set<const Node*> loads;
    const Access* last = nullptr;
    for (const Access& access : accesses_) {
      if (!access.reaches({root})) continue;
      const Node* base = access.pointer != nullptr ? base_of(*access.pointer) : nullptr;
      if (base == nullptr || !base->term->is_for_host() || access.roots.size() != 1)
        throw Declined{"the start of '" + root->text + "' varies", access.node->location};
      if (table.base == nullptr) table.base = base;
      if (access.writes() ? last == nullptr : last != nullptr) throw not_an_update(root, access);
      if (!access.writes()) {
        loads.insert((last = &access)->node);
      } else if (!add(table, *std::exchange(last, nullptr), access)) {
        throw not_an_update(root, access);
      }
    }
    if (last != nullptr) throw not_an_update(root, *last);
    check_other_uses(table, loads, root);
    return table;
  }

 private:
  static Declined not_an_update(const analysis::Term* root, const Access& access) {
    return {"it does more to '" + root->text + "' than add integers to it", access.node->location};
  }

  static bool add(Table& table, const Access& load, const Access& store) {
    const std::int64_t bytes = store.node->bytes();
    const Arithmetic how = arithmetic_of(*stored_part(store.node->operands[0], bytes));
    const bool is_vector = store.node->type->is(ir::TypeKind::Vector);
    const Operation operation = how.operation == Operation::Sub ? Operation::Add : how.operation;
    if (!llvm::is_contained({Operation::Add, Operation::Or, Operation::Xor}, operation) ||
        how.b == nullptr || how.element.is_float || store.node->type->is(ir::TypeKind::Bool) ||
        (is_vector && bytes < 16) || how.a->type->is(ir::TypeKind::Vector) != is_vector ||
        load.node->bytes() != bytes ||
        (load.node->condition != nullptr && load.node->condition != store.node->condition) ||
        !are_alike(uncast(load.pointer), uncast(store.pointer)))
      return false;
    const bool is_swapped = stored_part(how.a, bytes) != load.node;
    if (is_swapped && (how.operation == Operation::Sub || stored_part(how.b, bytes) != load.node))
      return false;
    const std::int64_t element = !is_vector                    ? bytes
                                 : operation == Operation::Add ? how.element.bytes
                                                               : 4;
    if (!table.updates.empty() && (operation != table.operation || element != table.element_bytes))
      return false;
    table.operation = operation;
    table.element_bytes = element;
    table.updates.push_back(
        {store.node, is_swapped ? how.a : how.b, how.operation == Operation::Sub});
    return true;
  }

  // Nothing else may see what the table holds meanwhile.
  void check_other_uses(const Table& table, const std::set<const Node*>& loads,
                        const analysis::Term* root) {
    Reach reach(loads);
    const auto check = [&](const Node* node) {
      if (node != nullptr && reach.includes(*node))
        throw Declined{"it uses what '" + root->text + "' holds before that is complete",
                       node->location};
    };
    for (const Access& access : accesses_) {
      const auto own = std::ranges::find(table.updates, access.node, &Table::Update::store);
      for (const Node* input : inputs_of(*access.node))
        check(own != table.updates.end() && input == access.node->operands[0] ? own->term : input);
    }
    for (const Cell& cell : iteration_.cells) check(cell.end);
  }

  const dataflow::Iteration& iteration_;
  std::vector<Access> accesses_;
};

}  // namespace

std::vector<Table> find_tables(const dataflow::Iteration& iteration,
                               const analysis::TermList& roots) {
  std::vector<Table> tables;
  for (const analysis::Term* root : roots) tables.push_back(TableFinder(iteration).find(root));
  return tables;
}

}  // namespace avx2cuda::carry
