#include <cstdio>
#include <fstream>
#include <stdexcept>
#include <string>
#include <string_view>

#include "cublas_baselines.h"
#include "measure.h"
#include "report.h"

namespace {

constexpr const char* kUsage = R"(usage: kernel_bench [OPTION...]
  --only TEXT    only the kernels whose name contains TEXT (repeatable)
  --device-only  leave out the CPU and the transfers
  --chart FILE   draw an SVG chart
  --once         run each port and baseline once, untimed, for a profiler)";

struct Options {
  std::vector<std::string> only;
  std::string chart;
  bool device_only = false;
  bool once = false;
};

Options parse_options(int argc, char** argv) {
  Options options;
  for (int i = 1; i < argc; ++i) {
    const std::string_view option = argv[i];
    if (option == "--only" && i + 1 < argc) {
      options.only.emplace_back(argv[++i]);
    } else if (option == "--chart" && i + 1 < argc) {
      options.chart = argv[++i];
    } else if (option == "--device-only") {
      options.device_only = true;
    } else if (option == "--once") {
      options.once = true;
    } else {
      throw std::runtime_error(kUsage);
    }
  }
  return options;
}

std::string cpu_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  }
  return "unknown";
}

int run(const Options& options) {
  using namespace bench;
  cudaDeviceProp gpu;
  if (const cudaError_t status = cudaGetDeviceProperties(&gpu, 0); status != cudaSuccess) {
    throw std::runtime_error(std::string("the benchmark needs a GPU: ") +
                             cudaGetErrorString(status));
  }
  Cublas cublas;
  std::vector<Case> cases = make_cases(cublas);
  std::erase_if(cases, [&](const Case& test) {
    const auto matches = [&](const std::string& text) {
      return test.name.find(text) != std::string::npos;
    };
    return !options.only.empty() && std::ranges::none_of(options.only, matches);
  });
  if (cases.empty()) throw std::runtime_error("no kernel's name matches --only");

  Workbench workbench;
  if (options.once) {
    for (const Case& test : cases) workbench.run_once(test);
    return 0;
  }

  std::vector<Result> results;
  for (const Case& test : cases) {
    std::fprintf(stderr, "measuring %s\n", test.name.c_str());
    results.push_back(workbench.measure(test, !options.device_only));
  }
  std::printf("GPU: %s, %d MiB of L2 cache, CUDA %d.%d. CPU: %s.\n", gpu.name,
              gpu.l2CacheSize >> 20, CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10,
              cpu_name().c_str());
  print_device_tables(results);
  if (!options.device_only) print_host_table(results);
  const bool correct = print_verdicts(results);
  if (!options.chart.empty()) write_chart(results, gpu.name, options.chart);
  return correct ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(parse_options(argc, argv));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
