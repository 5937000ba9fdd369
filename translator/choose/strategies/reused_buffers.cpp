// Loops whose iterations all fill and use one buffer, such as a packed panel. Each gets a copy of
// its own, and what the last ones leave there is copied back.
#include <llvm/ADT/STLExtras.h>

#include "analysis/terms/values.h"
#include "choose/inspection.h"
#include "choose/strategies/coverage.h"
#include "choose/strategies/list.h"
#include "choose/strategies/own_slots.h"

namespace avx2cuda::choose {
namespace {

constexpr std::uint64_t kLargestHolder = 256;
constexpr std::int64_t kKeptAlignmentBits = 6;

// Those in which each iteration writes the same places.
TermList reused_roots(const Site& site) {
  TermList roots = written_roots(site.accesses);
  if (roots.empty()) return roots;
  const Footprints accesses = with_plain_bases(site.pass.terms, site.accesses);
  TermList mentioned;
  analysis::add_terms(accesses, mentioned);
  analysis::add_guards(accesses, mentioned);
  for_each_term(mentioned, [&](const Term* term) {
    if (term->is(TermKind::Address)) std::erase(roots, term->operands[0]);
  });
  const auto moves = [&](const Term* offset) {
    bool found = false;
    analysis::for_each_term({offset}, [&](const Term* term) {
      const auto is_counter = [&](const Term* each) {
        return each->is(TermKind::Counter) && each->counts_at(site.summary->depth);
      };
      // Through a choice, the counter may only shorten the last iteration.
      found |= (term == offset && is_counter(term)) ||
               ((term == offset || term->is(TermKind::Product)) &&
                llvm::any_of(term->operands, is_counter));
    });
    return found;
  };
  for_each_access(accesses, [&](const Footprint& access) {
    if (access.base->is(TermKind::Foreign)) roots.clear();
    if (access.base->is(TermKind::Root) && access.offset != nullptr && !access.stores_address &&
        !moves(access.offset))
      return;
    for (const Term* root : access.base->bases) std::erase(roots, root);
  });
  std::erase_if(roots, [&](const Term* root) {
    return !root->is_for_host() ||
           llvm::is_contained(site.pass.executor_at(site.start).pointers.revealed, root);
  });
  return roots;
}

class BufferCopier {
 public:
  explicit BufferCopier(const Site& site)
      : site_(site),
        summary_(*site.summary),
        pass_(site.pass),
        terms_(site.pass.terms),
        make_(site.pass.scratch),
        slots_(site),
        path_(site.start) {}

  Verdict run(const TermList& roots) {
    make_.here = site_.stmt.location;
    for (const Term* root : roots) {
      const std::optional<Coverage> coverage = coverage_of(site_, root);
      if (!coverage)
        return Verdict::no("an iteration may need what is left in '" + root->text + "'");
      add_buffer(root, *coverage);
    }
    const ir::Stmt* body = with_own_pointers();
    if (body == nullptr) return Verdict::no("it changes what points to its buffer");
    require_apart(roots);
    std::optional<Path> spread = slots_.spread(*body, path_.fork(), [&](const LoopSummary& own) {
      bool is_moved = true;
      for_each_access(own.body.footprints, [&](const Footprint& access) {
        is_moved &= llvm::none_of(
            access.base->bases, [&](const Term* root) { return llvm::is_contained(roots, root); });
      });
      return is_moved && llvm::none_of(own.cells, [&](const LoopCell& cell) {
               return llvm::is_contained(cell.end->bases, pass_.slots()) && !own.is_temporary(cell);
             });
    });
    if (!spread) return Verdict::no("with a buffer for each iteration, it would not be parallel");
    conditions_.push_back(slots_.pay_off());
    path_.tasks.insert(
        path_.tasks.begin(),
        {Require{{parallel_requirement(terms_.all(conditions_), site_.stmt.location,
                                       "its iterations are few, or their buffers large")}}});
    path_.append(std::move(*spread));
    for (const Buffer& buffer : buffers_) {
      if (!copy_back(buffer)) return Verdict::no("its buffer cannot be copied back");
    }
    return {std::move(path_)};
  }

 private:
  struct Buffer {
    const Term* root = nullptr;
    std::vector<Stretch> filled{};
    Stretch hull{};
    const Term* shift = nullptr;  // From an offset in it to one in a slot.
  };

  void add_buffer(const Term* root, const Coverage& coverage) {
    const Term* low = nullptr;
    const Term* high = nullptr;
    for (const Stretch& stretch : coverage.filled) {
      for (const Term* iteration : last_two_iterations(terms_, summary_)) {
        const Term* begin = terms_.at_iteration(stretch.begin, summary_.depth, iteration);
        const Term* end = terms_.at_iteration(stretch.end, summary_.depth, iteration);
        low = low != nullptr ? terms_.minimum(low, begin) : begin;
        high = high != nullptr ? terms_.maximum(high, end) : end;
      }
    }
    const Term* start =
        terms_.scale(terms_.binary(TermKind::ShiftRight, low, terms_.constant(kKeptAlignmentBits)),
                     1 << kKeptAlignmentBits);
    const Term* place = slots_.reserve(terms_.subtract(high, start));
    buffers_.push_back({root, coverage.filled, {low, high}, terms_.subtract(place, start)});
    if (coverage.requirements.empty()) return;
    path_.tasks.push_back({Require{{over_iterations(coverage.requirements)}}});
  }

  [[nodiscard]] Footprint over_iterations(Footprints body) const {
    return {.kind = Footprint::Kind::Loop,
            .location = site_.stmt.location,
            .guard = path_.state.guard,
            .depth = summary_.depth,
            .count = summary_.count,
            .children = std::move(body)};
  }

  // Through another pointer, an iteration would miss what it has written to its copy.
  void require_apart(const TermList& roots) {
    std::vector<Footprints> sides;
    for (const Buffer& buffer : buffers_) {
      sides.push_back({{.location = site_.stmt.location,
                        .base = buffer.root,
                        .offset = buffer.hull.begin,
                        .bytes = terms_.subtract(buffer.hull.end, buffer.hull.begin),
                        .writes = true}});
    }
    sides.push_back({over_iterations(
        without_accesses_through(with_plain_bases(terms_, site_.accesses), roots))});
    path_.tasks.push_back({Check{site_.stmt.location, {kept_apart(terms_, sides)}}});
  }

  // What an iteration has in place of a pointer. Null if it is the same.
  ir::Node own_pointer(const Term* value, const ir::Type* type) {
    const auto buffer = llvm::find_if(
        buffers_, [&](const Buffer& each) { return llvm::is_contained(value->bases, each.root); });
    const Term* pointer = terms_.as_pointer(value);
    const Term* base = pointer->operands[0];
    if (base->is(TermKind::Object) && renaming_.contains(base->object) &&
        pointer->operands[1]->is_constant()) {
      return make_.convert(make_.address_of(make_.part(make_.local(renaming_[base->object]),
                                                       pointer->operands[1]->value, type->element)),
                           type);
    }
    if (buffer == buffers_.end() || !pointer->is_for_host()) return nullptr;
    if (base == buffer->root)
      return slots_.own_place(terms_.add(pointer->operands[1], buffer->shift), type, path_);
    if (!base->is(TermKind::Select)) return nullptr;
    // Such as that of a container, which is null while that is empty.
    const bool is_first = llvm::is_contained(base->operands[1]->bases, buffer->root);
    conditions_.push_back(is_first ? base->operands[0] : terms_.negation(base->operands[0]));
    return own_pointer(terms_.advance(base->operands[is_first ? 1 : 2], pointer->operands[1]),
                       type);
  }

  // Whether a variable leads to a buffer, perhaps by way of others.
  [[nodiscard]] bool leads_to_buffer(const ir::Variable& variable) const {
    return llvm::any_of(value_of(terms_, path_.state, variable)->bases, [&](const Term* base) {
      return renaming_.contains(base->object) ||
             llvm::is_contained(llvm::map_range(buffers_, std::mem_fn(&Buffer::root)), base);
    });
  }

  // The body, with its own copies of those variables. Null if it changes one.
  const ir::Stmt* with_own_pointers() {
    const ir::Variables inputs = summary_.body.variables_read(summary_.began);
    ir::Variables holders;
    ir::Statements code;
    for (std::size_t known = 0; known <= holders.size(); ++known) {
      for (const ir::Variable* variable : inputs) {
        if (renaming_.contains(variable) || !leads_to_buffer(*variable)) continue;
        ir::Variable* own = make_.fresh(*variable, renaming_);
        own->is_const = own->is_reference = false;
        holders.push_back(variable);
        code.push_back(make_.declare(
            own, own->type->is(ir::TypeKind::Pointer) ? nullptr : make_.load(variable)));
      }
    }
    for (const ir::Variable* variable : holders) {
      if (variable->type->size > kLargestHolder ||
          llvm::is_contained(variables_of(summary_.cells), variable))
        return nullptr;
      const ir::Node own = make_.local(renaming_[variable]);
      for (const analysis::Leaf& leaf : analysis::leaves_of(*variable->type)) {
        const Term* value = path_.state.read(terms_, *variable, leaf.bytes).value;
        if (value->bases.empty()) continue;
        if (!leaf.type->is(ir::TypeKind::Pointer)) return nullptr;
        const ir::Node pointer = own_pointer(value, leaf.type);
        if (pointer == nullptr && leaf.type == variable->type) return nullptr;
        if (pointer != nullptr)
          code.push_back(make_.store(make_.part(own, leaf.bytes.offset, leaf.type), pointer));
      }
    }
    code.push_back(make_.fresh(*site_.stmt.body, renaming_));
    return make_.block(code);
  }

  bool copy_back(const Buffer& buffer) {
    const std::array<const Term*, 2> iterations = last_two_iterations(terms_, summary_);
    for (const Term* iteration : iterations) {
      for (const auto& [begin, end] : buffer.filled) {
        const bool varies = begin->counts_at(summary_.depth) || end->counts_at(summary_.depth);
        if (iteration != iterations[1] && !varies) continue;
        const Term* first = terms_.at_iteration(begin, summary_.depth, iteration);
        if (!copy(terms_.pointer(buffer.root, first),
                  slots_.place_in(iteration, terms_.add(first, buffer.shift)),
                  terms_.subtract(terms_.at_iteration(end, summary_.depth, iteration), first)))
          return false;
      }
    }
    return true;
  }

  bool copy(const Term* to, const Term* from, const Term* bytes) {
    make_.here = site_.stmt.location;
    const ir::Type* index = make_.types().integer(8, true);
    const ir::Type* pointer = make_.types().pointer_to(make_.types().integer(1, false), false);
    Path path = path_.fork();
    path.stands_for = site_.region.stmt;
    const auto given = [&](const char* name, const ir::Type* type, const Term* value) {
      const ir::Variable* variable = make_.variable(name, type);
      pass_.give(path, *variable, value);
      return variable;
    };
    const ir::Variable* byte = given("byte", index, terms_.constant(0));
    const ir::Node target = make_.index(make_.load(given("buffer", pointer, to)), make_.load(byte));
    const ir::Node source = make_.index(make_.load(given("copy", pointer, from)), make_.load(byte));
    ir::Stmt* loop = make_.counting_loop(byte, make_.load(given("bytes", index, bytes)),
                                         {make_.store(target, make_.load(source))});
    loop->children.clear();
    std::optional<Path> copied = judge_rewritten(site_, *loop, path.fork()).path;
    if (!copied) return false;
    path.state = copied->state;
    llvm::append_range(path.tasks, copied->tasks);
    path_.append(std::move(path));
    return true;
  }

  const Site& site_;
  const LoopSummary& summary_;
  Pass& pass_;
  Terms& terms_;
  ir::Builder& make_;
  OwnSlots slots_;
  Path path_;
  std::vector<Buffer> buffers_;
  ir::Renaming renaming_;
  TermList conditions_;
};

Verdict judge_reused_buffers(const Site& site) {
  const TermList roots = site.vouched_levels == 0 ? reused_roots(site) : TermList{};
  if (roots.empty()) return Verdict::no("it fills no buffer again and again");
  if (auto reason = OwnSlots::hindrance(site); !reason.empty()) return Verdict::no(reason);
  if (site.summary->has_other_exits || site.is_short)
    return Verdict::no("it is short, or may end early");
  if (site.levels_of_long_loops() > static_cast<int>(kMaxRank))
    return Verdict::no("no nest has room for its inner loops");
  return BufferCopier(site).run(roots);
}

}  // namespace

const Strategy kReusedBuffers{.name = "reused buffers",
                              .judge = judge_reused_buffers,
                              .keeps_iterations_whole = false,
                              .falls_back_to_others = true};

}  // namespace avx2cuda::choose
