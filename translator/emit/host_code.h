// Writes a port's host code, with its terms under the source's names.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "analysis/terms/term.h"
#include "emit/code.h"
#include "ir/names.h"

namespace avx2cuda::emit {

class HostCode {
 public:
  using Body = std::function<void()>;

  // `uses` lists a term once for each place where it will be printed. `tables` are the roots that
  // the runtime is to search for pointers. Code for the device is a template over its schedule.
  HostCode(const analysis::Terms& terms, const analysis::TermList& uses, analysis::TermList tables,
           bool is_for_device);

  // An Integer, an Index if it holds a counter, or a pointer. This may first add declarations.
  Code print(const analysis::Term* term);
  // The same with no declaration, for a small term whose peeks have been printed.
  Code print_in_place(const analysis::Term* term);
  // Declares a name for the term, which holds to the end of the current block.
  std::string declare(const analysis::Term* term, const std::string& wish, const std::string& value,
                      bool is_const = true);
  // Gives a term that is not short a name.
  void name_if_long(const analysis::Term* term, const std::string& wish);
  // Reads a peek again, into the variable that has been declared for it.
  void assign_peek(const analysis::Term* peek);
  std::string name(const std::string& wish) { return names_.take(wish, member_names_); }
  std::string member_name(const std::string& wish) { return member_names_.take(wish, names_); }
  // `call.peek<T>`, with what a template needs.
  [[nodiscard]] std::string member_template(const std::string& object,
                                            const std::string& member) const;

  [[nodiscard]] bool is_for_device() const { return is_for_device_; }

  void line(const std::string& text) { code_ += text + "\n"; }
  void block(const std::string& head, const Body& body, const std::string& tail = "");
  // Defines a function of the schedule and of what the terms need, and gives a call of it.
  std::string function(const std::string& result, const std::string& wish,
                       const analysis::TermList& terms, const Body& body);
  // Gives the lines that the body writes, which go nowhere else.
  std::string apart(const Body& body);
  void define(const std::string& text) { definitions_ += text + "\n"; }
  // All definitions, and then the function that has the lines so far.
  [[nodiscard]] std::string finish(const std::string& comment) const;

 private:
  [[nodiscard]] std::string head(const std::string& result, const std::string& name,
                                 const std::string& parameters) const;
  [[nodiscard]] bool has_name(const analysis::Term* term) const;
  void add_named(const analysis::Term* term, analysis::TermList& named,
                 std::map<const analysis::Term*, bool>& seen) const;
  std::string read(const analysis::Term* peek);
  void note_table(const analysis::Term* root, const std::string& name);
  Code spell(const analysis::Term* term);
  Code spell_sum(const analysis::Term& sum);
  Code spell_negation(const analysis::Term* flag);
  std::string spell_on_floats(const analysis::Term& term);

  const analysis::Terms& terms_;
  analysis::TermList tables_;
  bool is_for_device_;
  bool may_declare_ = true;
  std::map<const analysis::Term*, unsigned> uses_;
  std::map<const analysis::Term*, std::string> declared_;
  ir::NamePool names_;
  ir::NamePool member_names_;
  int pointers_peeked_ = 0;
  std::string code_;
  std::string definitions_;
};

}  // namespace avx2cuda::emit
