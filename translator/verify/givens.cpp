#include "verify/givens.h"

#include <llvm/ADT/StringExtras.h>

#include <cmath>

#include "driver/files.h"
#include "driver/nearest.h"
#include "verify/facts.h"
#include "verify/type_table.h"

namespace avx2cuda::verify {
namespace {

using frontend::ParameterOption;

llvm::Error bad_argument(const ParameterOption& option, const llvm::Twine& problem) {
  return llvm::createStringError("--arg " + option.parameter + "=" + option.expression + ": " +
                                 problem);
}

// Gives a text that strtold reads whole, or nothing.
std::string plain_number(llvm::StringRef text) {
  text = text.trim();
  if (text == "true" || text == "false") return text == "true" ? "1" : "0";
  const std::string copy = text.str();
  char* end = nullptr;
  std::strtold(copy.c_str(), &end);
  return *end == 0 || llvm::StringRef(end) == "f" ? copy.substr(0, end - copy.c_str()) : "";
}

long double number_in(const std::string& text) { return std::strtold(text.c_str(), nullptr); }

llvm::Expected<Given> parse_given(const ParameterOption& option) {
  Given given;
  given.path = llvm::join(llvm::split(option.parameter, "->"), ".");
  llvm::StringRef value = option.expression;
  if (value.consume_front("@")) {
    if (auto error = driver::read_file(value.str()).moveInto(given.data)) {
      return bad_argument(option, llvm::toString(std::move(error)));
    }
    if (given.data.empty()) return bad_argument(option, "the file is empty");
    return given;
  }
  const bool is_range = value.contains("..");
  given.low = plain_number(value.split("..").first);
  given.high = is_range ? plain_number(value.split("..").second) : given.low;
  if (given.low.empty() || given.high.empty()) {
    return bad_argument(option, "expected a number, a range such as -1..1, or @FILE");
  }
  const long double width = number_in(given.high) - number_in(given.low);
  if (is_range && !(std::isfinite(width) && width >= 0)) {
    return bad_argument(option, "a range goes from a finite number to one that is no smaller");
  }
  return given;
}

const ir::Type& innermost(const ir::Type& type) {
  return type.element != nullptr ? innermost(*type.element) : type;
}

struct Named {
  const ir::Type* type = nullptr;
  const ir::Type* numbers = nullptr;  // Behind any pointers and arrays.
  std::string path{};                 // As reports spell it.
};

std::vector<Slot> slots_of(const Target& target) {
  std::vector<Slot> slots = target.frame.parameters;
  if (target.has_batch()) llvm::append_range(slots, target.frame.batch_parameters);
  return slots;
}

// A wrapper's only member may be named or left out.
Named find_member(const ir::Record& record, llvm::StringRef name, const std::string& path) {
  const ir::Record* inner = wrapped_record(record);
  if (inner != nullptr && record.fields[0].name != name) return find_member(*inner, name, path);
  for (const ir::Field& field : record.fields) {
    if (field.name != name) continue;
    return {field.type, &innermost(*field.type), inner != nullptr ? path : path + "." + field.name};
  }
  return {};
}

Named find_path(const Target& target, llvm::StringRef path) {
  Named named;
  for (const Slot& slot : slots_of(target)) {
    if (slot.name != path.split('.').first) continue;
    const bool is_pointer = slot.variable != nullptr && slot.type->is(ir::TypeKind::Pointer);
    named = {
        slot.type,
        &innermost(is_pointer ? pointee_of(*target.entry->function, *slot.variable) : *slot.type),
        slot.name};
  }
  for (const llvm::StringRef member : llvm::drop_begin(llvm::split(path, '.'))) {
    if (named.type == nullptr || !named.numbers->is(ir::TypeKind::Record)) return {};
    named = find_member(*named.numbers->record, member, named.path);
  }
  return named;
}

llvm::Error check_fit(const ParameterOption& option, const Given& given, const Named& named,
                      const Target& target) {
  const std::string what = "'" + given.path + "' of " + target.entry->source_name;
  if (given.low.empty()) {
    if (named.type->is(ir::TypeKind::Pointer) && !named.type->element->is(ir::TypeKind::Pointer)) {
      return llvm::Error::success();
    }
    return bad_argument(option, what + " is not a buffer of numbers");
  }
  const ir::Type& type = *named.numbers;
  if (!type.is_integral()) return llvm::Error::success();
  const int bits = type.is(ir::TypeKind::Bool) ? 1 : static_cast<int>(type.bits());
  const long double lowest = type.is_signed ? -std::ldexp(1.0L, bits - 1) : 0;
  const long double highest = lowest + std::ldexp(1.0L, bits) - 1;
  const long double low = std::ceil(number_in(given.low));
  if (std::max(low, lowest) <= std::min(std::floor(number_in(given.high)), highest)) {
    return llvm::Error::success();
  }
  return bad_argument(option, what + " has the type " + type.spelling + ", with no such value");
}

}  // namespace

std::string reported_path(const Target& target, const Given& given) {
  return find_path(target, given.path).path;
}

llvm::Expected<Givens> read_givens(const driver::Options& options, std::vector<Target>& targets) {
  Givens givens;
  for (const ParameterOption& option : options.arguments) {
    Given& given = givens[&option];
    if (auto error = parse_given(option).moveInto(given)) return error;
    bool is_used = false;
    std::vector<std::string> names;
    for (Target& target : targets) {
      if (!applies_to(option, *target.entry)) continue;
      is_used = is_used || !target.runs();  // Its parameters are not known.
      for (const Slot& slot : slots_of(target)) names.push_back(slot.name);
      const Named named = find_path(target, given.path);
      if (named.type == nullptr) continue;
      if (auto error = check_fit(option, given, named, target)) return error;
      target.arguments.push_back(&option);
      is_used = true;
    }
    if (is_used) continue;
    return llvm::createStringError(
        "--arg: no chosen function " +
        (option.function.empty() ? "" : "named '" + option.function + "' ") + "has a parameter '" +
        option.parameter + "'" + driver::did_you_mean(option.parameter, names));
  }
  // An option for one function overrides one for all.
  for (Target& target : targets) {
    std::ranges::stable_partition(
        target.arguments, [](const ParameterOption* each) { return each->function.empty(); });
  }
  return givens;
}

}  // namespace avx2cuda::verify
