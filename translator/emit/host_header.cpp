#include "emit/host_header.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>

#include <filesystem>

#include "emit/entry_names.h"

namespace avx2cuda::emit {
namespace {

// `build` puts a copy of host.h beside the header.
constexpr const char* kHostInclude = R"(
#if __has_include("avx2cuda/host.h")
#include "avx2cuda/host.h"
#elif !defined(AVX2CUDA_API) && !defined(AVX2CUDA_TYPES_ONLY)
#define AVX2CUDA_TYPES_ONLY
typedef unsigned avx2cuda_status; /* 0 is success. */
typedef struct CUstream_st* avx2cuda_stream;
#endif
)";

// Nothing in a name may end a comment, or open another.
std::string comment(std::string text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool is_mark = i > 0 && llvm::is_contained({"*/", "/*", "??"}, text.substr(i - 1, 2));
    if (!llvm::isPrint(text[i]) || is_mark) text[i] = '_';
  }
  return "/* " + text + " */\n";
}

std::string include_directive(const ir::Include& include, const std::string& directory) {
  if (include.path.empty()) return "#include " + include.spelling + "\n";
  std::error_code ignored;
  std::string path = std::filesystem::relative(include.path, directory, ignored).string();
  if (path.empty()) path = include.path;
  const std::string found =
      path.find('"') == std::string::npos ? '"' + path + '"' : "<" + include.path + ">";
  const std::string spelling =
      !include.spelling.empty()
          ? include.spelling
          : '"' + std::filesystem::path(include.path).filename().string() + '"';
  if (found == spelling) return "#include " + found + "\n";
  // The second form serves once the header has been moved away from the sources.
  return "#if __has_include(" + found + ")\n#include " + found + "\n#else\n#include " + spelling +
         "\n#endif\n";
}

// One generated function, with its object by reference or by address.
class Prototype {
 public:
  Prototype(const ir::Signature& signature, const HostFunction& function, bool object_by_address)
      : signature_(signature), function_(function) {
    for (const ir::SignatureValue& parameter : signature.parameters) {
      types_.push_back(parameter.type);
    }
    if (object_by_address) types_.front() = signature.object_pointer;
    result_ = signature.result.type;
    if (function.kind == EntryKind::Call) return;
    if (!signature.result_pointer.before.empty()) types_.push_back(signature.result_pointer);
    const bool is_async = function.kind == EntryKind::Async;
    types_.push_back({is_async ? "avx2cuda_stream " : "size_t ", ""});
    result_ = {is_async ? "avx2cuda_status " : "void ", ""};
  }

  [[nodiscard]] std::string declare(const std::string& name, bool with_defaults = false) const {
    const bool is_call = function_.kind == EntryKind::Call;
    std::vector<std::string> parameters;
    for (std::size_t i = 0; i < types_.size(); ++i) {
      parameters.push_back(types_[i].declare(function_.parameter_names[i]));
      if (with_defaults && is_call && !function_.replaces_original &&
          !signature_.parameters[i].default_argument.empty()) {
        parameters.back() += " = " + signature_.parameters[i].default_argument;
      }
    }
    return result_.declare(name + "(" + (types_.empty() ? "void" : llvm::join(parameters, ", ")) +
                           ")" + (is_call && signature_.is_noexcept ? " noexcept" : ""));
  }

  [[nodiscard]] std::string forwarded_arguments() const {
    std::vector<std::string> arguments = function_.parameter_names;
    for (std::size_t i = 0; i < types_.size(); ++i) {
      if (llvm::StringRef(types_[i].before).contains("&&")) {
        arguments[i] = "static_cast<" + types_[i].declare("") + ">(" + arguments[i] + ")";
      }
    }
    return llvm::join(arguments, ", ");
  }

 private:
  const ir::Signature& signature_;
  const HostFunction& function_;
  std::vector<ir::SpelledType> types_;
  ir::SpelledType result_;
};

// Each instance is a template of its own that accepts only its own arguments. So instances need
// no common primary template, and may be spread over several headers.
std::string template_head(const ir::Signature& signature) {
  std::vector<std::string> parameters;
  std::vector<std::string> conditions;
  for (const auto& [index, argument] : llvm::enumerate(signature.template_arguments)) {
    const std::string name = "Argument" + std::to_string(index + 1) + "_";
    if (argument.text.empty()) {
      if (argument.can_be_omitted) continue;
      parameters.push_back((argument.is_type ? "class " : "auto ") + name);
      if (!argument.builtin_text.empty()) {
        conditions.push_back("(" + argument.builtin_value_type + ")" + name +
                             " == " + argument.builtin_text);
      }
      continue;
    }
    parameters.push_back((argument.is_type ? "class" : argument.value_type) + " " + name +
                         (argument.can_be_omitted ? " = " + argument.text : ""));
    conditions.push_back(argument.is_type
                             ? "std::is_same<" + name + ", " + argument.text + ">::value"
                             : name + " == " + argument.text);
  }
  for (const ir::PrivateType& type : signature.private_types) {
    parameters.push_back("class " + type.name);
  }
  if (!conditions.empty()) {
    parameters.push_back("typename std::enable_if<" + llvm::join(conditions, " && ") +
                         ", int>::type = 0");
  }
  return "template <" + (parameters.empty() ? "class = void" : llvm::join(parameters, ", ")) +
         ">\n";
}

std::string alias_of(const HostFunction& function) { return "avx2cuda_symbol_" + function.symbol; }

std::string alias_declaration(const HostFunction& function) {
  return "void " + alias_of(function) + "(void) __asm__(\"" + function.symbol + "\");\n";
}

std::string forwarding_template(const ir::Signature& signature, const HostFunction& function,
                                const Prototype& prototype) {
  std::string text = template_head(signature) + prototype.declare(function.name, true) + " {\n";
  for (const ir::PrivateType& type : signature.private_types) {
    if (type.size == 0) continue;
    text += "static_assert(sizeof(" + type.name + ") == " + std::to_string(type.size) +
            ", \"not the type that was translated\");\n";
  }
  return text + "void (*const avx2cuda_entry)() = " + alias_of(function) + ";\n" +
         "return reinterpret_cast<" + prototype.declare("(*)") + ">(avx2cuda_entry)(" +
         prototype.forwarded_arguments() + ");\n}\n";
}

// A macro names the types only where it is used, and there the caller has defined them.
std::string forwarding_macro(const HostFunction& function, const Prototype& prototype) {
  const std::string getter = "avx2cuda_address_of_" + function.symbol;
  return alias_declaration(function) + "static inline void (*" + getter +
         "(void))(void) { return " + alias_of(function) + "; }\n#define " + function.name + " ((" +
         prototype.declare("(*)") + ")" + getter + "())\n";
}

std::string declaration(const ir::Signature& signature, const HostFunction& function, bool is_c) {
  const Prototype prototype(signature, function, false);
  if (signature.is_template || !signature.private_types.empty()) {
    if (is_c) return forwarding_macro(function, prototype);
    std::string text = "extern \"C\" " + alias_declaration(function) +
                       forwarding_template(signature, function, prototype);
    if (!signature.has_object) return text;
    return text + forwarding_template(signature, function, Prototype(signature, function, true));
  }
  std::string text = (signature.has_c_linkage && !is_c ? "extern \"C\" " : "") +
                     prototype.declare(function.name, true) + ";\n";
  if (!signature.has_object) return text;
  return text + Prototype(signature, function, true).declare(function.name, true) + " __asm__(\"" +
         function.symbol + "\");\n";
}

std::string description(const report::Report& report) {
  std::string text = report.entry->source_name;
  if (report.ports.empty()) return comment(text + " is for device code only.");
  text += report.status == report::Status::Parallel ? " runs in parallel." : " runs on one group.";
  for (const report::PointerReport& pointer : report.pointers) {
    if (!pointer.has_extent) text += " `" + pointer.name + "` should be device-accessible.";
  }
  return comment(text);
}

std::string declarations(const report::Report& report, const std::string& suffix, bool is_c) {
  const ir::Signature& signature = report.entry->signature;
  if (report.ports.empty()) return description(report);
  std::string text;
  for (const HostFunction& function : host_functions(*report.entry, suffix)) {
    if (function.is_in_header) text += declaration(signature, function, is_c);
  }
  if (text.empty()) return description(report);
  text = description(report) + text;
  for (const ir::Namespace& space : llvm::reverse(signature.namespaces)) {
    text = (space.is_inline ? "inline namespace " : "namespace ") + space.name + " {\n" + text +
           "}  // namespace " + space.name + "\n";
  }
  return text;
}

std::string prerequisites(std::span<const report::Report> reports, const std::string& directory) {
  std::set<std::string> system_headers = {"<stddef.h>"};
  using Lines = llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>>;
  Lines user_headers;
  Lines forward_declarations;
  for (const report::Report& report : reports) {
    if (report.ports.empty()) continue;
    const ir::Signature& signature = report.entry->signature;
    if (signature.is_template) system_headers.insert("<type_traits>");
    for (const ir::Include& include : signature.includes) {
      // The user's header may count on <stdint.h> having come before it.
      system_headers.insert(include.path.empty() ? include.spelling : "<stdint.h>");
      if (!include.path.empty()) user_headers.insert(include_directive(include, directory));
    }
    for (const std::string& line : signature.forward_declarations) {
      forward_declarations.insert(line + "\n");
    }
  }
  std::string text;
  for (const std::string& header : system_headers) text += "#include " + header + "\n";
  return text + kHostInclude + llvm::join(user_headers, "") + "\n" +
         llvm::join(forward_declarations, "") + "\n";
}

}  // namespace

std::string banner(const ir::Program& program) {
  return comment("Generated by avx2cuda from " +
                 std::filesystem::path(program.source_path).filename().string() + ". Do not edit.");
}

std::string print_host_header(const ir::Program& program, std::span<const report::Report> reports,
                              const std::string& suffix, const std::string& directory) {
  std::string text = banner(program) + "#pragma once\n\n" + prerequisites(reports, directory);
  if (program.is_c) text += "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n";
  for (const report::Report& report : reports)
    text += declarations(report, suffix, program.is_c) + "\n";
  if (program.is_c) text += "#ifdef __cplusplus\n}\n#endif\n";
  return text;
}

}  // namespace avx2cuda::emit
