#include "driver/help.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Format.h>

#include <map>

namespace avx2cuda::driver {
namespace {

constexpr CommandHelp kCommands[] = {
    {Command::Scan, "scan", "SRC...",
     "Say for each function whether it can be ported, and how it would run",
     "  avx2cuda scan kernel.c\n"
     "  avx2cuda scan -p build --format json\n"},
    {Command::Translate, "translate", "SRC... -o DIR",
     "Write STEM.cu, STEM_cuda.h and STEM_cuda.cuh",
     "  avx2cuda translate blur.cpp -o gen --function 'blur<3>' -- -Iinclude -std=c++20\n"},
    {Command::Build, "build", "SRC... -o libNAME.so",
     "Translate and compile; the headers go beside the library",
     "  avx2cuda build gain.c -o out/libgain.so\n"
     "  avx2cuda build gain.c -o out/libgain.so --backend emulator --suffix ''\n"},
    {Command::Verify, "verify", "SRC",
     "Run the original and the port on generated inputs, and compare them",
     "  avx2cuda verify gain.c --arg n=1000 --arg in=-1..1\n"},
    {Command::Tune, "tune", "SRC", "Time widths and tile shapes on the GPU, and keep the best",
     "  avx2cuda tune gain.c --arg n=16777216 --tuning gain.tuning\n"},
};

void print_options() {
  constexpr unsigned kColumn = 32;
  std::map<llvm::StringRef, const llvm::cl::Option*> sorted;
  for (const auto& [name, option] : llvm::cl::getRegisteredOptions()) sorted[name] = option;
  llvm::outs() << "\nOptions:\n";
  for (const auto& [name, option] : sorted) {
    if (option->getOptionHiddenFlag() != llvm::cl::NotHidden) continue;
    const std::string usage =
        (name.size() == 1 ? "  -" : "  --") + name.str() + " " + option->ValueStr.str();
    llvm::StringRef left = usage;
    for (const llvm::StringRef line : llvm::split(option->HelpStr, '\n')) {
      llvm::outs() << llvm::left_justify(std::exchange(left, ""), kColumn) << line << "\n";
    }
  }
  llvm::outs() << llvm::left_justify("  -- FLAGS...", kColumn) << "Compiler flags for SRC\n";
}

}  // namespace

llvm::ArrayRef<CommandHelp> all_commands() { return kCommands; }

void print_help(const CommandHelp* command) {
  llvm::raw_ostream& out = llvm::outs();
  if (command != nullptr) {
    out << "Usage: avx2cuda " << command->name << " " << command->operands
        << " [OPTIONS] [-- FLAGS...]\n\n"
        << command->summary << ".\n";
  } else {
    out << "Usage: avx2cuda COMMAND SRC... [OPTIONS] [-- FLAGS...]\n\n"
           "Translates C and C++ with SSE and AVX intrinsics to CUDA.\n\nCommands:\n";
    for (const CommandHelp& each : kCommands) {
      out << "  " << llvm::left_justify(each.name, 11) << each.summary << "\n";
    }
  }
  print_options();
  out << "\nExamples:\n";
  for (const CommandHelp& each : kCommands) {
    if (command == nullptr || command == &each) out << each.examples;
  }
  out << "\nExit status: 0 if all was done, 1 if a function could not be ported or results "
         "differ,\n2 for a usage error or input that cannot be read or parsed.\n";
}

}  // namespace avx2cuda::driver
