#include <llvm/Support/InitLLVM.h>
#include <llvm/Support/PrettyStackTrace.h>

#include <csignal>

#include "driver/commands.h"
#include "driver/diagnostic_printer.h"
#include "driver/interruption.h"
#include "frontend/parse/large_stack.h"
#include "verify/checked.h"
#include "verify/command.h"

namespace avx2cuda::driver {
namespace {

constexpr std::size_t kStackMebibytes = 512;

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
      return run_translate(*options, verify::print_checked_originals);
    case Command::Verify:
    case Command::Tune:
      break;
  }
  return verify::run(*options);
}

llvm::Error finish_standard_output() {
  llvm::outs().flush();
  const std::error_code problem = llvm::outs().error();
  llvm::outs().clear_error();
  if (!problem) return llvm::Error::success();
  return llvm::createStringError("cannot write to standard output: " + problem.message());
}

}  // namespace
}  // namespace avx2cuda::driver

int main(int argc, const char** argv) {
  namespace driver = avx2cuda::driver;
  driver::clean_up_when_interrupted();
  // LLVM would take SIGQUIT for a crash, and then carry on.
  struct sigaction on_quit = {};
  sigaction(SIGQUIT, nullptr, &on_quit);
  const llvm::InitLLVM crash_reports(argc, argv);
  sigaction(SIGQUIT, &on_quit, nullptr);
  llvm::setBugReportMsg(
      "avx2cuda crashed. Please report it, with the source file and this trace.\n");
  // A write past `ulimit -f` then fails like any other. With SIG_IGN, compilers would inherit that.
  std::signal(SIGXFSZ, [](int) {});
  auto status = driver::ExitStatus::BadInput;
  const auto run = [&] {
    llvm::Error error = driver::run_command({argv, argv + argc}).moveInto(status);
    driver::halt_if_interrupted();
    return error;
  };
  if (llvm::Error error = avx2cuda::frontend::run_on_large_stack(run, driver::kStackMebibytes)) {
    driver::print_error(std::move(error));
  }
  if (llvm::Error error = driver::finish_standard_output()) {
    driver::print_error(std::move(error));
    status = driver::ExitStatus::BadInput;
  }
  llvm::errs().clear_error();
  return static_cast<int>(status);
}
