// Takes one source file through the translator's stages.
#pragma once

#include "driver/units.h"

namespace avx2cuda::driver {

// Goes as far as `last`, and at least until the unit has its reports.
llvm::Expected<Unit> run_stages(const Source& source, const Options& options, Stage last,
                                frontend::Workspace& workspace, std::size_t file);

frontend::Request request_for(const Source& source, const Options& options);

}  // namespace avx2cuda::driver
