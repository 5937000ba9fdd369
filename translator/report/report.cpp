#include "report/report.h"

#include <llvm/ADT/STLExtras.h>

#include "report/launches.h"

namespace avx2cuda::report {
namespace {

using analysis::Footprint;
using analysis::Term;
using choose::LoopOutcome;
using ir::Severity;
using outline::Port;

// The heaviest loop that is not a tail, or null.
const LoopOutcome* main_loop(const Port& port) {
  const auto heaviest = std::ranges::max_element(port.outcomes, {}, &LoopOutcome::weight);
  return heaviest != port.outcomes.end() ? &*heaviest : nullptr;
}

// Why loops, or the whole function, run on one group.
std::vector<ir::Diagnostic> objections_in(const Port& port, const ir::Entry& entry) {
  if (port.setback) return {*port.setback};
  std::vector<ir::Diagnostic> objections;
  const LoopOutcome* heaviest = main_loop(port);
  for (const LoopOutcome& outcome : port.outcomes) {
    const auto is_same = [&](const ir::Diagnostic& other) {
      return other.message == outcome.objection->message;
    };
    if (outcome.objection && (!outcome.is_minor || &outcome == heaviest) &&
        llvm::none_of(objections, is_same)) {
      objections.push_back(*outcome.objection);
    }
  }
  if (!port.outcomes.empty()) return objections;
  return {{.id = "no-parallel-loop",
           .severity = Severity::Warning,
           .location = entry.location,
           .message = "'" + entry.source_name +
                      "' has no long loop that can be spread over the GPU, so without --batch it "
                      "runs on one group",
           .remedy = "pass --batch NAME=STRIDE,... to run many calls at once"}};
}

void report_pointers(const choose::Schedule& schedule, Report& report) {
  const auto for_each = [&](const std::function<void(const Footprint&)>& visit) {
    for_each_step(schedule.steps,
                  [&](const choose::Step& step) { for_each_access(step.footprints, visit); });
  };
  bool follows_pointers = false;
  analysis::TermList roots = schedule.roots;
  for_each([&](const Footprint& access) {
    for (const Term* root : access.base->bases) {
      const bool is_peeked =
          root->is(analysis::TermKind::Root) && !root->operands.empty() && !root->is_made_root();
      if (is_peeked && access.offset == nullptr && !access.is_inspected &&
          !llvm::is_contained(roots, root))
        roots.push_back(root);
    }
    follows_pointers |=
        access.base->is(analysis::TermKind::Foreign) && !access.is_inspected && !access.needs_host;
  });
  for (const Term* root : roots) {
    PointerReport pointer{.name = root->text,
                          .has_extent = !llvm::is_contained(schedule.pointers.revealed, root)};
    ir::Location location = report.entry->location;
    for_each([&](const Footprint& access) {
      if (!llvm::is_contained(access.base->bases, root)) return;
      (access.writes ? pointer.is_written : pointer.is_read) = true;
      if (access.offset != nullptr || access.is_inspected) return;
      if (pointer.has_extent && access.location.line != 0) location = access.location;
      pointer.has_extent = false;
    });
    report.pointers.push_back(pointer);
    if (pointer.has_extent) continue;
    const bool is_revealed = llvm::is_contained(schedule.pointers.revealed, root);
    report.diagnostics.push_back(
        {.id = "unknown-extent",
         .severity = Severity::Warning,
         .location = location,
         .message =
             is_revealed
                 ? "the address in '" + pointer.name +
                       "' reaches a result, so with plain host memory a call runs on one group"
                 : "how much of '" + pointer.name +
                       "' is touched depends on data, so a call fetches plain host memory as it "
                       "goes",
         .remedy = (is_revealed ? "" : "pass --extent " + pointer.name + "=ELEMENTS, or ") +
                   "give it device memory or memory from avx2cuda_alloc"});
  }
  if (!follows_pointers) return;
  report.diagnostics.push_back(
      {.id = "loaded-pointer",
       .severity = Severity::Warning,
       .location = report.entry->location,
       .message = "'" + report.entry->source_name + "' follows pointers that it loads at run time",
       .remedy =
           "to keep it fast, make them point to device memory or to memory from avx2cuda_alloc"});
}

ir::Diagnostic unknown_modes(const ir::Entry& entry) {
  return {.id = "float-environment",
          .severity = Severity::Error,
          .location = entry.location,
          .message = "the floating-point modes that '" + entry.source_name +
                     "' leaves its caller with depend on its arguments or its data",
          .remedy = "restore them before it returns, or set them in the caller"};
}

void report_reuse(const Port& port, const LoopOutcome& outcome, const outline::Kernel& own,
                  LoopReport& report) {
  const auto fusion = llvm::find_if(port.kernels, [&](const outline::Kernel& kernel) {
    return llvm::is_contained(kernel.fused, outcome.loop);
  });
  const outline::Kernel& kernel = fusion != port.kernels.end() ? *fusion : own;
  for (const auto& loop : llvm::ArrayRef(kernel.fused)) {
    if (loop != outcome.loop) report.fused_with.push_back(loop->source->location);
  }
  report.form = kernel.reuse.form.empty() ? "plain" : kernel.reuse.form;
  report.description = kernel.reuse.description;
  if (outcome.holds_loop) report.why_plain = kernel.reuse.why_plain;
}

ir::Diagnostic stale_tuning(const ir::Entry& entry) {
  return {.id = "stale-tuning",
          .severity = Severity::Warning,
          .location = entry.location,
          .message = "a form that the tuning file names for '" + entry.source_name +
                     "' does not fit its code, and is not used",
          .remedy = "run tune again"};
}

void report_loops(const Port& port, Report& report) {
  if (port.setback) return;
  const Launches launches(port);
  const LoopOutcome* heaviest = main_loop(port);
  for (const LoopOutcome& outcome : port.outcomes) {
    if (outcome.objection) continue;
    const outline::Settings& chosen = launches.settings(*outcome.loop);
    report.loops.push_back({outcome.location, chosen.lanes, chosen.reason,
                            launches.times(*outcome.loop),
                            launches.fallback_causes(*outcome.loop)});
    report_reuse(port, outcome, launches.kernel(*outcome.loop), report.loops.back());
    report.reorders_float_sums |= outcome.reorders_floats;
    if (&outcome != heaviest || report.status == Status::Parallel) continue;
    report.status = Status::Parallel;
    report.lanes = chosen.lanes;
  }
}

void report_ports(bool require_parallel, Report& report) {
  if (llvm::any_of(report.ports, [](const Port& port) { return !port.schedule.mode_change; })) {
    report.ports.clear();
    return report.diagnostics.push_back(unknown_modes(*report.entry));
  }
  report.status = Status::Serial;
  for (const Port& port : report.ports) report_loops(port, report);
  if (llvm::any_of(report.ports, std::mem_fn(&Port::has_stale_tuning)))
    report.diagnostics.push_back(stale_tuning(*report.entry));
  // Whoever asks for a batch knows that one call is not enough work.
  for (ir::Diagnostic objection : objections_in(report.ports.back(), *report.entry)) {
    if (require_parallel && report.status == Status::Serial) objection.severity = Severity::Error;
    report.diagnostics.push_back(objection);
  }
  report_pointers(report.ports.front().schedule, report);
}

}  // namespace

std::vector<Report> report_on(std::span<const ir::Entry> entries, std::vector<Port> ports,
                              const Options& options) {
  std::vector<Report> reports;
  auto next = ports.begin();
  for (const ir::Entry& entry : entries) {
    Report& report = reports.emplace_back(Report{
        .entry = &entry, .lanes = std::max(options.lanes, 1U), .diagnostics = entry.diagnostics});
    for (; next != ports.end() && next->entry == &entry; ++next)
      report.ports.push_back(std::move(*next));
    if (!report.ports.empty()) {
      report_ports(options.require_parallel && entry.filler_symbol.empty(), report);
    } else if (entry.function != nullptr) {
      report.status = Status::DeviceOnly;
    }
  }
  return reports;
}

std::vector<InexactCall> inexact_calls(const ir::Entry& entry, floats::Math math) {
  std::vector<InexactCall> calls;
  for (const ir::LibmCall& call : entry.libm_calls) {
    if (math == floats::Math::Fast && call.is_float) {
      calls.push_back({call.name, call.location, std::nullopt});
    } else if (call.ulps > 0) {
      calls.push_back({call.name, call.location, call.ulps});
    }
  }
  return calls;
}

}  // namespace avx2cuda::report
