// Spells numbers so that every compiler reads back the same bits.
#pragma once

#include <avx2cuda/detail/host_requests.h>

#include "emit/code.h"
#include "ir/tree.h"

namespace avx2cuda::emit {

// An Integer or a Float, with exactly its type.
Code typed_literal(const ir::Expr& literal);
// The same value, for a position that converts it to that type.
Code bare_literal(const ir::Expr& literal);

// Infinities, NaNs and denormals are made from their bits, which is not a constant expression.
bool is_constant_literal(const ir::Expr& literal);

std::string allocator_name(Allocator allocator);

}  // namespace avx2cuda::emit
