#include <llvm/Support/InitLLVM.h>
#include <llvm/Support/PrettyStackTrace.h>
#include <llvm/Support/thread.h>

#include "driver/commands.h"
#include "driver/diagnostic_printer.h"
#include "driver/scratch.h"
#include "verify/command.h"

namespace avx2cuda::driver {
namespace {

// Clang and our own passes recurse over expressions. Pages that are never used cost nothing.
constexpr unsigned kStackBytes = 512U << 20U;

llvm::Expected<ExitStatus> run_command(llvm::ArrayRef<const char*> command_line) {
  auto options = parse_options(command_line);
  if (!options) return options.takeError();
  switch (options->command) {
    case Command::None:
      return ExitStatus::Done;
    case Command::Scan:
      return run_scan(*options);
    case Command::Translate:
    case Command::Build:
      return run_translate(*options);
    case Command::Verify:
    case Command::Tune:
      break;
  }
  return verify::run(*options);
}

}  // namespace
}  // namespace avx2cuda::driver

int main(int argc, const char** argv) {
  namespace driver = avx2cuda::driver;
  driver::remove_scratch_when_interrupted();
  const llvm::InitLLVM crash_reports(argc, argv);
  llvm::setBugReportMsg(
      "avx2cuda crashed. Please report it, with the source file and this trace.\n");
  auto status = driver::ExitStatus::BadInput;
  llvm::thread(std::optional(driver::kStackBytes), [&] {
    llvm::Error error = driver::run_command({argv, argv + argc}).moveInto(status);
    driver::halt_if_interrupted();
    if (error) driver::print_error(std::move(error));
  }).join();
  return static_cast<int>(status);
}
