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
  // Gives the nest's counters their values in the `team`'s first iteration, and checks what the
  // dataflow assumes. `count` spells how many iterations a level has; null is one.
  std::string opening(const std::string& team,
                      const std::function<std::string(std::size_t)>& count);
  // Gives up unless the assumptions hold: those with the counter of laps, or the others.
  std::string checks(const std::function<std::string(std::size_t)>& count, bool of_lap);
  std::string load_global(const reuse::Node& load);
  // With `how` in place of the store, unless that is empty.
  std::string store(const reuse::Node& store, const std::string& how = "");
  // Declares what is supplied to it, and calls it.
  std::string piece(const reuse::Piece& piece, const std::string& exists,
                    const std::function<std::string(const reuse::Node&)>& supply);
};

// These give the members of the struct that are their form's own.
std::string print_tiles(BlocksPrinter& printer, const reuse::Tiles& tiles);
std::string print_rows(BlocksPrinter& printer, const reuse::Rows& rows);

}  // namespace avx2cuda::emit
