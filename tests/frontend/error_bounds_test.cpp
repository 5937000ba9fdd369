// The docs' table of libm's errors against the one that `verify` and the tests use.
#include "frontend/lowered.h"
#include "ir/builtin.h"

namespace avx2cuda::test {
namespace {

using Bounds = std::map<std::string, std::pair<unsigned, unsigned>>;

// From the rows "| `name`, `name` | float | double |".
Bounds documented_bounds() {
  const std::string page = read_project_file("docs/exactness.md");
  llvm::StringRef rest = llvm::StringRef(page).split("\n## The math library\n").second;
  Bounds bounds;
  for (rest = rest.split("\n## ").first; !(rest = rest.split("\n| `").second).empty();) {
    llvm::SmallVector<llvm::StringRef> cells;
    llvm::SmallVector<llvm::StringRef> names;
    rest.split('\n').first.split(cells, '|');
    cells.resize(3);
    cells[0].split(names, ',');
    for (const llvm::StringRef name : names) {
      bounds[name.trim("` ").str()] = {std::stoul(cells[1].str()), std::stoul(cells[2].str())};
    }
  }
  return bounds;
}

TEST(ErrorBounds, AreThoseInTheDocs) {
  Bounds inexact;
  const auto add = [&](std::string_view name) {
    const auto [in_float, in_double] = ir::builtin::error_bound(name);
    if (in_float != 0 || in_double != 0) inexact[std::string(name)] = {in_float, in_double};
  };
  std::ranges::for_each(ir::builtin::kMath, add);
  std::ranges::for_each(ir::builtin::kComplexMath, add);
  EXPECT_THAT(documented_bounds(), testing::ContainerEq(inexact));
}

}  // namespace
}  // namespace avx2cuda::test
