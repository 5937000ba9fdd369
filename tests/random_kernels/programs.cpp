#include "random_kernels/programs.h"

#include "random_kernels/pass.h"

namespace avx2cuda::random_kernels {
namespace {

class Shapes {
 public:
  Shapes(Shared& shared, Scope& scope, Element element)
      : shared_(shared),
        dice_(shared.dice),
        scope_(scope),
        element_(element),
        scalar_(element, 0),
        dialect_(element, dice_.pick({256, 128, 0})),
        width_(std::to_string(dialect_.width)) {}

  std::string ragged_rows() {
    const char* begin = dice_.pick({"g->offsets[y]", "begin"});
    const std::string work =
        dice_.one_in(3) ? sparse_row() : pass({begin, dice_.one_in(4) ? "y * 24" : begin});
    return fill(
        dice_.pick({"for (int y = 0, rows = n / 3; y < rows; ++y) {\n"
                    "const int begin = g->offsets[y], n = g->offsets[y + 1] - begin;\n$0}\n",
                    "for (int y = 0, rows = n / 3, begin = g->offsets[0]; y < rows; ++y) {\n"
                    "const int end = g->offsets[y + 1], n = end - begin;\n$0begin = end;\n}\n"}),
        {work});
  }

  std::string rows_through_a_table() {
    const auto row = [&] { return dice_.pick({"y * 12", "g->order[y] * 12", "g->order[y] * 12"}); };
    return fill("for (int y = 0, rows = n / 3; y < rows; ++y) {\nconst int n = $0;\n$1}\n",
                {dice_.pick({"8", "12", "2 * m + 2", "g->order[y] % 13"}), pass({row(), row()})});
  }

  std::string gather_or_scatter() {
    const auto index = [&] {
      return dice_.pick(
          {"i", "g->order[i]", "g->order[i]", "g->order[g->order[i]]", "g->offsets[i]"});
    };
    if (element_ != Element::Byte && dice_.one_in(3)) {
      return fill(
          "for (int i = 0; i + 8 <= n; i += 8)\n"
          "_mm256_storeu_si256((__m256i*)(c + i), _mm256_i32gather_epi32((const int*)a, $0, 4));\n",
          {fill(dice_.pick({"$0", "_mm256_add_epi32($0, _mm256_set1_epi32(s))",
                            "_mm256_slli_epi32($0, 1)"}),
                {"_mm256_loadu_si256((const __m256i*)(g->order + i))"})});
    }
    const std::string work = body(scalar_, {{"a", index()}, {"b", "i"}, {"c", index(), 1, true}});
    return fill(
        dice_.pick({"for (int i = 0; i < n; ++i) {\n$0}\n", "for (int i = 0; i < n; ++i) {\n$0}\n",
                    "for (int i = 0; i < n; ++i) {\n$0g->order[i + 1] = g->order[i] / 2;\n}\n",
                    ("for (int i = 0; i < n; ++i) g->order[i] = n - 1 - i;\n"
                     "for (int i = 0; i < n; ++i) {\n$0}\n"),
                    "for (int i = m, left = n; left-- > 0; i = g->order[i]) {\n$0}\n"}),
        {work});
  }

  std::string overlap_add() {
    const std::string hop = "y * " + std::string(dice_.pick({"8", "32", "s * 8", "(n / 4)", "3"}));
    const auto add = [&](const Dialect& dialect) {
      const std::string frame = fill(dialect.load, {"a", "y * pitch + i"});
      return fill("for (; i + $0 <= n; i += $0) $1\n",
                  {std::to_string(dialect.width),
                   fill(dialect.store, {"c", hop + " + i",
                                        fill(dice_.pick(dialect.binary),
                                             {fill(dialect.load, {"c", hop + " + i"}), frame})})});
    };
    std::string row = "int i = 0;\n" + add(dialect_);
    if (dice_.one_in(2)) row += add(scalar_);
    return fill("for (int y = 0; y < 3 * m; ++y) {\n$0}\n",
                {dice_.one_in(4) ? pass({"y * pitch", hop}) : row});
  }

  std::string wide_stores() {
    const Dialect wide(element_, dice_.pick({256, 128}));
    const std::string step =
        dice_.one_in(4) ? "s" : std::to_string(wide.width / 4 * dice_.pick({1, 3, 3}));
    const std::string width = std::to_string(wide.width);
    return fill(
        "for (int i = 0; i < n / $0; ++i) {\n$1}\n",
        {width, body(wide, {{"a", "i * " + width}, {"b", "i"}, {"c", "i * " + step, 1, true}})});
  }

  std::string local_array() {
    const std::string filled = fill(dice_.pick(dialect_.unary), {fill(dialect_.load, {"a", "i"})});
    const std::string used =
        fill(scalar_.load, {"local", dice_.pick({"i", "count - 1 - i", "g->order[i] % count"})});
    return fill(
        "{ $0 local[1120];\nconst int count = n / $1 * $1;\n"
        "for (int i = 0; i < count; i += $1) $2\nfor (int i = 0; i < count; ++i) $3\n}\n",
        {scalar_.type, width_, fill(dialect_.store, {"local", "i", filled}),
         fill(scalar_.store, {"c", "i", fill(dice_.pick(scalar_.binary), {used, "AT(b[i])"})})});
  }

  // $0 is a step, $1 finds its `residual`, and $2 is a test of that.
  std::string steps_that_end_on_data() {
    const char* form = dice_.pick(
        {"for (int step = 0; step < 6; ++step) {\n$0$1if ($2) break;\n$3result += 3;\n}\n",
         "for (int step = 0; step < 6; ++step) {\n$0$1if ($2) return step;\n$3}\n",
         "for (int step = 0, more = 1; more && step < m; ++step) {\n$0$1more = !($2);\n$3}\n",
         "for (int step = 0; step < m; ++step) {\n$0g->progress += step;\n$3}\n",
         "{ $1const int n = residual;\n$0}\n"});
    return fill(form, {"{\n" + pass({}) + "}\n",
                       "int residual = 0;\nfor (int i = 0; i < n; ++i) residual += AT(c[i]) > 2;\n",
                       dice_.pick({"residual % 3 == 0", "residual < n / 3"}),
                       dice_.one_in(2) ? "{ __typeof__(a) was = a; a = c; c = was; }\n" : ""});
  }

  std::string swapped_pointers() {
    const char* other = dice_.pick({"g->outputs[y]", "g->outputs[y]", "g->inputs[y + 1]"});
    const std::string work =
        fill("{ $0* const a = g->inputs[y];\n$0* const c = g->outputs[y];\n$1}\n",
             {scalar_.type, pass({})});
    const std::string swap =
        fill("{ void* was = g->inputs[y]; g->inputs[y] = $0; $0 = was; }\n", {other});
    return fill(
        dice_.pick({"for (int step = 0; step < m; ++step) {\nconst int y = s & 3;\n$0$1}\n",
                    "for (int step = 0; step < 3; ++step) for (int y = 0; y < m; ++y) {\n$0$1}\n",
                    "for (int y = 0; y < m; ++y) $1for (int y = 0; y < m; ++y) $0"}),
        {work, swap});
  }

  std::string sums_around_bumped_pointers() {
    const bool is_carried = dice_.one_in(2);
    const auto add = [&](const Dialect& dialect) {
      const std::string width = std::to_string(dialect.width);
      const std::string sum = fill(dice_.pick(dialect.binary), {fill(dialect.load, {"to", "0"}),
                                                                fill(dialect.load, {"from", "0"})});
      return fill(
          dice_.pick({"for (; i + $0 <= n; i += $0, from += $0, to += $0) $1\n",
                      "for (; i + $0 <= n; i += $0) {\n$1\nfrom += $0;\nto += $0;\n}\n",
                      "for (; i + $0 <= n; i += $0, to += $0) {\nfrom += $0;\n$1\n}\n",
                      "for (; i + $0 <= n; i += $0, to += $0) {\n$1\nif (i & 8) from += $0;\n}\n"}),
          {width, fill(dialect.store, {"to", "0", sum})});
    };
    return fill(
        "for (int y = 0; y < $0; ++y) {\n$1* from = a;\nfor (int k = 0; k < m; ++k) {\n$2"
        "$1* to = c + y * pitch;\nint i = 0;\n$3$4$5}\n$6}\n",
        {dice_.pick({"m", "s"}), scalar_.type,
         is_carried ? "" : scalar_.type + "* from = a + k * pitch;\n", add(dialect_),
         dice_.one_in(2) ? add(scalar_) : "", dice_.one_in(6) ? "from += s;\n" : "",
         dice_.one_in(3) ? "result += from - a;\n" : ""});
  }

  std::string rows_tested_last() {
    const std::string row = pass({"y * pitch", dice_.pick({"y * pitch", "y * 8"})});
    return fill(
        "if (m > 0) {\nint y = 0, left = m, turn = $0;\ndo {\n$1if (turn) b += 8;\n$2;\n} while "
        "($3);\nresult += y + turn;\n}\n",
        {dice_.pick({"0", "1"}), row,
         dice_.pick({"turn = !turn", "turn ^= 1", "turn = (turn + 1) % 3", "turn = turn ? 0 : 5"}),
         dice_.pick(
             {"++y < m", "y++ != m - 1", "++y, --left", "(y += 2) <= m", "++y < m && y < 3"})});
  }

  std::string swapped_structs() {
    return fill(
        "{ struct { $0* cells; int size; } from = {a, n}, to = {c, n}, was;\n"
        "for (int step = 0; step < m; ++step) {\n{ $0 *a = from.cells, *c = to.cells;\nconst int n "
        "= from.size;\n$1}\n"
        "if ($2) break;\nwas = from, from = to, to = was;\n} }\n",
        {scalar_.type, pass({}), dice_.pick({"0", "AT(to.cells[step]) > 2"})});
  }

  std::string pointer_under_a_condition() {
    if (dice_.one_in(2)) {
      return fill("for (int y = 0; y < 2 * m; ++y) {\n$0if ($1) b += pitch;\n}\n",
                  {pass({"0", "y * pitch"}),
                   dice_.pick({"y & 1", "y % 2 == 0", "y % 3 == 2", "(y + s) & 1"})});
    }
    const bool is_output = dice_.one_in(3);
    return fill(
        "{ $0* moving = $1;\nfor (int i = 0; i + $2 <= n; i += $2) {\n$3if (AT(b[i]) > 2) moving "
        "+= $2;\n} }\n",
        {scalar_.type, is_output ? "c" : "a", width_,
         body(dialect_,
              {{"moving", "0", 1, is_output}, {is_output ? "a" : "c", "i", 1, !is_output}})});
  }

 private:
  std::string pass(const Rows& rows) { return one_pass(shared_, scope_, element_, rows); }

  std::string body(const Dialect& dialect, std::vector<Stream> streams) {
    return Body(shared_, scope_, dialect, std::move(streams)).statements(1, "i", Jumps::None);
  }

  std::string sparse_row() {
    const std::string term =
        fill(dice_.pick(scalar_.binary), {"AT(a[i])", "AT(b[g->order[i % 1024]])"});
    return fill("$0 sum = 0;\nfor (int i = begin; i < begin + n; ++i) sum = $1;\nAT(c[y]) = sum;\n",
                {scalar_.type, fill(scalar_.add, {"sum", fill(scalar_.summand, {term})})});
  }

  Shared& shared_;
  Dice& dice_;
  Scope& scope_;
  Element element_;
  Dialect scalar_;
  Dialect dialect_;
  std::string width_;
};

}  // namespace

std::string part_of_program(Shared& shared, Scope& scope, Element element) {
  const auto shape = shared.dice.pick(
      {&Shapes::ragged_rows, &Shapes::rows_through_a_table, &Shapes::gather_or_scatter,
       &Shapes::overlap_add, &Shapes::wide_stores, &Shapes::local_array,
       &Shapes::steps_that_end_on_data, &Shapes::swapped_pointers, &Shapes::swapped_structs,
       &Shapes::rows_tested_last, &Shapes::sums_around_bumped_pointers,
       &Shapes::pointer_under_a_condition});
  return (Shapes(shared, scope, element).*shape)();
}

}  // namespace avx2cuda::random_kernels
