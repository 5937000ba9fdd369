#include "frontend/entries/parameter_options.h"

#include <llvm/Support/Regex.h>

#include "frontend/entries/selection.h"
#include "frontend/lower/lowering.h"

namespace avx2cuda::frontend {
namespace {

// A member function's object is `this`.
const ir::Variable* find_pointer(const LoweredFunction& function, llvm::StringRef name) {
  const std::vector<const ir::Variable*>& parameters = function.function->parameters;
  if (name == "this" && parameters.size() > function.parameters.size()) return parameters.front();
  for (const auto& [decl, variable] : function.parameters) {
    if (decl->getName() == name && variable->type->is(ir::TypeKind::Pointer)) return variable;
  }
  return nullptr;
}

// `m.values` will do for `m->values`, so that one option fits functions that take `m` in any way.
std::string with_arrows(const LoweredFunction& function, std::string text) {
  for (const auto& [decl, variable] : function.parameters) {
    if (!decl->getType()->isPointerType()) continue;
    const llvm::Regex use("(^|[^.>_[:alnum:]])" + llvm::Regex::escape(decl->getName()) + " *\\.");
    while (use.match(text)) text = use.sub("\\1" + decl->getName().str() + "->", text);
  }
  return text;
}

// Accessors, such as a vector's `size()`, are fine.
bool is_plain_value(const ir::Expr& value) {
  return !contains(value, [](const ir::Expr& node) {
    const bool is_accessor = node.kind == ir::ExprKind::Call && !node.function->writes_memory;
    return node.kind == ir::ExprKind::Global || node.kind == ir::ExprKind::Intrinsic ||
           (effect_of(node).matters() && !is_accessor);
  });
}

class OptionReader {
 public:
  OptionReader(Unit& unit, const LoweredFunction& function, llvm::StringRef flag)
      : unit_(unit), function_(function), flag_(flag), make_(unit.program) {}

  // Null if the function has no such pointer.
  Node pointer(const ParameterOption& option, bool may_be_member) {
    if (!option.function.empty() && !is_named(*function_.source, option.function)) return nullptr;
    if (const ir::Variable* parameter = find_pointer(function_, option.parameter))
      return make_.load(parameter);
    if (!may_be_member) return nullptr;
    auto parsed = parse(option.parameter);
    if (!parsed) return llvm::consumeError(parsed.takeError()), nullptr;
    const bool is_member =
        isa<clang::MemberExpr, clang::CXXMemberCallExpr, clang::ArraySubscriptExpr>(
            (*parsed)->IgnoreParenImpCasts());
    return is_member && (*parsed)->getType()->isPointerType() ? lower(**parsed) : nullptr;
  }

  llvm::Expected<Node> size(const ParameterOption& option, bool may_read_memory) {
    const std::string subject = flag_.str() + " " + option.parameter + "=" + option.expression +
                                ", for '" + function_.function->source_name + "'";
    auto parsed = parse(option.expression);
    if (!parsed)
      return llvm::createStringError(subject + ":\n" + llvm::toString(parsed.takeError()));
    if (!(*parsed)->getType()->isIntegralOrUnscopedEnumerationType())
      return llvm::createStringError(subject + ": the expression is not an integer");
    const Node size = lower(**parsed);
    const auto reads_memory = [](const ir::Expr& node) {
      using enum ir::ExprKind;
      return llvm::is_contained({Deref, Index, Call}, node.kind);
    };
    if (size != nullptr && (may_read_memory || !contains(*size, reads_memory))) return size;
    return llvm::createStringError(subject +
                                   ": use only operators, constants and the values of arguments" +
                                   (may_read_memory ? " and of their members" : ""));
  }

 private:
  llvm::Expected<clang::Expr*> parse(const std::string& text) {
    return unit_.source.parse_expression(with_arrows(function_, text), flag_,
                                         const_cast<clang::FunctionDecl&>(*function_.source));
  }

  Node lower(const clang::Expr& expr) {
    LoweredFunction scratch{.source = function_.source, .function = function_.function};
    const Node value = Lowering(unit_, scratch, {}).lower_expression(expr, function_);
    return scratch.diagnostics.empty() && imports_reached(scratch).empty() && is_plain_value(*value)
               ? value
               : nullptr;
  }

  Unit& unit_;
  const LoweredFunction& function_;
  llvm::StringRef flag_;
  ir::Builder make_;
};

// An option that names the function beats one that does not, and otherwise the last one wins.
llvm::Expected<std::vector<ir::Extent>> read_sizes(OptionReader reader,
                                                   const std::vector<ParameterOption>& options,
                                                   bool takes_members, std::vector<bool>& matched) {
  std::map<std::string, std::pair<const ParameterOption*, Node>> winners;
  for (const auto [i, option] : llvm::enumerate(options)) {
    const Node pointer = reader.pointer(option, takes_members);
    if (pointer == nullptr) continue;
    matched[i] = true;
    auto& winner = winners[option.parameter];
    if (winner.first == nullptr || winner.first->function.empty() || !option.function.empty())
      winner = {&option, pointer};
  }
  std::vector<ir::Extent> sizes;
  for (const auto& [name, winner] : winners) {
    llvm::Expected<Node> size = reader.size(*winner.first, takes_members);
    if (!size) return size.takeError();
    sizes.push_back({name, winner.second, *size});
  }
  return sizes;
}

}  // namespace

llvm::Error apply_parameter_options(Unit& unit, const LoweredFunction& function,
                                    const Request& request, Matches& matches, ir::Entry& entry) {
  if (auto error = read_sizes({unit, function, "--extent"}, request.extents, true, matches.extents)
                       .moveInto(entry.extents))
    return error;
  auto strides =
      read_sizes({unit, function, "--batch"}, request.batch_strides, false, matches.batch_strides);
  if (!strides) return strides.takeError();
  for (const ir::Extent& stride : *strides)
    entry.batch_strides[stride.pointer->operands[0]->variable] = stride.elements;
  entry.is_batched = !strides->empty();
  return llvm::Error::success();
}

}  // namespace avx2cuda::frontend
