// Bounded linear Diophantine problems, which is what "do these strided accesses meet?" comes to.
#pragma once

#include <avx2cuda/port/index.h>

#include <array>
#include <cstdint>

namespace avx2cuda::detail {

// Are there integers z[i], each within its bounds, with low <= sum(coefficient[i] * z[i]) <= high?
// The bounds, and the sum at its extremes, must lie within +-2^61.
class Diophantine {
 public:
  Diophantine(std::int64_t low, std::int64_t high) : low_(low), high_(high) {}

  // Adds an unknown in [first, last].
  void add(std::int64_t coefficient, std::int64_t first, std::int64_t last);

  // False only if there is no solution. The search draws on `work`, and says true if that runs out.
  bool may_be_solvable(std::int64_t& work) const;

 private:
  struct Term {
    std::int64_t coefficient;  // positive
    std::int64_t last;         // the unknown lies in [0, last]
  };

  bool search(std::int64_t& work);
  bool simplify();
  void merge_terms();

  std::int64_t low_;
  std::int64_t high_;
  std::array<Term, std::size_t{2} * kMaxRank> terms_{};  // by ascending coefficient
  int size_ = 0;
  bool empty_ = false;
};

}  // namespace avx2cuda::detail
