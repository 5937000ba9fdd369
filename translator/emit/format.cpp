#include "emit/format.h"

#include <clang/Format/Format.h>

namespace avx2cuda::emit {
namespace {

// The search for line breaks grows much faster than a statement's length.
constexpr std::size_t kLongestFormattedLine = 1200;

clang::format::FormatStyle make_style() {
  using Style = clang::format::FormatStyle;
  Style style = clang::format::getGoogleStyle(Style::LK_Cpp);
  style.ColumnLimit = 100;
  style.DerivePointerAlignment = false;
  style.PointerAlignment = Style::PAS_Left;
  style.Standard = Style::LS_Cpp17;
  style.ReflowComments = false;
  style.BreakStringLiterals = false;
  style.FixNamespaceComments = false;
  style.RawStringFormats.clear();
  return style;
}

std::vector<clang::tooling::Range> ranges_without_long_lines(const std::string& text) {
  std::vector<clang::tooling::Range> ranges;
  std::size_t start = 0;
  for (std::size_t line = 0; line < text.size();) {
    const std::size_t end = std::min(text.find('\n', line), text.size());
    if (end - line > kLongestFormattedLine) {
      if (line > start + 2) ranges.emplace_back(start, line - start - 2);
      start = end + 2;
    }
    line = end + 1;
  }
  if (start < text.size()) ranges.emplace_back(start, text.size() - start);
  return ranges;
}

}  // namespace

std::string format_source(const std::string& text) {
  static const clang::format::FormatStyle kStyle = make_style();
  // clang::tooling::applyAllReplacements would set up a whole source manager.
  std::string formatted;
  std::size_t copied = 0;
  for (const auto& edit : clang::format::reformat(kStyle, text, ranges_without_long_lines(text))) {
    formatted.append(text, copied, edit.getOffset() - copied);
    formatted += edit.getReplacementText();
    copied = edit.getOffset() + edit.getLength();
  }
  return formatted.append(text, copied);
}

}  // namespace avx2cuda::emit
