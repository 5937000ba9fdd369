// What the bodies of all kernels have: their members, and calls of their functions.
#pragma once

#include "emit/context.h"
#include "emit/term_printer.h"

namespace avx2cuda::emit {

// The members come in the order of these fields.
struct PrintedBody {
  std::string type{};
  bool takes_arguments = false;
  bool takes_frame = false;
  bool takes_result = false;
  analysis::TermList given{};
};

class BodyPrinter {
 public:
  BodyPrinter(const Context& context, const outline::Port& port, const outline::Kernel& kernel)
      : context_(context), port_(port), kernel_(kernel), terms_(*port.schedule.terms) {}

  std::string term(const analysis::Term* term) { return terms_.print(term); }
  // As a statement.
  std::string call(const outline::KernelFunction& callee);
  // The parameters for the nest's counters.
  [[nodiscard]] std::string counters() const;

  // These come after all the code has been printed.
  [[nodiscard]] std::string members() const;
  [[nodiscard]] PrintedBody finish(const std::string& type) const;

 private:
  Code bound(const ir::Type& type, const outline::Binding& binding);

  const Context& context_;
  const outline::Port& port_;
  const outline::Kernel& kernel_;
  KernelTerms terms_;
  PrintedBody printed_;
};

std::string group_type(const outline::Settings& layout, const std::string& math);
std::string device_function(const std::string& head, const std::string& body);

}  // namespace avx2cuda::emit
