// Symbolic values. Equal terms are one object, so pointers compare them.
//
// An integer term is the exact value, extended to 64 bits. It is *known* if the host can compute it
// from the arguments and the loop counters; anything else is *data*.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/terms/operation.h"
#include "ir/types.h"

namespace avx2cuda::analysis {

enum class TermKind : std::uint8_t {
  Sum,  // `value` + the operands, each times its entry in `numbers`
  // Leaves.
  Argument,  // The parameter, or the part of one, that `text` names. If `value` is 1, the address
             // of a virtual table.
  CallersMode,  // The calling thread's MXCSR, or its x87 rounding mode if `value` is 1.
  Peek,  // An integer in memory at operand 0 that the host can read, after the fence in operand 1
         // if there is one. `text` spells it.
  Counter,       // The iteration number of the loop at depth `value`.
  HostVariable,  // Byte `value` on of the variable `text`, carried by a loop that the host runs.
  Carried,       // What a cell holds when an iteration of the loop at depth `value` begins.
  Opaque,        // Data that depends on the Carried terms in `operands`.
  // Integer operations, as in <avx2cuda/port/plain_index.h>.
  Product,
  Quotient,
  Remainder,
  UnsignedQuotient,
  UnsignedRemainder,
  ShiftLeft,
  ShiftRight,
  UnsignedShiftRight,
  BitAnd,
  BitOr,
  BitXor,
  Less,
  UnsignedLess,
  Equal,
  Select,
  Steps,
  Wrap,    // To `element`. `value` is 1 if C leaves that overflow undefined.
  Lookup,  // In the table `numbers`.
  // Pointers.
  Pointer,  // A base plus a byte offset.
  Address,  // Of a base, as an integer.
  Root,     // Base: the argument `text`, or what the host reads at operand 0. Its type aligns it to
            // `value`.
  Object,   // Base: a local variable or a constant.
  Foreign,  // Base: a pointer that was loaded at run time.
  // Other values.
  Bundle,     // Operands side by side, of the sizes in `numbers`.
  Operation,  // Data: the result of `operation`.
  HostFloat,  // Known: `operation` gives a float, or tests or truncates one. If none, the bits
              // `value`.
};

// The type of a scalar, or of a vector's elements.
struct Element {
  std::uint8_t bytes = 0;
  bool is_float = false;
  bool is_signed = false;

  static Element of(const ir::Type& type);
  auto operator<=>(const Element&) const = default;
};

struct Range {
  std::int64_t low = std::numeric_limits<std::int64_t>::min();
  std::int64_t high = std::numeric_limits<std::int64_t>::max();

  static Range of(Element element);
  [[nodiscard]] bool within(Range other) const { return low >= other.low && high <= other.high; }
};

struct Term;
using TermList = std::vector<const Term*>;

struct Term {
  TermKind kind = TermKind::Sum;
  Operation operation = Operation::None;
  std::int64_t value = 0;
  TermList operands{};
  std::vector<std::int64_t> numbers{};
  std::string text{};
  Element element{};
  const ir::Variable* object = nullptr;
  const Term* highest = nullptr;  // Opaque: if set, the value lies from 0 to this.

  // What follows is derived from the above.
  unsigned id = 0;
  unsigned height = 0;
  Range range{};
  bool is_data = false;
  bool has_host_variable = false;
  bool has_inspected_load = false;
  std::uint64_t counters = 0;  // One bit for each loop depth.
  TermList carried{};          // Sorted by id, like `bases`.
  TermList bases{};            // What the value may point into.

  [[nodiscard]] bool is(TermKind other) const { return kind == other; }
  [[nodiscard]] bool is(Operation other) const {
    return is(TermKind::Operation) && operation == other;
  }
  [[nodiscard]] bool is_constant() const { return is(TermKind::Sum) && operands.empty(); }
  [[nodiscard]] bool equals(std::int64_t number) const { return is_constant() && value == number; }
  [[nodiscard]] bool is_known() const { return !is_data && carried.empty(); }
  // Whether it is known, and the same in all iterations of the loops that kernels run.
  [[nodiscard]] bool is_for_host() const {
    return is_known() && counters == 0 && !has_inspected_load;
  }
  // A Peek or a Root that only an inspector reads, and whose place may vary with the counters.
  [[nodiscard]] bool is_inspected_load() const {
    return (is(TermKind::Peek) || is(TermKind::Root)) && !numbers.empty();
  }
  // A Root whose address the host has allocated or fetched. Operand 0 is that, as an offset.
  [[nodiscard]] bool is_made_root() const {
    return is(TermKind::Root) && !operands.empty() && operands[0]->operands[0]->is_constant();
  }
  // A HostVariable that moves by a fixed step. `numbers` has its value in an early round.
  [[nodiscard]] bool is_counter_of_rounds() const {
    return is(TermKind::HostVariable) && !numbers.empty();
  }
  [[nodiscard]] bool is_flag() const { return range.within({0, 1}); }
  [[nodiscard]] bool depends_on(const Term* carried_term) const;
  [[nodiscard]] bool is_carried_at(unsigned depth) const;
  [[nodiscard]] bool counts_at(unsigned depth) const { return (counters >> depth & 1) != 0; }
  [[nodiscard]] bool varies_at(unsigned depth) const {
    return counts_at(depth) || is_carried_at(depth);
  }
  // Whether it is a pointer or a base. A pointer that the host carries has no element type.
  [[nodiscard]] bool is_pointer_like() const {
    if (is(TermKind::Select)) return operands[1]->is(TermKind::Pointer);
    return is(TermKind::Pointer) || is(TermKind::Root) ||
           (is(TermKind::HostVariable) && element.bytes == 0);
  }
};

void unite(TermList& sorted, const TermList& more);

// Visits each distinct term below the roots once, parents first.
void for_each_term(const TermList& roots, const std::function<void(const Term*)>& visit);

// The value of an integer operation on numbers.
std::int64_t compute(const Term& operation, const std::vector<std::int64_t>& operands);

// Makes terms, simplified.
class Terms {
 public:
  // Whether float arithmetic on the host gives the source's results: not if that sets its own
  // modes.
  bool host_rounds_alike = true;

  const Term* constant(std::int64_t value);
  const Term* counter(unsigned depth);
  const Term* argument(const std::string& name, Element element);
  const Term* table(const std::string& name);
  const Term* callers_mode(bool is_x87);
  const Term* root(const std::string& text, const ir::Type& pointer);
  // The Peek or the Root at the pointer: what is there after the fence, if there is one.
  const Term* peek(const Term* pointer, const ir::Type& type, const Term* fence = nullptr);
  const Term* made_root(const std::string& text, const Term* address, const ir::Type& pointer);
  const Term* inspected(const Term* peek_or_root);
  const Term* object(const ir::Variable& variable);
  const Term* foreign();
  // Each call of these three gives a new term.
  const Term* host_variable(const ir::Variable& variable, std::int64_t offset, Element element,
                            const TermList& bases, std::optional<std::int64_t> early = {});
  const Term* carried(unsigned depth, Element element, const TermList& bases);
  const Term* opaque(const TermList& inputs, Element element = {});
  // Like `opaque`, for a value that points nowhere but into `bases`.
  const Term* opaque(const TermList& inputs, Element element, const TermList& bases);

  // Data from 0 to `highest`, which may be any term.
  const Term* bounded(const TermList& inputs, const Term* highest);

  const Term* add(const Term* a, const Term* b);
  const Term* add(const Term* a, std::int64_t b) { return add(a, constant(b)); }
  const Term* subtract(const Term* a, const Term* b) { return add(a, scale(b, -1)); }
  const Term* scale(const Term* a, std::int64_t factor);
  const Term* multiply(const Term* a, const Term* b);
  // Null unless every coefficient is a multiple of `divisor`.
  const Term* divide_exactly(const Term* a, std::int64_t divisor);
  const Term* binary(TermKind kind, const Term* a, const Term* b);
  const Term* less(const Term* a, const Term* b) { return binary(TermKind::Less, a, b); }
  const Term* equal(const Term* a, const Term* b) { return binary(TermKind::Equal, a, b); }
  const Term* select(const Term* condition, const Term* a, const Term* b);
  const Term* minimum(const Term* a, const Term* b) { return select(less(a, b), a, b); }
  const Term* maximum(const Term* a, const Term* b) { return select(less(a, b), b, a); }
  const Term* wrap(const Term* a, Element element);
  // What the chosen operands of a Sum contribute to it.
  const Term* share_of(const Term& whole, const std::function<bool(const Term*)>& is_chosen);
  // The same value modulo 2^(8 * bytes), without the wraps that do not change that.
  const Term* unwrap(const Term* a, unsigned bytes);
  const Term* wrap_undefined(const Term* a, Element element);
  // The value in a program free of undefined overflow.
  const Term* without_overflow(const Term* a);
  const Term* lookup(std::vector<std::int64_t> table, const Term* index);

  const Term* truth(const Term* a);
  const Term* negation(const Term* flag) { return subtract(constant(1), flag); }
  const Term* both(const Term* a, const Term* b) { return binary(TermKind::BitAnd, a, b); }
  const Term* either(const Term* a, const Term* b) { return binary(TermKind::BitOr, a, b); }
  const Term* all(const TermList& flags);

  const Term* pointer(const Term* base, const Term* offset);
  const Term* as_pointer(const Term* value);
  const Term* advance(const Term* pointer, const Term* bytes);
  const Term* address(const Term* pointer);

  const Term* bundle(const TermList& parts, const std::vector<std::int64_t>& sizes);
  const Term* slice(const Term* whole, std::int64_t whole_size, std::int64_t offset,
                    std::int64_t size);
  const Term* operation(Operation operation, Element element, const TermList& operands,
                        std::int64_t detail = 0);
  const Term* function(const std::string& name, Element element, const TermList& operands,
                       std::int64_t detail = 0);
  // The model's operation, on operands that the host can compute.
  const Term* host_float(const Term& model, const TermList& operands);

  // Replaces each term for which `replacement` gives another. Returning the term itself keeps it
  // whole; returning null looks inside.
  const Term* rewrite(const Term* term, const std::function<const Term*(const Term*)>& replacement);
  const Term* at_iteration(const Term* term, unsigned depth, const Term* iteration);
  // What the source calls the value, or empty. A variable that changes names none.
  [[nodiscard]] std::string name_of(const Term* term) const;
  void note_declaration(const ir::Variable& variable, const Term* value);
  void note_assignment(const ir::Variable& variable) { assigned_.insert(&variable.source()); }

  // The term's own operation, on other operands.
  const Term* rebuild(const Term& term, const TermList& operands);

 private:
  const Term* intern(Term term);
  const Term* fresh(Term term);
  const Term* as_root(Term term, const ir::Type& pointer);
  [[nodiscard]] std::string spelling_of(const Term* pointer) const;
  const Term* sum(std::int64_t constant_part, const std::map<unsigned, std::int64_t>& parts);
  const Term* product(const Term* a, const Term* b);
  const Term* simplify(TermKind kind, const Term* a, const Term* b);

  std::deque<Term> terms_;
  std::unordered_multimap<std::uint64_t, const Term*> index_;  // By hash.
  std::map<const Term*, const ir::Type*> pointees_;            // Of roots.
  std::multimap<const Term*, const ir::Variable*> holders_;
  std::set<const ir::Variable*> assigned_;
};

}  // namespace avx2cuda::analysis
