// What the preprocessor sees and the syntax tree drops: comments and pragmas.
#pragma once

#include "frontend/clang.h"

namespace avx2cuda::frontend {

// `#pragma omp parallel for` or `#pragma avx2cuda parallel`, with its variables by name.
struct LoopPragma {
  unsigned collapse = 1;
  std::vector<std::string> reductions;
  std::vector<std::string> privates;
};

struct SourceNotes {
  // For each file, from where a comment starts to where it ends.
  std::map<clang::FileID, std::map<unsigned, unsigned>> comments;
  std::map<clang::SourceLocation, LoopPragma> loop_pragmas;  // By the loop's keyword.
  // `omp critical` and the like, which show that iterations do meet.
  std::vector<clang::SourceLocation> synchronizations;

  [[nodiscard]] bool synchronizes(clang::SourceRange range,
                                  const clang::SourceManager& sources) const;
};

// Fills `notes` while the preprocessor runs.
class NoteTaker : public clang::PPCallbacks, public clang::CommentHandler {
 public:
  NoteTaker(clang::Preprocessor& preprocessor, SourceNotes& notes)
      : preprocessor_(preprocessor), notes_(notes) {}

  bool HandleComment(clang::Preprocessor& preprocessor, clang::SourceRange comment) override;
  void PragmaDirective(clang::SourceLocation location, clang::PragmaIntroducerKind) override;
  // Takes each token that the parser gets.
  void see(const clang::Token& token);

 private:
  clang::Preprocessor& preprocessor_;
  SourceNotes& notes_;
  std::optional<LoopPragma> pending_;
};

}  // namespace avx2cuda::frontend
