// Prints a run of steps as a function of its own: what they touch, and what they launch.
#pragma once

#include <span>

#include "emit/host_code.h"
#include "emit/kernel_printer.h"

namespace avx2cuda::emit {

class StepPrinter {
 public:
  StepPrinter(const outline::Port& port, std::span<const PrintedKernel> kernels, HostCode& code)
      : port_(port), kernels_(kernels), code_(code) {}

  // Adds the terms that printing the step itself needs.
  static void add_uses(const outline::Port& port, std::span<const PrintedKernel> kernels,
                       bool is_for_device, const choose::Step& step, analysis::TermList& uses);

  // These give a call of the function. The steps hold no loop but over slabs. That of an attempt
  // gives whether it has succeeded.
  std::string define(std::span<const choose::Step> steps);
  std::string define_attempt(const choose::Step& attempt);

  void print_whole();

 private:
  std::string define(const std::string& result, const std::string& wish,
                     std::span<const choose::Step> steps, const HostCode::Body& body);
  void print(std::span<const choose::Step> steps);
  void print(const analysis::Footprints& footprints);
  void print_slabs(const choose::Step& step);
  void print_parallel(const choose::Step& step, const std::string& inspector);
  void print_launches(const std::string& head, const std::vector<choose::Launch>& launches,
                      const std::string& tail);
  std::string operands_of(const choose::Launch& launch, const PrintedBody& body);
  void print_launch(const choose::Launch& launch, bool is_guarded);
  void print_unguarded(const analysis::Footprint& footprint);
  void print_access(const analysis::Footprint& access);
  void name_counts(const analysis::Footprints& footprints);
  void call(const std::string& name, const analysis::TermList& operands,
            const std::string& more = "");
  [[nodiscard]] std::string loop_head(unsigned depth) const;

  const outline::Port& port_;
  std::span<const PrintedKernel> kernels_;
  HostCode& code_;
};

}  // namespace avx2cuda::emit
