#include "emit/carry_printer.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

namespace avx2cuda::emit {
namespace {

using choose::CarryLayout;
using outline::Kernel;

class CarryPrinter {
 public:
  CarryPrinter(const TypeNames& types, const Kernel& kernel, const CarryLayout& layout,
               BodyPrinter& body)
      : types_(types), kernel_(kernel), layout_(layout), body_(body) {}

  std::string print_search(const std::string& shares) {
    const std::string counter = body_.counters();
    std::string text = "struct State {\n" + shares + "};\n";
    text += llvm::formatv(
        "static constexpr int leaf = {0}, stages = {1};\nstatic constexpr bool joins_slowly = "
        "{2};\n\n",
        layout_.leaf, layout_.stages.size(), layout_.joins_slowly);
    const std::string result = "partial." + kernel_.shares.back()->name;
    text +=
        device_function("bool goes_on(State& partial, " + counter + ")",
                        result + " = false;\n" + call(Kernel::kBody) + "return " + result + ";\n");
    return layout_.stages.empty() ? text : text + start(counter) + "\n" + stage_members(counter);
  }

  std::string print(const std::string& shares) {
    const std::string counter = body_.counters();
    const bool records = !layout_.handed_out().empty();
    std::string text = "struct State {\n" + shares + "};\n";
    text += llvm::formatv(
        "static constexpr int leaf = {0}, stages = {1}, table_words = {2};\nstatic constexpr "
        "int64_t data_bytes = {3};\n",
        layout_.leaf, layout_.stages.size(), table_words(layout_.tables.size()),
        layout_.data_bytes);
    text += llvm::formatv(
        "static constexpr bool has_effects = {0}, is_indivisible = {1}, joins_slowly = {2}, "
        "records = {3}, clips = {4};\n",
        layout_.has_effects, layout_.is_indivisible, layout_.joins_slowly, records,
        !layout_.stores.empty());
    text += "using Sums = avx2cuda::SumBanks<" + banks() + ">;\n\n";
    text += start(counter);
    text +=
        device_function("void operator()(State& partial, " + counter + ")", call(Kernel::kBody));
    text += device_function("void whole(State& partial, " + counter + ")",
                            call(layout_.hands_out_writes ? kernel_.functions.size() - 1 : 0));
    text += device_function("void finish(State partial)", call(Kernel::kFinish));
    if (!layout_.stages.empty()) text += "\n" + stage_members(counter);
    if (records) text += "\n" + record_members(counter);
    return text;
  }

 private:
  std::string call(std::size_t part) { return body_.call(kernel_.functions[part]); }

  std::string start(const std::string& counter) {
    return device_function("State start(" + counter + ")",
                           "State partial{};\n" + call(Kernel::kStart) + "return partial;\n");
  }

  [[nodiscard]] std::string banks() const {
    std::vector<std::string> arguments = {"G"};
    for (const CarryLayout::Bank& bank : layout_.banks) {
      const std::string form =
          bank.form.empty() ? "0" : "avx2cuda::" + llvm::join(bank.form, " | avx2cuda::");
      arguments.push_back(llvm::formatv("avx2cuda::SumBank<{0}, {1}, {2}, {3}, {4}U>",
                                        bank.element->spelling, bank.chains, bank.steps, form,
                                        bank.terms_first));
    }
    return join(arguments);
  }

  std::string by_stage(const std::function<std::string(std::size_t)>& code) const {
    std::string text;
    for (std::size_t stage = 0; stage < layout_.stages.size(); ++stage)
      text += "if (stage == " + std::to_string(stage) + ") {\n" + code(stage) + "}\n";
    return text;
  }

  std::string stage_members(const std::string& counter) {
    const auto part = [&](std::size_t position) {
      return by_stage(
          [&](std::size_t stage) { return call(kernel_.first_stage() + (3 * stage) + position); });
    };
    const std::string copies = by_stage([&](std::size_t stage) {
      std::string text;
      for (const ir::Variable* share : layout_.stages[stage])
        text += llvm::formatv("to.{0} = from.{0};\n", share->name);
      return text;
    });
    std::string text =
        "static AVX2CUDA_DEVICE void take(State& to, const State& from, int stage) {\n" + copies +
        "}\n";
    text += device_function("void reset(State& partial, int stage)", part(0));
    text += device_function("void advance(State& partial, int stage, " + counter + ")", part(1));
    return text + device_function(
                      "void join(State& partial, const State& later, int stage, [[maybe_unused]] "
                      "int level)",
                      part(2));
  }

  // Of shared memory, for so many of the tables.
  [[nodiscard]] std::int64_t table_words(std::size_t count) const {
    std::int64_t words = 0;
    for (const CarryLayout::Table& table : std::span(layout_.tables).first(count))
      words += (table.cached + table.cached % 2) * (table.element_bytes == 8 ? 2 : 1);
    return words;
  }

  static std::string visitor(const std::string& name, const std::string& visits) {
    if (visits.empty()) return "";
    return "template <class Visit>\nstatic AVX2CUDA_DEVICE void " + name +
           "(State& partial, const Visit& visit) {\n" + visits + "}\n";
  }

  std::string record_members(const std::string& counter) {
    std::string sums;
    std::string tables;
    std::string uses;
    const auto field = [&](const ir::Variable* part) { return "partial." + part->name; };
    const auto operands = [&](const CarryLayout::Write& write) {
      return join({field(write.address), field(write.value)});
    };
    for (const CarryLayout::Sum& sum : layout_.sums) {
      const std::string place =
          llvm::formatv("avx2cuda::BankNumber<{0}>(), {1}", sum.bank, sum.first_chain);
      sums += "visit(" + place + ", " + field(sum.share) + ");\n";
      for (const auto& [step, term] : llvm::enumerate(sum.terms)) {
        uses +=
            llvm::formatv("terms.put({0}, {1}, {2}, {3}{4});\n", place, step, term.subtracts,
                          field(term.value), term.mask != nullptr ? ", " + field(term.mask) : "");
        if (term.factor != nullptr)
          uses +=
              llvm::formatv("terms.put_factor({0}, {1}, {2});\n", place, step, field(term.factor));
      }
    }
    for (const CarryLayout::Write& store : layout_.stores)
      uses += llvm::formatv("if ({0}) avx2cuda::store_before<G>({1}, {2});\n", field(store.flag),
                            field(store.limit), operands(store));
    for (const auto& [number, table] : llvm::enumerate(layout_.tables)) {
      const std::string place = llvm::formatv(
          "avx2cuda::Table<uint{0}_t, avx2cuda::Update::{1}, {2}, {3}>(), {4}",
          8 * table.element_bytes, llvm::convertToCamelFromSnakeCase(table.operation, true),
          table_words(number), table.cached, field(table.start));
      tables += "visit(" + place + ");\n";
      for (const CarryLayout::Write& update : table.updates)
        uses += llvm::formatv("if ({0}) tables.update({1}, {2});\n", field(update.flag), place,
                              operands(update));
    }
    std::string fields;
    for (const ir::Variable* part : layout_.handed_out())
      fields += types_.pointee(*part->type, Form::Register) + " " + part->name + "{};\n";
    return visitor("each_sum", sums) + visitor("each_table", tables) +
           "struct Recorded : State {\n" + fields + "};\ntemplate <class Tables>\n" +
           device_function("void record(const State& state, [[maybe_unused]] const State& later, " +
                               counter +
                               ", [[maybe_unused]] const typename Sums::Terms& terms, "
                               "[[maybe_unused]] const Tables& tables)",
                           "Recorded partial{state};\n" + call(Kernel::kRecord) + uses);
  }

  const TypeNames& types_;
  const Kernel& kernel_;
  const CarryLayout& layout_;
  BodyPrinter& body_;
};

}  // namespace

std::string print_carrying_body(const TypeNames& types, const Kernel& kernel,
                                const CarryLayout& layout, const std::string& shares,
                                BodyPrinter& body) {
  CarryPrinter printer(types, kernel, layout, body);
  return layout.searches ? printer.print_search(shares) : printer.print(shares);
}

}  // namespace avx2cuda::emit
