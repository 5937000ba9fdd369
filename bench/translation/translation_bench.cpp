// Times `avx2cuda translate` on a file of some 200 lines, made of the samples, and on ten copies.
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <iostream>
#include <sstream>

#include "support/workspace.h"

namespace {

using avx2cuda::test::Workspace;

constexpr const char* kSamples[] = {"inverse4x4/inverse", "dot/dot", "sine_grid/sine_grid",
                                    "stencil/stencil", "mandelbrot/mandelbrot"};
constexpr int kRuns = 5;
constexpr int kCopies = 10;
constexpr double kMostSeconds = 1.5;
constexpr double kMostMegabytes = 300;

std::string make_source(const Workspace& workspace, int copies) {
  std::string includes;
  std::string code;
  for (const std::string sample : kSamples) {
    includes += "#include \"" SAMPLES "/" + sample + ".h\"\n";
    std::istringstream lines(workspace.read(SAMPLES "/" + sample + ".cpp"));
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with("#include <")) includes += line + "\n";
      if (!line.starts_with("#include")) code += line + "\n";
    }
  }
  std::string source = includes;
  for (int i = 0; i < copies; ++i) {
    source += "namespace copy" + std::to_string(i) + " {\n" + code + "}\n";
  }
  return source;
}

struct Cost {
  double seconds = 0;    // The median of the runs.
  double megabytes = 0;  // The most that any run so far had resident.
};

rusage usage_of_runs() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return usage;
}

// Unlike elapsed time, this hardly depends on what else the machine is doing.
double processor_seconds() {
  const rusage usage = usage_of_runs();
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

Cost measure(int copies) {
  const Workspace workspace;
  const std::string source = make_source(workspace, copies);
  workspace.write("kernels.cpp", source);
  std::vector<double> times;
  const double used_before = processor_seconds();
  for (int run = 0; run < kRuns; ++run) {
    const auto start = std::chrono::steady_clock::now();
    const auto outcome = workspace.tool({"translate", "kernels.cpp", "-o", "out", "--reassociate"});
    times.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    if (outcome.status != 0) {
      throw std::runtime_error((std::ostringstream() << "translate failed: " << outcome).str());
    }
  }
  std::ranges::sort(times);
  const Cost cost{times[kRuns / 2], static_cast<double>(usage_of_runs().ru_maxrss) * 1024 / 1e6};
  std::printf("%5td lines: %5.2f s elapsed, %5.2f s of processor time, %4.0f MB\n",
              std::ranges::count(source, '\n'), cost.seconds,
              (processor_seconds() - used_before) / kRuns, cost.megabytes);
  return cost;
}

bool report(const char* target, bool is_met) {
  std::printf("%s: %s\n", target, is_met ? "met" : "MISSED");
  return is_met;
}

}  // namespace

int main() try {
  const Cost small = measure(1);
  const Cost large = measure(kCopies);
  const bool is_quick = report("under 1.5 s and 300 MB",
                               small.seconds < kMostSeconds && small.megabytes < kMostMegabytes);
  const bool scales = report(
      "ten times the lines in at most ten times that",
      large.seconds <= kCopies * small.seconds && large.megabytes <= kCopies * small.megabytes);
  return is_quick && scales ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 2;
}
