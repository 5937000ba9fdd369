#include "emit/schedule_printer.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/Path.h>

#include "emit/inspector_printer.h"

namespace avx2cuda::emit {
namespace {

using analysis::Footprint;
using analysis::Term;
using analysis::TermKind;
using analysis::TermList;
using choose::Step;

std::string where(const ir::Location& location) {
  return string_literal(llvm::json::fixUTF8(llvm::sys::path::filename(location.file)) + ":" +
                        std::to_string(location.line));
}

class SchedulePrinter {
 public:
  SchedulePrinter(const outline::Port& port, std::span<const PrintedKernel> kernels)
      : port_(port),
        schedule_(port.schedule),
        kernels_(kernels),
        uses_(all_uses()),
        code_(uses_, schedule_.pointers.tables) {}

  std::string print() {
    for (const Term* root : schedule_.roots) {
      code_.declare(
          root, root->text,
          "call.pointer(" + string_literal(root->text) + ", arguments." + root->text + ")");
    }
    if (!port_.frame.empty()) call("use_frame<Frame>", {});
    for (const auto& [root, bytes] : schedule_.scratch) {
      code_.declare(
          root, root->text,
          "call.scratch(" + string_literal(root->text) + ", " + std::to_string(bytes) + ")",
          "[[maybe_unused]] const ");
    }
    for_each_term(uses_, [&](const Term* term) {
      if (term->is(TermKind::Argument) && !term->element.is_float)
        code_.declare(term, term->text, "arguments." + term->text, "[[maybe_unused]] const ");
    });
    for (const Term* peek : port_.first_peeks) code_.print(peek);
    print_facts();
    print_launches("call.whole(", {{kernels_.size() - 1}}, fallback(port_.forbids_fallback) + ");");
    for_each_step(schedule_.steps, [&](const Step& step) { declare_host_variables(step); });
    print(schedule_.steps);
    return code_.code();
  }

 private:
  [[nodiscard]] const outline::Settings& settings_of(const choose::Launch& launch) const {
    return port_.kernels[launch.kernel].settings.value();
  }

  [[nodiscard]] TermList all_uses() const {
    TermList uses;
    for_each_step(schedule_.steps, [&](const Step& step) {
      add_all_terms(step, uses);
      for (const choose::Launch& launch : step.launches) {
        llvm::append_range(uses, settings_of(launch).requirements);
        llvm::append_range(uses, kernels_[launch.kernel].given);
      }
    });
    add_pointer_terms(schedule_, uses);
    return uses;
  }

  static std::string fallback(bool is_forbidden) {
    return is_forbidden ? ", ::avx2cuda::Fallback::Forbidden" : "";
  }

  void print_facts() {
    for (const auto& [root, bytes] : schedule_.extents) call("extent", {root, bytes});
    for (const auto& [a, b, condition] : schedule_.pointers.related) {
      if (condition != nullptr) code_.line("if (" + number(condition) + " != 0)");
      call("same_object", {a, b});
    }
    for (const Term* root : schedule_.pointers.revealed) call("needs_address", {root});
    if (llvm::is_contained(uses_, schedule_.terms->foreign())) call("follows_pointers", {});
    if (schedule_.pointers.are_in_frame) call("frame_holds_pointers", {});
    if (port_.has_large_arguments) call("use_large_arguments<Arguments>", {});
    if (port_.waits_between_steps) call("needs_to_wait", {});
  }

  void call(const std::string& name, const TermList& operands, const std::string& more = "") {
    std::vector<std::string> texts;
    for (const Term* operand : operands) texts.push_back(code_.print(operand));
    code_.line("call." + name + "(" + join(texts) + more + ");");
  }

  std::string number(const Term* term) { return "ix::value(" + code_.print(term) + ")"; }

  std::string body(std::size_t kernel) {
    const PrintedKernel& printed = kernels_[kernel];
    std::vector<std::string> members;
    if (printed.takes_arguments) {
      members.emplace_back(port_.has_large_arguments ? "launcher.large_arguments<Arguments>()"
                                                     : "arguments");
    }
    if (printed.takes_frame) members.emplace_back("launcher.frame<Frame>()");
    if (printed.takes_result) members.emplace_back("launcher.result<Result>()");
    std::vector<std::string> given;
    for (const Term* term : printed.given) {
      given.push_back(term->is_pointer_like() ? "launcher.address(" + code_.print(term) + ")"
                                              : number(term));
    }
    if (!given.empty()) members.push_back("{" + join(given) + "}");
    return printed.type + "{" + join(members) + "}";
  }

  void print_launches(const std::string& head, const std::vector<choose::Launch>& launches,
                      const std::string& tail) {
    const auto lines = [&] {
      code_.line("[[maybe_unused]] const Arguments& arguments = launcher.arguments<Arguments>();");
      for (const choose::Launch& launch : launches) {
        const outline::Kernel& kernel = port_.kernels[launch.kernel];
        std::string operands = body(launch.kernel);
        for (const Term* count : launch.inner_counts) operands += ", " + code_.print(count);
        const std::string verb = kernel.rank == 0                      ? "on_one_group"
                                 : kernel.keeps_shares()               ? "reduce"
                                 : settings_of(launch).runs_in_patches ? "for_each_in_patches"
                                                                       : "for_each";
        code_.line("launcher." + verb + "(" + operands + ");");
      }
    };
    code_.block(head + "[=](Launcher& launcher)", lines, tail);
  }

  static std::string loop_head(unsigned depth) {
    return "[&]([[maybe_unused]] const Index& " + counter_name(depth) + ")";
  }

  void print_access(const Footprint& access) {
    const std::string verb = access.writes ? "write" : "read";
    if (access.base->is(TermKind::Foreign)) return call(verb + "_through_loaded_pointer", {});
    if (access.offset == nullptr) return call(verb + "_anywhere", {access.base});
    call(verb, {schedule_.terms->advance(access.base, access.offset), access.bytes},
         access.is_uncertain ? ", ix::Maybe" : "");
  }

  void print_unguarded(const Footprint& footprint) {
    if (footprint.kind == Footprint::Kind::Requirement) {
      return call(footprint.is_only_for_parallel ? "require_for_parallel" : "require",
                  {footprint.condition},
                  ", " + where(footprint.location) + ", " + string_literal(footprint.cause));
    }
    if (footprint.kind == Footprint::Kind::Loop) {
      const std::string head = (footprint.is_independent ? "call.independent(" : "call.loop(") +
                               code_.print(footprint.count) + ", " + loop_head(footprint.depth);
      return code_.block(head, [&] { print(footprint.children); }, ");");
    }
    if (!footprint.is_inspected) return print_access(footprint);
    code_.block("if (!call.is_inspected())", [&] { print_access(footprint); });
  }

  void print(const analysis::Footprints& footprints) {
    for_each_guarded(
        footprints,
        [&](const Term* condition, const auto& lines) {
          code_.block("call.when(" + code_.print(condition) + ", [&]", lines, ");");
        },
        [&](const Footprint& footprint) { print_unguarded(footprint); });
  }

  // The arguments of a step that follow its footprint.
  void print_rest(const Step& step, const std::string& detail) {
    if (step.inspection.empty()) return print_launches("", step.launches, detail + ");");
    print_launches("", step.launches, detail + ",");
    code_.block(
        "[&](::avx2cuda::Inspector& inspector)", [&] { print_inspector(code_, step.inspection); },
        ");");
  }

  void print_parallel(const Step& step) {
    llvm::SetVector<const Term*> requirements;
    for (const choose::Launch& launch : step.launches) {
      const TermList& own = settings_of(launch).requirements;
      requirements.insert(own.begin(), own.end());
    }
    for (const Term* requirement : requirements)
      print_unguarded(parallel_requirement(requirement, step.location, outline::kMisaligned));
    code_.block(
        "call.parallel(" + where(step.location) + ", " + code_.print(step.term) + ", " +
            loop_head(0),
        [&] { print(step.footprints); }, ",");
    print_rest(step, step.is_promised          ? ", ix::Promise::Given"
                     : step.inspection.empty() ? ""
                                               : ", ix::Promise::None");
  }

  void print_attempt(const Step& step) {
    code_.block(
        "if (!call.attempt([&]", [&] { print(step.children); },
        (step.falls_back_to_rounds ? ", ::avx2cuda::Fallback::ToInnerLoops"
                                   : fallback(step.forbids_fallback)) +
            "))");
    code_.block("", [&] { print(step.otherwise); });
  }

  // At the top, since the code after a branch may use the variables of a loop inside it.
  void declare_host_variables(const Step& step) {
    for (const choose::HostVariable& variable : step.variables) {
      code_.declare(variable.term, variable.name,
                    variable.term->is_pointer_like() ? "Pointer()" : "0", "");
    }
  }

  void print_repeat(const Step& step) {
    for (const choose::HostVariable& variable : step.variables) {
      code_.line(code_.print(variable.term) + " = " + code_.print(variable.initial) + ";");
    }
    const std::string rounds = code_.name("loop_at_line_" + std::to_string(step.location.line));
    code_.block("for (const auto " + rounds + " = call.begin_rounds();;)", [&] {
      code_.line("if (!call.next_round(" + rounds + ")) return;");
      print(step.children);
      std::string updates;
      for (const choose::HostVariable& variable : step.variables) {
        const std::string next = code_.name("next_" + variable.name);
        code_.line((variable.term->is_pointer_like() ? "const Pointer " : "const Index ") + next +
                   " = " + code_.print(variable.next) + ";");
        updates += code_.print(variable.term) + " = " + next + ";\n";
      }
      code_.line(updates);
    });
  }

  void print(const Step& step) {
    for (const Term* peek : step.peeks) code_.print(peek);
    switch (step.kind) {
      case Step::Kind::Serial:
        code_.block("call.serial([&]", [&] { print(step.footprints); }, ",");
        return print_rest(step, step.runs_always ? ", true" : ", false");
      case Step::Kind::Parallel:
        return print_parallel(step);
      case Step::Kind::Attempt:
        return print_attempt(step);
      case Step::Kind::If:
        code_.block("if (" + number(step.term) + " != 0)", [&] { print(step.children); });
        if (!step.otherwise.empty()) code_.block("else", [&] { print(step.otherwise); });
        return;
      case Step::Kind::Repeat:
        return print_repeat(step);
      case Step::Kind::Exit:
        return code_.line("if (" + number(step.term) + " == 0) break;");
      case Step::Kind::Fetch: {
        const Term* variable = step.variables[0].term;
        return code_.line(code_.print(variable) + " = call.fetch<" +
                          integer_type_text(variable->element) + ">(offsetof(Frame, " +
                          port_.field_names.at(step.field) + "));");
      }
      case Step::Kind::Require:
        return print(step.footprints);
    }
  }

  void print(const std::vector<Step>& steps) {
    for (const Step& step : steps) print(step);
  }

  const outline::Port& port_;
  const choose::Schedule& schedule_;
  std::span<const PrintedKernel> kernels_;
  TermList uses_;
  HostCode code_;
};

}  // namespace

std::string print_schedule(const outline::Port& port, std::span<const PrintedKernel> kernels) {
  return SchedulePrinter(port, kernels).print();
}

}  // namespace avx2cuda::emit
