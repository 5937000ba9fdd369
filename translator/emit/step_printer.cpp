#include "emit/step_printer.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/Path.h>

#include "emit/inspector_printer.h"
#include "emit/term_printer.h"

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

std::string at_line(const std::string& what, const ir::Location& location) {
  return what + "_line_" + std::to_string(location.line);
}

}  // namespace

void StepPrinter::add_uses(const outline::Port& port, std::span<const PrintedKernel> kernels,
                           bool is_for_device, const Step& step, TermList& uses) {
  add_all_terms(step, uses);
  for (const choose::Launch& launch : step.launches) {
    llvm::append_range(uses, port.kernels[launch.kernel].settings.value().requirements);
    const PrintedKernel& printed = kernels[launch.kernel];
    llvm::append_range(uses, printed.plain.given);
    if (printed.in_blocks && !is_for_device) llvm::append_range(uses, printed.in_blocks->given);
  }
}

std::string StepPrinter::define(const std::string& result, const std::string& wish,
                                std::span<const Step> steps, const HostCode::Body& body) {
  TermList uses;
  const auto add = [&](const Step& step) {
    add_uses(port_, kernels_, code_.is_for_device(), step, uses);
  };
  for (const Step& step : steps) {
    add(step);
    for_each_step(step.children, add);
    for_each_step(step.otherwise, add);
  }
  return code_.function(result, wish, uses, body);
}

std::string StepPrinter::define(std::span<const Step> steps) {
  const Step& last = steps.back();
  const std::string wish =
      last.kind == Step::Kind::Require    ? at_line("check", last.footprints[0].location)
      : last.kind == Step::Kind::Check    ? at_line("keep_apart_at", last.location)
      : last.searches                     ? at_line("search_at", last.location)
      : last.kind == Step::Kind::Parallel ? at_line("spread_loop_at", last.location)
      : last.launches.empty()             ? at_line("note_reads_at", last.location)
                                          : at_line("run_from", last.location);
  return define("void", wish, steps, [&] { print(steps); });
}

std::string StepPrinter::define_attempt(const Step& attempt) {
  const char* fallback = attempt.is_quiet               ? ", Fallback::ToOwnLoops"
                         : attempt.falls_back_to_rounds ? ", Fallback::ToInnerLoops"
                         : attempt.forbids_fallback     ? ", Fallback::Forbidden"
                                                        : "";
  return define("bool",
                at_line(attempt.is_fusion ? "fuse_loops_from" : "spread_loop_at", attempt.location),
                attempt.children, [&] {
                  code_.block(
                      "return call.attempt([&]", [&] { print(attempt.children); },
                      std::string(fallback) + ");");
                });
}

void StepPrinter::print_whole() {
  if (code_.is_for_device()) {
    if (port_.forbids_fallback) call("forbid_whole", {});
    return;
  }
  print_launches("call.whole(", {{kernels_.size() - 1}},
                 port_.forbids_fallback ? ", Fallback::Forbidden);" : ");");
}

void StepPrinter::call(const std::string& name, const TermList& operands, const std::string& more) {
  std::vector<std::string> texts;
  for (const Term* operand : operands) texts.push_back(code_.print(operand).text);
  code_.line("call." + name + "(" + join(texts) + more + ");");
}

std::string StepPrinter::operands_of(const choose::Launch& launch, const PrintedBody& body) {
  const auto from_launcher = [&](const std::string& member) {
    return code_.member_template("launcher", member) + "()";
  };
  std::vector<std::string> members;
  if (body.takes_arguments)
    members.push_back(from_launcher(port_.has_large_arguments ? "large_arguments<Arguments>"
                                                              : "arguments<Arguments>"));
  if (body.takes_frame) members.push_back(from_launcher("frame<Frame>"));
  if (body.takes_result) members.push_back(from_launcher("result<Result>"));
  std::vector<std::string> given;
  for (const Term* term : body.given)
    given.push_back((term->is_pointer_like() ? "launcher.address(" : "ix::value(") +
                    code_.print(term).text + ")");
  if (!given.empty()) members.push_back("{" + join(given) + "}");

  std::string operands = body.type + "{" + join(members) + "}";
  for (const Term* count : launch.inner_counts) operands += ", " + code_.print(count).text;
  return operands;
}

void StepPrinter::print_launch(const choose::Launch& launch, bool is_guarded) {
  const outline::Kernel& kernel = port_.kernels[launch.kernel];
  const PrintedKernel& printed = kernels_[launch.kernel];
  const std::string verb = kernel.rank == 0                          ? "on_one_group"
                           : kernel.searches()                       ? "search"
                           : kernel.has_runner()                     ? "hand_over"
                           : kernel.carry                            ? "carry"
                           : kernel.keeps_shares()                   ? "reduce"
                           : kernel.settings.value().runs_in_patches ? "for_each_in_patches"
                                                                     : "for_each";
  const std::string field =
      kernel.searches() ? ", offsetof(Frame, " + port_.field_names.at(launch.field) + ")" : "";
  const auto plainly = [&] {
    code_.line("launcher." + verb + "(" +
               operands_of(launch, is_guarded ? printed.guarded.value() : printed.plain) + field +
               ");");
  };
  if (is_guarded || code_.is_for_device() || !printed.in_blocks) return plainly();
  code_.block("if (!launcher.try_blocks(" + operands_of(launch, *printed.in_blocks) + "))",
              plainly);
}

void StepPrinter::print_launches(const std::string& head,
                                 const std::vector<choose::Launch>& launches,
                                 const std::string& tail) {
  const auto lines = [&](bool is_guarded) {
    for (const choose::Launch& launch : launches) print_launch(launch, is_guarded);
  };
  const auto has_twin = [&](const choose::Launch& launch) {
    return kernels_[launch.kernel].guarded.has_value();
  };
  const std::string launcher = code_.is_for_device() ? "typename Schedule::Launcher" : "Launcher";
  code_.block(
      head + "[=](" + launcher + "& launcher)",
      [&] {
        if (code_.is_for_device() || launches.empty() || !llvm::all_of(launches, has_twin))
          return lines(false);
        code_.block("if (launcher.guards_reads())", [&] { lines(true); });
        code_.block("else", [&] { lines(false); });
      },
      tail);
}

std::string StepPrinter::loop_head(unsigned depth) const {
  return std::string("[&](const ") + (code_.is_for_device() ? "typename Schedule::" : "") +
         "Index& " + counter_name(depth) + ")";
}

void StepPrinter::print_access(const Footprint& access) {
  const std::string verb = access.writes ? "write" : "read";
  if (access.base->is(TermKind::Foreign)) return call(verb + "_through_loaded_pointer", {});
  if (access.offset == nullptr) return call(verb + "_anywhere", {access.base});
  call(verb, {port_.schedule.terms->advance(access.base, access.offset), access.bytes},
       access.is_uncertain ? ", ix::Maybe" : "");
}

void StepPrinter::print_unguarded(const Footprint& footprint) {
  if (footprint.kind == Footprint::Kind::Requirement) {
    return call(footprint.is_only_for_parallel ? "require_for_parallel" : "require",
                {footprint.condition},
                ", " + where(footprint.location) + ", " + string_literal(footprint.cause));
  }
  if (footprint.kind == Footprint::Kind::Span) {
    if (!code_.is_for_device()) call("spans", {footprint.base, footprint.other_base});
    return;
  }
  if (footprint.kind == Footprint::Kind::Loop) {
    const std::string verb = footprint.depth == analysis::kMadeUpDepth ? "apart"
                             : footprint.is_independent                ? "independent"
                                                                       : "loop";
    const std::string head = "call." + verb + "(" + code_.print(footprint.count).text + ", " +
                             loop_head(footprint.depth);
    return code_.block(head, [&] { print(footprint.children); }, ");");
  }
  if (footprint.needs_host) return call("needs_host", {});
  if (code_.is_for_device()) return print_access(footprint);
  if (footprint.stores_address) call("stores_address", {});
  if (!footprint.is_inspected) return print_access(footprint);
  code_.block("if (!call.is_inspected())", [&] { print_access(footprint); });
}

void StepPrinter::print(const analysis::Footprints& footprints) {
  for_each_guarded(
      footprints,
      [&](const Term* condition, const auto& lines) {
        code_.block("call.when(" + code_.print(condition).text + ", [&]", lines, ");");
      },
      [&](const Footprint& footprint) { print_unguarded(footprint); });
}

void StepPrinter::name_counts(const analysis::Footprints& footprints) {
  for (const Footprint& each : footprints) {
    if (each.kind != Footprint::Kind::Loop) continue;
    if (each.count->counters == 0)
      code_.name_if_long(each.count, at_line("count_at", each.location));
    name_counts(each.children);
  }
}

void StepPrinter::print_parallel(const Step& step, const std::string& inspector) {
  llvm::SetVector<const Term*> requirements;
  for (const choose::Launch& launch : step.launches) {
    const TermList& own = port_.kernels[launch.kernel].settings.value().requirements;
    requirements.insert(own.begin(), own.end());
  }
  for (const Term* requirement : requirements)
    print_unguarded(parallel_requirement(requirement, step.location, outline::kMisaligned));
  code_.block((step.searches ? "call.search(" : "call.parallel(") + where(step.location) + ", " +
                  code_.print(step.term).text + ", " + loop_head(0),
              [&] { print(step.footprints); }, ",");
  const char* promise = step.searches        ? ""
                        : step.is_promised   ? ", ix::Promise::Given"
                        : step.is_rearranged ? ", ix::Promise::Rearranged"
                        : step.is_in_order   ? ", ix::Promise::InOrder"
                        : inspector.empty()  ? ""
                                             : ", ix::Promise::None";
  print_launches("", step.launches, promise + inspector + ");");
}

// Nothing is launched within an attempt, so these are no rounds to the runtime.
void StepPrinter::print_slabs(const Step& step) {
  const choose::HostVariable& first = step.variables.at(0);
  const std::string name = code_.print(first.term).text;
  const std::string next = code_.print_in_place(first.next).text;
  const std::string test = code_.print_in_place(step.children.at(0).term).text;
  code_.block("for (" + name + " = 0; " + test + "; " + name + " = " + next + ")",
              [&] { print(std::span(step.children).subspan(1)); });
}

void StepPrinter::print(std::span<const Step> steps) {
  for (const Step& step : steps) {
    // On the device, only the one thread that makes a block's checks may enter a loop.
    const bool has_loop =
        std::ranges::count(step.footprints, Footprint::Kind::Loop, &Footprint::kind) != 0;
    if (step.kind == Step::Kind::Parallel)
      code_.name_if_long(step.term, at_line("count_at", step.location));
    name_counts(step.footprints);
    std::string inspector;
    if (!step.inspection.empty() && !code_.is_for_device()) {
      inspector = ", " + print_inspector(code_, *port_.schedule.terms, step.inspection,
                                         "InspectorAtLine" + std::to_string(step.location.line),
                                         step.kind == Step::Kind::Parallel);
    }
    if (step.kind == Step::Kind::Parallel) {
      print_parallel(step, inspector);
    } else if (step.kind == Step::Kind::If) {
      code_.block("if (" + code_.print(step.term).text + ")", [&] { print(step.children); });
      if (!step.otherwise.empty()) code_.block("else", [&] { print(step.otherwise); });
    } else if (step.kind == Step::Kind::Repeat) {
      print_slabs(step);
    } else if (step.kind == Step::Kind::Require && !(code_.is_for_device() && has_loop)) {
      print(step.footprints);
    } else if (step.launches.empty()) {
      const bool only_checks = step.kind == Step::Kind::Check && !code_.is_for_device();
      const std::string head =
          only_checks ? "call.check(" + where(step.location) + ", [&]" : "call.touch([&]";
      code_.block(head, [&] { print(step.footprints); }, ");");
    } else {
      const auto footprints = [&] {
        if (step.ends_soon && !code_.is_for_device()) call("ends_soon", {});
        if (step.keeps_addresses && !code_.is_for_device()) call("stores_address", {});
        print(step.footprints);
      };
      code_.block("call.serial([&]", footprints, ",");
      print_launches("", step.launches,
                     (step.runs_always ? ", true" : ", false") + inspector + ");");
    }
  }
}

}  // namespace avx2cuda::emit
