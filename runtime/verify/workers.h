// Examines functions in child processes, so that no crash or hang ends the run.
#pragma once

#include <functional>
#include <string>

#include "verify/outcome.h"

namespace avx2cuda::detail::verify {

struct Report {
  Verdict verdict;
  std::string text;
};

struct Work {
  std::function<Outcome(const Subject&)> examine;  // in a child
  std::function<std::string(const Subject&, const Outcome&)> render;
  std::function<void(const Subject&, const Report&)> deliver;  // in the parent, in order
};

// The parent must not have used the GPU.
void run_workers(const Program& program, int workers, const Work& work);

// Runs the function in a child, and gives its exit status, or -1.
int run_apart(const std::function<int()>& function);

}  // namespace avx2cuda::detail::verify
