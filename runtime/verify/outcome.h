// What the program found out about one function, and how it says so.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "verify/number.h"

namespace avx2cuda::detail::verify {

struct Settings {
  enum class Timing { Full, Device, None };

  bool json = false;
  Timing timing = Timing::Full;
  Bits seed = 1;
  std::int64_t size = 0;  // of each dimension, when timing; 0 lets the program choose
  std::string tuning_path{};
};

struct Mismatch {
  std::string argument;
  std::int64_t index = 0;
  std::string element;  // such as `out[3].re`
  NumberType type;
  Bits original = 0;
  Bits port = 0;
  std::size_t count = 0;  // of values that differ
};

// How far apart the numbers were that a tolerance let pass, in units in the last place.
struct Tolerated {
  Bits median = 0;
  Bits largest = 0;
};

// How far the user's own build is from the source as written, where a compiler is free to be.
struct Freedom {
  std::vector<std::string> causes;
  std::size_t values = 0;          // that differ
  std::optional<Tolerated> units;  // between those that are finite on both sides
};

// Medians in microseconds of whole calls, with the wait for the GPU. 0 if not measured.
struct Timing {
  std::string sizes;  // `n=1024`
  std::int64_t bytes_read = 0;
  std::int64_t bytes_written = 0;
  double cpu = 0;
  double device = 0;
  double with_transfers = 0;
  double copy = 0;             // of as many bytes, on the device
  std::vector<double> widths;  // of each variant, on device memory
};

struct Outcome {
  Verdict verdict = Verdict::Passed;
  std::string message;
  std::string call;  // the inputs that the message is about
  std::optional<Mismatch> mismatch;
  int cases = 0;
  bool nans_differ = false;
  std::optional<Tolerated> tolerated;
  int user_cases = 0;  // of those, the ones that were compared with the user's build as well
  std::optional<Freedom> freedom;
  std::vector<std::string> notes;
  std::vector<Timing> timings;  // by size
};

Outcome failure(std::string message, std::string call);
// `units` are not empty.
Tolerated spread_of(std::vector<Bits> units);

// The smallest size from which on the port always beats the CPU, or null.
const Timing* break_even(const std::vector<Timing>& timings, double Timing::* port);

const char* verdict_name(Verdict verdict);
// The names of a function's operations that get a numeric tolerance.
std::vector<std::string> tolerance_causes(const Subject& subject);

std::string text_report(const Program& program, const Subject& subject, const Outcome& outcome);
std::string json_report(const Program& program, const Subject& subject, const Outcome& outcome);

}  // namespace avx2cuda::detail::verify
