// What the user is told about each chosen function.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "outline/port.h"

namespace avx2cuda::report {

enum class Status : std::uint8_t { Parallel, Serial, DeviceOnly, Unsupported };

struct LoopReport {
  ir::Location location{};
  unsigned lanes = 1;
  std::string reason{};    // Why that width.
  std::string launches{};  // How often a call launches it.
  std::vector<std::string> fallback_causes{};
  std::vector<ir::Location> fused_with{};
  std::string form{};         // As a tuning file has it.
  std::string description{};  // Of its form for blocks, if it has one.
  std::string why_plain{};    // Empty unless the user may have hoped for one.
};

struct PointerReport {
  std::string name{};
  bool is_read = false;
  bool is_written = false;
  bool has_extent = true;  // Else plain host memory cannot be passed.
};

struct Report {
  const ir::Entry* entry = nullptr;
  Status status = Status::Unsupported;
  unsigned lanes = 1;  // Of the main loop, or of the one group.
  std::vector<LoopReport> loops{};
  std::vector<PointerReport> pointers{};
  std::vector<ir::Diagnostic> diagnostics{};  // The entry's own come first.
  bool reorders_float_sums = false;
  // That of one call, and then that of a batch. Empty where there is no host entry.
  std::vector<outline::Port> ports{};
};

// A libm call whose result may differ from glibc's.
struct InexactCall {
  std::string name;
  ir::Location location;
  std::optional<unsigned> ulps;  // Fast math has no bound for floats.
};

std::vector<InexactCall> inexact_calls(const ir::Entry& entry, floats::Math math);

struct Options {
  unsigned lanes = 0;
  bool require_parallel = false;
};

// The ports are configured, and in the order of their entries.
std::vector<Report> report_on(std::span<const ir::Entry> entries, std::vector<outline::Port> ports,
                              const Options& options);

}  // namespace avx2cuda::report
