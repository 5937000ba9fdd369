#include "random_kernels/loops.h"

#include "random_kernels/carries.h"
#include "random_kernels/pass.h"
#include "random_kernels/programs.h"
#include "random_kernels/reuse.h"
#include "random_kernels/tables.h"

namespace avx2cuda::random_kernels {
namespace {

// A pass, alone or inside a condition, a loop over rows or a loop over time steps.
std::string nest(Shared& shared, Scope& scope, Element element) {
  Dice& dice = shared.dice;
  const auto pass = [&](Scope& where, const std::string& row) {
    return one_pass(shared, where, element, {row});
  };
  // Some rows have sizes or places of their own.
  const auto row = [&](Scope& where) {
    if (!dice.one_in(3)) return pass(where, "y * pitch");
    const std::string text = pass(where, dice.pick({"y * pitch", "g->starts[y]"}));
    return from_tables(shared, element, "y", text);
  };
  const char* rows = dice.pick({"for (int y = 0; y < m; ++y)", "for (int y = m - 1; y >= 0; --y)",
                                "for (long y = 1; y <= m; y += 2)"});
  switch (dice.below(10)) {
    case 0:
      return fill("if ($0) {\n$1$2}\n",
                  {dice.pick({"s > 1", "n > 40", "AT(b[0]) > 2", "a != c"}), pass(scope, "0"),
                   dice.one_in(3) ? "return result + 5;\n" : ""});
    case 1:
      return fill(
          "for (int step = 0; step < m; ++step) {\n$0$1}\n",
          {pass(scope, "0"), dice.one_in(2) ? "{ __typeof__(a) was = a; a = c; c = was; }\n" : ""});
    case 2:
    case 5:
      return fill("$0 {\n$1}\n", {rows, row(scope)});
    case 3:
      return fill("$0 {\n$1a += pitch, c += $2;\n}\n",
                  {rows, pass(scope, "0"), dice.pick({"pitch", "n"})});
    case 4: {  // Each row has variables of its own.
      Scope own{"(out + 1024 + y * 512)"};
      const std::string text = row(own);
      return fill("$0 {\n$1$2$3}\n", {rows, own.before, text, own.after});
    }
    case 6: {  // Each row is passed over several times, as in a matrix product.
      const bool has_rows = dice.one_in(2);
      Scope own{"(out + 1024)"};
      const std::string text = pass(own, has_rows ? "y * pitch" : "0");
      return fill("$0 {\nfor (int step = 0; step < $1; ++step) {\nconst int s = $2;\n$3$4}\n}\n",
                  {has_rows ? rows : "", dice.pick({"m", "3"}),
                   dice.pick({"step & 3", "AT(b[step]) > 2"}), own.before, text});
    }
    default:
      return pass(scope, "0");
  }
}

std::string section(Shared& shared, Scope& scope, Element element) {
  std::string text = nest(shared, scope, element);
  switch (shared.dice.below(8)) {
    case 0:
    case 1:
      return for_each_plane(shared, element, text);
    case 2:
      return from_tables(shared, element, shared.dice.pick({"0", "(s & 3)"}), text);
    default:
      return text;
  }
}

}  // namespace

Source random_kernel(std::uint64_t seed) {
  Shared shared{Dice(seed)};
  Dice& dice = shared.dice;
  shared.hazard_odds = dice.pick({0, 0, 0, 3, 6});
  const Element element =
      dice.pick({Element::Int, Element::Int, Element::Float, Element::Float, Element::Byte});
  const std::string name = "kernel_" + std::to_string(seed);
  Scope scope{"out"};
  const bool is_program = seed % 5 < 2;
  const bool has_reuse = seed >= kFirstSeedWithReuse;
  std::string sections = seed >= kFirstSeedWithCarries ? code_with_carries(shared, element)
                         : has_reuse
                             ? code_with_reuse(shared, element)
                             : (is_program ? part_of_program : section)(shared, scope, element);
  if (!has_reuse && dice.one_in(4))
    sections += (is_program && dice.one_in(2) ? part_of_program : section)(shared, scope, element);

  const std::string parameters = fill(kParameters, {Dialect(element, 0).scalar_type});
  const std::string body =
      fill("{\nunsigned result = 0;\n$0$1$2$3return result;\n}\n",
           {dice.one_in(8) ? "if (n < s) return 1;\n" : "", scope.before, sections, scope.after});
  const char* layout =
      dice.one_in(6) ? "static unsigned callee_of_$0$1 $2\nunsigned $0$1 {\nreturn "
                       "callee_of_$0(a + 1, b, c, out, n - 1, m, pitch, s, g, widths) + 1;\n}\n"
                     : "unsigned $0$1 $2";
  return {name, element, fill(layout, {name, parameters, body})};
}

}  // namespace avx2cuda::random_kernels
