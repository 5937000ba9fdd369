#include "emit/entry_points.h"

#include <llvm/ADT/StringExtras.h>

#include "emit/checked_call.h"
#include "emit/entry_names.h"
#include "emit/imports.h"

namespace avx2cuda::emit {
namespace {

using Kind = ir::Passing::Kind;

// The type that is passed as the user's record is. See <avx2cuda/port/abi.h>.
std::string stand_in(const ir::Passing& passing) {
  const std::string alignment = std::to_string(passing.alignment);
  if (passing.kind != Kind::Registers) {
    return std::string("::avx2cuda::abi::") +
           (passing.kind == Kind::Stack ? "OnStack<" : "ByAddress<") +
           std::to_string(passing.size) + ", " + alignment + ">";
  }
  std::string text = "::avx2cuda::abi::InRegisters<" + alignment;
  for (const ir::Passing::Eightbyte word : passing.eightbytes) {
    text += word == ir::Passing::Eightbyte::Float ? ", double" : ", ::std::uint64_t";
  }
  return text + ">";
}

std::string converted(const std::string& value, const std::string& type, std::uint64_t to_offset,
                      std::uint64_t from_offset) {
  const std::string offsets = to_offset + from_offset == 0 ? ""
                                                           : ", " + std::to_string(to_offset) +
                                                                 ", " + std::to_string(from_offset);
  return "::avx2cuda::abi::convert<" + type + offsets + ">(" + value + ")";
}

std::string modes_on_return(const choose::Schedule& schedule) {
  const auto change = schedule.mode_change.value_or(detail::mxcsr::ModeChange{});
  const unsigned numbers[] = {change.cleared, change.set, change.x87_cleared, change.x87_set};
  if (llvm::count(numbers, 0) == std::ssize(numbers) && !change.follows_x87) return "";
  std::string text = "const ::avx2cuda::detail::ModesOnReturn avx2cuda_modes{{";
  for (const unsigned number : numbers) text += "0x" + llvm::utohexstr(number, true) + ", ";
  return text + (change.follows_x87 ? "true" : "false") + "}};\n";
}

std::string local_name(const std::string& port, const HostFunction& host) {
  if (host.kind == EntryKind::Async) return port + "_entry_async";
  return port + (host.is_in_header ? "_entry" : "_entry_original");
}

std::string entry_point(const Context& context, const outline::Port& ported,
                        const std::string& port, const HostFunction& host) {
  const auto type_name = [&](const ir::Type& type) {
    return context.qualified_types.name(type, Form::Memory);
  };
  const ir::Function& function = *ported.entry->function;
  const ir::Signature& signature = ported.entry->signature;
  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  const auto add = [&](const std::string& type) {
    arguments.push_back(host.parameter_names[parameters.size()]);
    parameters.push_back(type + " " + arguments.back());
  };
  for (std::size_t i = 0; i < signature.parameters.size(); ++i) {
    const ir::Passing& passing = signature.parameters[i].passing;
    const std::string type = type_name(*function.parameters[i]->type);
    add(passing.kind == Kind::Scalar ? type : stand_in(passing));
    if (passing.kind != Kind::Scalar) {
      arguments.back() = converted(arguments.back(), type, passing.first_offset, 0);
    }
  }

  llvm::append_range(arguments, import_arguments(context, *ported.entry));

  const bool has_result = !function.result->is(ir::TypeKind::Void);
  std::string result = has_result ? type_name(*function.result) : "void";
  const auto run = [&](const std::string& verb) {
    return "::avx2cuda::" + verb + "<" + port + ">({" + join(arguments) + "}";
  };
  std::string value;
  std::string declarations;
  if (host.kind == EntryKind::Call) {
    const ir::Passing& passing = signature.result.passing;
    const std::string own_type = result;
    if (passing.kind != Kind::Scalar) result = stand_in(passing);
    value = run("call") + ")";
    if (const std::string& symbol = ported.entry->checked_original; !symbol.empty()) {
      const std::string name = local_name(port, host) + "_checked";
      const std::string hidden = R"(__attribute__((visibility("hidden"))) )";
      declarations = hidden + result + " " + name + "(" + join(parameters) + ") __asm__(\"" +
                     symbol + "\");\n" + hidden + "void " + name +
                     "_prepare(const void* const*) __asm__(\"" + symbol + "_prepare\");\n";
      std::string original = name + "(" +
                             join({host.parameter_names.begin(),
                                   host.parameter_names.begin() + std::ssize(parameters)}) +
                             ")";
      if (passing.kind != Kind::Scalar)
        original = converted(original, own_type, passing.first_offset, 0);
      value = checked_call(*ported.entry, arguments, name + "_prepare", original, value);
    }
    if (passing.kind != Kind::Scalar) value = converted(value, result, 0, passing.first_offset);
  } else if (host.kind == EntryKind::Async) {
    value = run("enqueue");
    if (has_result) add(result + "*");
    value += ", " + (has_result ? arguments.back() : "nullptr");
    add("::avx2cuda_stream");
    value += ", " + arguments.back() + ")";
    result = "::avx2cuda_status";
  } else {
    if (has_result) add(result + "*");
    add("::std::size_t");
    value = run("call") + ")";
    result = "void";
  }
  const std::string prototype =
      result + " " + local_name(port, host) + "(" + join(parameters) + ")";
  return declarations + "AVX2CUDA_API " + prototype + " __asm__(\"" + host.symbol + "\");\n" +
         prototype + " {\n" +
         import_checks(*ported.entry, host.kind == EntryKind::Async ? "AVX2CUDA_ERROR_RUNTIME"
                                      : result == "void"            ? ""
                                                                    : "{}") +
         modes_on_return(ported.schedule) + (result == "void" ? "" : "return ") + value +
         ";\n}\n\n";
}

}  // namespace

std::string print_entry_points(const Context& context, const outline::Port& port,
                               const std::string& name, const std::string& suffix) {
  if (!port.entry->filler_symbol.empty()) return print_filler(context, *port.entry, name);
  std::string text;
  for (const HostFunction& host : host_functions(*port.entry, suffix)) {
    if ((host.kind == EntryKind::Batch) == port.is_batch)
      text += entry_point(context, port, name, host);
  }
  return text;
}

}  // namespace avx2cuda::emit
