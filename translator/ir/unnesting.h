// Brings a part of an expression out, so that it becomes a statement of its own.
#pragma once

#include <functional>
#include <optional>

#include "ir/builder.h"

namespace avx2cuda::ir {

// The first node that is wanted, or the operator that decides whether and when it is evaluated.
// Operands whose order C++ leaves open can be evaluated in any. Null if there is none.
Node first_part(const Expr& expr, const std::function<bool(const Expr&)>& is_wanted);

// Sets `result` to the value, or only evaluates that if there is none.
const Stmt* yield(Builder& make, const Variable* result, Node value);

// For such an operator. Nothing for any other node.
std::optional<Statements> choice_as_statements(Builder& make, const Expr& part,
                                               const Variable* result);

// The statements that `expand` gives for the part and its result, and then the rest of `stmt`.
std::optional<Statements> unnested(
    Builder& make, const Stmt& stmt, const Expr& part,
    const std::function<std::optional<Statements>(const Variable* result)>& expand);

using Expansion = std::function<Statements(const Expr& node, const Variable* result)>;

// Does that for each wanted node. Null if one stands where no statement can follow it.
const Stmt* isolate(Builder& make, const Stmt& body,
                    const std::function<bool(const Expr&)>& is_wanted, const Expansion& expand);

}  // namespace avx2cuda::ir
