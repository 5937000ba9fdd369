#include "emit/entry_names.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace avx2cuda::emit {
namespace {

std::string ending_of(EntryKind kind) {
  return kind == EntryKind::Call ? "" : kind == EntryKind::Async ? "_async" : "_batch";
}

std::string symbol_of(const ir::Signature& signature, EntryKind kind, const std::string& suffix) {
  const std::string name = signature.name + suffix + ending_of(kind);
  if (signature.has_c_linkage) return name;
  // Compilers disagree on the symbols of some templates, so the header forwards to one of ours.
  if (signature.is_template) {
    return "avx2cuda" + signature.original_symbol + suffix + ending_of(kind);
  }
  const ir::Mangling& mangling = signature.mangling;
  return mangling.prefix + std::to_string(name.size()) + name +
         (kind == EntryKind::Call    ? mangling.call_ending
          : kind == EntryKind::Async ? mangling.async_ending
                                     : mangling.batch_ending);
}

std::vector<std::string> parameter_names(const ir::Entry& entry, EntryKind kind) {
  const ir::Function& function = *entry.function;
  std::vector<std::string> names;
  const auto add = [&](std::string name) {
    while (std::ranges::find(names, name) != names.end()) name += "_";
    names.push_back(name);
  };
  for (const ir::Variable* parameter : llvm::drop_end(function.parameters, entry.imports.size()))
    add(parameter->name);
  if (kind == EntryKind::Call) return names;
  const bool is_async = kind == EntryKind::Async;
  if (!function.result->is(ir::TypeKind::Void)) add(is_async ? "result" : "results");
  add(is_async ? "stream" : "count");
  return names;
}

}  // namespace

std::vector<HostFunction> host_functions(const ir::Entry& entry, const std::string& suffix) {
  const ir::Signature& signature = entry.signature;
  std::vector<HostFunction> functions;
  for (const EntryKind kind : {EntryKind::Call, EntryKind::Async, EntryKind::Batch}) {
    if (kind == EntryKind::Batch && !entry.is_batched) continue;
    if (kind == EntryKind::Async && !entry.host_work.empty()) continue;
    functions.push_back({.kind = kind,
                         .name = signature.name + suffix + ending_of(kind),
                         .symbol = symbol_of(signature, kind, suffix),
                         .parameter_names = parameter_names(entry, kind)});
  }
  if (!suffix.empty() || signature.original_symbol.empty()) return functions;

  HostFunction& call = functions.front();
  call.replaces_original = true;
  // A second declaration that differs from the source's would conflict with it.
  call.is_in_header =
      signature.is_member || !(signature.is_template || signature.has_substitute_types ||
                               !signature.private_types.empty());
  HostFunction original = call;
  original.symbol = signature.original_symbol;
  original.is_in_header = false;
  if (!call.is_in_header) {
    call = original;
  } else if (original.symbol != call.symbol) {
    functions.push_back(original);
  }
  return functions;
}

}  // namespace avx2cuda::emit
