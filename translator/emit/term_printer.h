// Prints known terms: for the host in terms of `Index`, and for kernels on plain integers.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "analysis/terms/term.h"
#include "ir/names.h"

namespace avx2cuda::emit {

// What both kinds of code call the counter of the loop at this depth.
std::string counter_name(unsigned depth);

std::string integer_type_text(analysis::Element element);

// For the terms that all kinds of code write alike. `scope` holds the functions on integers.
std::string operation_text(const analysis::Term& term, const std::string& scope,
                           const std::function<std::string(const analysis::Term*)>& print);

// Writes the body of a port's `schedule`, and names the terms that are used more than once.
class HostCode {
 public:
  // `uses` lists a term once for each place where it will be printed.
  // `tables` are the roots that the runtime is to search for pointers.
  HostCode(const analysis::TermList& uses, analysis::TermList tables);

  // May first add declarations to the code.
  std::string print(const analysis::Term* term);
  // Declares a name for the term, which holds to the end of the current block.
  std::string declare(const analysis::Term* term, const std::string& wish, const std::string& value,
                      const std::string& qualifiers = "const ");
  std::string name(const std::string& wish) { return names_.take(wish); }

  void line(const std::string& text) { code_ += text + "\n"; }
  void block(const std::string& head, const std::function<void()>& body,
             const std::string& tail = "");
  [[nodiscard]] const std::string& code() const { return code_; }

 private:
  std::string spell(const analysis::Term* term);

  analysis::TermList tables_;
  std::map<const analysis::Term*, unsigned> uses_;
  std::map<const analysis::Term*, std::string> declared_;
  ir::NamePool names_;
  int pointers_peeked_ = 0;
  std::string code_;
};

// What does not change with a kernel's counters is computed once, by the host, and given to it.
class KernelTerms {
 public:
  explicit KernelTerms(analysis::Terms& terms) : terms_(terms) {}

  // An integer, or a `char*`.
  std::string print(const analysis::Term* term);
  [[nodiscard]] const analysis::TermList& given() const { return given_; }
  static std::string given_name(const analysis::Term* term, std::size_t number);

 private:
  analysis::Terms& terms_;
  analysis::TermList given_;
};

}  // namespace avx2cuda::emit
