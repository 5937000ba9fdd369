#include "frontend/lower/last_words.h"

#include "frontend/host/expression.h"
#include "frontend/syntax/syntax_walk.h"

namespace avx2cuda::frontend {
namespace {

constexpr llvm::StringRef kOutputFunctions[] = {
    "printf",  "fprintf", "dprintf", "puts",   "fputs",        "putc",         "fputc",
    "putchar", "fwrite",  "fflush",  "perror", "__printf_chk", "__fprintf_chk"};

bool is_standard_stream(const clang::Expr& expr) {
  const clang::ValueDecl* stream = named_by(expr.IgnoreParenImpCasts());
  return llvm::is_contained({"cout", "cerr", "clog"}, plain_name(stream)) &&
         stream->isInStdNamespace();
}

bool is_output(const clang::CallExpr& call) {
  const clang::Expr* start = &call;
  while (const auto* shift = dyn_cast<clang::CXXOperatorCallExpr>(start)) {
    if (shift->getOperator() != clang::OO_LessLess) return false;
    start = shift->getArg(0)->IgnoreParenImpCasts();
  }
  if (is_standard_stream(*start)) return true;
  const clang::FunctionDecl* callee = call.getDirectCallee();
  llvm::StringRef name = plain_name(callee);
  name.consume_front("__builtin_");
  return llvm::is_contained(kOutputFunctions, name) && callee->isExternC() &&
         (!callee->isDefined() || is_in_system_header(*callee->getDefinition()));
}

class LastWordFinder {
 public:
  explicit LastWordFinder(const clang::ASTContext& context) : context_(context) {}

  // Whether a run that starts at `node` must fail, given whether one that gets past it must.
  bool must_fail(const clang::Stmt* node, bool afterwards) {
    if (node != nullptr) node = node->stripLabelLikeStatements();
    if (node == nullptr || isa<clang::NullStmt>(node)) return afterwards;
    if (const auto* expr = dyn_cast<clang::Expr>(node)) return discarded(*expr, afterwards);
    if (const auto* block = dyn_cast<clang::CompoundStmt>(node)) {
      for (const auto* next : llvm::reverse(block->body()))
        afterwards = must_fail(next, afterwards);
      return afterwards;
    }
    if (const auto* test = dyn_cast<clang::IfStmt>(node); test && !test->isConsteval()) {
      return branches(*test->getCond(), test->getThen(), test->getElse(), afterwards) &&
             !may_jump(test->getInit()) && !may_jump(test->getConditionVariableDeclStmt());
    }
    if (const auto* once = dyn_cast<clang::DoStmt>(node)) {
      return must_fail(once->getBody(), afterwards && truth(*once->getCond()) == false);
    }
    if (isa<clang::DeclStmt>(node)) return afterwards && !may_jump(node);
    // A loop, a switch or a jump. Only the statements in it, and not its operands, are discarded.
    for (const clang::Stmt* child : node->children()) {
      if (!llvm::isa_and_nonnull<clang::Expr>(child)) must_fail(child, false);
    }
    return false;
  }

  std::set<const clang::CallExpr*> found;

 private:
  static bool may_jump(const clang::Stmt* node) { return has_node<clang::StmtExpr>(node); }

  bool discarded(const clang::Expr& source, bool afterwards) {
    const clang::Expr* expr = source.IgnoreParenCasts();
    if (const auto* block = dyn_cast<clang::StmtExpr>(expr)) {
      return must_fail(block->getSubStmt(), afterwards);
    }
    if (const auto* choice = dyn_cast<clang::ConditionalOperator>(expr)) {
      return branches(*choice->getCond(), choice->getTrueExpr(), choice->getFalseExpr(),
                      afterwards);
    }
    if (const auto* pair = dyn_cast<clang::BinaryOperator>(expr)) {
      if (pair->isCommaOp())
        return must_fail(pair->getLHS(), must_fail(pair->getRHS(), afterwards));
      if (pair->isLogicalOp()) must_fail(pair->getRHS(), afterwards);
    }
    const auto* call = dyn_cast<clang::CallExpr>(expr);
    const clang::FunctionDecl* callee = call != nullptr ? call->getDirectCallee() : nullptr;
    // A port takes the word of `__builtin_unreachable` and checks nothing.
    const bool fails = callee != nullptr && callee->isNoReturn() && !ends_by_throwing(*callee) &&
                       callee->getBuiltinID() != clang::Builtin::BI__builtin_unreachable;
    if (!(fails || afterwards) || may_jump(expr)) return false;
    if (call != nullptr && is_output(*call)) found.insert(call);
    return true;
  }

  bool branches(const clang::Expr& condition, const clang::Stmt* yes, const clang::Stmt* no,
                bool afterwards) {
    const bool yes_fails = must_fail(yes, afterwards);
    const bool no_fails = must_fail(no, afterwards);
    if (yes_fails == no_fails) return yes_fails && !may_jump(&condition);
    return truth(condition) == yes_fails;
  }

  [[nodiscard]] std::optional<bool> truth(const clang::Expr& condition) const {
    bool value = false;
    if (condition.isValueDependent() || condition.HasSideEffects(context_) ||
        !condition.EvaluateAsBooleanCondition(value, context_)) {
      return std::nullopt;
    }
    return value;
  }

  const clang::ASTContext& context_;
};

}  // namespace

std::set<const clang::CallExpr*> find_last_words(const clang::FunctionDecl& function) {
  LastWordFinder finder(function.getASTContext());
  finder.must_fail(function.getBody(), false);
  return std::move(finder.found);
}

}  // namespace avx2cuda::frontend
