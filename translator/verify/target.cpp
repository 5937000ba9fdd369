#include "verify/target.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Alignment.h>
#include <llvm/Support/Regex.h>

#include "configure/configure.h"
#include "driver/diagnostic_printer.h"
#include "ir/builtin.h"
#include "ir/walk.h"
#include "reuse/reuse.h"

namespace avx2cuda::verify {
namespace {

Frame lay_out_frame(ir::Program& program, const ir::Function& function) {
  // The calling convention moves records in whole eightbytes, so each slot has room to spare.
  constexpr std::uint64_t kSlotAlignment = 16;
  Frame frame;
  const auto reserve = [&](const ir::Type& type) {
    const std::uint64_t offset =
        llvm::alignTo(frame.size, std::max(type.alignment, kSlotAlignment));
    frame.size = llvm::alignTo(offset + type.size + 1, kSlotAlignment);
    return offset;
  };
  for (const ir::Variable* parameter : function.parameters) {
    frame.parameters.push_back(
        {parameter->name, parameter->type, reserve(*parameter->type), parameter});
  }
  frame.result_offset = reserve(*function.result);

  const auto add_batch_parameter = [&](std::string name, const ir::Type* type) {
    while (llvm::any_of(frame.parameters, [&](const Slot& slot) { return slot.name == name; })) {
      name += "_";
    }
    frame.batch_parameters.push_back({name, type, reserve(*type)});
  };
  if (!function.result->is(ir::TypeKind::Void))
    add_batch_parameter("results", ir::Types(program).pointer_to(function.result, false));
  add_batch_parameter("count", ir::Types(program).size_type());
  return frame;
}

void add_widths(Target& target, std::vector<outline::Port> ports, floats::Math math) {
  for (const unsigned lanes : {0, 8, 4, 2, 1}) {
    for (outline::Port& port : ports)
      port = reuse::plan_reuse(target.unit->program(),
                               configure::configure_port(port, {lanes, math}), {lanes});
    target.variants.push_back({lanes, report::report_on({target.entry, 1}, ports, {lanes})[0]});
  }
}

// Each is a port of its own, so a function with many kernels gets only the first few of each.
void add_forms(Target& target) {
  constexpr std::size_t kMostVariants = 24;
  const std::vector<outline::Port> usual = target.variants[0].report.ports;
  for (std::size_t turn = 0; turn < kMostVariants; ++turn) {
    for (const auto [number, kernel] : llvm::enumerate(usual.back().kernels)) {
      if (turn >= kernel.reuse.alternatives.size() || target.variants.size() == kMostVariants)
        continue;
      const std::string& form = kernel.reuse.alternatives[turn];
      std::vector<outline::Port> ports = usual;
      ports.back() = reuse::plan_reuse(target.unit->program(), ports.back(),
                                       {.forms = {{number, reuse::parse_form(form).value()}}});
      target.variants.push_back(
          {0, report::report_on({target.entry, 1}, ports, {})[0], static_cast<int>(number), form});
    }
  }
}

// Empty if both sides can run on made-up inputs, and leave the same bytes.
std::string why_not_repeatable(const ir::Entry& entry) {
  if (!entry.host_call.empty()) return entry.host_call;
  if (std::ranges::count(entry.imports, ir::Import::Kind::Table, &ir::Import::kind) != 0)
    return "it uses objects that have virtual functions";
  const ir::Function& function = *entry.function;
  const bool can_give_blocks =
      holds_pointer(*function.result) ||
      llvm::any_of(ir::reachable_functions({&function}),
                   [&](const ir::Function* each) {
                     return contains(*each->body, [](const ir::Expr& expr) {
                       return expr.builtin == ir::builtin::kReallocate;
                     });
                   }) ||
      llvm::any_of(function.parameters, [](const ir::Variable* each) {
        const ir::Type& type = *each->type;
        return type.is(ir::TypeKind::Pointer) && !type.element->is_const &&
               holds_pointer(*type.element);
      });
  return entry.uses_heap && can_give_blocks ? "it may hand its caller memory that it has allocated"
                                            : "";
}

void plan_target(Target& target, const report::Report& report, const driver::Options& options) {
  const auto error = llvm::find_if(report.diagnostics, [](const ir::Diagnostic& diagnostic) {
    return diagnostic.severity == ir::Severity::Error;
  });
  if (error != report.diagnostics.end()) {
    return target.give_up(Verdict::Refused, error->message + " [" + error->id + "]");
  }
  if (report.ports.empty()) {
    return target.give_up(Verdict::Skipped,
                          "it takes or returns vector registers, so it has no host entry; choose a "
                          "function that calls it");
  }
  if (const std::string reason = why_not_repeatable(*target.entry); !reason.empty())
    return target.give_up(Verdict::Unverified, reason);
  ir::Program& program = target.unit->program();
  target.frame = lay_out_frame(program, *target.entry->function);
  target.facts = gather_facts(report, options.math);
  target.variants.push_back({options.lanes, report});
  if (options.command != driver::Command::Tune) return;
  target.variants.clear();
  add_widths(target, report.ports, options.math);
  add_forms(target);
}

}  // namespace

void Target::give_up(Verdict why, const std::string& explanation) {
  constexpr std::size_t kLongestMessage = 2000;
  variants.clear();
  verdict = why;
  message = driver::printable(llvm::StringRef(explanation).take_front(kLongestMessage));
}

std::string Target::symbol(const std::string& role) const {
  return "avx2cuda_verify_" + role + "_" + std::to_string(number);
}

std::string Target::schedule_symbol(const Variant& variant, bool is_batch) const {
  return symbol((is_batch ? "batch" : "call") + std::to_string(&variant - variants.data()));
}

std::vector<Target> make_targets(const std::vector<driver::Unit>& units,
                                 const driver::Options& options) {
  std::vector<Target> targets;
  for (const driver::Unit& unit : units) {
    for (const report::Report& report : unit.reports) {
      Target& target = targets.emplace_back();
      target.number = targets.size();
      target.unit = &unit;
      target.entry = report.entry;
      plan_target(target, report, options);
    }
  }
  return targets;
}

std::vector<std::vector<Target*>> running_by_unit(std::vector<Target>& targets) {
  std::vector<std::vector<Target*>> lists;
  for (Target& target : targets) {
    if (!target.runs()) continue;
    if (lists.empty() || lists.back()[0]->unit != target.unit) lists.emplace_back();
    lists.back().push_back(&target);
  }
  return lists;
}

bool applies_to(const frontend::ParameterOption& option, const ir::Entry& entry) {
  if (option.function.empty()) return true;
  const auto without_spaces = [](std::string text) {
    llvm::erase(text, ' ');
    return text;
  };
  const std::string wanted = without_spaces(option.function);
  std::vector<std::string> pieces;
  for (const llvm::StringRef piece : llvm::split(wanted, '*')) {
    pieces.push_back(llvm::Regex::escape(piece));
  }
  return llvm::Regex("(^|::)" + llvm::join(pieces, ".*") + "(<.*>)?$")
      .match("::" + without_spaces(entry.source_name));
}

}  // namespace avx2cuda::verify
