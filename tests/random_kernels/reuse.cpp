#include "random_kernels/reuse.h"

namespace avx2cuda::random_kernels {
namespace {

class ReuseShapes {
 public:
  ReuseShapes(Shared& shared, Element element)
      : dice_(shared.dice),
        scalar_(element, 0),
        vector_(element, dice_.pick({256, 256, 128})),
        width_(std::to_string(vector_.width)) {}

  // A register tile, which may lie in cache blocks.
  std::string product() {
    const int height = dice_.pick({1, 1, 2, 3});
    const bool is_blocked = dice_.one_in(2);
    const bool has_panels = dice_.one_in(2);
    const bool adds_on = has_panels || dice_.one_in(2);
    std::string start;
    std::string step;
    std::string end;
    for (int r = 0; r < height; ++r) {
      const std::string sum = "sum" + std::to_string(r);
      const std::string row = "(y + " + std::to_string(r) + ")";
      const std::string old = load(vector_, "c", row + " * pitch + x");
      const bool loads_first = adds_on && dice_.one_in(2);
      start += fill("$0 $1 = $2;\n",
                    {vector_.type, sum, loads_first ? old : fill(vector_.splat, {"0"})});
      const std::string factor = dice_.one_in(2)
                                     ? fill(vector_.splat, {"AT(a[" + row + " * depth + k]) > 1"})
                                     : load(vector_, "a", row + " * depth + k");
      step +=
          fill("$0 = $1;\n",
               {sum, fold(vector_, sum, mix(vector_, factor, load(vector_, "b", "k * n + x")))});
      end += store(vector_, "c", row + " * pitch + x",
                   adds_on && !loads_first ? mix(vector_, old, sum) : sum);
    }
    std::string code =
        fill("$0for ($1; ++k) {\n$2}\n$3",
             {start, has_panels ? "int k = kk; k < depth && k < kk + 6" : "int k = 0; k < depth",
              step, end});
    const std::string tall = std::to_string(height);
    const auto loop = [&](const std::string& name, const std::string& limit,
                          const std::string& stride) {
      return is_blocked
                 ? fill("for (int $0 = $0$0; $0 < smaller_int($0$0 + 4 * $2, $1); $0 += $2) {\n",
                        {name, limit, stride})
                 : fill("for (int $0 = 0; $0 < $1; $0 += $2) {\n", {name, limit, stride});
    };
    std::vector<std::string> loops = {loop("y", "rows", tall), loop("x", "columns", width_)};
    if (dice_.one_in(3)) std::swap(loops[0], loops[1]);
    if (is_blocked) {
      loops.insert(loops.begin(), fill("for (int yy = 0; yy < $0; yy += 4 * $1) {\n",
                                       {dice_.pick({"rows", "rows", "rows + 4 * s"}), tall}));
      loops.insert(loops.begin() + dice_.below(2),
                   "for (int xx = 0; xx < columns; xx += 4 * " + width_ + ") {\n");
    }
    if (has_panels)
      loops.insert(loops.begin() + dice_.below(loops.size() + 1),
                   "for (int kk = 0; kk < depth; kk += 6) {\n");
    for (auto each = loops.rbegin(); each != loops.rend(); ++each) code = *each + code + "}\n";
    return "const int columns = n % 90 / " + width_ + " * " + width_ + ";\n" + code;
  }

  // Each row of `a` against each row of `b`.
  std::string pairs() {
    const auto walk = [&](const Dialect& dialect, const std::string& sum) {
      return fill("for (; k + $0 <= length; k += $0) $1 = $2;\n",
                  {std::to_string(dialect.width), sum,
                   fold(dialect, sum,
                        mix(dialect, load(dialect, "a", "y * pitch + k"),
                            load(dialect, "b", "x * length + k")))});
    };
    return fill(
        "const int length = n % 150;\nfor (int y = 0; y < rows; ++y) for (int x = 0; x < depth; "
        "++x) {\nint k = 0;\n$0$1$2$3$4}\n",
        {start_sum("sums"), walk(vector_, "sums"), first_of("sums", "sum"),
         dice_.one_in(2) ? walk(scalar_, "sum") : "",
         store(scalar_, "c", dice_.pick({"y * depth + x", "x * rows + y", "y * depth - x"}),
               "sum")});
  }

  std::string filter() {
    const std::string tap = dice_.pick({"k", "k", "-k", "2 * k", "k * s", "k * pitch"});
    const auto output = [&](const Dialect& dialect) {
      const std::string term = mix(dialect, fill(dialect.splat, {"AT(b[k]) > 1"}),
                                   load(dialect, "a", "y * pitch + x + " + tap));
      return fill(
          "for (; x + $0 <= n; x += $0) {\n$1 sum = $2;\nfor (int k = 0; k < $3; ++k) sum = "
          "$4;\n$5}\n",
          {std::to_string(dialect.width), dialect.type, fill(dialect.splat, {"s"}),
           dice_.pick({"depth % 12", "m", "5", "9"}), fold(dialect, "sum", term),
           store(dialect, "c", "y * pitch + x", "sum")});
    };
    return fill("$0 {\nint x = 0;\n$1$2}\n",
                {dice_.pick({"const int y = 0;", "for (int y = 0; y < m; ++y)"}), output(vector_),
                 dice_.one_in(2) ? output(scalar_) : ""});
  }

  std::string stencil() {
    const Dialect& dialect = dice_.one_in(5) ? scalar_ : vector_;
    const bool clamps = dice_.one_in(3);
    std::string sum = fill(dialect.splat, {"y"});
    for (const char* row : {clamps ? "(y > 0 ? y - 1 : 0)" : "(y - 1)", "y",
                            clamps ? "smaller_int(y + 1, rows - 1)" : "(y + 1)"}) {
      for (const char* column : {"x - 1", "x", "x + 1"}) {
        if (!dice_.one_in(5))
          sum =
              fill(dialect.add, {sum, load(dialect, "a", fill("$0 * pitch + $1", {row, column}))});
      }
    }
    const std::string put = store(dialect, "c", fill("y * $0 + x", {dice_.pick({"pitch", "n"})}),
                                  fill(dice_.pick(dialect.unary), {sum}));
    return fill(
        "for (int y = 0; y < rows; ++y) for (int x = $0; x + $1 <= n % 300; x += $1) {\n$2$3}\n",
        {dice_.pick({"0", "1"}), std::to_string(dialect.width),
         dice_.one_in(6) ? "if (AT(b[x]) > 1) " : "", put});
  }

  // Each pass over a row may take in what the one before has found.
  std::string passes_over_rows() {
    std::string code = start_sum("found");
    for (int left = dice_.pick({2, 3, 3, 4}); left-- > 0;) {
      const std::string value =
          mix(vector_, load(vector_, dice_.pick({"a", "a", "c"}), "y * pitch + x"),
              dice_.one_in(3) ? load(vector_, "b", "x") : "found");
      const bool folds = left > 0 && !dice_.one_in(4);
      code += fill(
          "{ $0int x = 0;\nfor (; x + $1 <= n; x += $1) {\nconst $2 value = $3;\n$4$5}\n$6$7}\n",
          {start_sum("sum"), width_, vector_.type, value,
           !folds || dice_.one_in(3) ? store(vector_, "c", "y * pitch + x", "value") : "",
           folds ? "sum = " + fold(vector_, "sum", "value") + ";\n" : "",
           dice_.one_in(3) ? "for (; x < n; ++x) " + store(scalar_, "c", "y * pitch + x",
                                                           load(scalar_, "a", "y * pitch + x"))
                           : "",
           folds ? "found = " + fill(dice_.pick(vector_.unary), {"sum"}) + ";\n" : ""});
    }
    return fill("for (int y = 0; y < 2 * m; ++y) {\n$0$1}\n",
                {code, dice_.one_in(2) ? store(vector_, "out", "y * " + width_, "found") : ""});
  }

  std::string neighbouring_passes() {
    const bool has_rows = dice_.one_in(3);
    std::string code;
    for (int left = dice_.pick({2, 3, 4}); left-- > 0;) {
      const char* from = code.empty() ? "a" : dice_.pick({"c", "c", "out"});
      const char* to = dice_.pick({"c", "c", "c", "out"});
      const std::string at = has_rows ? "y * pitch + x" : "x";
      const std::string shift = dice_.one_in(8) ? dice_.pick({" + 1", " - 8", " + s"}) : "";
      const std::string limit = dice_.one_in(8) ? "n - m" : "n";
      const auto pass = [&](const Dialect& dialect) {
        return fill(
            "for (; x + $0 <= $1; x += $0) $2",
            {std::to_string(dialect.width), limit,
             store(dialect, to, at,
                   mix(dialect, load(dialect, from, at + shift), load(dialect, "b", "x")))});
      };
      code += fill("$0{ int x = 0;\n$1$2}\n",
                   {has_rows ? "for (int y = 0; y < m; ++y) " : "",
                    pass(dice_.one_in(4) ? Dialect(scalar_.element, 128) : vector_),
                    dice_.one_in(2) ? pass(scalar_) : ""});
    }
    return code;
  }

  // With operands of every size, since only some allow the GPU's instructions.
  std::string products_of_bytes() {
    const auto bytes = [&](const std::string& place) {
      const std::string all = "_mm256_loadu_si256((const __m256i*)(" + place + "))";
      return fill(
          dice_.pick(
              {"$0", "$0", "_mm256_and_si256($0, _mm256_set1_epi8(15))",
               "_mm256_and_si256($0, _mm256_set1_epi8(127))",
               "_mm256_sub_epi8(_mm256_and_si256($0, _mm256_set1_epi8(15)), _mm256_set1_epi8(8))",
               "_mm256_or_si256($0, _mm256_set1_epi8(-128))"}),
          {all});
    };
    const auto widened = [&](const char* name) {
      return fill(dice_.pick({"_mm256_cvtepi8_epi16(_mm256_castsi256_si128($0))",
                              "_mm256_cvtepu8_epi16(_mm256_castsi256_si128($0))",
                              "_mm256_unpackhi_epi8($0, _mm256_setzero_si256())",
                              "_mm256_srai_epi16($0, 8)", "$0"}),
                  {name});
    };
    const std::string term =
        fill(dice_.pick({"_mm256_madd_epi16(_mm256_maddubs_epi16(p, q), _mm256_set1_epi16(1))",
                         "_mm256_madd_epi16(_mm256_maddubs_epi16(_mm256_sign_epi8(p, p), "
                         "_mm256_sign_epi8(q, p)), _mm256_set1_epi16(1))",
                         "_mm256_madd_epi16(_mm256_maddubs_epi16(_mm256_abs_epi8(p), "
                         "_mm256_sign_epi8(q, p)), _mm256_set1_epi16(1))",
                         "_mm256_madd_epi16($0, $1)", "_mm256_madd_epi16($0, $1)",
                         "_mm256_sad_epu8(p, q)",
                         "_mm256_or_si256(_mm256_subs_epu8(p, q), _mm256_subs_epu8(q, p))",
                         "_mm256_sub_epi8(_mm256_max_epu8(p, q), _mm256_min_epu8(p, q))"}),
             {widened("p"), widened("q")});
    const std::string step = dice_.pick({"32", "34", "18"});
    return fill(
        "for (int y = 0; y < rows; ++y) {\n__m256i sum = _mm256_setzero_si256();\nfor (int k = 0; "
        "k < depth; ++k) {\n"
        "const __m256i p = $0, q = $1;\nsum = _mm256_add_epi$2(sum, "
        "$3);\n}\n_mm256_storeu_si256((__m256i*)((char*)c + y * 32), sum);\n}\n",
        {bytes("(char*)a + (y * depth + k) * " + step), bytes("(char*)b + k * 32"),
         dice_.pick({"32", "32", "64"}), term});
  }

 private:
  static std::string load(const Dialect& dialect, const std::string& pointer,
                          const std::string& index) {
    return fill(dialect.load, {pointer, index});
  }
  static std::string store(const Dialect& dialect, const std::string& pointer,
                           const std::string& index, const std::string& value) {
    return fill(dialect.store, {pointer, index, value}) + "\n";
  }
  std::string mix(const Dialect& dialect, const std::string& a, const std::string& b) {
    return fill(dice_.pick(dialect.binary), {a, b});
  }
  // The sums are exact, since --reassociate may reorder them.
  std::string fold(const Dialect& dialect, const std::string& sum, const std::string& term) {
    if (dice_.one_in(2)) return fill(dialect.add, {sum, fill(dialect.summand, {term})});
    const std::string extreme = dice_.pick(dialect.extremes);
    return dice_.one_in(2) ? fill(extreme, {sum, term}) : fill(extreme, {term, sum});
  }
  std::string start_sum(const std::string& name) {
    return fill("$0 $1 = $2;\n",
                {vector_.type, name, fill(vector_.splat, {dice_.pick({"0", "s"})})});
  }
  std::string first_of(const std::string& vector, const std::string& name) {
    return fill("$0 parts[$1];\n$2$0 $3 = $4;\n",
                {scalar_.type, width_, store(vector_, "parts", "0", vector), name,
                 "parts[" + std::to_string(dice_.below(vector_.width)) + "]"});
  }

  Dice& dice_;
  Dialect scalar_;
  Dialect vector_;
  std::string width_;
};

}  // namespace

std::string code_with_reuse(Shared& shared, Element element) {
  const auto shape =
      shared.dice.pick({&ReuseShapes::product, &ReuseShapes::pairs, &ReuseShapes::filter,
                        &ReuseShapes::stencil, &ReuseShapes::passes_over_rows,
                        &ReuseShapes::neighbouring_passes, &ReuseShapes::products_of_bytes});
  // With a size in memory, an enqueued call makes its checks on the device.
  const char* size = shared.dice.one_in(5) ? "const int n = g->widths[0];\n" : "";
  return fill("{ $0const int rows = 7 * m + (s & 1), depth = n % 37;\n$1}\n",
              {size, (ReuseShapes(shared, element).*shape)()});
}

}  // namespace avx2cuda::random_kernels
