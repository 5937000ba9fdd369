#include "emit/imports.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Support/FormatVariadic.h>

#include "emit/assembly.h"
#include "emit/code.h"

namespace avx2cuda::emit {
namespace {

std::string import_name(const ir::Import& import) {
  return "avx2cuda_import_" + std::to_string(import.number);
}

std::string declare(const ir::Import& import) {
  const std::string name = import_name(import);
  if (import.kind == ir::Import::Kind::Static) {
    std::string bytes;
    for (const char byte : import.first_bytes)
      bytes += std::to_string(static_cast<unsigned char>(byte)) + ", ";
    return llvm::formatv(
        "// {0}\nalignas({1}) AVX2CUDA_IN_LIBRARY unsigned char {2}[{3}] __asm__(\"{4}\") = "
        "{{{5}};\n",
        import.stand_in->name, import.alignment, name, import.stand_in->type->element->size,
        import.storage, bytes);
  }
  const std::string symbol = string_literal(import.symbol);
  if (import.kind == ir::Import::Kind::HostCode) {
    return "#ifndef __CUDA_ARCH__\n" + assembly_statement(import.assembly, name) + "#endif\n" +
           "__attribute__((visibility(\"hidden\"))) void " + name + "_code() __asm__(" + symbol +
           ");\nstatic void* " + name + "() { return reinterpret_cast<void*>(&" + name +
           "_code); }\n";
  }
  const bool is_function = import.kind == ir::Import::Kind::Function;
  std::string text;
  if (import.is_external) {
    text = (is_function ? "void " + name + "_linked()" : "extern char " + name + "_linked[]") +
           " __asm__(" + symbol + ") __attribute__((weak));\n";
  }
  const std::string linked =
      import.is_external ? "reinterpret_cast<void*>(&" + name + "_linked)" : "nullptr";
  const std::string place = linked + ", " + (import.is_findable ? symbol : "nullptr") + ", " +
                            string_literal(import.file_name);
  std::string value = "variable_address(" + linked + ", " + symbol + ")";
  if (is_function) {
    value = llvm::formatv("function_address({0}, &::avx2cuda::program::stand_in<{1}>)", place,
                          import.number);
  } else if (import.kind == ir::Import::Kind::Table) {
    const std::vector<std::string> entries(import.table_entries,
                                           "&::avx2cuda::program::stand_in<0>");
    text += llvm::formatv("AVX2CUDA_IN_LIBRARY void (*{0}_spare[])() __asm__(\"{1}\") = {{{2}};\n",
                          name, import.storage, join(entries));
    value = "table_address(" + place + ", " + name + "_spare)";
  }
  return text + "static void* " + name +
         "() {\nstatic void* const address = ::avx2cuda::program::" + value +
         ";\nreturn address;\n}\n";
}

}  // namespace

std::string declare_imports(const Context& context) {
  llvm::SetVector<const ir::Import*> imports;
  std::set<std::string> fillers;
  for (const outline::Port& port : context.module.ports) {
    imports.insert(port.entry->imports.begin(), port.entry->imports.end());
    fillers.insert(port.entry->fillers.begin(), port.entry->fillers.end());
  }
  std::string text;
  for (const ir::Import* import : imports) text += declare(*import) + "\n";
  for (const std::string& filler : fillers)
    text += "AVX2CUDA_IN_LIBRARY bool " + filler + "() __asm__(\"" + filler + "\");\n\n";
  return text;
}

std::vector<std::string> import_arguments(const Context& context, const ir::Entry& entry) {
  std::vector<std::string> arguments;
  for (const ir::Import* import : entry.imports) {
    arguments.push_back(
        "reinterpret_cast<" + context.qualified_types.name(*import->stand_in->type, Form::Memory) +
        ">(" + import_name(*import) + (import->kind == ir::Import::Kind::Static ? ")" : "())"));
  }
  return arguments;
}

std::string import_checks(const ir::Entry& entry, const std::string& failure) {
  std::vector<std::string> tests;
  for (const ir::Import* import : entry.imports) {
    if (import->kind != ir::Import::Kind::Variable) continue;
    tests.push_back("::avx2cuda::program::has_variable(" + import_name(*import) + "(), " +
                    string_literal(entry.source_name) + ", " +
                    string_literal(import->stand_in->name) + ")");
  }
  for (const std::string& filler : entry.fillers) tests.push_back(filler + "()");
  return tests.empty() ? "" : "if (!(" + join(tests, " && ") + ")) return " + failure + ";\n";
}

std::string print_filler(const Context& context, const ir::Entry& entry, const std::string& port) {
  return "bool " + entry.filler_symbol +
         "() {\nstatic ::avx2cuda::program::Once once;\nreturn once.run([] { return "
         "::avx2cuda::call<" +
         port + ">({" + join(import_arguments(context, entry)) + "}); });\n}\n\n";
}

}  // namespace avx2cuda::emit
