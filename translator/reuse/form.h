// A choice of form as `scan` and tuning files have it: `plain`, `rows steps=16`, or
// `tiles lanes=2 levels=16x2,8/1 loops=4x4 run=1 buffers=2 stores=direct`.
#pragma once

#include <string_view>

#include "reuse/plan.h"

namespace avx2cuda::reuse {

struct Plainly {};

struct RowShape {
  std::int64_t steps_of_group = 0;
};

using Form = std::variant<Plainly, RowShape, TileShape>;

std::string text_of(const Form& form);
std::optional<Form> parse_form(std::string_view text);

// In words.
std::string describe(const Blocks& blocks);

}  // namespace avx2cuda::reuse
