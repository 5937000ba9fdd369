#include "driver/tuning.h"

#include <avx2cuda/detail/verify_subject.h>
#include <llvm/ADT/StringExtras.h>

#include "driver/diagnostic_printer.h"
#include "driver/files.h"

namespace avx2cuda::driver {
namespace {

bool parse_choice(llvm::StringRef text, reuse::Options& options) {
  if (text.consume_front("lanes "))
    return text == "auto" || (!text.getAsInteger(10, options.lanes) &&
                              llvm::is_contained({1U, 2U, 4U, 8U}, options.lanes));
  std::size_t kernel = 0;
  if (!text.consume_front("kernel ") || text.consumeInteger(10, kernel)) return false;
  const std::optional<reuse::Form> form = reuse::parse_form(text);
  if (form) options.forms.insert_or_assign(kernel, *form);
  return form.has_value();
}

}  // namespace

llvm::Expected<Tuning> read_tuning(const std::string& path) {
  llvm::Expected<std::string> content = read_file(path);
  if (!content) return content.takeError();
  llvm::StringRef text = *content;
  text.consume_front("\xef\xbb\xbf");
  const auto [heading, rest] = text.split('\n');
  if (heading.trim() != detail::verify::kTuningHeading) {
    return llvm::createStringError("'" + path +
                                   "' is no tuning file of this version: it must begin with '" +
                                   detail::verify::kTuningHeading + "'");
  }
  Tuning tuning;
  std::size_t number = 1;
  for (const llvm::StringRef whole : llvm::split(rest, '\n')) {
    ++number;
    const llvm::StringRef line = whole.trim();
    if (line.empty() || line.starts_with("#")) continue;
    const auto [key, choice] = line.rsplit("): ");
    if (parse_choice(choice, tuning.functions[key.str() + ")"])) continue;
    return llvm::createStringError(
        path + ":" + std::to_string(number) +
        ": expected 'FUNCTION(TYPES): lanes N' or 'FUNCTION(TYPES): kernel N FORM'");
  }
  return tuning;
}

std::string tuning_key(const outline::Port& port) {
  std::vector<std::string> types;
  for (const ir::SignatureValue& parameter : port.entry->signature.parameters)
    types.push_back(llvm::StringRef(parameter.type.declare("")).trim().str());
  return printable((port.is_batch ? "batch of " : "") + port.entry->source_name + "(" +
                   llvm::join(types, ", ") + ")");
}

}  // namespace avx2cuda::driver
