#include "storage/inventory.h"

#include <algorithm>

namespace avx2cuda::storage {

namespace {

using ir::ExprKind;

// C++ reserves names with two underscores in a row.
std::string stored(const std::string& name) {
  return name + (name.ends_with('_') ? "stored" : "_stored");
}

}  // namespace

Inventory::Inventory(const std::vector<const ir::Function*>& functions,
                     const std::vector<Instance>& roots, const Forms& forms) {
  for (const ir::Function* function : functions) add_contents(*function);
  while (!records_pointed_to_.empty()) {
    const ir::Record* record = records_pointed_to_.back();
    records_pointed_to_.pop_back();
    add_record(*record);
  }
  for (const Instance& root : roots) add_instance(root, forms);
  choose_inlining(functions);
  choose_names();
}

std::uint64_t Inventory::inlined_size(const ir::Stmt& stmt) const {
  std::uint64_t size = 0;
  ir::walk(stmt, {.on_expr = [&](const ir::Expr& expr) {
             const auto callee = inlined_sizes_.find(expr.function);
             size += 1 + (callee != inlined_sizes_.end() ? callee->second : 0);
           }});
  return size;
}

void Inventory::add_type(const ir::Type& type) {
  const ir::Record* record = innermost_record(type);
  if (record == nullptr || record_names_.contains(record)) return;
  if (is_indirect(type)) return records_pointed_to_.push_back(record);
  add_record(*record);
}

void Inventory::add_record(const ir::Record& record) {
  if (!record_names_.try_emplace(&record).second) return;
  for (const ir::Field& field : record.fields) {
    inner_names_.reserve(field.name);
    add_type(*field.type);
  }
  records_.push_back(&record);
}

void Inventory::add_variable(const ir::Variable& variable) {
  inner_names_.reserve(variable.name);
  add_type(*variable.type);
}

void Inventory::add_contents(const ir::Function& function) {
  add_type(*function.result);
  for (const ir::Variable* parameter : function.parameters) add_variable(*parameter);
  ir::Visitor visitor;
  visitor.on_stmt = [&](const ir::Stmt& stmt) {
    if (stmt.variable != nullptr) add_variable(*stmt.variable);
  };
  visitor.on_expr = [&](const ir::Expr& expr) {
    add_type(*expr.type);
    if (expr.kind == ExprKind::Local) add_variable(*expr.variable);
    if (expr.kind == ExprKind::Global && constant_names_.try_emplace(expr.constant).second) {
      add_type(*expr.constant->variable.type);
      constants_.push_back(expr.constant);
    }
  };
  ir::walk(*function.body, visitor);
}

void Inventory::add_instance(const Instance& instance, const Forms& forms) {
  if (!instance_names_.try_emplace(instance).second) return;
  ir::walk(*instance.function->body, {.on_expr = [&](const ir::Expr& expr) {
    if (expr.kind == ExprKind::Call) add_instance(forms.callee(instance, expr), forms);
  }});
  instances_.push_back(instance);
}

void Inventory::choose_inlining(const std::vector<const ir::Function*>& functions) {
  // In nodes of the tree. A call costs little beside a body that is not small.
  constexpr std::uint64_t kTinyBody = 200;
  constexpr std::uint64_t kSmallBody = 2000;
  constexpr std::uint64_t kLargestGrowth = 50000;

  const auto has_vectors = [](const ir::Function& function) {
    return !function.is_opaque && contains(*function.body, [](const ir::Expr& expr) {
      return expr.type->is(ir::TypeKind::Vector);
    });
  };
  std::map<const ir::Function*, std::uint64_t> calls;
  const ir::Visitor count_calls{.on_expr = [&](const ir::Expr& expr) { ++calls[expr.function]; }};
  for (const ir::Function* function : functions) {
    if (!function->is_kernel) ir::walk(*function->body, count_calls);
  }

  for (const ir::Function* function : functions) {
    const std::uint64_t size = inlined_size(*function->body);
    // It runs on one group, where each of its accesses has the code to ask for a page.
    const bool is_slow_anyway = function->is_opaque || (function->needs_host && size > kTinyBody);
    if (is_slow_anyway && !function->is_kernel && !has_vectors(*function)) continue;
    if (size <= kSmallBody || size * calls[function] <= size + kLargestGrowth) {
      inlined_sizes_[function] = size;
    }
  }
}

void Inventory::choose_names() {
  ir::NamePool names{std::string(kOwnNamespace), "detail", "fp", "gnu", "memory", "scalar", "std"};
  std::map<const ir::Function*, unsigned> instance_count;
  for (const Instance& instance : instances_) ++instance_count[instance.function];
  for (const Instance& instance : instances_) {
    const bool mark = instance_count[instance.function] > 1 &&
                      std::ranges::count(instance.generic_forms, Form::Memory) != 0;
    instance_names_[instance] =
        names.take(mark ? stored(instance.function->name) : instance.function->name);
  }
  for (const ir::Constant* constant : constants_) {
    constant_names_[constant] = names.take(constant->variable.name, inner_names_);
  }
  for (const ir::Record* record : records_) {
    const std::string name = names.take(record->name, inner_names_);
    record_names_[record] = {
        {Form::Register, name},
        {Form::Memory, has_register_form(*record) ? names.take(stored(name), inner_names_) : name}};
  }
}

}  // namespace avx2cuda::storage
