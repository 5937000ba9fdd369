#include "emit/schedule_printer.h"

#include <llvm/ADT/STLExtras.h>

#include <set>

#include "emit/literals.h"
#include "emit/step_printer.h"
#include "emit/term_printer.h"

namespace avx2cuda::emit {
namespace {

using analysis::Term;
using analysis::TermKind;
using analysis::TermList;
using choose::HostVariable;
using choose::Step;

bool mentions(const Term* whole, const Term* part) {
  bool found = false;
  analysis::for_each_term({whole}, [&](const Term* each) { found |= each == part; });
  return found;
}

// "++" or "--" if that is all that a round does to the variable; else null.
const char* increment_of(analysis::Terms& terms, const Term* variable, const Term* next) {
  if (variable->is_pointer_like()) return nullptr;
  const Term* gap = terms.subtract(terms.without_overflow(next), variable);
  return gap->equals(1) ? "++" : gap->equals(-1) ? "--" : nullptr;
}

class SchedulePrinter {
 public:
  SchedulePrinter(const outline::Port& port, std::span<const PrintedKernel> kernels,
                  bool is_for_device)
      : port_(port),
        schedule_(port.schedule),
        kernels_(kernels),
        uses_(all_uses(is_for_device)),
        code_(*schedule_.terms, uses_, schedule_.pointers.tables, is_for_device),
        steps_(port, kernels, code_) {}

  std::string print() {
    print_arguments();
    if (!code_.is_for_device()) print_facts();
    steps_.print_whole();
    for (const Step& step : schedule_.steps) {
      for (const auto* inner : {&step.children, &step.otherwise})
        for_each_step(*inner, [&](const Step& each) { declare_variables(each); });
    }
    for (const Term* peek : port_.kept_peeks) code_.declare(peek, peek->text, "", false);
    code_.line("");
    print(schedule_.steps, true);
    const std::string comment =
        "The loops and branches of " + port_.entry->source_name + ". Its launches wait in a queue.";
    return code_.finish(code_.is_for_device() ? "" : comment_lines({comment}));
  }

 private:
  // A variable that nothing needs is left out.
  [[nodiscard]] TermList all_uses(bool is_for_device) {
    TermList uses = port_.first_peeks;
    std::vector<const HostVariable*> unused;
    for_each_step(schedule_.steps, [&](const Step& step) {
      llvm::append_range(uses, step.peeks);
      if (step.kind != Step::Kind::Repeat)
        return StepPrinter::add_uses(port_, kernels_, is_for_device, step, uses);
      if (step.term != nullptr) uses.push_back(step.term);
      for (const HostVariable& variable : step.variables) unused.push_back(&variable);
    });
    add_pointer_terms(schedule_, uses);
    for (std::size_t known = 0; known != uses.size();) {
      const TermList fresh(
          uses.begin() + static_cast<std::ptrdiff_t>(std::exchange(known, uses.size())),
          uses.end());
      for_each_term(fresh, [&](const Term* term) {
        if (term->is(TermKind::HostVariable)) live_.insert(term);
      });
      std::erase_if(unused, [&](const HostVariable* variable) {
        if (!live_.contains(variable->term)) return false;
        uses.insert(uses.end(), {variable->initial, variable->next, variable->last});
        return true;
      });
    }
    std::erase(uses, nullptr);
    return uses;
  }

  void print_arguments() {
    for (const Term* root : schedule_.roots)
      code_.declare(
          root, root->text,
          "call.pointer(" + string_literal(root->text) + ", arguments." + root->text + ")");
    for_each_term(uses_, [&](const Term* term) {
      if (term->is(TermKind::Argument) && !term->element.is_float)
        code_.declare(term, term->text, "arguments." + term->text);
    });
    if (!port_.frame.empty()) code_.line(code_.member_template("call", "use_frame<Frame>();"));
    for (const auto& [root, bytes] : schedule_.scratch)
      code_.declare(
          root, root->text,
          "call.scratch(" + string_literal(root->text) + ", " + std::to_string(bytes) + ")");
    for (const Term* peek : port_.first_peeks) code_.print(peek);
  }

  void print_facts() {
    const auto state = [&](const std::string& fact, const TermList& operands = {}) {
      std::vector<Code> texts;
      for (const Term* operand : operands) texts.push_back(code_.print(operand));
      return invoke("call." + fact, texts).text + ";";
    };
    for (const auto& [root, bytes] : schedule_.extents) code_.line(state("extent", {root, bytes}));
    for (const auto& [a, b, condition] : schedule_.pointers.related) {
      const std::string test =
          condition != nullptr ? "if (" + code_.print(condition).text + ") " : "";
      code_.line(test + state("same_object", {a, b}));
    }
    for (const Term* root : schedule_.pointers.revealed) code_.line(state("needs_address", {root}));
    if (schedule_.pointers.are_peeked_past_writes) code_.line(state("peeks_past_loaded_writes"));
    if (schedule_.pointers.are_in_frame) code_.line(state("frame_holds_pointers"));
    if (port_.ignores_addresses) code_.line(state("ignores_addresses"));
    if (port_.has_large_arguments) code_.line(state("use_large_arguments<Arguments>"));
    if (port_.entry->function->needs_host) code_.line(state("uses_host"));
    if (port_.waits_between_steps) code_.line(state("needs_to_wait"));
  }

  static std::string wish_for(const Step& step, const HostVariable& variable) {
    const bool is_test = step.kind == Step::Kind::Fetch && variable.name.starts_with("condition");
    return is_test ? "test_at_line_" + std::to_string(step.location.line) : variable.name;
  }

  // At the top, since the code after a branch may use the variables of a loop inside it.
  void declare_variables(const Step& step) {
    if (step.kind == Step::Kind::Fence) return;
    for (const HostVariable& variable : step.variables) {
      if (live_.contains(variable.term))
        code_.declare(variable.term, wish_for(step, variable), "", false);
    }
  }

  void set(const Step& step, const HostVariable& variable, const std::string& value,
           bool is_outermost) {
    if (!live_.contains(variable.term)) return;
    if (!is_outermost) return code_.line(code_.print(variable.term).text + " = " + value + ";");
    code_.declare(variable.term, wish_for(step, variable), value, false);
  }

  // All at once: a variable that a later one needs keeps its old value for it.
  void update(std::vector<HostVariable> variables, const Term* HostVariable::* value) {
    std::erase_if(variables, [&](const HostVariable& each) {
      return !live_.contains(each.term) || each.*value == each.term ||
             each.*value == schedule_.terms->as_pointer(each.term);
    });
    std::vector<std::string> texts;
    for (const HostVariable& variable : variables)
      texts.push_back(code_.print(variable.*value).text);
    std::string later;
    for (const auto [k, variable] : llvm::enumerate(variables)) {
      const std::string name = code_.print(variable.term).text;
      const auto needs_it = [&](const HostVariable& other) {
        return mentions(other.*value, variable.term);
      };
      if (llvm::none_of(llvm::drop_begin(variables, k + 1), needs_it)) {
        code_.line(name + " = " + texts[k] + ";");
        continue;
      }
      const std::string next = code_.name("next_" + name);
      code_.line((variable.term->is_pointer_like() ? "const Pointer " : "const Integer ") + next +
                 " = " + texts[k] + ";");
      later += name + " = " + next + ";\n";
    }
    if (!later.empty()) code_.line(later.substr(0, later.size() - 1));
  }

  void print_repeat(const Step& step, bool is_outermost) {
    for (const HostVariable& variable : step.variables) {
      if (live_.contains(variable.term))
        set(step, variable, code_.print(variable.initial).text, is_outermost);
    }
    std::span<const Step> body = step.children;
    while (body[0].kind == Step::Kind::Fence && body[0].peeks.empty()) body = body.subspan(1);
    std::string test;
    constexpr unsigned kTallestTest = 8;
    if (body[0].kind == Step::Kind::Exit && body[0].peeks.empty() &&
        body[0].term->height <= kTallestTest) {
      if (!body[0].term->equals(1)) test = code_.print_in_place(body[0].term).text;
      body = body.subspan(1);
    }
    std::vector<HostVariable> others;
    std::vector<std::string> increments;
    for (const HostVariable& variable : step.variables) {
      const char* symbol = live_.contains(variable.term)
                               ? increment_of(*schedule_.terms, variable.term, variable.next)
                               : nullptr;
      if (symbol != nullptr) increments.push_back(symbol + code_.print(variable.term).text);
      if (symbol == nullptr) others.push_back(variable);
    }
    const std::string rounds = code_.name("line_" + std::to_string(step.location.line));
    code_.block(
        "for (auto " + rounds + " = call.begin_rounds(); " + test + "; " + join(increments) + ")",
        [&] {
          code_.line("if (!call.next_round(" + rounds + ")) break;");
          print(body, false);
          if (step.term != nullptr) {
            code_.block("if (" + code_.print(step.term).text + ")", [&] {
              update(step.variables, &HostVariable::last);
              code_.line("break;");
            });
          }
          update(others, &HostVariable::next);
        });
  }

  // Without its last parenthesis.
  std::string heap_call(const std::string& verb, const Step& step) {
    const std::string first = code_.print(step.term).text;
    return "call." + verb + "(" + allocator_name(step.allocator) + ", " + first + ", " +
           code_.print(step.alignment).text;
  }

  // All but the last are requirements.
  void print_last(std::span<const Step> steps, bool is_outermost) {
    const Step& step = steps.back();
    switch (step.kind) {
      case Step::Kind::Attempt:
        if (step.is_fusion && code_.is_for_device()) return print(step.otherwise, is_outermost);
        return code_.block("if (!" + steps_.define_attempt(step) + ")",
                           [&] { print(step.otherwise, false); });
      case Step::Kind::If:
        code_.block("if (" + code_.print(step.term).text + ")",
                    [&] { print(step.children, false); });
        if (!step.otherwise.empty()) code_.block("else", [&] { print(step.otherwise, false); });
        return;
      case Step::Kind::Repeat:
        return print_repeat(step, is_outermost);
      case Step::Kind::Exit:
        return code_.line("if (" + code_.print(schedule_.terms->negation(step.term)).text +
                          ") break;");
      case Step::Kind::Fetch:
        return set(step, step.variables[0],
                   code_.member_template("call", "fetch<") +
                       integer_type_text(step.variables[0].term->element) + ">(offsetof(Frame, " +
                       port_.field_names.at(step.field) + "))",
                   is_outermost);
      case Step::Kind::Allocate:
        return set(step, step.variables[0],
                   heap_call("allocate", step) + (step.is_temporary ? ", true)" : ", false)"),
                   is_outermost);
      case Step::Kind::Release:
        return code_.line(heap_call("release", step) + ");");
      case Step::Kind::Serial:
      case Step::Kind::Parallel:
      case Step::Kind::Check:
      case Step::Kind::Require:
        return code_.line(steps_.define(steps) + ";");
      case Step::Kind::Fence:
        return;
    }
  }

  // Requirements go with the step that follows them.
  void print(std::span<const Step> steps, bool is_outermost) {
    const auto has_work = [](const Step& step) {
      return step.kind == Step::Kind::Serial || step.kind == Step::Kind::Parallel ||
             step.kind == Step::Kind::Check;
    };
    while (!steps.empty()) {
      std::size_t count = 1;
      while (count < steps.size() && steps[count - 1].kind == Step::Kind::Require &&
             (has_work(steps[count]) || steps[count].kind == Step::Kind::Require)) {
        ++count;
      }
      for (const Step& step : steps.first(count)) print_peeks(step);
      print_last(steps.first(count), is_outermost);
      steps = steps.subspan(count);
    }
  }

  void print_peeks(const Step& step) {
    for (const Term* peek : step.peeks) {
      if (llvm::is_contained(port_.kept_peeks, peek)) {
        code_.assign_peek(peek);
      } else {
        code_.print(peek);
      }
    }
  }

  const outline::Port& port_;
  const choose::Schedule& schedule_;
  std::span<const PrintedKernel> kernels_;
  std::set<const Term*> live_;
  TermList uses_;
  HostCode code_;
  StepPrinter steps_;
};

}  // namespace

std::string print_schedule(const outline::Port& port, const std::string& name,
                           std::span<const PrintedKernel> kernels) {
  const std::string text = SchedulePrinter(port, kernels, false).print();
  if (!port.runs_on_device) return text;
  std::vector<std::string> types = {name};
  for (const PrintedKernel& kernel : kernels.first(kernels.size() - 1))
    types.push_back(kernel.plain.type);
  return text +
         "\n// The same again, for an _async call, which cannot wait and so runs it in a kernel.\n"
         "struct OnDevice : ::avx2cuda::ScheduleOnDevice<" +
         join(types) + "> {\n" + SchedulePrinter(port, kernels, true).print() + "};\n";
}

}  // namespace avx2cuda::emit
