#include "frontend/entries/selection.h"

#include <clang/Sema/TemplateDeduction.h>
#include <llvm/ADT/Sequence.h>
#include <llvm/Support/GlobPattern.h>

#include "frontend/lower/unit.h"
#include "frontend/parse/flags.h"

namespace avx2cuda::frontend {
namespace {

using Functions = std::vector<const clang::FunctionDecl*>;

std::string without_spaces(llvm::StringRef text) {
  std::string result = text.str();
  std::erase(result, ' ');
  return result;
}

// `f<4>` without its arguments, or `f` itself.
llvm::StringRef template_name(llvm::StringRef name) {
  if (!name.ends_with(">")) return name;
  int depth = 0;
  for (std::size_t i = name.size(); i-- > 0;) {
    depth += static_cast<int>(name[i] == '>') - static_cast<int>(name[i] == '<');
    if (depth == 0) return name.take_front(i).ends_with("operator") ? name : name.take_front(i);
  }
  return name;
}

// A star is itself in `operator*`, `f<float*>` and `f<2*2>`.
bool is_wildcard(llvm::StringRef pattern, std::size_t position) {
  const llvm::StringRef before = pattern.take_front(position).rtrim();
  if (pattern[position] != '*' || before.ends_with("operator")) return false;
  return before.count('<') <= before.count('>') || before.ends_with("<") || before.ends_with(",");
}

bool has_wildcard(llvm::StringRef pattern) {
  return llvm::any_of(llvm::seq(pattern.size()),
                      [&](std::size_t i) { return is_wildcard(pattern, i); });
}

bool fits_pattern(llvm::StringRef name, llvm::StringRef pattern) {
  if (!has_wildcard(pattern)) return name == pattern;
  std::string escaped;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    if (!is_wildcard(pattern, i)) escaped += '\\';
    escaped += pattern[i];
  }
  return llvm::cantFail(llvm::GlobPattern::create(escaped)).match(name);
}

class Chooser {
 public:
  Chooser(ParsedSource& source, const Request& request, Workspace& workspace)
      : source_(source),
        workspace_(workspace),
        context_(source.sema.getASTContext()),
        is_header_(is_header_path(request.source_path)),
        lists_helpers_(request.lists_helpers) {
    for_each_declaration(context_, [&](const clang::Decl& decl) {
      const clang::FunctionDecl* function = decl.getAsFunction();
      if (function != nullptr && is_eligible(*function)) candidates_.push_back(function);
    });
  }

  Functions by_default() {
    Functions chosen;
    Functions templates;
    for (const clang::FunctionDecl* function : candidates_) {
      const clang::GVALinkage linkage = function->isTemplated()
                                            ? clang::GVA_StrongODR
                                            : context_.GetGVALinkageForFunction(function);
      const bool is_exported =
          linkage == clang::GVA_StrongExternal || linkage == clang::GVA_StrongODR;
      const bool is_wanted = (is_in_main_file(*function) && (is_header_ || is_exported)) ||
                             (lists_helpers_ && !is_in_system_header(*function));
      if (is_wanted && !function->isMain() && function->hasBody() && reaches_intrinsic(*function)) {
        (function->isTemplated() ? templates : chosen).push_back(function);
      }
    }
    return chosen.empty() ? templates : chosen;
  }

  llvm::Expected<Functions> by_pattern(llvm::StringRef pattern) {
    Functions found = named(pattern);
    const bool is_exact = !has_wildcard(pattern);
    const auto is_template = [](const auto* each) { return each->isTemplated(); };
    if (is_exact && llvm::all_of(found, is_template)) {
      llvm::Expected<Functions> instances = new_instances(pattern);
      if (!instances) return instances.takeError();
      llvm::append_range(found, *instances);
    }
    for (const clang::FunctionDecl* function : found) {
      if (!is_exact || function->hasBody()) continue;
      if (auto error = source_.instantiate(const_cast<clang::FunctionDecl&>(*function)))
        return error;
    }
    llvm::erase_if(found, [](const auto* each) { return !each->hasBody(); });
    if (!llvm::all_of(found, is_template)) llvm::erase_if(found, is_template);
    return found;
  }

  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> result;
    for (const auto* function : candidates_) result.push_back(qualified_name(*function));
    return result;
  }

 private:
  [[nodiscard]] bool is_eligible(const clang::FunctionDecl& function) const {
    const auto* method = dyn_cast<clang::CXXMethodDecl>(&function);
    const bool awaits_body = function.isImplicitlyInstantiable() && !function.hasBody();
    return (function.doesThisDeclarationHaveABody() || awaits_body) && !function.isDefaulted() &&
           !isa<clang::CXXConstructorDecl, clang::CXXDestructorDecl>(function) &&
           !(method != nullptr && method->getParent()->isLambda()) && !is_standard(function) &&
           !source_.headers.contains(context_.getSourceManager(), function.getLocation());
  }

  [[nodiscard]] bool is_in_main_file(const clang::FunctionDecl& function) const {
    // By the file rather than its inclusion, since a source may include itself.
    const clang::SourceManager& sources = context_.getSourceManager();
    const clang::FileID file = sources.getFileID(sources.getExpansionLoc(function.getLocation()));
    return sources.getFileEntryForID(file) == sources.getFileEntryForID(sources.getMainFileID());
  }

  // The user's own functions hide those of system headers.
  [[nodiscard]] Functions named(llvm::StringRef pattern) const {
    Functions own;
    Functions system;
    for (const clang::FunctionDecl* function : candidates_) {
      if (!is_named(*function, pattern)) continue;
      (is_in_system_header(*function) ? system : own).push_back(function);
    }
    return own.empty() ? system : own;
  }

  llvm::Expected<Functions> new_instances(llvm::StringRef pattern) {
    const llvm::StringRef name = template_name(pattern);
    const llvm::StringRef arguments = name == pattern ? "<>" : pattern.drop_front(name.size());
    Functions instances;
    for (const clang::FunctionDecl* function : named(name)) {
      clang::FunctionTemplateDecl* generic = function->getDescribedFunctionTemplate();
      if (generic == nullptr) continue;
      auto parsed = source_.parse_expression("&" + qualified_name(*generic) + arguments.str(),
                                             "--function", *generic->getDeclContext());
      if (!parsed) return parsed.takeError();
      if (!(*parsed)->hasPlaceholderType(clang::BuiltinType::Overload)) continue;
      clang::TemplateArgumentListInfo written;
      clang::OverloadExpr::find(*parsed).Expression->copyTemplateArgumentsInto(written);
      clang::FunctionDecl* instance = nullptr;
      clang::sema::TemplateDeductionInfo info(generic->getLocation());
      const auto outcome =
          source_.sema.DeduceTemplateArguments(generic, &written, instance, info, true);
      instances.push_back(outcome == clang::TemplateDeductionResult::Success ? instance : function);
    }
    if (!instances.empty() || !pattern.contains(">::")) return instances;
    // A member of a class template that the source has not used with these arguments.
    const auto parsed = llvm::expectedToStdOptional(source_.parse_expression(
        "&" + pattern.str(), "--function", *context_.getTranslationUnitDecl()));
    if (!parsed) return instances;
    for_each_node(*parsed, [&](const clang::Stmt& node) {
      if (const clang::FunctionDecl* member = callee_of(node)) instances.push_back(member);
    });
    return instances;
  }

  bool reaches_intrinsic(const clang::FunctionDecl& root) {
    llvm::SetVector<const clang::Decl*> reached;
    reached.insert(&root);
    llvm::SetVector<const clang::FunctionDecl*> elsewhere;
    bool found = false;
    const auto visit = [&](const clang::Stmt& node) {
      const auto* expr = dyn_cast<clang::Expr>(&node);
      found |= lists_helpers_ && expr != nullptr && !expr->getType().isNull() &&
               expr->getType()->isVectorType();
      if (const auto* lookup = dyn_cast<clang::UnresolvedLookupExpr>(&node)) {
        found |= ir::find_intrinsic(lookup->getName().getAsString()) != nullptr;
      }
      if (const clang::FunctionDecl* callee = callee_of(node)) {
        found |= !source_.headers.intrinsic_name(*callee).empty();
        if (callee->getDefinition() != nullptr) reached.insert(callee->getDefinition());
        if (workspace_.size() > 1 && may_lie_elsewhere(*callee)) elsewhere.insert(callee);
      } else if (const auto* variable = named_by<clang::VarDecl>(&node)) {
        // It may be a pointer to a function, or a vector constant.
        if (variable->hasGlobalStorage()) reached.insert(variable);
      }
    };
    for (std::size_t i = 0; i < reached.size() && !found; ++i) {
      if (without_intrinsics_.contains(reached[i])) continue;
      if (const auto* function = dyn_cast<clang::FunctionDecl>(reached[i])) {
        found |= source_.reading.unread_bodies.contains(place_of(*function));
        for_each_node(*function, visit);
      } else {
        for_each_node(llvm::cast<clang::VarDecl>(reached[i])->getAnyInitializer(), visit);
      }
    }
    found = found || llvm::any_of(elsewhere, [&](const clang::FunctionDecl* callee) {
              return workspace_.reaches_intrinsic(Symbol::of(*callee));
            });
    if (!found) without_intrinsics_.insert(reached.begin(), reached.end());
    return found;
  }

  ParsedSource& source_;
  Workspace& workspace_;
  clang::ASTContext& context_;
  bool is_header_;
  bool lists_helpers_;
  Functions candidates_;
  llvm::DenseSet<const clang::Decl*> without_intrinsics_;
};

}  // namespace

bool is_named(const clang::NamedDecl& function, llvm::StringRef pattern) {
  const bool is_anchored = pattern.consume_front("::");
  const std::string wanted = without_spaces(pattern);
  const std::string full = without_spaces(qualified_name(function));
  for (llvm::StringRef name = full; !name.empty();) {
    if (fits_pattern(name, wanted) || fits_pattern(template_name(name), wanted)) return true;
    if (is_anchored) break;
    // On to the next scope, past any in template arguments.
    std::size_t end = 0;
    for (int depth = 0; end < name.size() && (depth != 0 || name[end] != ':'); ++end) {
      depth += static_cast<int>(name[end] == '<') - static_cast<int>(name[end] == '>');
    }
    name = name.substr(end).ltrim(':');
  }
  return false;
}

llvm::Expected<Functions> choose_functions(ParsedSource& source, const Request& request,
                                           Workspace& workspace, Matches& matches) {
  Chooser chooser(source, request, workspace);
  if (request.function_patterns.empty()) return chooser.by_default();
  llvm::SetVector<const clang::FunctionDecl*> chosen;
  for (const std::string& pattern : request.function_patterns) {
    llvm::Expected<Functions> found = chooser.by_pattern(pattern);
    if (!found) return found.takeError();
    matches.function_patterns.push_back(!found->empty());
    for (const clang::FunctionDecl* function : *found) chosen.insert(function->getDefinition());
  }
  if (llvm::is_contained(matches.function_patterns, false))
    matches.defined_functions = chooser.names();
  return Functions(chosen.begin(), chosen.end());
}

}  // namespace avx2cuda::frontend
