// A chosen function on its way into the program.
#pragma once

#include <avx2cuda/detail/verify_subject.h>

#include <memory>
#include <string>
#include <vector>

#include "driver/compilers.h"
#include "driver/units.h"
#include "emit/code.h"
#include "verify/facts.h"

namespace avx2cuda::verify {

using detail::verify::Verdict;
using driver::Words, driver::operator+;
using emit::string_literal;

// A parameter, in the record that holds a call's arguments and its result.
struct Slot {
  std::string name;
  const ir::Type* type = nullptr;
  std::uint64_t offset = 0;
  const ir::Variable* variable = nullptr;  // Null for a batch's own.
};

struct Frame {
  std::vector<Slot> parameters;
  std::vector<Slot> batch_parameters;  // `results`, if any, and `count`.
  std::uint64_t result_offset = 0;
  std::uint64_t size = 0;
};

struct Variant {
  unsigned lanes = 0;  // As asked for; 0 is auto.
  report::Report report;
  // If it tries another form for one kernel of the last port.
  int kernel = -1;
  std::string form{};
};

struct SourcePlace {
  int id = 0;
  bool has_vectors = false;
  std::string where;  // Empty if it is not worth a note.
};

// What becomes a detail::verify::UserBuild.
struct UserBuild {
  std::string compiler;
  std::string remark;
  std::string as_built;
  std::string literal;
  std::vector<std::string> freedoms;
};

struct Target {
  std::size_t number = 0;
  const driver::Unit* unit = nullptr;
  const ir::Entry* entry = nullptr;
  std::vector<Variant> variants;  // Empty if it cannot be run; then the next two say why.
  Verdict verdict = Verdict::Passed;
  std::string message;
  Frame frame;
  std::vector<const frontend::ParameterOption*> arguments;
  std::vector<SourcePlace> places;
  Facts facts;
  bool has_start_up = false;
  std::shared_ptr<const UserBuild> user_build;
  std::string user_problem;  // Why there is none.

  [[nodiscard]] bool runs() const { return !variants.empty(); }
  [[nodiscard]] bool has_batch() const { return runs() && entry->is_batched; }
  void give_up(Verdict why, const std::string& explanation);
  // A name that is unique in the program.
  [[nodiscard]] std::string symbol(const std::string& role) const;
  [[nodiscard]] std::string schedule_symbol(const Variant& variant, bool is_batch) const;
};

// For `tune`, each function is planned at every width, and with other forms.
std::vector<Target> make_targets(const std::vector<driver::Unit>& units,
                                 const driver::Options& options);

// The targets that run, in one list for each source file.
std::vector<std::vector<Target*>> running_by_unit(std::vector<Target>& targets);

// Whether `FUNCTION:` before an option's parameter, or its absence, lets it apply to the entry.
bool applies_to(const frontend::ParameterOption& option, const ir::Entry& entry);

}  // namespace avx2cuda::verify
