#include "schedule/diophantine.h"

#include <algorithm>
#include <numeric>

#include "schedule/form.h"

namespace avx2cuda::detail {

void Diophantine::add(std::int64_t coefficient, std::int64_t first, std::int64_t last) {
  if (last < first) {
    empty_ = true;
    return;
  }
  const std::int64_t least = coefficient * (coefficient < 0 ? last : first);
  low_ -= least;
  high_ -= least;
  if (coefficient == 0 || first == last) return;
  const Term term{std::abs(coefficient), last - first};
  int place = size_++;
  for (; place > 0 && terms_[place - 1].coefficient > term.coefficient; --place) {
    terms_[place] = terms_[place - 1];
  }
  terms_[place] = term;
}

bool Diophantine::may_be_solvable(std::int64_t& work) const {
  return !empty_ && Diophantine(*this).search(work);
}

// Folds away, exactly, each term that leaves no gaps: in the target, or in a smaller term.
void Diophantine::merge_terms() {
  int kept = 0;
  for (int i = 0; i < size_; ++i) {
    const Term term = terms_[i];
    if (term.coefficient <= high_ - low_ + 1) {
      low_ = std::max<std::int64_t>(low_ - term.coefficient * term.last, 0);
      continue;
    }
    Term* const end = terms_.data() + kept;
    Term* const smaller = std::find_if(terms_.data(), end, [&](const Term& other) {
      return term.coefficient <= other.coefficient * (other.last + 1) &&
             term.coefficient % other.coefficient == 0;
    });
    if (smaller == end) {
      terms_[kept++] = term;
    } else {
      smaller->last += term.coefficient / smaller->coefficient * term.last;
    }
  }
  size_ = kept;
}

// False if that shows there is no solution.
bool Diophantine::simplify() {
  for (;;) {
    std::int64_t reach = 0;
    for (int i = 0; i < size_; ++i) reach += terms_[i].coefficient * terms_[i].last;
    low_ = std::max<std::int64_t>(low_, 0);
    high_ = std::min(high_, reach);
    if (low_ > high_) return false;
    if (low_ == 0 || high_ == reach) {
      size_ = 0;
      return true;
    }

    merge_terms();
    std::int64_t divisor = 0;
    for (int i = 0; i < size_; ++i) divisor = std::gcd(divisor, terms_[i].coefficient);
    if (size_ == 0) return low_ == 0;
    if (divisor == 1) return true;
    for (int i = 0; i < size_; ++i) terms_[i].coefficient /= divisor;
    low_ = ceil_quotient(low_, divisor);
    high_ = floor_quotient(high_, divisor);
  }
}

// Tries each value of the largest term that the others could make up for.
bool Diophantine::search(std::int64_t& work) {
  if (--work < 0) return true;
  if (!simplify()) return false;
  if (size_ == 0) return true;

  const Term largest = terms_[--size_];
  std::int64_t reach = 0;
  for (int i = 0; i < size_; ++i) reach += terms_[i].coefficient * terms_[i].last;
  const std::int64_t first =
      std::max<std::int64_t>(ceil_quotient(low_ - reach, largest.coefficient), 0);
  const std::int64_t last = std::min(high_ / largest.coefficient, largest.last);
  for (std::int64_t z = first; z <= last; ++z) {
    Diophantine rest = *this;
    rest.low_ -= largest.coefficient * z;
    rest.high_ -= largest.coefficient * z;
    if (rest.search(work)) return true;
  }
  return false;
}

}  // namespace avx2cuda::detail
