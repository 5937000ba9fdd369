#include <pmmintrin.h>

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
  --math-only    only strict against precise math, as math_bench always does
  --mxcsr        also time strict math under other rounding and flush modes
  --nans         also time strict math with a NaN in 1% of the float inputs
  --chart FILE   draw an SVG chart of the baselines, if they are timed
  --once         run each port and baseline once, untimed, for a profiler)";

enum class Held { EveryPort, MathModes, DefaultPorts };
#if defined(BENCH_MATH_ONLY)
constexpr Held kHeld = Held::MathModes;
#elif defined(BENCH_DEFAULT_ONLY)
constexpr Held kHeld = Held::DefaultPorts;
#else
constexpr Held kHeld = Held::EveryPort;
#endif

struct Options {
  std::vector<std::string> only;
  std::string chart;
  std::vector<bench::Condition> conditions;
  bool math_only = kHeld == Held::MathModes;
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
    } else if (option == "--math-only") {
      if (kHeld == Held::DefaultPorts) throw std::runtime_error("reuse_bench has no precise ports");
      options.math_only = true;
    } else if (option == "--mxcsr") {
      options.conditions.push_back({"FTZ and DAZ", _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON});
      options.conditions.push_back({"toward zero", _MM_ROUND_TOWARD_ZERO});
    } else if (option == "--nans") {
      options.conditions.push_back({.name = "1% NaNs", .has_nans = true});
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
  Cases cases;
  if constexpr (kHeld != Held::DefaultPorts) add_streaming_cases(cases, cublas);
  add_arithmetic_cases(cases, cublas);
  add_reuse_cases(cases, cublas);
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
    results.push_back(options.math_only ? workbench.measure_math_modes(test)
                                        : workbench.measure(test, !options.device_only));
    for (const Condition& condition : options.conditions) {
      workbench.measure_under(condition, results.back());
    }
  }
  std::printf("GPU: %s, %d MiB of L2 cache, CUDA %d.%d. CPU: %s.\n", gpu.name,
              gpu.l2CacheSize >> 20, CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10,
              cpu_name().c_str());
  if (!options.math_only) print_device_tables(results);
  print_math_table(results, options.conditions);
  if (!options.math_only && !options.device_only) print_host_table(results);
  print_targets(results, options.math_only);
  const bool correct = print_checks(results);
  if (!options.math_only && !options.chart.empty()) write_chart(results, gpu.name, options.chart);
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
