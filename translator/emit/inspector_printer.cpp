#include "emit/inspector_printer.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <set>

#include "emit/term_printer.h"

namespace avx2cuda::emit {
namespace {

using analysis::Footprint;
using analysis::Term;
using analysis::TermKind;

class InspectorPrinter {
 public:
  InspectorPrinter(HostCode& code, const analysis::Terms& terms) : code_(code), terms_(terms) {}

  std::string print_all(const analysis::Footprints& footprints, const std::string& wish,
                        bool is_parallel) {
    analysis::TermList terms;
    add_terms(footprints, terms);
    add_guards(footprints, terms);
    for (const Term* term : terms) give(term);
    const std::string body = code_.apart([&] { print(footprints); });
    const std::string name = code_.member_name(wish);
    const bool is_for_both = is_parallel && can_run_on_device_;
    code_.define("struct " + name + " {\n" + members_ +
                 (is_for_both ? "\nAVX2CUDA_EITHER_SIDE(Inspector)\nvoid operator()("
                              : "\nvoid operator()(::avx2cuda::") +
                 "Inspector& inspector) const {\n" + body + "}\n};\n");
    return name + "{" + join(values_) + "}" + (is_for_both ? ", {" + join(tables_) + "}" : "");
  }

 private:
  std::string declare(const Term* term, const std::string& wish, const std::string& value) {
    const std::string name = pool_.take(wish);
    code_.line((term->is_pointer_like() ? "const Place " : "const int64_t ") + name + " = " +
               value + ";");
    return names_[term] = name;
  }

  std::string place_of(const Term* pointer) { return "Place(" + code_.print(pointer).text + ")"; }

  // What the host knows is worked out once, before the loops.
  void give(const Term* term) {
    if (term->is_constant() || !seen_.insert(term).second) return;
    if (term->is_for_host()) {
      const std::string wish = terms_.name_of(term);
      names_[term] = pool_.take(wish.empty() ? "fixed" : wish);
      members_ += (term->is_pointer_like() ? "Place " : "int64_t ") + names_[term] + ";\n";
      values_.push_back(term->is_pointer_like() ? place_of(term)
                                                : "ix::value(" + code_.print(term).text + ")");
      return;
    }
    if (term->is_inspected_load()) {
      const Term* table = term->operands[0]->operands[0];
      can_run_on_device_ &= term->is(TermKind::Peek) && table->is_for_host();
      if (can_run_on_device_ && !llvm::is_contained(tables_, place_of(table)))
        tables_.push_back(place_of(table));
    }
    for (const Term* operand : term->operands) give(operand);
  }

  // Names each load, and whatever is long.
  std::string print(const Term* term) {
    constexpr std::size_t kLongestInline = 60;
    if (const auto found = names_.find(term); found != names_.end()) return found->second;
    if (term->is_inspected_load()) {
      const std::string place = print(term->operands[0]) + ")";
      return term->is(TermKind::Root)
                 ? declare(term, name_of_load(term),
                           "inspector.load_pointer(" + string_literal(term->text) + ", " + place)
                 : declare(term, name_of_load(term),
                           "inspector.template load<" + integer_type_text(term->element) + ">(" +
                               place);
    }
    if (term->is(TermKind::Select) &&
        (has_new_load(term->operands[1]) || has_new_load(term->operands[2])))
      return print_branch(term);
    const std::string text = spell(*term);
    return text.size() > kLongestInline ? declare(term, "value", text) : text;
  }

  static std::string name_of_load(const Term* load) {
    return "from_" + llvm::StringRef(load->text).rtrim("[.]").str();
  }

  std::string spell(const Term& term) {
    if (term.is(TermKind::Select)) {
      std::string text = "(" + print(term.operands[0]);
      text += " != 0 ? " + print(term.operands[1]);
      return text + " : " + print(term.operands[2]) + ")";
    }
    if (term.is(TermKind::Address)) return "(" + print(term.operands[0]) + ").address";
    if (term.is(TermKind::Pointer) && term.operands[0]->is_constant())
      return "Place() + (" + print(term.operands[1]) + ")";
    return operation_text(term, [&](const Term* operand) { return print(operand); });
  }

  [[nodiscard]] bool has_new_load(const Term* term) const {
    bool found = false;
    analysis::for_each_term({term}, [&](const Term* part) {
      found |= part->is_inspected_load() && !names_.contains(part);
    });
    return found;
  }

  // The side that is not chosen may load from nowhere.
  std::string print_branch(const Term* choice) {
    const std::string condition = print(choice->operands[0]);
    const std::string name = pool_.take("chosen");
    code_.line((choice->is_pointer_like() ? "Place " : "int64_t ") + name + "{};");
    const auto side = [&](std::size_t k) {
      code_.line(name + " = " + print(choice->operands[k]) + ";");
    };
    block("if (" + condition + " != 0)", [&] { side(1); });
    block("else", [&] { side(2); });
    return names_[choice] = name;
  }

  void block(const std::string& head, const std::function<void()>& body) {
    const auto outer = names_;
    code_.block(head, body);
    names_ = outer;
  }

  void print_unguarded(const Footprint& each) {
    if (each.kind == Footprint::Kind::Requirement)
      return code_.line("inspector.require(" + print(each.condition) + " != 0);");
    if (each.kind == Footprint::Kind::Span) {
      can_run_on_device_ = false;
      const std::string first = print(each.base);
      return code_.line("inspector.spans(" + first + ", " + print(each.other_base) + ");");
    }
    if (each.kind == Footprint::Kind::Access) {
      const std::string base = print(each.base);
      const std::string offset = each.offset->equals(0) ? "" : " + (" + print(each.offset) + ")";
      const std::string bytes = print(each.bytes);
      return code_.line(std::string(each.writes ? "inspector.write(" : "inspector.read(") + base +
                        offset + ", " + bytes + ");");
    }
    const std::string counter = counter_name(each.depth);
    const std::string count = pool_.take("count");
    const bool is_inner = std::exchange(is_in_loop_, true);
    const std::string head = "for (int64_t " + counter + " = " +
                             (is_inner ? "0" : "inspector.first()") + ", " + count + " = " +
                             print(each.count) + "; " + counter + " < " + count + "; " +
                             (is_inner ? "++" + counter : counter + " += inspector.stride()");
    block(head + ")", [&] {
      if (each.is_independent) code_.line("inspector.begin_iteration(" + counter + ");");
      print(each.children);
    });
    is_in_loop_ = is_inner;
  }

  void print(const analysis::Footprints& footprints) {
    for_each_guarded(
        footprints,
        [&](const Term* condition, const auto& body) {
          block("if (" + print(condition) + " != 0)", body);
        },
        [&](const Footprint& each) { print_unguarded(each); });
  }

  HostCode& code_;
  const analysis::Terms& terms_;
  ir::NamePool pool_{"inspector",       "Inspector",          "Place", "plain", "iteration",
                     "inner_iteration", "innermost_iteration"};
  std::string members_;
  std::vector<std::string> values_;
  std::vector<std::string> tables_;
  bool can_run_on_device_ = true;
  bool is_in_loop_ = false;
  std::map<const Term*, std::string> names_;
  std::set<const Term*> seen_;
};

}  // namespace

std::string print_inspector(HostCode& code, const analysis::Terms& terms,
                            const analysis::Footprints& footprints, const std::string& wish,
                            bool is_parallel) {
  return InspectorPrinter(code, terms).print_all(footprints, wish, is_parallel);
}

void for_each_guarded(std::span<const Footprint> footprints,
                      const std::function<void(const Term*, const std::function<void()>&)>& open,
                      const std::function<void(const Footprint&)>& print, std::size_t settled) {
  while (!footprints.empty()) {
    const analysis::TermList& guard = footprints[0].guard;
    std::size_t count = 1;
    if (guard.size() == settled) {
      print(footprints[0]);
    } else {
      while (count < footprints.size() && footprints[count].guard.size() > settled &&
             footprints[count].guard[settled] == guard[settled]) {
        ++count;
      }
      open(guard[settled],
           [&] { for_each_guarded(footprints.first(count), open, print, settled + 1); });
    }
    footprints = footprints.subspan(count);
  }
}

}  // namespace avx2cuda::emit
