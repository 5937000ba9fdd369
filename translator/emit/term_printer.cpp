#include "emit/term_printer.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "analysis/terms/effects.h"
#include "dataflow/dataflow.h"

namespace avx2cuda::emit {
namespace {

using analysis::Term;
using analysis::TermKind;
using PrintTerm = std::function<std::string(const Term*)>;

// In parentheses, unless it is a name, a number or a call.
std::string as_factor(const std::string& text) {
  int depth = 0;
  for (const char character : text) {
    depth += (character == '(' ? 1 : 0) - (character == ')' ? 1 : 0);
    if (depth == 0 && (character == ' ' || character == '-')) return "(" + text + ")";
  }
  return text;
}

std::string sum_text(const Term& sum, const PrintTerm& print) {
  std::string text;
  const auto add = [&](std::int64_t factor, const std::string& part) {
    const bool subtracts = factor < 0 && factor != INT64_MIN;
    const std::string size = integer_text(subtracts ? -factor : factor);
    text += text.empty() ? (subtracts ? "-" : "") : (subtracts ? " - " : " + ");
    text += part.empty() ? size : (size == "1" ? part : size + " * " + part);
  };
  // What is added comes first.
  for (const bool is_positive : {true, false}) {
    for (const auto& [operand, factor] : llvm::zip(sum.operands, sum.numbers)) {
      if ((factor > 0) == is_positive) add(factor, print(operand));
    }
    if (sum.value != 0 && (sum.value > 0) == is_positive) add(sum.value, "");
  }
  return text.empty() ? "0" : text;
}

}  // namespace

std::string integer_text(std::int64_t value) {
  return value == INT64_MIN ? "INT64_MIN" : std::to_string(value);
}

const char* index_function(TermKind kind) {
  static const std::map<TermKind, const char*> kNames = {
      {TermKind::Quotient, "quotient"},
      {TermKind::Remainder, "remainder"},
      {TermKind::UnsignedQuotient, "unsigned_quotient"},
      {TermKind::UnsignedRemainder, "unsigned_remainder"},
      {TermKind::ShiftLeft, "shift_left"},
      {TermKind::ShiftRight, "shift_right"},
      {TermKind::UnsignedShiftRight, "unsigned_shift_right"},
      {TermKind::BitAnd, "bit_and"},
      {TermKind::BitOr, "bit_or"},
      {TermKind::BitXor, "bit_xor"},
      {TermKind::Less, "less"},
      {TermKind::UnsignedLess, "unsigned_less"},
      {TermKind::Equal, "equal"},
      {TermKind::Select, "select"},
      {TermKind::Steps, "steps"},
      {TermKind::Wrap, "wrap"},
      {TermKind::Lookup, "lookup"},
      {TermKind::Address, "address"}};
  return kNames.at(kind);
}

std::string integer_type_text(analysis::Element element) {
  return std::string(element.is_signed ? "int" : "uint") + std::to_string(element.bytes * 8) + "_t";
}

std::string operation_text(const Term& term, const PrintTerm& print) {
  if (term.is(TermKind::Sum)) return sum_text(term, print);
  if (term.is(TermKind::Counter)) return counter_name(term.value);
  std::vector<std::string> operands;
  for (const Term* operand : term.operands) operands.push_back(print(operand));
  if (term.is(TermKind::Product)) {
    return llvm::join(llvm::map_range(operands, as_factor), " * ");
  }
  if (term.is(TermKind::Pointer)) {
    return term.operands[1]->equals(0) ? operands[0] : operands[0] + " + " + as_factor(operands[1]);
  }
  std::string name = std::string("plain::") + index_function(term.kind);
  if (term.is(TermKind::Wrap)) name += "<" + integer_type_text(term.element) + ">";
  if (term.is(TermKind::Lookup)) {
    operands.insert(operands.begin(),
                    "{" + llvm::join(llvm::map_range(term.numbers, integer_text), ", ") + "}");
  }
  return name + "(" + llvm::join(operands, ", ") + ")";
}

std::string counter_name(unsigned depth) {
  constexpr const char* kNames[] = {"iteration", "inner_iteration", "innermost_iteration"};
  if (depth == analysis::kMadeUpDepth) return "side";
  if (depth == dataflow::kLapDepth) return "lap";
  return depth < std::size(kNames) ? kNames[depth] : "iteration_" + std::to_string(depth);
}

std::string KernelTerms::print(const Term* term) {
  if (term->is_constant()) return integer_text(term->value);
  if (term->counters == 0) {
    if (!given_.contains(term)) {
      const std::string name = terms_.name_of(term);
      given_[term] = names_.take(!name.empty()             ? name
                                 : term->is_pointer_like() ? "pointer"
                                                           : "number");
    }
    return "given." + given_[term];
  }
  if (term->is(TermKind::Pointer) && term->operands[0]->is_constant()) {
    return "reinterpret_cast<char*>(" + print(term->operands[1]) + ")";
  }
  if (term->is(TermKind::Select) && term->is_pointer_like()) {
    return "(" + print(term->operands[0]) + " != 0 ? " + print(term->operands[1]) + " : " +
           print(term->operands[2]) + ")";
  }
  if (term->is(TermKind::Address)) {
    return "reinterpret_cast<int64_t>(" + print(term->operands[0]) + ")";
  }
  const auto print_operand = [&](const Term* operand) { return print(operand); };
  if (!term->is(TermKind::Sum)) return operation_text(*term, print_operand);

  const Term* fixed = terms_.share_of(*term, [](const Term* part) { return part->counters == 0; });
  if (fixed->is_constant()) return sum_text(*term, print_operand);
  fixed = terms_.add(fixed, term->value);
  return print(fixed) + " + " + print(terms_.subtract(term, fixed));
}

}  // namespace avx2cuda::emit
