#include "frontend/lower/lifetimes.h"

#include "frontend/lower/lowering.h"
#include "frontend/lower/sequencer.h"
#include "ir/builtin.h"

namespace avx2cuda::frontend {
namespace {

const ir::Expr* mark_in(const ir::Stmt* stmt) {
  return stmt->expr != nullptr && stmt->expr->builtin == ir::builtin::kLife ? stmt->expr : nullptr;
}

}  // namespace

class Lifetimes::Placer {
 public:
  Placer(Lifetimes& lives, Node thrown) : lives_(lives), make_(lives.make_), thrown_(thrown) {}

  const ir::Stmt* run(const ir::Stmt& body) {
    // A jump may come before its label.
    if (contains(body, [](const ir::Stmt& each) { return each.kind == ir::StmtKind::Label; }))
      place(body);
    return place(body);
  }

 private:
  using Open = std::vector<Life>;  // The oldest first.

  // Of those that are open, but not where control goes.
  ir::Statements endings_for(const Open& target, bool throws) {
    ir::Statements code;
    for (const Life life : llvm::reverse(open_)) {
      const Ending& ending = lives_.endings_[life];
      if (llvm::is_contained(target, life) || (ending.ends == Ends::OnThrow && !throws)) continue;
      ir::Renaming renaming;
      llvm::append_range(code, make_.fresh(*ending.code, renaming)->children);
    }
    return code;
  }

  const ir::Stmt* place_before(const ir::Stmt& jump) {
    using enum ir::StmtKind;
    const bool throws = jump.kind == Return && jump.label == kThrowing;
    const Open& target = jump.kind == Break      ? at_break_
                         : jump.kind == Continue ? at_continue_
                                                 : at_labels_[jump.kind == Goto ? jump.label : ""];
    ir::Statements code = endings_for(target, throws);
    ir::Stmt* last = make_.copy(jump);
    if (throws) last->label.clear();
    if (code.empty()) return last;
    make_.here = jump.location;
    const auto calls = [](const ir::Expr& expr) { return expr.function != nullptr; };
    if (throws && contains(*make_.block(code), calls)) {
      // A destructor must not take the exception for one of its own.
      const auto set = [&](bool value) {
        return make_.store(make_.substitute(thrown_), make_.integer(thrown_->type, value));
      };
      code.insert(code.begin(), set(false));
      code.push_back(set(true));
    }
    if (jump.expr != nullptr && !is_constant_data(jump.expr)) {
      code.insert(code.begin(),
                  make_.declare(make_.variable("result", jump.expr->type), jump.expr));
      last->expr = make_.load(code.front()->variable);
    }
    code.push_back(last);
    return make_.block(code);
  }

  const ir::Stmt* place_in_block(const ir::Stmt& block) {
    const Open outer = open_;
    ir::Statements code;
    for (const ir::Stmt* child : block.children) {
      const ir::Expr* mark = mark_in(child);
      if (mark == nullptr) {
        code.push_back(place(*child));
      } else if (mark->spelling == "begin") {
        open_.push_back(mark->bits);
      } else {
        Open rest = open_;
        std::erase(rest, mark->bits);
        if (mark->spelling == "end") llvm::append_range(code, endings_for(rest, false));
        open_ = rest;
      }
    }
    if (code.empty() || !ends_in_jump(*code.back()))
      llvm::append_range(code, endings_for(outer, false));
    open_ = outer;
    ir::Stmt* result = make_.copy(block);
    result->children = code;
    return result;
  }

  const ir::Stmt* place(const ir::Stmt& stmt) {
    if (stmt.kind == ir::StmtKind::Label) at_labels_[stmt.label] = open_;
    if (stmt.kind == ir::StmtKind::Block) return place_in_block(stmt);
    if (stmt.is_jump()) return place_before(stmt);
    if (stmt.body == nullptr) return &stmt;
    ir::Stmt* result = make_.copy(stmt);
    if (llvm::any_of(stmt.children, mark_in)) {
      ir::Statements parts = std::exchange(result->children, {});
      parts.push_back(result);
      return place_in_block(*make_.block(parts));
    }
    const llvm::SaveAndRestore left(at_break_, stmt.kind == ir::StmtKind::If ? at_break_ : open_);
    const llvm::SaveAndRestore again(at_continue_, stmt.is_loop() ? open_ : at_continue_);
    result->body = place(*stmt.body);
    if (stmt.otherwise != nullptr) result->otherwise = place(*stmt.otherwise);
    return result;
  }

  Lifetimes& lives_;
  Builder& make_;
  Node thrown_;
  Open open_;
  Open at_break_;
  Open at_continue_;
  std::map<std::string, Open> at_labels_;
};

Lifetimes::Life Lifetimes::add(const ir::Stmt& ending, Ends ends) {
  endings_.push_back({place_endings(*sequence(*make_.block({&ending}), make_), nullptr), ends});
  return endings_.size() - 1;
}

ir::Stmt* Lifetimes::mark(const char* what, Life life) {
  return make_.evaluate(make_.node({.kind = ir::ExprKind::Builtin,
                                    .type = make_.types().void_type(),
                                    .bits = life,
                                    .spelling = what,
                                    .builtin = std::string(ir::builtin::kLife)}));
}

bool Lifetimes::begins_one(const ir::Stmt* stmt) {
  return mark_in(stmt) != nullptr && stmt->expr->spelling == "begin";
}

const ir::Stmt* Lifetimes::place_endings(const ir::Stmt& body, Node thrown) {
  return endings_.empty() && thrown == nullptr ? &body : Placer(*this, thrown).run(body);
}

}  // namespace avx2cuda::frontend
