#include "emit/host_code.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Format.h>
#include <llvm/Support/raw_ostream.h>

#include "analysis/terms/print.h"
#include "analysis/terms/values.h"
#include "emit/term_printer.h"

namespace avx2cuda::emit {
namespace {

using analysis::Term;
using analysis::TermKind;
using analysis::TermList;

struct Operator {
  const char* symbol;
  Precedence precedence;
};

std::optional<Operator> operator_of(const Term& term) {
  using enum Precedence;
  static const std::map<TermKind, Operator> kOperators = {
      {TermKind::Quotient, {"/", Multiplicative}}, {TermKind::Remainder, {"%", Multiplicative}},
      {TermKind::ShiftLeft, {"<<", Shift}},        {TermKind::ShiftRight, {">>", Shift}},
      {TermKind::BitAnd, {"&", BitAnd}},           {TermKind::BitOr, {"|", BitOr}},
      {TermKind::BitXor, {"^", BitXor}},           {TermKind::Less, {"<", Comparison}},
      {TermKind::Equal, {"==", Comparison}}};
  if (!kOperators.contains(term.kind)) return std::nullopt;
  const bool has_flags = llvm::all_of(term.operands, std::mem_fn(&Term::is_flag));
  if (has_flags && term.is(TermKind::BitAnd)) return Operator{"&&", LogicalAnd};
  if (has_flags && term.is(TermKind::BitOr)) return Operator{"||", LogicalOr};
  return kOperators.at(term.kind);
}

// "minimum" or "maximum" if the choice is one; else null.
const char* extreme_of(const Term& choice) {
  const Term* test = choice.operands[0];
  if (!test->is(TermKind::Less)) return nullptr;
  const auto is_choice = [&](int first) {
    return choice.operands[1] == test->operands[first] &&
           choice.operands[2] == test->operands[1 - first];
  };
  return is_choice(0) ? "minimum" : is_choice(1) ? "maximum" : nullptr;
}

bool is_peek(const Term* term) {
  return (term->is(TermKind::Peek) || term->is(TermKind::Root)) && !term->operands.empty();
}

std::string type_of(const Term* term) {
  if (term->counters != 0) return "auto";
  return term->is_pointer_like() ? "Pointer" : "Integer";
}

}  // namespace

HostCode::HostCode(const analysis::Terms& terms, const TermList& uses, TermList tables,
                   bool is_for_device)
    : terms_(terms),
      tables_(std::move(tables)),
      is_for_device_(is_for_device),
      names_({"call",     "ix",        "plain",    "arguments", "launcher", "inspector", "Launcher",
              "Place",    "Arguments", "Frame",    "Result",    "Index",    "Integer",   "Pointer",
              "Schedule", "Fallback",  "OnDevice", "name",      "schedule", "side"}) {
  for (unsigned depth = 0; depth < analysis::kMadeUpDepth; ++depth)
    names_.reserve(counter_name(depth));
  for (const Term* term : uses) ++uses_[term];
  for_each_term(uses, [&](const Term* term) {
    for (const Term* operand : term->operands) ++uses_[operand];
  });
}

std::string HostCode::member_template(const std::string& object, const std::string& member) const {
  return object + (is_for_device_ ? ".template " : ".") + member;
}

std::string HostCode::declare(const Term* term, const std::string& wish, const std::string& value,
                              bool is_const) {
  const std::string name = this->name(wish);
  line((is_const ? "const " : "") + type_of(term) + " " + name +
       (value.empty() ? "" : " = " + value) + ";");
  if (is_const) note_table(term, name);
  return declared_[term] = name;
}

void HostCode::note_table(const Term* root, const std::string& name) {
  if (!is_for_device_ && llvm::is_contained(tables_, root))
    line("call.holds_pointers(" + name + ");");
}

void HostCode::name_if_long(const Term* term, const std::string& wish) {
  constexpr std::size_t kLongestUnnamed = 16;
  if (declared_.contains(term) || has_name(term)) return;
  const Code code = spell(term);
  if (code.text.size() > kLongestUnnamed) declare(term, wish, code.text);
}

std::string HostCode::read(const Term* peek) {
  const std::string place = print(peek->operands[0]).text;
  if (peek->is(TermKind::Peek))
    return member_template("call", "peek<") + integer_type_text(peek->element) + ">(" + place + ")";
  return (peek->is_made_root() ? "call.pointer_at(" : "call.peek_pointer(") +
         string_literal(peek->text) + ", " + place + ", " + std::to_string(pointers_peeked_++) +
         ")";
}

void HostCode::assign_peek(const Term* peek) {
  const std::string value = read(peek);
  line(declared_.at(peek) + " = " + value + ";");
  note_table(peek, declared_.at(peek));
}

// An argument, or what the host computes from floats. Each float becomes a double.
std::string HostCode::spell_on_floats(const Term& term) {
  using analysis::Operation;
  const auto operand = [&](std::size_t k) { return spell_on_floats(*term.operands[k]); };
  std::string text;
  if (term.is(TermKind::Argument)) {
    text = "arguments." + term.text;
  } else if (term.operation == Operation::None) {
    llvm::raw_string_ostream(text) << llvm::format("%a", float_value(term.value, term.element));
    return text;
  } else if (term.operation == Operation::Convert && term.element.is_float) {
    text = "ix::value(" + print(term.operands[0]).text + ")";
    if (term.value == 0) text = "static_cast<uint64_t>(" + text + ")";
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

Code HostCode::spell_negation(const Term* flag) {
  const bool is_comparison = flag->is(TermKind::Less) || flag->is(TermKind::Equal);
  if (!is_comparison || declared_.contains(flag) || has_name(flag)) return prefix("!", print(flag));
  const Code left = print(flag->operands[0]);
  return infix(left, flag->is(TermKind::Less) ? ">=" : "!=", Precedence::Comparison,
               print(flag->operands[1]));
}

Code HostCode::spell_sum(const Term& sum) {
  if (sum.value == 1 && sum.numbers == std::vector<std::int64_t>{-1} && sum.operands[0]->is_flag())
    return spell_negation(sum.operands[0]);
  std::optional<Code> total;
  const auto add = [&](std::int64_t factor, const Term* operand) {
    const bool subtracts = factor < 0 && factor != INT64_MIN;
    Code part{integer_text(subtracts ? -factor : factor)};
    if (operand != nullptr) {
      const Code value = print(operand);
      const bool chains = operand->is(TermKind::Product);
      part = part.text == "1"
                 ? value
                 : Code{part.text + " * " + (chains ? value.text : value.at(Precedence::Prefix)),
                        Precedence::Multiplicative};
    }
    total = total       ? infix(*total, subtracts ? "-" : "+", Precedence::Additive, part)
            : subtracts ? prefix("-", part)
                        : part;
  };
  // What is added comes first.
  for (const bool is_positive : {true, false}) {
    for (const auto& [operand, factor] : llvm::zip(sum.operands, sum.numbers)) {
      if ((factor > 0) == is_positive) add(factor, operand);
    }
    if (sum.value != 0 && (sum.value > 0) == is_positive) add(sum.value, nullptr);
  }
  return total.value_or(Code{"0"});
}

Code HostCode::spell(const Term* term) {
  if (term->is(TermKind::Sum)) return spell_sum(*term);
  if (term->is(TermKind::Counter)) return {counter_name(term->value)};
  if (term->is(TermKind::CallersMode))
    return {term->value == 0 ? "Integer(::avx2cuda::detail::callers_mxcsr())"
                             : "Integer(::avx2cuda::detail::callers_x87_rounding())"};
  if (term->is(TermKind::Argument) || term->is(TermKind::HostFloat))
    return {"Integer(" + spell_on_floats(*term) + ")"};
  if (const char* extreme = term->is(TermKind::Select) ? extreme_of(*term) : nullptr)
    return invoke(std::string("ix::") + extreme,
                  {print(term->operands[1]), print(term->operands[2])});

  std::vector<Code> operands;
  for (const Term* operand : term->operands) operands.push_back(print(operand));
  if (term->is(TermKind::Pointer)) {
    const Code base = term->operands[0]->is_constant() ? Code{"Pointer()"} : operands[0];
    return term->operands[1]->equals(0) ? base
                                        : infix(base, "+", Precedence::Additive, operands[1]);
  }
  if (term->is(TermKind::Product)) {
    const auto as_factor = [](const Code& factor) { return factor.at(Precedence::Prefix); };
    return {llvm::join(llvm::map_range(operands, as_factor), " * "), Precedence::Multiplicative};
  }
  if (const std::optional<Operator> own = operator_of(*term))
    return infix(operands[0], own->symbol, own->precedence, operands[1]);
  std::string name = std::string("ix::") + index_function(term->kind);
  if (term->is(TermKind::Address) && term->counters == 0) name = "ix::fixed_address";
  if (term->is(TermKind::Wrap)) name += "<" + integer_type_text(term->element) + ">";
  if (term->is(TermKind::Lookup))
    operands.insert(operands.begin(),
                    {"{" + llvm::join(llvm::map_range(term->numbers, integer_text), ", ") + "}"});
  return invoke(name, operands);
}

// What is computed from floats or from the caller's modes needs the whole schedule's scope.
bool HostCode::has_name(const Term* term) const {
  if (term->is(TermKind::Pointer) && term->operands[1]->equals(0)) return false;
  return term->is_for_host() && (term->is(TermKind::HostFloat) || term->is(TermKind::CallersMode) ||
                                 !terms_.name_of(term).empty());
}

Code HostCode::print(const Term* term) {
  if (const auto found = declared_.find(term); found != declared_.end()) return {found->second};
  if (is_peek(term)) return {declare(term, term->text, read(term))};
  const Code code = spell(term);
  if (!may_declare_) return code;
  if (has_name(term)) {
    const std::string name = terms_.name_of(term);
    return {declare(term,
                    !name.empty()                     ? name
                    : term->is(TermKind::CallersMode) ? "modes"
                                                      : "from_floats",
                    code.text)};
  }
  constexpr std::size_t kLongestRepeated = 72;
  if (uses_[term] <= 1 || code.text.size() <= kLongestRepeated) return code;
  return {declare(term,
                  term->is_pointer_like() ? "place"
                  : term->is_flag()       ? "holds"
                                          : "offset",
                  code.text)};
}

Code HostCode::print_in_place(const Term* term) {
  may_declare_ = false;
  const Code code = print(term);
  may_declare_ = true;
  return code;
}

void HostCode::block(const std::string& head, const Body& body, const std::string& tail) {
  const auto outer = declared_;
  line(head + " {");
  body();
  line("}" + tail);
  declared_ = outer;
}

std::string HostCode::apart(const Body& body) {
  std::string outer = std::exchange(code_, {});
  body();
  return std::exchange(code_, std::move(outer));
}

void HostCode::add_named(const Term* term, TermList& named,
                         std::map<const Term*, bool>& seen) const {
  if (std::exchange(seen[term], true)) return;
  if (declared_.contains(term) || has_name(term)) return named.push_back(term);
  for (const Term* operand : term->operands) add_named(operand, named, seen);
}

std::string HostCode::head(const std::string& result, const std::string& name,
                           const std::string& parameters) const {
  return (is_for_device_ ? "template <class Schedule, class Pointer = typename "
                           "Schedule::Pointer>\nstatic AVX2CUDA_DEVICE "
                         : "static ") +
         result + " " + name + "(Schedule& call" + parameters + ") {\n";
}

std::string HostCode::function(const std::string& result, const std::string& wish,
                               const TermList& terms, const Body& body) {
  TermList named;
  std::map<const Term*, bool> seen;
  for (const Term* term : terms) add_named(term, named, seen);
  std::ranges::sort(named, {},
                    [](const Term* term) { return std::pair(!term->is_pointer_like(), term->id); });
  std::string parameters;
  std::string arguments;
  std::map<const Term*, std::string> own;
  for (const Term* term : named) {
    const std::string name = own[term] = print(term).text;
    parameters += ", " + (term->is_pointer_like() ? "const Pointer& " + name : "Integer " + name);
    arguments += ", " + name;
  }
  const std::string name = member_name(wish);
  const ir::NamePool outer_names = names_;
  std::swap(declared_, own);
  const std::string lines = apart(body);
  declared_ = std::move(own);
  names_ = outer_names;
  define(head(result, name, parameters) + lines + "}\n");
  return name + "(call" + arguments + ")";
}

std::string HostCode::finish(const std::string& comment) const {
  return definitions_ + comment + head("void", "schedule", ", const Arguments& arguments") + code_ +
         "}\n";
}

}  // namespace avx2cuda::emit
