// Source files that have been through the stages.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "driver/options.h"
#include "driver/sources.h"
#include "emit/files.h"
#include "report/report.h"

namespace avx2cuda::driver {

struct Unit {
  Source source;
  std::string stem;
  frontend::Result lowered{};
  std::vector<report::Report> reports{};  // One for each entry of the program.
  emit::DeviceText text{};
  std::vector<Unit> others{};  // The files that its functions reach. They have no reports.

  [[nodiscard]] ir::Program& program() const { return *lowered.program; }
};

struct UnreadFile {
  std::string path;
  std::string problem;
};

// Fails if a file cannot be read or parsed, or if an option matches nothing in any file.
// With `unread`, such files are listed there instead, and only all of them failing is an error.
llvm::Expected<std::vector<Unit>> load_units(const Options& options, Stage last,
                                             std::vector<UnreadFile>* unread = nullptr);

// The absolute paths of the sources and of all that they include.
std::set<std::string> files_read(const std::vector<Unit>& units);

// Prints every diagnostic on standard error. True if there is something to port and no error.
bool report_diagnostics(const std::vector<Unit>& units);

}  // namespace avx2cuda::driver
