#include "frontend/source_notes.h"

namespace avx2cuda::frontend {
namespace {

using Words = std::vector<std::string>;

// The tokens from `text` to the end of the directive.
Words directive_words(const char* text, llvm::StringRef buffer, const clang::LangOptions& options) {
  clang::Lexer lexer({}, options, buffer.begin(), text, buffer.end());
  Words words;
  clang::Token token;
  while (true) {
    lexer.LexFromRawLexer(token);
    if (token.is(clang::tok::eof) || (token.isAtStartOfLine() && !words.empty())) return words;
    llvm::StringRef word(lexer.getBufferLocation() - token.getLength(), token.getLength());
    words.push_back(word.ltrim("\\\r\n").str());
  }
}

// The words between the parenthesis at `open` and its partner, without commas.
Words clause_arguments(const Words& words, std::size_t& open) {
  Words arguments;
  for (int depth = 0; open < words.size(); ++open) {
    depth += static_cast<int>(words[open] == "(") - static_cast<int>(words[open] == ")");
    if (depth == 0) break;
    if (words[open] != "," && !(depth == 1 && words[open] == "(")) arguments.push_back(words[open]);
  }
  return arguments;
}

// A bare `omp for` promises nothing here, since its threads each have their own copy of what the
// enclosing region declares. Nor does `omp simd`, which allows dependences.
std::optional<LoopPragma> parse_loop_pragma(const Words& words) {
  LoopPragma pragma;
  std::set<std::string> directives;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    directives.insert(word);
    if (i + 1 == words.size() || words[i + 1] != "(") continue;
    Words arguments = clause_arguments(words, ++i);
    if (word == "collapse") {
      if (arguments.size() != 1 || !llvm::to_integer(arguments[0], pragma.collapse) ||
          pragma.collapse == 0) {
        pragma.collapse = 1;
      }
      continue;
    }
    const auto colon = llvm::find(arguments, ":");
    if (colon != arguments.end()) arguments.erase(arguments.begin(), colon + 1);
    if (word == "reduction") llvm::append_range(pragma.reductions, arguments);
    if (word.ends_with("private")) llvm::append_range(pragma.privates, arguments);
  }
  const bool is_loop =
      words[0] == "avx2cuda" || directives.contains("for") || directives.contains("loop");
  if (!is_loop || !directives.contains("parallel") || directives.contains("ordered")) {
    return std::nullopt;
  }
  return pragma;
}

}  // namespace

bool SourceNotes::synchronizes(clang::SourceRange range,
                               const clang::SourceManager& sources) const {
  return range.isValid() && llvm::any_of(synchronizations, [&](clang::SourceLocation pragma) {
           return sources.isPointWithin(sources.getExpansionLoc(pragma),
                                        sources.getExpansionLoc(range.getBegin()),
                                        sources.getExpansionRange(range.getEnd()).getEnd());
         });
}

bool NoteTaker::HandleComment(clang::Preprocessor& preprocessor, clang::SourceRange comment) {
  const clang::SourceManager& sources = preprocessor.getSourceManager();
  const auto [file, start] = sources.getDecomposedLoc(comment.getBegin());
  notes_.comments[file][start] = sources.getFileOffset(comment.getEnd());
  return false;
}

void NoteTaker::PragmaDirective(clang::SourceLocation location, clang::PragmaIntroducerKind kind) {
  // `_Pragma` has a lexer too, on its string with the quotes removed.
  const auto* lexer = static_cast<const clang::Lexer*>(preprocessor_.getCurrentLexer());
  if (lexer == nullptr || kind == clang::PIK___pragma) return;
  const Words words =
      directive_words(lexer->getBufferLocation(), lexer->getBuffer(), preprocessor_.getLangOpts());
  if (words.size() < 2 || (words[0] != "omp" && words[0] != "avx2cuda")) return;
  if (llvm::is_contained({"critical", "atomic", "ordered", "scan"}, words[1])) {
    notes_.synchronizations.push_back(location);
  }
  pending_ = parse_loop_pragma(words);
}

void NoteTaker::see(const clang::Token& token) {
  if (!pending_ || token.isAnnotation()) return;
  if (token.isOneOf(clang::tok::kw_for, clang::tok::kw_while, clang::tok::kw_do)) {
    notes_.loop_pragmas[token.getLocation()] = *pending_;
  }
  pending_.reset();
}

}  // namespace avx2cuda::frontend
