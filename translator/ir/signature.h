// A chosen function as its callers see it, in the source's own language and types.
#pragma once

namespace avx2cuda::ir {

struct Signature {};

}  // namespace avx2cuda::ir
