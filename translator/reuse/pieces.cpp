#include "reuse/pieces.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include "dataflow/spelling.h"
#include "ir/builtin.h"

namespace avx2cuda::reuse {

using outline::Binding;

class PieceWriter::Body {
 public:
  Body(PieceWriter& owner, const Nodes& nodes, const Nodes& supplied, const Watches& watches)
      : owner_(owner),
        make_(owner.program_),
        own_(nodes.begin(), nodes.end()),
        supplied_(supplied.begin(), supplied.end()),
        watches_(watches) {
    for (const Node* node : nodes) {
      if (node->is_plain_access()) supplied_.insert(node);
    }
  }

  Piece write(const Nodes& nodes, const std::vector<Result>& results, const std::string& name) {
    for (const Result& result : results) count_use(*result.value);
    for (Node* node : nodes) {
      if (uses_.contains(node) && has_variable(*node)) value_of(*node);
    }
    ir::Statements stores;
    for (const auto& [holder, value, is_watched] : results) {
      owner_.keep(holder);
      ir::Variable* place =
          parameter(owner_.name(*holder) + "_after", make_.types().pointer_to(holder->type, false),
                    {Binding::Kind::Share, owner_.name(*holder)});
      place->is_reference = true;
      stores.push_back(make_.store(make_.deref(make_.load(place)), use(*value, is_watched)));
    }
    llvm::append_range(body_, stores);
    piece_.code.function = make_.program().make(ir::Function{.name = name,
                                                             .source_name = name,
                                                             .location = make_.here,
                                                             .result = make_.types().void_type(),
                                                             .parameters = parameters_,
                                                             .body = make_.block(body_),
                                                             .is_kernel = true,
                                                             .is_speculated = true,
                                                             .watches = has_watch_});
    return piece_;
  }

 private:
  [[nodiscard]] bool is_computed_here(const Node& node) const {
    return node.is_free ? node.is(Node::Kind::Compute)
                        : own_.contains(&node) && !supplied_.contains(&node);
  }

  void count_use(const Node& node) {
    if (++uses_[&node] > 1 || !is_computed_here(node)) return;
    for (const Node* input : inputs_of(node)) count_use(*input);
  }

  // What the source has not named, and uses once, stays a part of its expression.
  bool has_variable(const Node& node) {
    return !is_literal(node) && (!node.name.empty() || uses_[&node] > 1);
  }

  ir::Variable* parameter(const std::string& name, const ir::Type* type, const Binding& binding) {
    ir::Variable* variable = make_.variable(name, type);
    parameters_.push_back(variable);
    piece_.code.bindings.push_back(binding);
    return variable;
  }

  ir::Node use(Node& node, bool is_watched) {
    const ir::Node value = value_of(node);
    has_watch_ |= is_watched;
    return is_watched ? make_.builtin(ir::builtin::kWatch, value->type, {value}) : value;
  }

  // A pointer is given as one to bytes, since nothing is known of its alignment.
  ir::Node given(const Node& node) {
    ir::Types& types = make_.types();
    const std::string name = node.name.empty() ? "given" : node.name;
    if (!node.type->is(ir::TypeKind::Pointer))
      return make_.load(parameter(name, node.type, {.term = node.term}));
    const ir::Type* bytes = types.pointer_to(types.integer(1, false), true);
    if (!node.is_in_constant)
      return make_.convert(make_.load(parameter(name, bytes, {.term = node.term})), node.type);
    const Term* offset = node.term->operands[1];
    ir::Node start = make_.address_of(node.model);
    if (!offset->equals(0)) {
      start = make_.pointer_add(
          make_.convert(start, bytes),
          make_.load(parameter("offset", types.integer(8, true), {.term = offset})));
    }
    return make_.convert(start, node.type);
  }

  ir::Node computed(const Node& node) {
    const auto operand = [&](const Node& each) {
      return use(const_cast<Node&>(each), watches_.operands.contains({&node, &each}));
    };
    const ir::Node value = spell(make_, node, operand);
    if (!node.is(Node::Kind::Load)) return value;
    const ir::Type* flag = make_.types().boolean();
    ir::Node condition =
        node.condition != nullptr ? operand(*node.condition) : make_.integer(flag, 1);
    if (!llvm::all_of(inputs_of(node), std::mem_fn(&Node::is_free))) {
      if (exists_ == nullptr) exists_ = parameter("exists", flag, {Binding::Kind::Value, "exists"});
      condition = make_.logical(ir::ExprKind::LogicalAnd, make_.load(exists_), condition);
    }
    return make_.conditional(condition, value, make_.zero(value->type));
  }

  ir::Node from_outside(Node& node) {
    if (node.is(Node::Kind::Given)) return given(node);
    if (node.is(Node::Kind::Input))
      return make_.load(
          parameter(node.name.empty() ? "input" : node.name, node.type, node.binding));
    if (node.type->is(ir::TypeKind::Pointer)) throw Declined{"a pointer depends on data"};
    const std::string& name = owner_.name(node);
    const bool is_supplied = supplied_.contains(&node);
    (is_supplied ? piece_.supplied : piece_.kept).push_back(&node);
    return make_.load(
        parameter(name, node.type, {Binding::Kind::Value, is_supplied ? name : "partial." + name}));
  }

  ir::Node value_of(Node& node) {
    if (is_literal(node)) return spell(make_, node, {});
    if (!values_.contains(&node)) {
      if (!is_computed_here(node)) {
        values_[&node] = from_outside(node);
      } else if (!has_variable(node)) {
        return computed(node);
      } else {
        const ir::Node value = computed(node);
        ir::Variable* variable = make_.variable(node.name.empty() ? "value" : node.name, node.type);
        variable->is_const = true;
        body_.push_back(make_.declare(variable, value));
        values_[&node] = make_.load(variable);
      }
    }
    return values_[&node];
  }

  PieceWriter& owner_;
  ir::Builder make_;
  std::set<const Node*> own_;
  std::set<const Node*> supplied_;
  const Watches& watches_;
  std::map<const Node*, int> uses_;
  std::map<const Node*, ir::Node> values_;
  ir::Variables parameters_;
  const ir::Variable* exists_ = nullptr;
  ir::Statements body_;
  bool has_watch_ = false;
  Piece piece_;
};

void add_result(const Result& result, std::vector<Result>& results) {
  if (std::ranges::count(results, result.holder, &Result::holder) == 0) results.push_back(result);
}

PieceWriter::PieceWriter(ir::Program& program, std::string prefix, Blocks& blocks)
    : program_(program), prefix_(std::move(prefix)), blocks_(blocks) {}

// The ending keeps it apart from the names that the code around the pieces has.
const std::string& PieceWriter::name(const Node& node) {
  const auto [found, is_new] = blocks_.names.try_emplace(&node);
  const std::string wish = node.is(Node::Kind::Store)  ? "stored"
                           : !node.name.empty()        ? llvm::StringRef(node.name).rtrim('_').str()
                           : node.is(Node::Kind::Load) ? "loaded"
                                                       : "value";
  if (is_new) found->second = wish + "_v" + std::to_string(blocks_.names.size());
  return found->second;
}

void PieceWriter::keep(Node* node) {
  if (!llvm::is_contained(blocks_.kept, node)) blocks_.kept.push_back(node);
}

Piece PieceWriter::write(const Nodes& nodes, const std::vector<Result>& results,
                         const Watches& watches, const Nodes& supplied) {
  if (results.empty()) return {};
  return Body(*this, nodes, supplied, watches)
      .write(nodes, results, prefix_ + "_part_" + std::to_string(++pieces_));
}

}  // namespace avx2cuda::reuse
