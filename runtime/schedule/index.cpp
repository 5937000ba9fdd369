#include <avx2cuda/port/index.h>
#include <avx2cuda/port/plain_index.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "schedule/form.h"

namespace avx2cuda::indexing {
namespace {

namespace plain = plain_indexing;
using detail::Bounds;
using detail::bounds;
using detail::divide;
using detail::Division;
using detail::enumerate;
using detail::Form;
using detail::is_constant;
using detail::is_nonnegative;
using detail::kMaxRank;
using detail::to_form;
using detail::to_index;
using detail::Wide;

constexpr std::uint64_t kAllSlack = std::numeric_limits<std::uint64_t>::max();

std::int64_t wrapping_sum(std::uint64_t a, std::uint64_t b) {
  return static_cast<std::int64_t>(a + b);
}

std::int64_t wrapping_product(std::uint64_t a, std::uint64_t b) {
  return static_cast<std::int64_t>(a * b);
}

bool both_constant(const Index& a, const Index& b) { return is_constant(a) && is_constant(b); }
Index between(Wide low, Wide high) { return to_index(Form::between(low, high)); }
Index anything() { return between(0, kAllSlack); }
Form to_unsigned(const Index& x) { return to_form(x, 64, false); }
Index to_flag(std::optional<bool> truth) { return truth ? Index(*truth) : between(0, 1); }
std::optional<bool> is_less(const Form& a, const Form& b) { return is_nonnegative(b - a + -1); }

Index scale(const Index& x, std::int64_t factor) {
  Index product = wrapping_product(x.constant, factor);
  for (int level = 0; level < kMaxRank; ++level) {
    product.coefficients[level] = wrapping_product(x.coefficients[level], factor);
  }
  if (x.slack == 0) return product;
  const std::uint64_t magnitude = factor < 0 ? 0 - static_cast<std::uint64_t>(factor) : factor;
  if (__builtin_mul_overflow(x.slack, magnitude, &product.slack)) return anything();
  if (factor < 0) product.constant = wrapping_sum(product.constant, 0 - product.slack);
  return product;
}

// Rounds towards zero, as C does.
Division truncating_divide(const Index& a, std::int64_t divisor) {
  const Form form = to_form(a);
  const Wide magnitude = divisor < 0 ? -Wide{divisor} : Wide{divisor};
  const Bounds range = bounds(form);
  Division parts;
  if (range.high <= 0) {
    parts = divide(-form, magnitude);
    parts = {-parts.quotient, -parts.remainder};
  } else if (is_nonnegative(form)) {
    parts = divide(form, magnitude);
  } else {
    parts = {Form::between(range.low / magnitude, range.high / magnitude),
             Form::between(1 - magnitude, magnitude - 1)};
  }
  if (divisor < 0) parts.quotient = -parts.quotient;
  return parts;
}

template <bool Signed>
Index divide_by(const Index& a, const Index& b, Form Division::* part) {
  const std::optional<std::int64_t> divisor = enumerate(b);
  if (!divisor) return anything();
  if (*divisor == 0) return 0;
  const Division parts = Signed ? truncating_divide(a, *divisor)
                                : divide(to_unsigned(a), static_cast<std::uint64_t>(*divisor));
  return to_index(parts.*part);
}

Index shift_down(const Form& form, const Index& count) {
  const std::optional<std::int64_t> bits = enumerate(count);
  return bits ? to_index(divide(form, Wide{1} << (*bits & 63)).quotient) : anything();
}

// Takes each run of ones in the mask as a division and a remainder.
Index apply_mask(const Index& x, std::uint64_t mask) {
  Index masked = 0;
  while (mask != 0) {
    const int low = std::countr_zero(mask);
    const int length = std::countr_one(mask >> low);
    if (low + length == 64) return masked + x - to_index(to_form(x, low, false));
    const Index field = wrap_to_bits(shift_right(x, low), length, false);
    masked = masked + scale(field, plain::shift_left(1, low));
    mask &= kAllSlack << (low + length);
  }
  return masked;
}

// Something that covers both.
Index either(const Index& a, const Index& b) {
  Form first = to_form(a);
  Form second = to_form(b);
  Form common;
  for (int level = 0; level < kMaxRank; ++level) {
    if (first.coefficients[level] != second.coefficients[level]) continue;
    common.coefficients[level] = first.coefficients[level];
    first.coefficients[level] = second.coefficients[level] = 0;
  }
  const Bounds x = bounds(first);
  const Bounds y = bounds(second);
  common.constant = std::min(x.low, y.low);
  common.slack = std::max(x.high, y.high) - common.constant;
  return to_index(common);
}

Index extreme(const Index& a, const Index& b, bool largest) {
  const Form first = to_form(a);
  const Form second = to_form(b);
  const Form lead = largest ? first - second : second - first;
  if (bounds(lead).high <= 0) return b;
  if (is_nonnegative(lead)) return a;
  const auto pick = [&](Wide x, Wide y) { return largest ? std::max(x, y) : std::min(x, y); };
  const Bounds x = bounds(first);
  const Bounds y = bounds(second);
  return between(pick(x.low, y.low), pick(x.high, y.high));
}

void enumerate_simpler(const Index& a, const Index& b) {
  enumerate(detail::variety(a) <= detail::variety(b) ? a : b);
}

}  // namespace

Index operator+(const Index& a, const Index& b) {
  Index sum = wrapping_sum(a.constant, b.constant);
  if (__builtin_add_overflow(a.slack, b.slack, &sum.slack)) return anything();
  for (int level = 0; level < kMaxRank; ++level) {
    sum.coefficients[level] = wrapping_sum(a.coefficients[level], b.coefficients[level]);
  }
  return sum;
}

Index operator-(const Index& a) { return scale(a, -1); }
Index operator-(const Index& a, const Index& b) { return a + -b; }

Index operator*(const Index& a, const Index& b) {
  if (is_constant(a)) return scale(b, a.constant);
  if (is_constant(b)) return scale(a, b.constant);
  enumerate_simpler(a, b);
  const Bounds x = bounds(to_form(a));
  const Bounds y = bounds(to_form(b));
  const auto [low, high] =
      std::minmax({x.low * y.low, x.low * y.high, x.high * y.low, x.high * y.high});
  return between(low, high);
}

Index quotient(const Index& a, const Index& b) {
  if (both_constant(a, b)) return plain::quotient(a.constant, b.constant);
  return divide_by<true>(a, b, &Division::quotient);
}

Index remainder(const Index& a, const Index& b) {
  if (both_constant(a, b)) return plain::remainder(a.constant, b.constant);
  return divide_by<true>(a, b, &Division::remainder);
}

Index unsigned_quotient(const Index& a, const Index& b) {
  if (both_constant(a, b)) return plain::unsigned_quotient(a.constant, b.constant);
  return divide_by<false>(a, b, &Division::quotient);
}

Index unsigned_remainder(const Index& a, const Index& b) {
  if (both_constant(a, b)) return plain::unsigned_remainder(a.constant, b.constant);
  return divide_by<false>(a, b, &Division::remainder);
}

Index shift_left(const Index& a, const Index& count) {
  const std::optional<std::int64_t> bits = enumerate(count);
  return bits ? scale(a, plain::shift_left(1, *bits)) : anything();
}

Index shift_right(const Index& a, const Index& count) {
  if (both_constant(a, count)) return plain::shift_right(a.constant, count.constant);
  return shift_down(to_form(a), count);
}

Index unsigned_shift_right(const Index& a, const Index& count) {
  if (both_constant(a, count)) return plain::unsigned_shift_right(a.constant, count.constant);
  return shift_down(to_unsigned(a), count);
}

Index bit_and(const Index& a, const Index& b) {
  if (both_constant(a, b)) return a.constant & b.constant;
  if (is_constant(a)) return apply_mask(b, a.constant);
  if (is_constant(b)) return apply_mask(a, b.constant);
  enumerate_simpler(a, b);
  return between(0, std::min(bounds(to_unsigned(a)).high, bounds(to_unsigned(b)).high));
}

Index bit_or(const Index& a, const Index& b) {
  // Adding only the bits that the constant lacks keeps an approximate result tight.
  if (is_constant(a)) return a + bit_and(b, ~a.constant);
  if (is_constant(b)) return b + bit_and(a, ~b.constant);
  return a + b - bit_and(a, b);
}

Index bit_xor(const Index& a, const Index& b) { return a + b - scale(bit_and(a, b), 2); }

Index less(const Index& a, const Index& b) {
  if (both_constant(a, b)) return plain::less(a.constant, b.constant);
  return to_flag(is_less(to_form(a), to_form(b)));
}

Index unsigned_less(const Index& a, const Index& b) {
  if (both_constant(a, b)) return plain::unsigned_less(a.constant, b.constant);
  return to_flag(is_less(to_unsigned(a), to_unsigned(b)));
}

Index equal(const Index& a, const Index& b) { return 1 - to_flag(detail::is_nonzero(a - b)); }

Index select(const Index& condition, const Index& a, const Index& b) {
  const std::optional<bool> truth = detail::is_nonzero(condition);
  if (!truth) return either(a, b);
  return *truth ? a : b;
}

Index minimum(const Index& a, const Index& b) {
  return both_constant(a, b) ? Index(std::min(a.constant, b.constant)) : extreme(a, b, false);
}

Index maximum(const Index& a, const Index& b) {
  return both_constant(a, b) ? Index(std::max(a.constant, b.constant)) : extreme(a, b, true);
}

Index steps(const Index& distance, const Index& stride) {
  if (both_constant(distance, stride)) return plain::steps(distance.constant, stride.constant);
  const std::optional<std::int64_t> length = enumerate(stride);
  if (length && *length <= 0) return 0;
  const Form ahead = to_form(maximum(distance, 0));
  if (!length) return between(0, std::max<Wide>(bounds(ahead).high, 0));
  return to_index(divide(ahead + (*length - 1), *length).quotient);
}

Index lookup(std::initializer_list<std::int64_t> table, const Index& x) {
  if (is_constant(x)) return plain::lookup(table, x.constant);
  const std::optional<bool> inside = detail::is_nonzero(unsigned_less(x, table.size()));
  if (inside == false || table.size() == 0) return 0;
  enumerate(x);
  const auto [low, high] = std::minmax(table);
  return inside ? between(low, high) : either(between(low, high), 0);
}

Index wrap_to_bits(const Index& x, int bits, bool is_signed) {
  if (bits >= 64) return x;
  if (!is_constant(x)) return to_index(to_form(x, bits, is_signed));
  const std::int64_t raised = plain::shift_left(x.constant, 64 - bits);
  return is_signed ? plain::shift_right(raised, 64 - bits)
                   : plain::unsigned_shift_right(raised, 64 - bits);
}

std::int64_t value(const Index& x) {
  if (!enumerate(x) && !detail::counters().split) detail::counters().lost_value = true;
  return x.constant;
}

Pointer operator+(const Pointer& pointer, const Index& bytes) {
  return {pointer.root, pointer.caller_base, pointer.offset + bytes};
}

Pointer operator-(const Pointer& pointer, const Index& bytes) { return pointer + -bytes; }

Pointer select(const Index& condition, const Pointer& a, const Pointer& b) {
  const std::optional<bool> truth = detail::is_nonzero(condition);
  if (truth) return *truth ? a : b;
  if (a.root != b.root) return Pointer{} + anything();
  return {a.root, a.caller_base, either(a.offset, b.offset)};
}

Index address(const Pointer& pointer) { return pointer.offset + pointer.caller_base; }

}  // namespace avx2cuda::indexing
