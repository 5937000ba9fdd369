// Seeded comparisons of Index, footprints and the dependence test with brute force.
#include <gtest/gtest.h>

#include <map>
#include <set>

#include "schedule/described_port.h"
#include "schedule/diophantine.h"
#include "schedule/expressions.h"
#include "schedule/form.h"

namespace schedule_test {
namespace {

using avx2cuda::detail::counters;
using Point = Expression::Counters<std::int64_t>;
using IndexPoint = Expression::Counters<Index>;

constexpr std::int64_t kBase = 1 << 20;

void survey_nest(const Point& counts, const std::function<void(const IndexPoint&)>& body) {
  survey_of([&](Schedule& s) {
    spread(s, counts[0], [&](Index i) {
      s.loop(counts[1], [&](Index j) { s.loop(counts[2], [&](Index k) { body({i, j, k}); }); });
    });
  });
}

// Checks the result at a corner or a random point of the counters' current ranges.
void expect_covered(const Expression& expression, const IndexPoint& at, const Index& result,
                    Dice& dice) {
  Point point{};
  auto lowest = static_cast<std::uint64_t>(result.constant);
  for (int d = 0; d < Expression::kCounters; ++d) {
    const std::int64_t last = counters().counts[d] - 1;
    const std::int64_t k = dice.one_in(2) ? dice.between(0, last) : last * dice.between(0, 1);
    point[d] = at[d].constant + k;
    lowest += static_cast<std::uint64_t>(result.coefficients[d]) * k;
  }
  ASSERT_LE(expression(point) - lowest, result.slack) << testing::PrintToString(point);
}

TEST(IndexProperty, CoversThePlainValueInEveryIteration) {
  for (int seed = 0; seed < 4000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const Expression expression(dice, 1 + seed % 3, true);
    Point counts{};
    for (std::int64_t& count : counts) {
      count = dice.between(1, std::int64_t{1} << (dice.one_in(4) ? dice.between(1, 62) : 3));
    }
    survey_nest(counts, [&](const IndexPoint& at) {
      const Index result = expression(at);
      for (int sample = 0; sample < 3; ++sample) expect_covered(expression, at, result, dice);
    });
  }
}

TEST(IndexProperty, IsExactWhenSplitsAreAffordable) {
  for (int seed = 0; seed < 2000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const Expression expression(dice, 1 + seed % 3, true);
    survey_nest({dice.between(1, 5), dice.between(1, 4), 1}, [&](const IndexPoint& at) {
      counters().splits_left = 64;
      const Index result = expression(at);
      EXPECT_TRUE(counters().split || result.slack == 0);
    });
  }
}

TEST(DiophantineProperty, AgreesWithEnumeration) {
  int solvable = 0;
  for (int seed = 0; seed < 4000; ++seed) {
    Dice dice(seed);
    const std::int64_t low = dice.between(-100, 100);
    const std::int64_t high = low + dice.between(0, 3);
    avx2cuda::detail::Diophantine problem(low, high);
    std::set<std::int64_t> sums{0};
    for (std::int64_t terms = dice.between(0, 4); terms > 0; --terms) {
      const std::int64_t coefficient = dice.between(-12, 12) * dice.between(1, 4);
      const std::int64_t first = dice.between(-4, 2);
      const std::int64_t last = first + dice.between(0, 5);
      problem.add(coefficient, first, last);
      for (const std::int64_t sum : std::exchange(sums, {})) {
        for (std::int64_t z = first; z <= last; ++z) sums.insert(sum + coefficient * z);
      }
    }
    const bool expected = sums.lower_bound(low) != sums.upper_bound(high);
    std::int64_t work = 100000;
    ASSERT_EQ(problem.may_be_solvable(work), expected) << seed;
    work = 0;
    ASSERT_TRUE(problem.may_be_solvable(work)) << seed;
    solvable += expected ? 1 : 0;
  }
  EXPECT_GT(solvable, 400);
}

struct Touch {
  std::int64_t iteration;
  std::int64_t address;
  bool write;
  auto operator<=>(const Touch&) const = default;
};

void for_each_byte(const Piece& piece, const std::function<void(std::int64_t, std::int64_t)>& visit,
                   int d = 0, std::int64_t offset = 0, std::int64_t iteration = 0) {
  if (d == piece.rank) {
    for (int b = 0; b < piece.width; ++b) visit(iteration, piece.offset + offset + b);
    return;
  }
  for (std::int64_t k = 0; k < piece.dimensions[d].count; ++k) {
    for_each_byte(piece, visit, d + 1, offset + k * piece.dimensions[d].stride,
                  d == 0 ? piece.first_iteration + k : iteration);
  }
}

// A three-deep nest of accesses through two roots that may alias. Its outer level is spread, and
// perhaps its second.
class RandomNest {
 public:
  RandomNest(Dice& dice, bool affine)
      : counts_{dice.between(1, affine ? 7 : 90), dice.between(1, 4), dice.between(1, 3)},
        bases_{kBase, kBase + (dice.one_in(2) ? 0 : dice.between(-80, 80))},
        triangular_(dice.one_in(5)),
        spread_second_(dice.one_in(2)) {
    Point strides{};
    for (std::int64_t count = dice.between(1, 3); count > 0; --count) {
      if (statements_.empty() || dice.one_in(2)) {
        for (std::int64_t& stride : strides) stride = dice.between(-6, 6) * dice.between(1, 16);
      }
      Statement statement{.root = static_cast<int>(dice.between(0, 1)),
                          .write = statements_.empty() || dice.one_in(3),
                          .width = dice.between(1, 4),
                          .strides = strides};
      if (!affine) statement.jitter.emplace(dice, dice.between(1, 2), false);
      if (dice.one_in(3)) statement.guard.emplace(dice, affine ? 0 : 1, false);
      statements_.push_back(statement);
    }
  }

  void describe(Schedule& s) const {
    const Pointer roots[] = {root_at(s, bases_[0]), root_at(s, bases_[1])};
    spread(s, counts_[0], [&](Index i) {
      const auto row = [&](Index j) {
        s.loop(triangular_ ? counts_[2] - j : counts_[2], [&](Index k) {
          for (const Statement& statement : statements_) {
            const IndexPoint at{i, j, k};
            s.when(statement.guard ? less(0, (*statement.guard)(at)) : 1, [&] {
              const Pointer p = roots[statement.root] + statement.offset(at);
              statement.write ? s.write(p, statement.width) : s.read(p, statement.width);
            });
          }
        });
      };
      spread_second_ ? s.independent(counts_[1], row) : s.loop(counts_[1], row);
    });
  }

  // Returns whether the nest is independent.
  bool run(std::set<Touch>& touches) const {
    std::map<std::int64_t, std::set<std::int64_t>> groups_at;
    std::set<std::int64_t> written;
    for (std::int64_t n = 0; n < counts_[0] * counts_[1] * counts_[2]; ++n) {
      const std::int64_t row = n / counts_[2];
      const Point at{row / counts_[1], row % counts_[1], n % counts_[2]};
      if (triangular_ && at[2] >= counts_[2] - at[1]) continue;
      for (const Statement& statement : statements_) {
        if (statement.guard && (*statement.guard)(at) <= 0) continue;
        for (int b = 0; b < statement.width; ++b) {
          const std::int64_t address = bases_[statement.root] + statement.offset(at) + b;
          touches.insert({at[0], address, statement.write});
          groups_at[address].insert(spread_second_ ? row : at[0]);
          if (statement.write) written.insert(address);
        }
      }
    }
    return std::ranges::all_of(written, [&](auto at) { return groups_at[at].size() == 1; });
  }

 private:
  struct Statement {
    template <class Number>
    Number offset(const Expression::Counters<Number>& at) const {
      using avx2cuda::indexing::bit_and;
      using avx2cuda::plain_indexing::bit_and;
      const Number affine = at[0] * strides[0] + at[1] * strides[1] + at[2] * strides[2];
      return jitter ? affine + bit_and((*jitter)(at), Number(7)) : affine;
    }

    int root;
    bool write;
    std::int64_t width;
    Point strides;
    std::optional<Expression> jitter{};
    std::optional<Expression> guard{};
  };

  Point counts_;
  std::array<std::int64_t, 2> bases_;
  bool triangular_;
  bool spread_second_;
  std::vector<Statement> statements_;
};

// Returns how many of the nests are independent.
int check_nests(int nests, bool affine) {
  int independent = 0;
  for (int seed = 0; seed < nests && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const RandomNest nest(dice, affine);
    std::set<Touch> real;
    const bool expected = nest.run(real);
    independent += expected ? 1 : 0;

    const Queue survey = survey_of([&](Schedule& s) { nest.describe(s); });
    EXPECT_EQ(survey.verdict, expected ? Verdict::Parallel : Verdict::Dependent);
    std::set<Touch> possible;
    std::set<Touch> certain;
    for (const Piece& piece : survey.pieces) {
      const auto base = static_cast<std::int64_t>(survey.roots[piece.root].address);
      for_each_byte(piece, [&](std::int64_t iteration, std::int64_t offset) {
        possible.insert({iteration, base + offset, piece.write});
        if (!piece.maybe) certain.insert({iteration, base + offset, piece.write});
      });
    }
    EXPECT_TRUE(std::ranges::includes(possible, real));
    EXPECT_TRUE(std::ranges::includes(real, certain));
  }
  return independent;
}

TEST(FootprintProperty, AffineNestsMatchBruteForce) {
  const int independent = check_nests(4000, true);
  EXPECT_GT(independent, 1000);
  EXPECT_LT(independent, 3000);
}

TEST(FootprintProperty, IrregularNestsMatchBruteForce) {
  const int independent = check_nests(300, false);
  EXPECT_GT(independent, 20);
  EXPECT_LT(independent, 280);
}

TEST(PieceProperty, NormalizingAndRestrictingKeepTheBytes) {
  const auto bytes_of = [](const Piece& piece, Range iterations = {-1, 100}) {
    std::set<std::int64_t> bytes;
    for_each_byte(piece, [&](std::int64_t iteration, std::int64_t offset) {
      if (iterations.overlaps({iteration, iteration + 1})) bytes.insert(offset);
    });
    return bytes;
  };
  for (int seed = 0; seed < 1500 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    Piece piece{.rank = static_cast<int>(dice.between(1, 4)),
                .offset = dice.between(-50, 50),
                .width = dice.between(1, 4),
                .first_iteration = dice.between(0, 3)};
    for (int d = 0; d < piece.rank; ++d) {
      piece.dimensions[d] = {dice.between(-6, 6) * dice.between(1, 6), dice.between(1, 4)};
    }
    const std::set<std::int64_t> bytes = bytes_of(piece);
    EXPECT_EQ(hull(piece).begin, *bytes.begin());
    EXPECT_EQ(hull(piece).end, *bytes.rbegin() + 1);

    const Piece simple = normalized(piece);
    EXPECT_EQ(bytes_of(simple), bytes);
    if (std::ssize(bytes) == hull(piece).size() && piece.rank <= 2) {
      EXPECT_EQ(simple.rank, 0);
    }

    const Range iterations{dice.between(0, 4), dice.between(2, 8)};
    const std::optional<Piece> part = restrict_to(piece, iterations);
    EXPECT_EQ(part ? bytes_of(*part) : std::set<std::int64_t>{}, bytes_of(piece, iterations));
  }
}

TEST(GridProperty, DivisorIsExactBelowTwoToThe31) {
  Dice dice(1);
  constexpr std::int64_t kLargest = 0x7fffffff;
  for (int round = 0; round < 50000; ++round) {
    const std::int64_t d = dice.between(1, std::int64_t{1} << (round % 31));
    const auto divisor = avx2cuda::detail::Divisor::of(d);
    for (const std::int64_t n : {kLargest, kLargest / d * d, kLargest / d * d - 1, d - 1, d}) {
      ASSERT_EQ(divisor.divide(n), n / d) << n << " / " << d;
    }
  }
}

TEST(GridProperty, GridsCoverEachIterationOnce) {
  for (int seed = 0; seed < 500; ++seed) {
    Dice dice(seed);
    const std::int64_t begin = (std::int64_t{1} << 40) - 2;
    const Point counts{dice.between(0, 6), dice.between(0, 6), dice.between(0, 6)};
    const std::int64_t limit = dice.between(1, 40);
    std::multiset<Point> visited;
    const auto visit = [&](auto i, auto j, auto k) { visited.insert({i - begin, j, k}); };
    const auto run = [&](const avx2cuda::detail::Grid& grid) {
      EXPECT_LE(grid.groups, limit);
      for (std::uint32_t g = 0; g < grid.groups; ++g) run_iteration<3>(visit, grid, g);
    };
    avx2cuda::detail::for_each_grid(begin, begin + counts[0], counts[1], counts[2], run, limit);

    std::multiset<Point> expected;
    for (std::int64_t n = 0; n < counts[0] * counts[1] * counts[2]; ++n) {
      expected.insert({n / counts[2] / counts[1], n / counts[2] % counts[1], n % counts[2]});
    }
    ASSERT_EQ(visited, expected) << seed;
  }
}

}  // namespace
}  // namespace schedule_test
