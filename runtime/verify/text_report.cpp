#include <iomanip>

#include "verify/outcome.h"
#include "verify/text.h"
#include "verify/tuning.h"

namespace avx2cuda::detail::verify {
namespace {

std::string microseconds(double time) {
  return text(std::fixed, std::setprecision(1), std::setw(12), time);
}

std::string at_sizes(const char* preposition, const Timing& timing) {
  return timing.sizes.empty() ? "" : text(" ", preposition, " ", timing.sizes);
}

std::string payoff(const std::vector<Timing>& timings, double Timing::* port) {
  const Timing* first = break_even(timings, port);
  const bool is_one = timings.size() == 1;
  if (first == nullptr) return "does not pay" + at_sizes(is_one ? "at" : "up to", timings.back());
  return "pays" + at_sizes(is_one ? "at" : "from", *first);
}

std::string timing_table(const std::vector<Timing>& timings) {
  const bool has_cpu = timings.front().cpu > 0;
  std::string table = has_cpu ? "     CPU, 1 core         GPU  +transfers device copy"
                              : "             GPU device copy";
  table += "  (microseconds)\n";
  for (const Timing& timing : timings) {
    table += "    " + (has_cpu ? microseconds(timing.cpu) : "") + microseconds(timing.device) +
             (has_cpu ? microseconds(timing.with_transfers) : "") + microseconds(timing.copy) +
             "  " + timing.sizes + "\n";
  }
  if (!has_cpu) return table;
  return table + "  on device memory the port " + payoff(timings, &Timing::device) +
         "; with transfers it " + payoff(timings, &Timing::with_transfers) + "\n";
}

std::string lanes_option(const Variant& variant) {
  return "--lanes " + (variant.lanes == 0 ? "auto" : text(variant.lanes));
}

std::string width_table(const Subject& subject, const Timing& timing) {
  std::string table;
  for (std::size_t i = 0; const Variant& variant : subject.variants) {
    const bool is_form = variant.kernel >= 0;
    table += text("  ", std::left, std::setw(12),
                  is_form ? text("line ", variant.line) : lanes_option(variant),
                  microseconds(timing.widths[i++]), " us",
                  is_form              ? text("  ", variant.form)
                  : variant.lanes == 0 ? text("  (chose ", variant.chosen_lanes, ")")
                                       : "",
                  "\n");
  }
  table += "  device copy " + microseconds(timing.copy) + " us\n";
  const std::vector<const Variant*> forms = best_forms(subject, timing);
  for (const Variant* variant : forms)
    table += text("  keep, with --tuning: line ", variant->line, ", ", variant->form, "\n");
  return forms.empty() ? table + "  keep: " + lanes_option(best_width(subject, timing)) + "\n"
                       : table;
}

std::string shown_value(const Mismatch& mismatch, Bits bits) {
  return mismatch.type.decimal(bits) + " (" + mismatch.type.hexadecimal(bits) + ")";
}

}  // namespace

std::string text_report(const Program& program, const Subject& subject, const Outcome& outcome) {
  const bool is_tuned = program.tunes && !outcome.timings.empty();
  std::string notes;
  for (const std::string& note : outcome.notes) notes += "  note: " + note + "\n";
  if (is_tuned) {
    return text(subject.name, at_sizes("at", outcome.timings.back()), ":\n", notes,
                width_table(subject, outcome.timings.back()));
  }
  std::string report =
      text(subject.name, ": ", verdict_name(outcome.verdict), ": ", outcome.message, "\n");
  if (const auto& mismatch = outcome.mismatch) {
    report += "  original: " + shown_value(*mismatch, mismatch->original) +
              "\n  port:     " + shown_value(*mismatch, mismatch->port) + "\n";
  }
  if (!outcome.call.empty()) report += "  inputs: " + outcome.call + "\n";
  report += notes;
  for (const char* call : subject.inexact_calls) report += text("  ", call, "\n");
  if (outcome.verdict == Verdict::Different) report += text("  repeat: ", subject.command, "\n");
  return outcome.timings.empty() ? report : report + timing_table(outcome.timings);
}

}  // namespace avx2cuda::detail::verify
