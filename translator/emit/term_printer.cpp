#include "emit/term_printer.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Format.h>
#include <llvm/Support/raw_ostream.h>

#include "analysis/terms/print.h"
#include "analysis/terms/values.h"
#include "emit/code.h"

namespace avx2cuda::emit {
namespace {

using analysis::Term;
using analysis::TermKind;
using PrintTerm = std::function<std::string(const Term*)>;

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

// An argument, or what the host computes from floats. Each float becomes a double.
std::string plain_host_text(const Term& term, const PrintTerm& print) {
  using analysis::Operation;
  const auto operand = [&](std::size_t k) { return plain_host_text(*term.operands[k], print); };
  std::string text;
  if (term.is(TermKind::Argument)) {
    text = "arguments." + term.text;
  } else if (term.operation == Operation::None) {
    llvm::raw_string_ostream(text) << llvm::format("%a", float_value(term.value, term.element));
    return text;
  } else if (term.operation == Operation::Convert && term.element.is_float) {
    text = "ix::value(" + print(term.operands[0]) + ")";
    if (term.value == 0) text = "static_cast<::std::uint64_t>(" + text + ")";
  } else if (term.operation == Operation::Convert) {
    text = "ix::truncated<" + integer_type_text(term.element) + ">(" + operand(0) + ")";
  } else if (term.operation == Operation::ConvertFloat) {
    text = operand(0);
  } else if (term.operands.size() == 1) {
    text = (term.operation == Operation::Negate ? "-" : "::std::" + term.text) + "(" + operand(0) +
           ")";
  } else {
    const char* symbol = term.operation == Operation::Test
                             ? analysis::symbol_of_outcomes(term.value)
                             : symbol_of(term.operation);
    text = operand(0) + " " + symbol + " ";
    text += operand(1);
  }
  if (!term.element.is_float) return text;
  return (term.element.bytes == 4 ? "ix::rounded<float>(" : "ix::rounded<double>(") + text + ")";
}

}  // namespace

std::string integer_type_text(analysis::Element element) {
  return std::string(element.is_signed ? "::std::int" : "::std::uint") +
         std::to_string(element.bytes * 8) + "_t";
}

std::string operation_text(const Term& term, const std::string& scope, const PrintTerm& print) {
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
  std::string name = scope + index_function(term.kind);
  if (term.is(TermKind::Wrap)) name += "<" + integer_type_text(term.element) + ">";
  if (term.is(TermKind::Lookup)) {
    operands.insert(operands.begin(),
                    "{" + llvm::join(llvm::map_range(term.numbers, integer_text), ", ") + "}");
  }
  return name + "(" + llvm::join(operands, ", ") + ")";
}

std::string counter_name(unsigned depth) {
  constexpr const char* kNames[] = {"iteration", "inner_iteration", "innermost_iteration"};
  return depth < std::size(kNames) ? kNames[depth] : "iteration_" + std::to_string(depth);
}

HostCode::HostCode(const analysis::TermList& uses, analysis::TermList tables)
    : tables_(std::move(tables)),
      names_({"call", "ix", "plain", "arguments", "launcher", "inspector", "Launcher", "Place",
              "Arguments", "Frame", "Result", "Index", "Pointer", "name", "schedule"}) {
  constexpr unsigned kMaxDepth = 64;
  for (unsigned depth = 0; depth < kMaxDepth; ++depth) names_.reserve(counter_name(depth));
  for (const Term* term : uses) ++uses_[term];
  for_each_term(uses, [&](const Term* term) {
    for (const Term* operand : term->operands) ++uses_[operand];
  });
}

std::string HostCode::declare(const Term* term, const std::string& wish, const std::string& value,
                              const std::string& qualifiers) {
  const std::string name = names_.take(wish);
  line(qualifiers + (term->is_pointer_like() ? "Pointer " : "Index ") + name + " = " + value + ";");
  if (llvm::is_contained(tables_, term)) line("call.holds_pointers(" + name + ");");
  return declared_[term] = name;
}

std::string HostCode::spell(const Term* term) {
  if (term->is(TermKind::Pointer) && term->operands[0]->is_constant()) {
    return "Pointer() + " + as_factor(print(term->operands[1]));
  }
  if (term->is(TermKind::CallersMode)) {
    return term->value == 0 ? "Index(::avx2cuda::detail::callers_mxcsr())"
                            : "Index(::avx2cuda::detail::callers_x87_rounding())";
  }
  const auto print_operand = [&](const Term* operand) { return print(operand); };
  if (term->is(TermKind::Argument) || term->is(TermKind::HostFloat)) {
    return "Index(" + plain_host_text(*term, print_operand) + ")";
  }
  return operation_text(*term, "ix::", print_operand);
}

std::string HostCode::print(const Term* term) {
  if (const auto found = declared_.find(term); found != declared_.end()) return found->second;
  if (term->is(TermKind::Root)) {
    const std::string site = std::to_string(pointers_peeked_++);
    return declare(term, term->text,
                   "call.peek_pointer(" + string_literal(term->text) + ", " +
                       print(term->operands[0]) + ", " + site + ")");
  }
  if (term->is(TermKind::Peek)) {
    return declare(
        term, "peeked",
        "call.peek<" + integer_type_text(term->element) + ">(" + print(term->operands[0]) + ")");
  }
  constexpr std::size_t kLongestRepeated = 32;
  const std::string text = spell(term);
  return uses_[term] > 1 && text.size() > kLongestRepeated ? declare(term, "term", text) : text;
}

void HostCode::block(const std::string& head, const std::function<void()>& body,
                     const std::string& tail) {
  const auto outer = declared_;
  line(head + " {");
  body();
  line("}" + tail);
  declared_ = outer;
}

std::string KernelTerms::given_name(const Term* term, std::size_t number) {
  return (term->is_pointer_like() ? "pointer" : "number") + std::to_string(number);
}

std::string KernelTerms::print(const Term* term) {
  if (term->is_constant()) return integer_text(term->value);
  if (term->counters == 0) {
    if (!llvm::is_contained(given_, term)) given_.push_back(term);
    return "given." + given_name(term, llvm::find(given_, term) - given_.begin());
  }
  if (term->is(TermKind::Pointer) && term->operands[0]->is_constant()) {
    return "reinterpret_cast<char*>(" + print(term->operands[1]) + ")";
  }
  if (term->is(TermKind::Select) && term->is_pointer_like()) {
    return "(" + print(term->operands[0]) + " != 0 ? " + print(term->operands[1]) + " : " +
           print(term->operands[2]) + ")";
  }
  if (term->is(TermKind::Address)) {
    return "reinterpret_cast<::std::int64_t>(" + print(term->operands[0]) + ")";
  }
  const auto print_operand = [&](const Term* operand) { return print(operand); };
  if (!term->is(TermKind::Sum)) return operation_text(*term, "plain::", print_operand);

  const Term* fixed = terms_.share_of(*term, [](const Term* part) { return part->counters == 0; });
  if (fixed->is_constant()) return sum_text(*term, print_operand);
  fixed = terms_.add(fixed, term->value);
  return print(fixed) + " + " + print(terms_.subtract(term, fixed));
}

}  // namespace avx2cuda::emit
