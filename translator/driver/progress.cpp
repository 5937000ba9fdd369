#include "driver/progress.h"

#include <llvm/Support/raw_ostream.h>

#include "driver/diagnostic_printer.h"

namespace avx2cuda::driver {

void Progress::begin_item(const std::string& name) {
  ++begun_;
  if (Clock::now() < next_report_) return;
  next_report_ = Clock::now() + std::chrono::seconds(1);
  llvm::errs() << "[" << begun_ << "/" << total_ << "] " << printable(name) << "\n";
}

}  // namespace avx2cuda::driver
