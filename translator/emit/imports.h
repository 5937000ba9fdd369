// The host code through which entry points give a port the addresses that it imports.
#pragma once

#include "emit/context.h"

namespace avx2cuda::emit {

// For all entries of the module. Empty if none has an import.
std::string declare_imports(const Context& context);
std::vector<std::string> import_arguments(const Context& context, const ir::Entry& entry);
// Statements that return `failure` unless the port can run.
std::string import_checks(const ir::Entry& entry, const std::string& failure);
std::string print_filler(const Context& context, const ir::Entry& entry, const std::string& port);

}  // namespace avx2cuda::emit
