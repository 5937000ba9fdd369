// Code that applies powers of a system's matrix.
#include <avx2cuda/carry/tree_shape.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include "choose/strategies/carry_code.h"

namespace avx2cuda::choose {
namespace {

using carry::Algebra;
using carry::Matrix;

// Sees each cell as words: the algebra's atoms, or runs of its bits.
class SystemCode {
 public:
  SystemCode(ir::Builder& make, const carry::System& system, const Shares& shares)
      : make_(make), system_(system), algebra_(system.algebra) {
    std::int64_t bytes = algebra_.width == 1 ? 8 : algebra_.width / 8;
    for (const carry::Cell* cell : system.cells) bytes = std::min(bytes, cell->start->bytes());
    word_ = make.types().integer(bytes, algebra_.is_signed);
    word_atoms_ = word_->bits() / algebra_.width;
    for (const carry::Cell* cell : system.with_gain()) {
      const auto words = static_cast<unsigned>(cell->start->bytes() / bytes);
      views_.push_back({shares.at(cell), words_, words});
      words_ += words;
    }
  }

  ir::Statements neutral_state() {
    ir::Statements code;
    for (const View& view : views_) {
      const bool is_gain = system_.gain != nullptr && &view == &views_.back();
      code.push_back(
          store(view, std::vector(view.words, make_.integer(word_, is_gain ? 1 : neutral()))));
    }
    return code;
  }

  ir::Statements joined(std::int64_t leaf, const ir::Variable& level) {
    std::vector<Matrix> powers = {power(algebra_, system_.matrix, leaf)};
    while (powers.size() < detail::kScanLevels) powers.push_back(power(algebra_, powers.back(), 2));
    ir::Statements code;
    for (View& view : views_) {
      const ir::Node own = make_.load(make_.deref(make_.load(view.share.own)));
      view.earlier = make_.variable("earlier", own->type);
      code.push_back(make_.declare(view.earlier, own));
    }
    if (system_.gain != nullptr) {
      const ir::Node gain = value_of(views_[1], views_[1].share.later)[0];
      const auto scaled = [&](const View& view) {
        return times(value_of(view, view.earlier)[0], gain);
      };
      code.push_back(store(views_[0], {plus(scaled(views_[0]),
                                            value_of(views_[0], views_[0].share.later)[0], code)}));
      code.push_back(store(views_[1], {scaled(views_[1])}));
      return code;
    }
    if (algebra_.width == 1) {
      for (const View& view : views_) llvm::append_range(code, by_tables(view, powers, level));
      return code;
    }
    // Other algebras have no coefficient that leaves a word out.
    const bool has_factors =
        algebra_.kind == Algebra::Kind::Add || algebra_.kind == Algebra::Kind::Xor;
    ir::Statements rest = applied(std::span(powers).last(has_factors ? powers.size() : 1), level);
    for (std::size_t k = powers.size() - 1; !has_factors && k-- > 0;) {
      if (powers[k] == powers[k + 1]) continue;
      rest = {make_.branch(
          make_.binary(ir::Op::LessEqual, make_.load(&level), make_.integer(level.type, k)),
          applied({&powers[k], 1}, level), rest)};
    }
    llvm::append_range(code, rest);
    return code;
  }

 private:
  struct View {
    LoopCode::Share share{};
    unsigned first = 0;  // Among the system's words.
    unsigned words = 0;
    const ir::Variable* earlier = nullptr;

    [[nodiscard]] bool is_vector() const { return share.later->type->is(ir::TypeKind::Vector); }
  };
  // For each word of a view, one of the system's words, or none.
  using Diagonal = std::vector<std::optional<unsigned>>;
  // A vector of words, or each word of a scalar.
  using Value = ir::Nodes;

  [[nodiscard]] std::uint64_t neutral() const {
    using enum Algebra::Kind;
    const std::uint64_t sign = algebra_.is_signed ? std::uint64_t{1} << (algebra_.width - 1) : 0;
    if (algebra_.kind == Min || algebra_.kind == And) return ~sign;
    return algebra_.kind == Max ? sign : 0;
  }

  const ir::Type* type_of(const View& view) {
    return make_.types().filled_with(word_, view.share.later->type->size);
  }

  ir::Node word_of(const View& view, const ir::Variable* variable, unsigned index) {
    const ir::Type* position = make_.types().integer(4, true);
    if (view.is_vector()) {
      return make_.node(
          ir::ExprKind::Extract, word_,
          {make_.bit_cast(make_.load(variable), type_of(view)), make_.integer(position, index)});
    }
    ir::Node bits =
        make_.bit_cast(make_.load(variable), make_.types().integer(variable->type->size, false));
    if (index != 0)
      bits = make_.promoted(ir::Op::Shr, bits,
                            make_.integer(position, std::uint64_t{index} * word_->bits()));
    return make_.convert(bits, word_);
  }

  Value from_words(const View& view, const ir::Nodes& words) {
    return view.is_vector() ? Value{make_.aggregate(type_of(view), words)} : words;
  }

  Value value_of(const View& view, const ir::Variable* variable) {
    if (view.is_vector()) return {make_.bit_cast(make_.load(variable), type_of(view))};
    Value words;
    for (unsigned k = 0; k < view.words; ++k) words.push_back(word_of(view, variable, k));
    return words;
  }

  const ir::Stmt* store(const View& view, const ir::Nodes& parts) {
    const ir::Node place = make_.deref(make_.load(view.share.own));
    ir::Node whole = view.is_vector() && parts.size() > 1 ? from_words(view, parts)[0] : parts[0];
    if (!view.is_vector() && parts.size() > 1) {
      const ir::Type* wide = make_.types().integer(place->type->size, false);
      whole = make_.zero(wide);
      for (const auto [k, part] : llvm::enumerate(parts)) {
        const ir::Node by = make_.integer(make_.types().integer(4, true), k * word_->bits());
        whole = make_.promoted(ir::Op::Or, whole,
                               make_.promoted(ir::Op::Shl, make_.convert(part, wide), by));
      }
    }
    return make_.store(place, make_.bit_cast(whole, place->type));
  }

  Value gathered(const View& view, const Diagonal& diagonal, ir::Statements& code) {
    for (const View& source : views_) {
      const auto is_straight = [&](const auto& each) {
        return each.value() == source.first + each.index();
      };
      if (source.words == view.words && source.is_vector() == view.is_vector() &&
          llvm::all_of(llvm::enumerate(diagonal), is_straight))
        return value_of(source, source.earlier);
    }
    // Each may take a shuffle, which nvcc would not merge with others.
    std::map<unsigned, const ir::Variable*> fetched;
    ir::Nodes words;
    for (const std::optional<unsigned> word : diagonal) {
      if (word && !fetched.contains(*word)) {
        const View& source = *llvm::find_if(
            views_, [&](const View& each) { return *word < each.first + each.words; });
        fetched[*word] = make_.variable("word", word_);
        code.push_back(
            make_.declare(fetched[*word], word_of(source, source.earlier, *word - source.first)));
      }
      words.push_back(word ? make_.load(fetched[*word]) : make_.integer(word_, neutral()));
    }
    return from_words(view, words);
  }

  // Together they cover each word that one of the view's takes in.
  std::vector<Diagonal> diagonals_of(const View& view, std::span<const Matrix> matrices) const {
    std::vector<Diagonal> diagonals;
    for (unsigned k = 0; k < view.words; ++k) {
      std::set<unsigned> sources;
      for (const Matrix& matrix : matrices) {
        for (const carry::Row& row :
             std::span(matrix).subspan(std::size_t{view.first + k} * word_atoms_, word_atoms_)) {
          for (const auto& [column, coefficient] : row) sources.insert(column / word_atoms_);
        }
      }
      diagonals.resize(std::max(diagonals.size(), sources.size()), Diagonal(view.words));
      for (const auto [diagonal, source] : llvm::zip(diagonals, sources)) diagonal[k] = source;
    }
    return diagonals;
  }

  ir::Node plus(ir::Node a, ir::Node b, ir::Statements& code) {
    using enum Algebra::Kind;
    if (algebra_.kind != Min && algebra_.kind != Max) {
      const ir::Op op = algebra_.kind == Add   ? ir::Op::Add
                        : algebra_.kind == Xor ? ir::Op::Xor
                        : algebra_.kind == Or  ? ir::Op::Or
                                               : ir::Op::And;
      return make_.promoted(op, a, b);
    }
    for (ir::Node* operand : {&a, &b}) {
      const ir::Variable* variable = make_.variable("rival", (*operand)->type);
      code.push_back(make_.declare(variable, std::exchange(*operand, make_.load(variable))));
    }
    return make_.conditional(
        make_.binary(algebra_.kind == Min ? ir::Op::Less : ir::Op::Greater, a, b), a, b);
  }

  // As unsigned numbers, so that narrow ones do not overflow an int.
  ir::Node times(ir::Node a, ir::Node b) {
    if (a->type->size >= 4) return make_.binary(ir::Op::Mul, a, b);
    const ir::Type* wide = make_.types().integer(4, false);
    return make_.convert(make_.binary(ir::Op::Mul, make_.convert(a, wide), b), a->type);
  }

  // Entry `index` of a table, where each entry has the words of a vector or one word.
  ir::Node looked_up(const std::vector<std::vector<std::uint64_t>>& entries, ir::Node index) {
    const bool is_uniform =
        llvm::all_of(entries, [](const auto& words) { return llvm::all_equal(words); });
    const ir::Type* whole = make_.types().filled_with(word_, entries[0].size() * word_->size);
    ir::Nodes values;
    for (const auto& entry : entries) {
      ir::Nodes words;
      for (const std::uint64_t word : entry) words.push_back(make_.integer(word_, word));
      values.push_back(is_uniform ? words[0] : make_.aggregate(whole, words));
    }
    ir::Node value = values[0];
    if (!llvm::all_equal(entries)) {
      const ir::Type* type = make_.types().array_of(value->type, values.size());
      const ir::Variable variable{.name = make_.program().names.global("powers"),
                                  .type = type,
                                  .location = make_.here,
                                  .is_const = true};
      const ir::Constant* table =
          make_.program().make(ir::Constant{variable, make_.aggregate(type, values)});
      value = make_.load(make_.index(make_.decay(make_.global(table)), index));
    }
    return is_uniform && whole != word_ ? make_.node(ir::ExprKind::Splat, whole, {value}) : value;
  }

  // One matrix, or one for each level.
  ir::Statements applied(std::span<const Matrix> matrices, const ir::Variable& level) {
    ir::Statements code;
    for (const View& view : views_) {
      ir::Node sum = value_of(view, view.share.later)[0];
      for (const Diagonal& diagonal : diagonals_of(view, matrices)) {
        std::vector<std::vector<std::uint64_t>> factors;
        bool are_ones = true;
        for (const Matrix& matrix : matrices) {
          auto& own = factors.emplace_back();
          for (const auto [k, word] : llvm::enumerate(diagonal)) {
            const carry::Row& row = matrix[view.first + k];
            own.push_back(!word ? 1 : row.contains(*word) ? row.at(*word) : 0);
            are_ones &= own.back() == 1;
          }
        }
        const ir::Node term = gathered(view, diagonal, code)[0];
        sum =
            plus(sum, are_ones ? term : times(term, looked_up(factors, make_.load(&level))), code);
      }
      code.push_back(store(view, {sum}));
    }
    return code;
  }

  // What a bit of the diagonal's words adds to each part of the view. `entry` counts by level and
  // bit.
  Value effect_of_bit(const View& view, const Diagonal& diagonal, const std::vector<Matrix>& powers,
                      ir::Node entry) {
    const unsigned part_words = view.is_vector() ? view.words : 1;
    Value parts;
    for (unsigned first = 0; first < view.words; first += part_words) {
      std::vector masks(powers.size() * word_atoms_, std::vector<std::uint64_t>(part_words));
      for (const auto& [level, matrix] : llvm::enumerate(powers)) {
        for (unsigned row = 0; row < part_words * word_atoms_; ++row) {
          for (const auto& [column, one] : matrix[((view.first + first) * word_atoms_) + row]) {
            if (diagonal[first + (row / word_atoms_)] == column / word_atoms_)
              masks[(level * word_atoms_) + (column % word_atoms_)][row / word_atoms_] |=
                  one << row % word_atoms_;
          }
        }
      }
      parts.push_back(looked_up(masks, entry));
    }
    return parts;
  }

  ir::Statements by_tables(const View& view, const std::vector<Matrix>& powers,
                           const ir::Variable& level) {
    using ir::Op;
    ir::Statements code;
    const auto held = [&](const char* name, const Value& value) {
      Value places;
      for (const ir::Node part : value) {
        const ir::Variable* variable = make_.variable(name, part->type);
        code.push_back(make_.declare(variable, part));
        places.push_back(make_.local(variable));
      }
      return places;
    };
    const Value sums = held("sum", value_of(view, view.share.later));
    const ir::Variable* bit = make_.variable("bit", level.type);
    const ir::Node width = make_.integer(level.type, word_atoms_);
    const ir::Node entry =
        make_.binary(Op::Add, make_.binary(Op::Mul, make_.load(&level), width), make_.load(bit));
    ir::Statements body;
    for (const Diagonal& diagonal : diagonals_of(view, powers)) {
      const Value sources = held("bits", gathered(view, diagonal, code));
      for (const auto [sum, source, effect] :
           llvm::zip(sums, sources, effect_of_bit(view, diagonal, powers, entry))) {
        const ir::Node one = make_.with_bits(sum->type, 1);
        const ir::Node is_set = make_.promoted(Op::Sub, make_.with_bits(sum->type, 0),
                                               make_.promoted(Op::And, make_.load(source), one));
        const ir::Node term = make_.promoted(Op::And, is_set, effect);
        body.push_back(make_.store(sum, make_.promoted(Op::Xor, make_.load(sum), term)));
        body.push_back(make_.store(source, make_.promoted(Op::Shr, make_.load(source), one)));
      }
    }
    code.push_back(make_.counting_loop(bit, width, body));
    ir::Nodes parts;
    for (const ir::Node sum : sums) parts.push_back(make_.load(sum));
    code.push_back(store(view, parts));
    return code;
  }

  ir::Builder& make_;
  const carry::System& system_;
  Algebra algebra_;
  const ir::Type* word_ = nullptr;
  unsigned word_atoms_ = 1;
  unsigned words_ = 0;
  std::vector<View> views_;
};

}  // namespace

ir::Statements neutral_state(ir::Builder& make, const carry::System& system, const Shares& shares) {
  if (system.extreme) return neutral_extreme(make, system, shares);
  return SystemCode(make, system, shares).neutral_state();
}

ir::Statements joined_states(ir::Builder& make, const carry::System& system, const Shares& shares,
                             std::int64_t leaf, const ir::Variable& level) {
  if (system.extreme) return joined_extremes(make, system, shares);
  return SystemCode(make, system, shares).joined(leaf, level);
}

}  // namespace avx2cuda::choose
