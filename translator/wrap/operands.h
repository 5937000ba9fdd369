// Takes a statement apart into smaller ones, one level at a time.
#pragma once

#include <functional>
#include <optional>

#include "ir/builder.h"

namespace avx2cuda::wrap {

// Whether a place is a variable or a constant, or a part of one that literals pick.
bool is_named_place(const ir::Expr& place);
// Whether it is made of literals, or is the address of such a place.
bool is_fixed_value(const ir::Expr& expr);

// The operands that the statement is sure to evaluate, each in a variable of its own, and then the
// rest. Of the reads of named places, only those `is_wanted` count. Nothing if there is no operand.
std::optional<ir::Statements> with_operands_first(
    ir::Builder& make, const ir::Stmt& stmt, const std::function<bool(const ir::Expr&)>& is_wanted);

// The call or the choice that is all of the statement's expression, as statements.
std::optional<ir::Statements> with_value_spelt_out(ir::Builder& make, const ir::Stmt& stmt);

}  // namespace avx2cuda::wrap
