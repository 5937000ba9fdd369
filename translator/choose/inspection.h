// Slices the computation of addresses out of code whose bounds, rows or indices are data.
#pragma once

#include "choose/path.h"

namespace avx2cuda::choose {

// Each takes the code's footprints as a run has recorded them, and gives an empty inspection if it
// needs none or can have none. The path leads up to the code.
Inspection inspect_statement(Pass& pass, const Path& path, const ir::Stmt& stmt,
                             const Footprints& footprints);
Inspection inspect_loop(Pass& pass, const Path& path, const ir::Stmt& loop,
                        const LoopSummary& summary);

bool is_through(const Footprint& access, const TermList& roots);
Footprints without_accesses_through(Footprints footprints, const TermList& roots);
Footprints marked_as_inspected(Footprints footprints, const TermList& roots);

}  // namespace avx2cuda::choose
