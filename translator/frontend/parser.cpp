#include "frontend/parser.h"

#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Frontend/Utils.h>
#include <clang/Lex/HeaderSearch.h>
#include <clang/Parse/Parser.h>
#include <clang/Sema/EnterExpressionEvaluationContext.h>

#include "frontend/flags.h"
#include "frontend/refusal.h"
#include "frontend/resource_directory.h"

namespace avx2cuda::frontend {
namespace {

using FileSystem = llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem>;
using SourceUser = llvm::function_ref<llvm::Error(ParsedSource&)>;

// Nothing reads the thousands of bodies in the intrinsic headers.
class IntrinsicBodySkipper : public clang::ASTConsumer {
 public:
  explicit IntrinsicBodySkipper(const IntrinsicHeaders& headers) : headers_(headers) {}

  bool shouldSkipFunctionBody(clang::Decl* decl) override {
    const clang::SourceManager& sources = decl->getASTContext().getSourceManager();
    return headers_.contains(sources, sources.getExpansionLoc(decl->getLocation()));
  }

 private:
  const IntrinsicHeaders& headers_;
};

// A header that `-include` has already brought in is not read again if it says `#pragma once`.
class RepeatSkipper : public clang::PPCallbacks {
 public:
  explicit RepeatSkipper(clang::Preprocessor& preprocessor) : preprocessor_(preprocessor) {}

  void LexedFileChanged(clang::FileID file, LexedFileChangeReason,
                        clang::SrcMgr::CharacteristicKind, clang::FileID previous,
                        clang::SourceLocation) override {
    const clang::SourceManager& sources = preprocessor_.getSourceManager();
    if (file != sources.getMainFileID() || previous != preprocessor_.getPredefinesFileID()) return;
    const clang::OptionalFileEntryRef entry = sources.getFileEntryRefForID(file);
    if (!entry || !preprocessor_.getHeaderSearchInfo().getFileInfo(*entry).isPragmaOnce) return;
    auto* lexer = static_cast<clang::Lexer*>(preprocessor_.getCurrentLexer());
    lexer->seek(lexer->getBuffer().size(), /*IsAtStartOfLine=*/true);
  }

 private:
  clang::Preprocessor& preprocessor_;
};

// One try at the file, in one language.
class Attempt : public clang::ASTFrontendAction {
 public:
  Attempt(const IntrinsicHeaders& headers, const std::vector<std::string>& flags, SourceUser use)
      : headers_(headers), flags_(flags), use_(use) {}

  // Nothing if the file does not parse.
  std::optional<llvm::Error> run(const std::string& path, const FileSystem& files) {
    std::vector<std::string> words = {headers_.compiler_path(), "-fsyntax-only",
                                      "-fbracket-depth=" + std::to_string(kMaxNesting)};
    llvm::append_range(words, headers_.flags());
    llvm::append_range(words, flags_);
    words.push_back(path.starts_with("-") ? "./" + path : path);
    std::vector<const char*> arguments;
    for (const std::string& word : words) arguments.push_back(word.c_str());

    llvm::raw_string_ostream out(messages);
    const auto options = llvm::makeIntrusiveRefCnt<clang::DiagnosticOptions>();
    clang::TextDiagnosticPrinter printer(out, options.get());
    clang::CreateInvocationOptions setup;
    setup.VFS = files;
    setup.Diags = clang::CompilerInstance::createDiagnostics(options.get(), &printer, false);
    std::shared_ptr<clang::CompilerInvocation> invocation = createInvocation(arguments, setup);
    if (invocation == nullptr || setup.Diags->hasErrorOccurred()) return std::nullopt;
    invocation->getFrontendOpts().DisableFree = false;
    // Otherwise Clang ignores `#pragma once` in it.
    invocation->getLangOpts().IsHeaderFile = true;

    clang::CompilerInstance compiler;
    compiler.setInvocation(std::move(invocation));
    compiler.setVerboseOutputStream(llvm::nulls());
    compiler.createDiagnostics(&printer, /*ShouldOwnClient=*/false);
    compiler.createFileManager(files);
    compiler.ExecuteAction(*this);
    return std::move(outcome_);
  }

  std::string messages;
  std::size_t tokens_before_error = 0;

 private:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance&,
                                                        llvm::StringRef) override {
    return std::make_unique<IntrinsicBodySkipper>(headers_);
  }

  void ExecuteAction() override {
    clang::CompilerInstance& compiler = getCompilerInstance();
    clang::Preprocessor& preprocessor = compiler.getPreprocessor();
    auto owned_taker = std::make_unique<NoteTaker>(preprocessor, notes_);
    NoteTaker* taker = owned_taker.get();
    preprocessor.addCommentHandler(taker);
    preprocessor.addPPCallbacks(std::move(owned_taker));
    preprocessor.addPPCallbacks(std::make_unique<RepeatSkipper>(preprocessor));
    preprocessor.setTokenWatcher([this, taker](const clang::Token& token) {
      taker->see(token);
      if (messages.empty()) ++tokens_before_error;
    });

    compiler.createSema(clang::TU_Complete, nullptr);
    clang::Sema& sema = compiler.getSema();
    clang::Parser parser(preprocessor, sema, /*SkipFunctionBodies=*/true);
    preprocessor.EnterMainSourceFile();
    parser.Initialize();
    const clang::EnterExpressionEvaluationContext evaluated(
        sema, clang::Sema::ExpressionEvaluationContext::PotentiallyEvaluated);
    clang::Parser::DeclGroupPtrTy group;
    clang::Sema::ModuleImportState imports{};
    bool at_end = parser.ParseFirstTopLevelDecl(group, imports);
    while (!at_end && !compiler.getDiagnostics().hasFatalErrorOccurred()) {
      at_end = parser.ParseTopLevelDecl(group, imports);
    }
    if (compiler.getDiagnostics().hasErrorOccurred()) return;
    // For the options' text. Clang's incremental mode would keep it too, but in C that mode lets
    // names outlive their scopes.
    sema.TUScope = parser.getCurScope();
    ParsedSource source{sema, parser, notes_, headers_, flags_, messages};
    outcome_.emplace(use_(source));
  }

  const IntrinsicHeaders& headers_;
  const std::vector<std::string>& flags_;
  SourceUser use_;
  SourceNotes notes_;
  std::optional<llvm::Error> outcome_;
};

// Makes the text the preprocessor's next input, up to an end of file.
void enter_tokens(clang::Preprocessor& preprocessor, llvm::StringRef text, llvm::StringRef origin) {
  clang::SourceManager& sources = preprocessor.getSourceManager();
  const clang::FileID file =
      sources.createFileID(llvm::MemoryBuffer::getMemBufferCopy(text, origin));
  clang::Lexer lexer(file, sources.getBufferOrFake(file), sources, preprocessor.getLangOpts());
  std::vector<clang::Token> tokens;
  do {
    clang::Token& token = tokens.emplace_back();
    lexer.LexFromRawLexer(token);
    if (token.is(clang::tok::raw_identifier)) preprocessor.LookUpIdentifierInfo(token);
  } while (tokens.back().isNot(clang::tok::eof));
  auto stream = std::make_unique<clang::Token[]>(tokens.size());
  std::ranges::copy(tokens, stream.get());
  preprocessor.EnterTokenStream(std::move(stream), tokens.size(), /*DisableMacroExpansion=*/false,
                                /*IsReinject=*/false);
}

// Clang skips zero bytes with a warning, and would answer such a file with a page of noise.
llvm::Error check_is_text(llvm::vfs::FileSystem& disk, const std::string& path) {
  const auto buffer = disk.getBufferForFile(path);
  const auto failure = [&](const std::string& cause) {
    return llvm::createStringError("cannot read '" + path + "': " + cause);
  };
  if (!buffer) return failure(buffer.getError().message());
  const llvm::StringRef bytes = (*buffer)->getBuffer();
  if (!bytes.rtrim('\0').contains('\0')) return llvm::Error::success();
  const bool has_mark = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  const bool alternates =
      bytes.count('\0') * 3 > bytes.size() && !bytes.contains(llvm::StringRef("\0\0", 2));
  return failure(has_mark || alternates ? "it is encoded as UTF-16 or UTF-32; save it as UTF-8"
                                        : "it is a binary file, not C or C++ source");
}

}  // namespace

llvm::Expected<clang::Expr*> ParsedSource::parse_expression(llvm::StringRef text,
                                                            llvm::StringRef origin,
                                                            clang::DeclContext& context) {
  enter_tokens(sema.getPreprocessor(), text.str() + "\n;", origin);
  parser.ConsumeAnyToken();

  // Scopes nest as the contexts do, so that names are looked up as they would be there.
  std::vector<clang::DeclContext*> nest;
  for (auto* inner = &context; !inner->isTranslationUnit(); inner = inner->getParent()) {
    nest.push_back(inner);
  }
  const clang::Sema::ContextRAII restore(sema, sema.CurContext);
  for (clang::DeclContext* inner : llvm::reverse(nest)) {
    auto* function = llvm::dyn_cast<clang::FunctionDecl>(inner);
    parser.EnterScope(clang::Scope::DeclScope | (function != nullptr ? clang::Scope::FnScope : 0));
    sema.CurContext = inner;
    sema.getCurScope()->setEntity(inner);
    if (function == nullptr) continue;
    for (clang::ParmVarDecl* parameter : function->parameters()) {
      if (parameter->getIdentifier() == nullptr) continue;
      sema.PushOnScopeChains(parameter, sema.getCurScope(), /*AddToContext=*/false);
    }
  }
  sema.PushFunctionScope();
  const clang::ExprResult parsed = sema.CorrectDelayedTyposInExpr(parser.ParseExpression());
  const bool is_whole =
      parser.TryConsumeToken(clang::tok::semi) && parser.getCurToken().is(clang::tok::eof);
  while (parser.getCurToken().isNot(clang::tok::eof)) parser.ConsumeAnyToken();
  sema.CleanupVarDeclMarking();
  sema.DiscardCleanupsInEvaluationContext();
  sema.PopFunctionScopeInfo();
  for (std::size_t i = 0; i < nest.size(); ++i) parser.ExitScope();
  sema.PerformPendingInstantiations();

  if (llvm::Error error = take_errors()) return error;
  if (parsed.isUsable() && is_whole) return parsed.get();
  return llvm::createStringError(origin + ": '" + text + "' is not one expression");
}

llvm::Error ParsedSource::instantiate(clang::FunctionDecl& function) {
  sema.InstantiateFunctionDefinition(function.getLocation(), &function, /*Recursive=*/true);
  sema.PerformPendingInstantiations();
  return take_errors();
}

llvm::Error ParsedSource::take_errors() {
  if (!sema.getDiagnostics().hasErrorOccurred()) return llvm::Error::success();
  sema.getDiagnostics().Reset(/*soft=*/true);
  return llvm::createStringError(llvm::StringRef(std::exchange(messages, {})).rtrim());
}

std::vector<std::string> ParsedSource::files_read() const {
  const clang::SourceManager& sources = sema.getSourceManager();
  std::set<std::string> paths;
  for (auto file = sources.fileinfo_begin(); file != sources.fileinfo_end(); ++file) {
    if (IntrinsicHeaders::is_shadow(file->first.getName())) continue;
    paths.insert(sources.getFileManager().getCanonicalName(file->first).str());
  }
  return {paths.begin(), paths.end()};
}

llvm::Error parse(const Request& request, SourceUser use) {
  const FileSystem disk = llvm::vfs::createPhysicalFileSystem().release();
  if (!request.working_directory.empty()) {
    if (const std::error_code error = disk->setCurrentWorkingDirectory(request.working_directory)) {
      return llvm::createStringError("cannot enter '" + request.working_directory +
                                     "': " + error.message());
    }
  }
  if (llvm::Error error = check_is_text(*disk, request.source_path)) return error;
  llvm::Expected<std::string> resources = find_resource_directory();
  if (!resources) return resources.takeError();
  auto candidates = candidate_flags(request.compiler_flags, request.source_path);
  if (!candidates) return candidates.takeError();

  const IntrinsicHeaders headers(*resources);
  const FileSystem files = headers.overlay(disk);
  // The language that gets furthest is the one that the file is written in.
  std::string messages;
  std::size_t furthest = 0;
  for (const std::vector<std::string>& flags : *candidates) {
    Attempt attempt(headers, flags, use);
    if (auto outcome = attempt.run(request.source_path, files)) return std::move(*outcome);
    if (messages.empty() || attempt.tokens_before_error > furthest) {
      messages = attempt.messages;
      furthest = attempt.tokens_before_error;
    }
  }
  return llvm::createStringError("cannot parse '" + request.source_path + "':\n" +
                                 llvm::StringRef(messages).rtrim());
}

}  // namespace avx2cuda::frontend
