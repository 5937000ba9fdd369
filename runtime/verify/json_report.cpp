#include "host/json.h"
#include "verify/outcome.h"
#include "verify/text.h"
#include "verify/tuning.h"

namespace avx2cuda::detail::verify {
namespace {

std::string json_strings(std::vector<std::string> values) {
  for (std::string& value : values) value = json_string(value);
  return "[" + joined(values) + "]";
}

std::string mismatch_json(const Mismatch& mismatch) {
  return JsonObject()
      .string("argument", mismatch.argument)
      .raw("index", mismatch.index)
      .string("element", mismatch.element)
      .string("original", mismatch.type.decimal(mismatch.original))
      .string("original_hex", mismatch.type.hexadecimal(mismatch.original))
      .string("port", mismatch.type.decimal(mismatch.port))
      .string("port_hex", mismatch.type.hexadecimal(mismatch.port))
      .raw("count", mismatch.count)
      .close();
}

std::string build_json(const UserBuild& build, const Outcome& outcome) {
  JsonObject object;
  object.string("compiler", build.compiler).raw("cases", outcome.user_cases);
  if (!outcome.freedom) return object.close();
  object.raw("causes", json_strings(outcome.freedom->causes))
      .raw("values", outcome.freedom->values);
  if (const auto& units = outcome.freedom->units) {
    object.raw("median_ulps", units->median).raw("largest_ulps", units->largest);
  }
  return object.close();
}

std::string lanes_name(const Variant& variant) {
  return variant.lanes == 0 ? "auto" : text(variant.lanes);
}

std::string timing_json(const Subject& subject, const Timing& timing) {
  JsonObject object;
  object.string("sizes", timing.sizes)
      .raw("bytes_read", timing.bytes_read)
      .raw("bytes_written", timing.bytes_written)
      .raw("device_us", timing.device)
      .raw("copy_us", timing.copy);
  if (timing.cpu > 0) object.raw("cpu_us", timing.cpu).raw("transfers_us", timing.with_transfers);
  if (timing.widths.empty()) return object.close();
  JsonObject widths;
  std::vector<std::string> forms;
  const std::vector<const Variant*> kept = best_forms(subject, timing);
  for (std::size_t i = 0; const Variant& variant : subject.variants) {
    const double time = timing.widths[i++];
    if (variant.kernel < 0) {
      widths.raw(lanes_name(variant).c_str(), time);
      continue;
    }
    forms.push_back(JsonObject()
                        .raw("line", variant.line)
                        .string("form", variant.form)
                        .raw("us", time)
                        .raw("kept", std::ranges::count(kept, &variant) != 0)
                        .close());
  }
  return object.raw("lanes_us", widths.close()).raw("forms", "[" + joined(forms) + "]").close();
}

void add_timings(JsonObject& object, const Subject& subject, const std::vector<Timing>& timings) {
  std::vector<std::string> rows;
  for (const Timing& timing : timings) rows.push_back(timing_json(subject, timing));
  object.raw("timings", "[" + joined(rows) + "]");
  if (!timings.back().widths.empty()) {
    object.string("best_lanes", lanes_name(best_width(subject, timings.back())));
  }
  if (timings.back().cpu == 0) return;
  for (const auto& [key, port] : {std::pair("pays_on_device_from", &Timing::device),
                                  std::pair("pays_with_transfers_from", &Timing::with_transfers)}) {
    const Timing* first = break_even(timings, port);
    object.raw(key, first != nullptr ? json_string(first->sizes) : "null");
  }
}

}  // namespace

std::string json_report(const Program& program, const Subject& subject, const Outcome& outcome) {
  JsonObject object;
  object.string("name", subject.name)
      .string("file", subject.file)
      .raw("line", subject.line)
      .raw("batch", subject.is_batch)
      .string("verdict", verdict_name(outcome.verdict))
      .string("message", outcome.message)
      .raw("notes", json_strings(outcome.notes));
  if (!program.tunes) object.raw("cases", outcome.cases).raw("nans_differ", outcome.nans_differ);
  if (outcome.tolerated) {
    object.raw("tolerance", JsonObject()
                                .raw("causes", json_strings(tolerance_causes(subject)))
                                .raw("median_ulps", outcome.tolerated->median)
                                .raw("largest_ulps", outcome.tolerated->largest)
                                .close());
  }
  if (subject.inexact_calls.size() != 0) {
    object.raw("inexact_calls",
               json_strings({subject.inexact_calls.begin(), subject.inexact_calls.end()}));
  }
  if (outcome.user_cases > 0) {
    object.raw("build", build_json(*subject.user_function.build, outcome));
  }
  if (!outcome.call.empty()) object.string("inputs", outcome.call);
  if (outcome.mismatch) object.raw("mismatch", mismatch_json(*outcome.mismatch));
  if (outcome.verdict == Verdict::Different) object.string("repeat", subject.command);
  if (!outcome.timings.empty()) add_timings(object, subject, outcome.timings);
  return object.close();
}

}  // namespace avx2cuda::detail::verify
