// Entries that allocate, throw or call host code.
#pragma once

#include "frontend/lower/linker.h"

namespace avx2cuda::frontend {

// Says in the entry what its function needs the host for.
void describe_host_work(const ir::Function& function, ir::Entry& entry);

// Whether it may change which memory an object that it is given owns.
bool may_move_ownership(const ir::Function& function);

// The function with a flag of its own for exceptions, in place of that import.
ir::ImportPasser::Passed with_own_flag(ir::Program& program, ir::ImportPasser::Passed passed);

}  // namespace avx2cuda::frontend
