#include "random_kernels/carries.h"

#include <utility>

namespace avx2cuda::random_kernels {
namespace {

// Most of what it makes is within a family, and some of it just misses.
class CarryShapes {
 public:
  CarryShapes(Shared& shared, Element element)
      : dice_(shared.dice),
        bits_(dice_.pick({256, 256, 128})),
        scalar_(element, 0),
        vector_(element, bits_),
        integers_(Element::Int, bits_) {}

  std::string loop() {
    if (dice_.one_in(16)) return rows();
    const bool has_chain = dice_.one_in(2);
    for (int left = has_chain ? dice_.pick({1, 1, 2}) : 0; left-- > 0;) {
      (this->*dice_.pick({&CarryShapes::filter, &CarryShapes::rare_updates, &CarryShapes::residues,
                          &CarryShapes::scatter}))();
    }
    const bool may_leave = dice_.one_in(has_chain ? 12 : 3);
    if (may_leave && dice_.one_in(2)) leave();
    for (int left = has_chain   ? dice_.pick({0, 0, 1})
                    : may_leave ? dice_.below(3)
                                : dice_.pick({1, 1, 2});
         left-- > 0;) {
      const bool has_floats = scalar_.element == Element::Float;
      (this->*dice_.pick({&CarryShapes::vector_recurrence, &CarryShapes::scalar_recurrence,
                          &CarryShapes::position, &CarryShapes::latest,
                          has_floats ? &CarryShapes::float_sum : &CarryShapes::table,
                          has_floats
                              ? dice_.pick({&CarryShapes::float_sum, &CarryShapes::float_extreme})
                              : &CarryShapes::vector_recurrence}))();
    }
    if (may_leave) leave();
    const std::string head =
        dice_.pick({"for (int i = 0; $0i < count; ++i)", "for (int i = 0; $0i < count; ++i)",
                    "for (int i = count; $0i-- > 0;)"});
    return fill("$0$1 {\nconst int x = i * $2;\n$3}\n$4",
                {before_, fill(head, {flags_}), std::to_string(vector_.width), body_, after_});
  }

 private:
  std::string name(const char* stem) { return stem + std::to_string(++names_); }
  std::string number(int limit) { return std::to_string(dice_.below(limit)); }
  std::string data() { return fill(integers_.load, {dice_.pick({"a", "b"}), "x"}); }
  std::string word() {
    return fill("AT(((const unsigned*)($0 + x))[$1])", {dice_.pick({"a", "b"}), number(4)});
  }
  std::string condition() {
    return fill("($0 >> $1 & 1)", {word(), dice_.pick({"1", "22", "31"})});
  }
  std::string place_in_out() { return std::to_string(vector_.width * (kept_++)); }

  // @ and # are as in a Dialect.
  [[nodiscard]] std::string spelt(const std::string& pattern) const {
    std::string text;
    for (const char each : pattern)
      text += each == '@'   ? (bits_ == 256 ? "_mm256_" : "_mm_")
              : each == '#' ? std::to_string(bits_)
                            : std::string(1, each);
    return text;
  }

  std::string moved(const std::string& a, const std::string& b) {
    std::string indices = number(16);
    for (int k = 1; k < bits_ / 8; ++k) indices += dice_.one_in(9) ? ", -1" : ", " + number(16);
    std::vector<std::string> moves = {
        "@shuffle_epi32($0, $2)",
        "@shufflelo_epi16($0, $2)",
        "@shufflehi_epi16($0, $2)",
        "@slli_si#($0, $3)",
        "@srli_si#($0, $3)",
        "@alignr_epi8($0, $1, $3)",
        "@unpacklo_epi$4($0, $1)",
        "@unpackhi_epi$4($0, $1)",
        "@blend_epi16($0, $1, $2)",
        "@blend_epi32($0, $1, $2 & 15)",
        "@shuffle_epi8($0, @setr_epi8(" + indices + "))",
        "@set1_epi32(@extract_epi32($0, $2 & 3))",
        "@set1_epi16(@extract_epi16($0, $2 & 7))",
        "@insert_epi32($0, @extract_epi8($1, $2 & 15), $2 >> 6)",
        "@srli_epi64($0, 32)",
        "@and_si#($0, @set1_epi64x(0xffffffff))",
        "@castps_si#(@shuffle_ps(@castsi#_ps($0), @castsi#_ps($1), $2))",
        "@castpd_si#(@shuffle_pd(@castsi#_pd($0), @castsi#_pd($1), $2 & 3))"};
    if (bits_ == 256) {
      moves.insert(moves.end(), {"@permute2x128_si256($0, $1, $2)", "@permute4x64_epi64($0, $2)",
                                 "@permutevar8x32_epi32($0, @setr_epi32(7, $3, 0, 3, $2, 1, 1, 6))",
                                 "@broadcastd_epi32(@extracti128_si256($0, $2 & 1))",
                                 "@inserti128_si256($0, @castsi256_si128($1), $2 & 1)",
                                 "@set_m128i(@castsi256_si128($0), @castsi256_si128($1))"});
    }
    return fill(spelt(dice_.pick(moves)),
                {a, b, number(256), dice_.pick({"4", "8", "12", "2", "1", "20"}),
                 dice_.pick({"8", "16", "32", "64"})});
  }

  std::string expression(const std::vector<std::string>& operations,
                         const std::vector<std::string>& cells, int depth, bool is_vector) {
    if (depth == 0) return dice_.one_in(3) ? (is_vector ? data() : word()) : dice_.pick(cells);
    const std::string a = expression(operations, cells, depth - 1, is_vector);
    const std::string b = expression(operations, cells, dice_.below(depth), is_vector);
    if (is_vector && dice_.one_in(3)) return moved(a, b);
    if (dice_.one_in(40))
      return fill(is_vector ? dice_.pick(integers_.binary) : "($0 * $1 >> 3)", {a, b});
    return fill(spelt(dice_.pick(operations)), {a, b, std::to_string(1 + dice_.below(7))});
  }

  void vector_recurrence() {
    const std::string size = dice_.pick({"8", "16", "32", "32", "64"});
    const std::string order =
        fill("@$0_ep$1$2",
             {dice_.pick({"min", "max"}), dice_.pick({"i", "u"}), size == "64" ? "32" : size}) +
        "($0, $1)";
    const std::vector<std::string> operations = dice_.pick<std::vector<std::string>>(
        {{"@add_epi" + size + "($0, $1)", "@sub_epi" + size + "($0, $1)"},
         {"@xor_si#($0, $1)"},
         {"@add_epi32($0, $1)", "@mullo_epi32($0, @set1_epi32(s))"},
         {"@add_epi32($0, $1)", "@slli_epi32($0, $2)", "@mullo_epi32($0, @set1_epi32(69069 + $2))"},
         {"@xor_si#($0, $1)", "@xor_si#($0, @slli_epi32($1, $2))",
          "@xor_si#($0, @srli_epi64($1, $2))", "@srai_epi16($0, $2)"},
         {order},
         {dice_.pick({"@or_si#($0, $1)", "@and_si#($0, $1)"})}});
    std::vector<std::string> cells = {name("v")};
    if (dice_.one_in(3)) cells.push_back(name("v"));
    for (const std::string& cell : cells) {
      before_ += fill("$0 $1 = $2;\n",
                      {integers_.type, cell, fill(integers_.load, {"b", place_in_out()})});
      body_ += fill("$0$1 = $2;\n", {dice_.one_in(12) ? "if " + condition() + " " : "", cell,
                                     expression(operations, cells, 1 + dice_.below(3), true)});
      after_ += fill(integers_.store, {"out", place_in_out(), cell}) + "\n";
    }
    if (!std::exchange(uses_c_, true) && !dice_.one_in(3))
      body_ += fill(integers_.store, {"c", "x", cells[0]}) + "\n";
  }

  void scalar_recurrence() {
    const std::vector<std::string> operations = dice_.pick<std::vector<std::string>>(
        {{"((uint64_t)$0 + $1)", "((unsigned)$0 - $1)", "($0 * 1099511628211u)",
          "((unsigned)$0 << $2)", "(~$0)", "($0 * (s + 2u))"},
         {"($0 ^ $1)", "($0 ^ $1 >> $2)", "($0 ^ (uint64_t)$1 << $2)", "_mm_crc32_u32($0, $1)",
          "_mm_crc32_u8($0, $1)", "($0 & 0xf0f7)",
          "((unsigned)$0 << $2 | (unsigned)$0 >> (32 - $2))"},
         {dice_.pick({"larger_int($0, $1)", "smaller_unsigned($0, $1)", "($0 > $1 ? $0 : $1)",
                      "($0 <= $1 ? $0 : $1)"})}});
    std::vector<std::string> cells = {name("r")};
    if (dice_.one_in(3)) cells.push_back(name("r"));
    for (const std::string& cell : cells) {
      before_ += fill(
          "$0 $1 = s - 5;\n",
          {dice_.pick({"unsigned", "unsigned", "int", "uint64_t", "uint16_t", "int8_t"}), cell});
      body_ += fill("$0 = $1;\n", {cell, expression(operations, cells, 1 + dice_.below(2), false)});
      scalars_.push_back(cell);
      after_ +=
          fill("result = result * 31 + (unsigned)$0 + (unsigned)((uint64_t)$0 >> 32);\n", {cell});
    }
    if (!std::exchange(uses_c_, true))
      body_ += fill(scalar_.store, {"c", "i", "(short)" + cells[0]}) + "\n";
  }

  void float_sum() {
    const Dialect& dialect = dice_.one_in(3) ? scalar_ : vector_;
    const std::string sum = name("sum");
    const auto input = [&] { return fill(dialect.load, {dice_.pick({"a", "b"}), "x"}); };
    before_ +=
        fill("$0 $1 = $2;\n", {dialect.type, sum, fill(dialect.load, {"b", place_in_out()})});
    for (int left = dice_.pick({1, 1, 2, 3}); left-- > 0;) {
      const std::string term =
          dice_.one_in(2) ? input() : fill(dice_.pick(dialect.binary), {input(), input()});
      std::string next =
          dice_.one_in(3) ? fill(dialect.add, {term, sum}) : fill(dialect.add, {sum, term});
      if (dice_.one_in(4))
        next = fill(dialect.is_vector
                        ? spelt(dice_.pick({"@sub_ps($0, $1)", "@fmadd_ps($1, @set1_ps(3), $0)"}))
                        : "($0 - $1)",
                    {sum, term});
      if (dice_.one_in(5))
        next = fill(dialect.select,
                    {fill(dice_.pick(dialect.comparisons), {input(), input()}), next, sum});
      body_ += fill("$0$1 = $2;\n", {dice_.one_in(5) ? "if " + condition() + " " : "", sum, next});
    }
    after_ += fill(dialect.store, {"out", place_in_out(), sum}) + "\n";
  }

  void float_extreme() {
    const Dialect& dialect = dice_.one_in(3) ? scalar_ : vector_;
    const std::string best = name("best");
    const std::string choice = dice_.pick(dialect.extremes);
    const bool is_first = dice_.one_in(2);
    before_ +=
        fill("$0 $1 = $2;\n", {dialect.type, best, fill(dialect.load, {"b", place_in_out()})});
    for (int left = dice_.pick({1, 1, 2}); left-- > 0;) {
      const std::string rival = fill(dialect.load, {dice_.pick({"a", "b"}), "x"});
      body_ += best + " = " +
               (is_first != dice_.one_in(10) ? fill(choice, {best, rival})
                                             : fill(choice, {rival, best})) +
               ";\n";
    }
    after_ += fill(dialect.store, {"out", place_in_out(), best}) + "\n";
    if (!std::exchange(uses_c_, true)) body_ += fill(dialect.store, {"c", "x", best}) + "\n";
  }

  // Only some iterations write it, and none reads it.
  void latest() {
    const Dialect& dialect = dice_.one_in(2) ? scalar_ : vector_;
    const std::string last = name("last");
    before_ +=
        fill("$0 $1 = $2;\n", {dialect.type, last, fill(dialect.load, {"b", place_in_out()})});
    body_ += fill("if ($0 && $1) $2 = $3;\n",
                  {condition(), condition(), last, fill(dialect.load, {"a", "x"})});
    after_ += fill(dialect.store, {"out", place_in_out(), last}) + "\n";
  }

  void position() {
    if (std::exchange(uses_c_, true)) return;
    const bool is_pointer = dice_.one_in(2);
    const std::string at = is_pointer ? "to" : "c";
    const std::string index = is_pointer ? "0" : "to";
    before_ += is_pointer ? scalar_.type + "* to = c + m;\n"
                          : dice_.pick({"int to = s;\n", "size_t to = 0;\n", "unsigned to = m;\n"});
    const bool is_wide = dice_.one_in(2);
    for (int left = dice_.pick({1, 1, 2, 3}); left-- > 0;) {
      const Dialect& dialect = is_wide != dice_.one_in(5) ? vector_ : scalar_;
      const std::string store =
          fill(dialect.store, {at, dice_.one_in(15) ? index + " + 1" : index,
                               fill(dialect.load, {dice_.pick({"a", "b"}), "x"})});
      const std::string step =
          dialect.is_vector ? fill(dice_.pick({"$0 >> 1 & 3", "_mm_popcnt_u32($0 & 0x80c00002)",
                                               "($0 & 2 ? 1 : 4)", "$0 >> 21 & 7"}),
                                   {word()})
                            : dice_.pick<std::string>({"1", condition(), "1", condition(), "2"});
      body_ += fill(
          dice_.pick(
              {"$0\nto += $1;\n", "if $2 {\n$0\nto += $1;\n}\n", "if $2 {\n$0\nto += $1;\n}\n",
               "$0\nif $2 to += $1;\n", "if $2 $0\nto += $1;\n",
               "for (unsigned bits = $3 >> 21 & 7; bits; bits &= bits - 1) {\n$0\nto += 1;\n}\n"}),
          {store, step, condition(), word()});
    }
    if (dice_.one_in(5))
      body_ += fill(scalar_.store, {"c", dice_.pick({"-1 - i", "i", "x + 3000"}), "5"}) + "\n";
    after_ += is_pointer ? "result += to - c;\n" : "result += to;\n";
    if (dice_.one_in(3)) after_ += fill(scalar_.store, {at, index, "7"}) + "\n";
  }

  void table() {
    if (std::exchange(uses_c_, true)) return;
    const std::string operation = dice_.pick({"+", "+", "^", "|"});
    for (int left = dice_.pick({1, 2, 3}); left-- > 0;) {
      const std::string bin = fill("($0 & 15) * $1", {word(), dice_.pick({"1", "1", "8"})});
      const std::string own = operation == "+" && dice_.one_in(3) ? "-"
                              : dice_.one_in(15)                  ? "&"
                                                                  : operation;
      const std::string update =
          own == "+" && dice_.one_in(3)
              ? fill(vector_.store, {"c", bin,
                                     fill(vector_.add, {fill(vector_.load, {"c", bin}),
                                                        fill(vector_.load, {"a", "x"})})})
              : fill("AT(c[$0]) $1= $2;", {bin, own, dice_.pick<std::string>({"1", word()})});
      body_ += (dice_.one_in(4) ? "if " + condition() + " " : "") + update + "\n";
    }
  }

  // A variable whose value an inner loop may have worked out.
  std::string worked_out(const Dialect& dialect) {
    const std::string value = name("value");
    const std::string input = fill(dialect.load, {dice_.pick({"a", "b"}), "x"});
    const bool is_outside = dice_.one_in(3);
    if (is_outside)
      before_ += fill("$0 $1 = $2;\n", {dialect.type, value, fill(dialect.load, {"b", "0"})});
    body_ += fill("$0$1 = $2;\n", {is_outside ? "" : dialect.type + " ", value, input});
    if (dice_.one_in(2))
      body_ += fill("for (int k = 0; k < $0; ++k) $1 = $2;\n",
                    {dice_.pick({"m % 5", "3"}), value, fill(dialect.add, {value, input})});
    if (is_outside && dice_.one_in(2))
      after_ += fill(dialect.store, {"out", place_in_out(), value}) + "\n";
    return value;
  }

  // Its state is in a variable, or in memory.
  void filter() {
    const Dialect& dialect = dice_.one_in(2) ? scalar_ : vector_;
    const std::string input = worked_out(dialect);
    const std::string place = place_in_out();
    const bool is_in_memory = dice_.one_in(5);
    const std::string state = is_in_memory ? fill(dialect.load, {"out", place}) : name("state");
    const std::string next = fill(dialect.add, {fill(dice_.pick(dialect.binary), {state, input}),
                                                dice_.pick({state, input})});
    const std::string guard = dice_.one_in(4) ? "if " + condition() + " " : "";
    const bool stores_first = dice_.one_in(3);
    const std::string store =
        std::exchange(uses_c_, true)
            ? ""
            : fill(dialect.store, {"c", "x", fill(dialect.add, {state, input})}) + "\n";
    if (stores_first) body_ += store;
    body_ +=
        guard +
        (is_in_memory ? fill(dialect.store, {"out", place, next}) : state + " = " + next + ";") +
        "\n";
    if (!stores_first) body_ += store;
    if (is_in_memory) return;
    before_ += fill("$0 $1 = $2;\n", {dialect.type, state, fill(dialect.load, {"b", place})});
    after_ += fill(dialect.store, {"out", place, state}) + "\n";
  }

  // The least few keys, in order.
  void rare_updates() {
    const std::string least = name("least");
    const std::string key = name("key");
    const std::string last = dice_.pick({"5", "m % 6"});
    before_ += fill("unsigned $0[6] = {~0u, ~0u, ~0u, ~0u, ~0u, ~0u};\n", {least});
    body_ += fill("const unsigned $0 = ($1 + (unsigned)i * $2) * 2654435761u >> $3;\n",
                  {key, word(), dice_.pick({"0", "1", "977"}), dice_.pick({"0", "24"})});
    const std::string insertion = fill(
        "int at = $2;\nfor (; at > 0 && $1 < $0[at - 1]; --at) $0[at] = $0[at - 1];\n$0[at] = "
        "$1;\n$3",
        {least, key, last, dice_.one_in(2) ? "result = result * 3 + i;\n" : ""});
    body_ += fill(dice_.pick({"if ($1 < $0[$2]) {\n$3}\n", "if ($4 && $1 <= $0[$2]) {\n$3}\n",
                              "do {\nif ($1 >= $0[$2]) break;\n$3} while (0);\n",
                              "if (i < 3 || $1 < $0[$2]) {\n$3}\n"}),
                  {least, key, last, insertion, condition()});
    after_ += fill("for (int k = 0; k < 6; ++k) result = result * 31 + $0[k];\n", {least});
  }

  // Whole words make the sums overflow, so that they are not linear after all.
  void residues() {
    const std::string low = name("low");
    const std::string high = name("high");
    const std::string modulus = dice_.pick({"65521u", "251u", "2147483647u"});
    const std::string term = fill("($0 & $1)", {word(), dice_.pick({"127", "127", "127", "~0u"})});
    before_ += fill("unsigned $0 = s, $1 = $2;\n", {low, high, dice_.pick({"0", "~0u"})});
    body_ += fill(
        dice_.pick({"$0 = ($0 + $2) % $3;\n$1 = ($1 + $0) % $3;\n",
                    "$0 += $2;\nif ($0 >= $3) $0 -= $3;\n$1 = ($1 * 48271ull + $0) % $3;\n",
                    "for (int k = 0; k < m % 7; ++k) $1 += $0 += $2;\n$0 %= $3;\n$1 %= $3;\n"}),
        {low, high, term, modulus});
    after_ += fill("result = (result * 31 + $0) * 31 + $1;\n", {low, high});
    if (dice_.one_in(2) && !std::exchange(uses_c_, true))
      body_ += fill(scalar_.store, {"c", "i", "(short)" + high}) + "\n";
  }

  void scatter() {
    if (std::exchange(uses_c_, true)) return;
    const bool has_loop = dice_.one_in(2);
    std::string updates;
    for (int left = dice_.pick({1, 2}); left-- > 0;) {
      const Dialect& dialect = dice_.one_in(2) ? scalar_ : vector_;
      const std::string cell = fill("(($0 >> 9) + $1 & 15) * $2",
                                    {word(), has_loop ? "k" : "0", dice_.pick({"1", "3", "8"})});
      const std::string old = fill(dialect.load, {"c", cell});
      const std::string term = worked_out(dialect);
      const std::string sum = dice_.one_in(10)  ? fill(dice_.pick(dialect.binary), {old, term})
                              : dice_.one_in(3) ? fill(dialect.add, {term, old})
                                                : fill(dialect.add, {old, term});
      updates += (dice_.one_in(3) ? "if " + condition() + " " : "") +
                 fill(dialect.store, {"c", cell, sum}) + "\n";
      if (!has_loop || !dice_.one_in(3)) continue;
      const std::string total = name("total");
      const std::string place = place_in_out();
      before_ += fill("$0 $1 = $2;\n", {dialect.type, total, fill(dialect.load, {"b", place})});
      updates += total + " = " + fill(dialect.add, {total, term}) + ";\n";
      after_ += fill(dialect.store, {"out", place, total}) + "\n";
    }
    if (!has_loop) {
      body_ += updates;
      return;
    }
    body_ += fill(
        "for (unsigned k = 0; k < $0; ++k) {\n$1$2}\n",
        {dice_.pick<std::string>({"m % 4u", "(" + word() + " >> 20 & 3)"}),
         dice_.pick({"", "", "if (k == 1) continue;\n", "if (i % 3 == k) break;\n"}), updates});
  }

  // As an integral image has them.
  std::string rows() {
    const Dialect& dialect = dice_.one_in(2) ? scalar_ : vector_;
    const std::string above =
        fill(dialect.load,
             {"c", fill("x - $0 * $1", {dice_.pick({"pitch", "pitch", "pitch", "(pitch - 1)"}),
                                        std::to_string(vector_.width)})});
    const bool tests_row = dice_.one_in(3);
    std::vector<std::string> operands = {above, "sum"};
    if (dice_.one_in(3)) std::swap(operands[0], operands[1]);
    const std::string cell = fill(dice_.one_in(2) ? dialect.add : dice_.pick(dialect.binary),
                                  {operands[0], operands[1]});
    const std::string term = fill(dialect.load, {dice_.pick({"a", "b", "c"}), "x"});
    return fill(
        "const int columns = m % 5u + 17, pitch = columns $0;\n"
        "for (int y = $6; y + 1 < count / pitch; ++y) {\n$1 sum = $2;\n"
        "for (int k = 0; k < columns; ++k) {\nconst int i = y * pitch + k, x = i * $3;\n"
        "sum = $4;\n$5\n}\n}\n",
        {dice_.pick({"", "", "+ 3", "- m % 2u"}), dialect.type, fill(dialect.load, {"b", "y"}),
         std::to_string(vector_.width), fill(dialect.add, {"sum", term}),
         fill(dialect.store, {"c", "x", tests_row ? "(y > 0 ? " + cell + " : sum)" : cell}),
         tests_row ? "0" : "1"});
  }

  // One iteration in some hundreds does, on its data or on what has been handed to it.
  void leave() {
    const std::string key = !scalars_.empty() && dice_.one_in(2) ? dice_.pick(scalars_) : word();
    const std::string test =
        fill("((unsigned)$0 + i) * 2654435761u >> $1 == 3", {key, dice_.pick({"22", "24", "26"})});
    const std::string mark = name("left");
    std::string way = dice_.pick({"break;", "return result;", "goto $0;", "$0 = 1;"});
    if (way == "goto $0;") after_ += "result ^= 9;\n" + mark + ":;\n";
    if (way == "$0 = 1;") {
      before_ += "int " + mark + " = 0;\n";
      flags_ += "!" + mark + " && ";
    }
    if (!dice_.one_in(3)) way = "result += i + " + word() + ";\n" + way;
    body_ += "if (" + test + ") {\n" + fill(way, {mark}) + "\n}\n";
    if (dice_.one_in(3) && !std::exchange(uses_c_, true))
      body_ += fill(integers_.store, {"c", "x", data()}) + "\n";
  }

  Dice& dice_;
  int bits_;
  Dialect scalar_;
  Dialect vector_;
  Dialect integers_;
  std::string before_;
  std::string body_;
  std::string after_;
  std::string flags_;  // The loop's test of them.
  std::vector<std::string> scalars_;
  int names_ = 0;
  int kept_ = 0;
  bool uses_c_ = false;
};

}  // namespace

std::string code_with_carries(Shared& shared, Element element) {
  // With a size in memory, an enqueued call runs its passes in one kernel.
  const char* size = shared.dice.one_in(8) ? "g->widths[0]" : "n";
  return fill("{ const int count = $0;\n$1}\n", {size, CarryShapes(shared, element).loop()});
}

}  // namespace avx2cuda::random_kernels
