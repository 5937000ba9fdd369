// Prints a kernel's form for blocks: a body in the sense of <avx2cuda/reuse/>.
#pragma once

#include "emit/body_printer.h"
#include "reuse/plan.h"

namespace avx2cuda::emit {

// Appends its definition to `text`.
PrintedBody print_blocks(const Context& context, const outline::Port& port,
                         const outline::Kernel& kernel, std::string& text);

// What the printers of the forms have in common.
struct BlocksPrinter {
  const Context& context;
  const outline::Kernel& kernel;
  const reuse::Blocks& blocks;
  analysis::Terms& terms;
  BodyPrinter body;

  [[nodiscard]] std::string type_of(const reuse::Node& node) const {
    return context.qualified_types.name(*node.type, Form::Register);
  }
  [[nodiscard]] const std::string& name_of(const reuse::Node& node) const {
    return blocks.names.at(&node);
  }
};

// These give the members of the struct that are their form's own.
std::string print_tiles(BlocksPrinter& printer, const reuse::Tiles& tiles);

}  // namespace avx2cuda::emit
