#include "verify/subject_table.h"

#include <llvm/ADT/StringExtras.h>

#include "driver/diagnostic_printer.h"
#include "driver/tuning.h"
#include "verify/originals.h"
#include "verify/repeat.h"
#include "verify/stride.h"
#include "verify/type_table.h"

namespace avx2cuda::verify {
namespace {

using Texts = std::vector<std::string>;

std::string braced(const Texts& items) { return "{" + llvm::join(items, ", ") + "}"; }
std::string boolean(bool value) { return value ? "true" : "false"; }
std::string printable_string(llvm::StringRef text) {
  return string_literal(driver::printable(text));
}

class SubjectPrinter {
 public:
  SubjectPrinter(const Givens& givens, const driver::Options& options, driver::Backend backend)
      : givens_(givens), options_(options), backend_(backend) {}

  void add(const Target& target) {
    if (!target.runs()) return add_refusal(target, false, target.verdict, target.message);
    for (const Build build : builds_for(backend_)) {
      declarations_ += "extern \"C\" void " + original_symbol(target, build) + "(void*);\n";
    }
    if (!target.has_batch() || !tunes()) add_subject(target, false);
    if (target.has_batch()) add_subject(target, true);
  }

  [[nodiscard]] std::string text() const {
    const bool on_gpu = backend_ == driver::Backend::Cuda;
    Texts settings = {
        string_literal(options_.format == driver::Format::Json ? "--format=json" : "--format=text"),
        string_literal("--seed=" + std::to_string(options_.seed)),
        string_literal("--timing=" + options_.timing)};
    if (tunes() && !options_.tuning_path.empty())
      settings.push_back(string_literal("--tuning=" + options_.tuning_path));
    return "#include <avx2cuda/detail/verify_subject.h>\n\n" + declarations_ +
           "\nnamespace avx2cuda::detail::verify {\n\n" + definitions_ +
           "\nstatic const Program kProgram = {" + boolean(tunes()) + ", " + boolean(on_gpu) +
           ", " + (on_gpu ? "cuda_backend" : "emulator_backend") + ", " + braced(settings) +
           ",\n{" + types_.text() + "},\n{" + llvm::join(subjects_, ",\n") +
           "}};\n\n}\n\nint main(int argc, char** argv) {\n"
           "  return run_program(avx2cuda::detail::verify::kProgram, argc, argv);\n}\n";
  }

 private:
  [[nodiscard]] bool tunes() const { return options_.command == driver::Command::Tune; }

  [[nodiscard]] Texts heading(const Target& target, bool is_batch) const {
    const ir::Entry& entry = *target.entry;
    return {printable_string(entry.source_name + (is_batch ? " (batch)" : "")),
            printable_string(entry.location.file), std::to_string(entry.location.line),
            printable_string(target.runs() ? repeat_command(target, options_, backend_) : "")};
  }

  void add_refusal(const Target& target, bool is_batch, Verdict verdict, const std::string& why) {
    Texts fields = heading(target, is_batch);
    fields.push_back("Verdict(" + std::to_string(static_cast<int>(verdict)) + ")");
    fields.push_back(string_literal(why));
    subjects_.push_back(braced(fields));
  }

  void add_subject(const Target& target, bool is_batch) {
    const std::optional<int> frame = frame_type(target, is_batch);
    if (!frame) {
      return add_refusal(target, true, Verdict::Unverified,
                         "only strides of plain integer arithmetic can be checked");
    }
    const ir::Type& result = *target.entry->function->result;
    const Facts& facts = target.facts;
    Texts fields = heading(target, is_batch);
    fields.insert(
        fields.end(),
        {"Verdict::Passed", string_literal(""), variants(target, is_batch), std::to_string(*frame),
         std::to_string(result.is(ir::TypeKind::Void) ? -1 : types_.add(result)),
         std::to_string(target.frame.result_offset), boolean(is_batch), boolean(facts.has_floats),
         boolean(target.has_start_up), std::to_string(facts.inexact)});
    for (const Build build : {Build::Reference, Build::Instrumented, Build::Optimised}) {
      const bool exists = llvm::is_contained(builds_for(backend_), build);
      fields.push_back(exists ? original_symbol(target, build) : "nullptr");
    }
    Texts givens;
    for (const frontend::ParameterOption* option : target.arguments)
      givens.push_back(given(target, option));
    Texts calls;
    for (const report::InexactCall& call : report::inexact_calls(*target.entry, options_.math)) {
      calls.push_back(printable_string(driver::describe(call, *target.entry)));
    }
    fields.push_back(braced(calls));
    Texts places;
    for (const SourcePlace& place : target.places) {
      places.push_back(braced({std::to_string(place.id), boolean(place.has_vectors),
                               place.where.empty() ? "nullptr" : printable_string(place.where)}));
    }
    Texts constants;
    for (const std::int64_t constant : facts.compared_constants) {
      if (constant != INT64_MIN) constants.push_back(std::to_string(constant));
    }
    fields.insert(fields.end(),
                  {braced(givens), braced(places), braced(constants), user_function(target)});
    const std::vector<outline::Port>& ports = target.variants[0].report.ports;
    const outline::Port& port = is_batch ? ports.back() : ports.front();
    const bool has_blocks = llvm::any_of(
        port.kernels, [](const outline::Kernel& kernel) { return kernel.reuse.blocks != nullptr; });
    fields.insert(fields.end(), {boolean(has_blocks), string_literal(driver::tuning_key(port))});
    subjects_.push_back(braced(fields));
  }

  std::string user_function(const Target& target) {
    if (!target.user_build) return braced({"nullptr", string_literal(target.user_problem)});
    const UserBuild& build = *target.user_build;
    const auto [place, is_new] = user_builds_.emplace(&build, target.symbol("user_build"));
    if (is_new) {
      const auto library = [](const std::string& bytes) {
        return braced({string_literal(bytes), std::to_string(bytes.size())});
      };
      Texts freedoms;
      for (const std::string& flag : build.freedoms) freedoms.push_back(printable_string(flag));
      definitions_ += "static const UserBuild " + place->second + " = " +
                      braced({string_literal(build.compiler), string_literal(build.remark),
                              library(build.as_built), library(build.literal), braced(freedoms)}) +
                      ";\n";
    }
    const std::string thunk = target.symbol("user_thunk");
    declarations_ += "extern \"C\" void " + thunk + "(void*);\n";
    return braced(
        {"&" + place->second, string_literal(""), string_literal(target.symbol("address")), thunk});
  }

  std::string variants(const Target& target, bool is_batch) {
    Texts rows;
    for (const Variant& variant : target.variants) {
      const std::string symbol = target.schedule_symbol(variant, is_batch);
      declarations_ += "void " + symbol + "(const void*, avx2cuda::detail::PortUse);\n";
      const unsigned line = variant.kernel < 0
                                ? 0
                                : variant.report.ports.back().kernels[variant.kernel].location.line;
      rows.push_back(braced({std::to_string(variant.lanes), std::to_string(variant.report.lanes),
                             symbol, std::to_string(variant.kernel), std::to_string(line),
                             string_literal(variant.form)}));
    }
    return braced(rows);
  }

  std::string given(const Target& target, const frontend::ParameterOption* option) {
    const Given& value = givens_.at(option);
    std::string data = "nullptr";
    if (!value.data.empty()) {
      data = "kFile" + std::to_string(option - options_.arguments.data());
      if (files_.insert(data).second) {
        definitions_ += "static const char " + data + "[] = " + string_literal(value.data) + ";\n";
      }
    }
    return braced({string_literal(reported_path(target, value)), string_literal(value.low),
                   string_literal(value.high), data, std::to_string(value.data.size())});
  }

  std::optional<int> frame_type(const Target& target, bool is_batch) {
    const ir::Entry& entry = *target.entry;
    Texts members;
    for (const auto& [number, slot] : llvm::enumerate(target.frame.parameters)) {
      const bool is_import = number >= entry.signature.parameters.size();
      const int type = slot.type->is(ir::TypeKind::Pointer)
                           ? types_.add_pointer(pointee_of(*entry.function, *slot.variable))
                           : types_.add(*slot.type);
      Texts member = {
          string_literal(slot.name), std::to_string(slot.offset), std::to_string(type),
          boolean(
              slot.variable->is_reference ||
              (is_import && entry.imports[number - entry.signature.parameters.size()]->has_size)),
          boolean(is_import || llvm::StringRef(entry.signature.parameters[number].type.before)
                                   .contains("__restrict"))};
      const auto stride = entry.batch_strides.find(slot.variable);
      if (is_batch && stride != entry.batch_strides.end()) {
        const std::optional<std::string> elements = print_stride(*stride->second, target.frame);
        if (!elements) return std::nullopt;
        member.push_back(target.symbol("stride" + std::to_string(slot.offset)));
        definitions_ += "static std::int64_t " + member.back() +
                        "([[maybe_unused]] const char* frame) { return std::int64_t{" +
                        std::to_string(std::max<std::uint64_t>(slot.type->element->size, 1)) +
                        "} * " + *elements + "; }\n";
      }
      members.push_back(braced(member));
    }
    for (const Slot& slot : target.frame.batch_parameters) {
      if (!is_batch) break;
      members.push_back(braced({string_literal(slot.name), std::to_string(slot.offset),
                                std::to_string(types_.add(*slot.type))}));
    }
    return types_.add_record(target.frame.size, llvm::join(members, ", "));
  }

  const Givens& givens_;
  const driver::Options& options_;
  driver::Backend backend_;
  TypeTable types_;
  std::string declarations_;
  std::string definitions_;
  std::set<std::string> files_;
  std::map<const UserBuild*, std::string> user_builds_;
  Texts subjects_;
};

}  // namespace

std::string print_subject_table(const std::vector<Target>& targets, const Givens& givens,
                                const driver::Options& options, driver::Backend backend) {
  SubjectPrinter printer(givens, options, backend);
  for (const Target& target : targets) printer.add(target);
  return printer.text();
}

}  // namespace avx2cuda::verify
