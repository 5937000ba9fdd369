#include "intrinsics/sources.h"

#include <algorithm>
#include <sstream>
#include <tuple>

namespace avx2cuda::differential {
namespace {

constexpr std::size_t kCasesInChunk = 48;
constexpr const char* kParameters =
    "(int form, const unsigned char* call, unsigned char* memory, unsigned char* result)";

std::string joined(const std::vector<std::string>& parts) {
  std::string text;
  for (const std::string& part : parts) text += (text.empty() ? "" : ", ") + part;
  return text;
}

std::string x86_statement(const Form& form) {
  const Row& row = *form.row;
  std::vector<std::string> arguments;
  for (unsigned i = 0; i < row.parameters.size(); ++i) {
    const ir::IntrinsicType& type = row.parameters[i];
    if (type.kind == Kind::Immediate) {
      arguments.push_back(std::to_string(form.immediate));
      continue;
    }
    const std::string place = "*)(call + " + std::to_string(offset_of(row, i)) + ")";
    arguments.push_back(type.kind == Kind::Pointer
                            ? "(" + type.spelling + ")(memory + *(const long long" + place + ")"
                            : "*(const " + type.spelling + place);
  }
  const std::string call = std::string(row.name) + "(" + joined(arguments) + ")";
  return row.result.kind == Kind::Void ? call : "*(" + row.result.spelling + "*)result = " + call;
}

std::string runtime_type(const ir::IntrinsicType& type) {
  return type.kind == Kind::Vector ? type.spelling.substr(2) + "<G>" : type.spelling;
}

std::string runtime_literal(const ir::IntrinsicType& type, const std::uint8_t* bytes) {
  if (type.kind != Kind::Vector) {
    return "detail::from_bits<" + type.spelling + ">(" +
           std::to_string(read_bits(bytes, type.bytes)) + "ULL)";
  }
  std::vector<std::string> words;
  for (unsigned at = 0; at < type.bytes; at += 4)
    words.push_back(std::to_string(read_bits(bytes + at, 4)) + "U");
  return "literal<" + runtime_type(type) + ">(" + joined(words) + ")";
}

std::string runtime_operand(const Row& row, unsigned parameter, const Variant& variant) {
  const ir::IntrinsicType& type = row.parameters[parameter];
  const unsigned offset = offset_of(row, parameter);
  if ((variant.constant_parameters >> parameter & 1) != 0) {
    return runtime_literal(type, variant.constants.bytes + offset);
  }
  if (type.kind == Kind::Pointer) return "lane.pointer(" + std::to_string(offset) + ")";
  if (type.kind == Kind::Vector) {
    return "lane.vector<" + runtime_type(type) + ">(" + std::to_string(offset / kVectorBytes) + ")";
  }
  return "lane.scalar<" + type.spelling + ">(" + std::to_string(offset) + ")";
}

// Cases with one key can share a chunk.
auto chunk_key(const Case& one) {
  return std::tuple(one.variant->lanes, one.variant->math, one.variant->alignment,
                    !one.form->row->accesses.empty());
}

std::string chunk_source(const std::string& name, std::span<const Case> cases) {
  const auto [lanes, math, alignment, uses_memory] = chunk_key(cases.front());
  std::ostringstream text;
  text << "struct " << name << " {\n"
       << "  using G = Group<" << lanes
       << ", Math::" << (math == Math::Strict ? "Strict" : "Precise") << ", " << alignment << ">;\n"
       << "  static constexpr bool kUsesMemory = " << std::boolalpha << uses_memory << ";\n"
       << "  static AVX2CUDA_DEVICE void run(int variant, Lane<G>& lane) {\n"
       << "    switch (variant) {\n";
  std::vector<std::string> ids;
  for (const auto& [form, variant] : cases) {
    const ir::IntrinsicType& result = form->row->result;
    const std::string give =
        result.kind == Kind::Void ? "(" : "lane.give<" + runtime_type(result) + ">(";
    text << "      case " << variant->id << ": " << give << runtime_call(*form, *variant)
         << "); break;\n";
    ids.push_back(std::to_string(variant->id));
  }
  text << "    }\n  }\n};\n"
       << "[[maybe_unused]] const bool kHas" << name << " = register_variants(launch<" << name
       << ">, {" << joined(ids) << "});\n\n";
  return text.str();
}

}  // namespace

std::string x86_functions(const std::string& prefix, const std::vector<const Form*>& forms) {
  std::ostringstream text;
  for (std::size_t i = 0; i < forms.size(); ++i) {
    if (i % kFormsInFunction == 0) {
      text << "\nvoid " << prefix << "_" << i / kFormsInFunction << kParameters << " {\n"
           << "  (void)memory;\n  switch (form) {\n";
    }
    text << "    case " << forms[i]->id << ": " << x86_statement(*forms[i]) << "; break;\n";
    if ((i + 1) % kFormsInFunction == 0 || i + 1 == forms.size()) text << "  }\n}\n";
  }
  return text.str();
}

std::string x86_dispatcher(const std::string& prefix, const std::string& wrapper,
                           const std::vector<const Form*>& forms) {
  std::ostringstream text;
  text << "\nvoid " << prefix << kParameters << " {\n";
  for (std::size_t i = 0; i < forms.size(); i += kFormsInFunction) {
    const Form* last = forms[std::min(i + kFormsInFunction, forms.size()) - 1];
    text << (i == 0 ? "  if" : "  else if") << " (form <= " << last->id << ") " << wrapper << "("
         << prefix << "_" << i / kFormsInFunction << ")(form, call, memory, result);\n";
  }
  text << "}\n";
  return text.str();
}

std::string runtime_call(const Form& form, const Variant& variant) {
  const Row& row = *form.row;
  std::vector<std::string> template_arguments;
  std::vector<std::string> arguments;
  if (row.takes_group() && row.isa != kExtension) template_arguments.emplace_back("G");
  for (unsigned i = 0; i < row.parameters.size(); ++i) {
    if (row.parameters[i].kind == Kind::Immediate) {
      template_arguments.push_back(std::to_string(form.immediate));
    } else {
      arguments.push_back(runtime_operand(row, i, variant));
    }
  }
  const std::string brackets =
      template_arguments.empty() ? "" : "<" + joined(template_arguments) + ">";
  return std::string(row.runtime_name) + brackets + "(" + joined(arguments) + ")";
}

std::vector<std::string> runtime_shards(std::vector<Case> cases, std::size_t shards) {
  std::ranges::stable_sort(cases, {}, chunk_key);
  std::vector<std::string> texts(
      shards,
      "#include \"intrinsics/device.h\"\n\nnamespace avx2cuda::differential {\nnamespace {\n\n");
  std::size_t chunks = 0;
  for (std::size_t first = 0, end = 0; first < cases.size(); first = end, ++chunks) {
    while (end < cases.size() && end - first < kCasesInChunk &&
           chunk_key(cases[end]) == chunk_key(cases[first]))
      ++end;
    texts[chunks % shards] += chunk_source("Chunk" + std::to_string(chunks),
                                           std::span(cases).subspan(first, end - first));
  }
  for (std::string& text : texts)
    text += "}  // namespace\n}  // namespace avx2cuda::differential\n";
  return texts;
}

std::vector<const Form*> translated_forms() {
  std::vector<const Form*> chosen;
  const std::vector<Form>& forms = all_forms();
  for (std::size_t i = 0; forms[i].row->isa != kExtension; ++i) {
    if (forms[i].is_typical || forms[i + 1].row != forms[i].row) chosen.push_back(&forms[i]);
  }
  return chosen;
}

}  // namespace avx2cuda::differential
