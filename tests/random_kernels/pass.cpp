#include "random_kernels/pass.h"

namespace avx2cuda::random_kernels {
namespace {

class Pass {
 public:
  Pass(Shared& shared, Scope& scope, Element element, const Rows& rows)
      : shared_(shared),
        dice_(shared.dice),
        scope_(scope),
        element_(element),
        i_(shared.fresh("i")) {
    const std::string type = dice_.pick({"int", "int", "long", "size_t", "unsigned"});
    is_unsigned_ = type == "size_t" || type == "unsigned";
    is_backward_ = !is_unsigned_ && dice_.one_in(7);
    count_ = is_unsigned_ ? "(" + type + ")(n < 0 ? 0 : n)" : "n";
    start_ = fill("$0 $1 = $2;\n",
                  {type, i_, is_backward_ ? "n" : dice_.pick({"0", "0", "0", "0", "1", "m"})});
    const bool swaps_roles = dice_.one_in(4);
    add_stream(swaps_roles ? "c" : "a", rows.read, false);
    add_stream("b", dice_.one_in(3) ? "0" : rows.read, false);
    add_stream(swaps_roles ? "a" : "c", dice_.one_in(12) ? "0" : rows.written, true);
  }

  std::string text() {
    const int bits = dice_.pick({256, 256, 256, 128, 128, 0});
    const Dialect main(element_, bits);
    std::string text = start_;
    text += !is_backward_ && dice_.one_in(7) ? entered_midway(main)
                                             : loop(main, dice_.pick({1, 1, 1, 2, 3}));
    if (bits == 256 && dice_.one_in(5)) text += loop(Dialect(element_, 128), 1);
    if (!main.masked_load.empty() && !is_backward_ && dice_.one_in(5)) {
      text += fill(
          "if ($0 < $1) $2\n",
          {i_, count_, Body(shared_, scope_, main, streams_).masked_tail(count_ + " - " + i_)});
    } else if (bits != 0 && dice_.one_in(2)) {
      text += loop(Dialect(element_, 0), 1);
    }
    if (dice_.one_in(3)) text += fill("result = result * 31 + (unsigned)$0;\n", {i_});
    if (!bumped_.empty() && dice_.one_in(3))
      text += fill("result += (unsigned)($0 - $1);\n", {bumped_[0].pointer, bumped_[0].index});
    return text;
  }

 private:
  void add_stream(const std::string& buffer, const std::string& row, bool is_output) {
    const int scale = dice_.one_in(4) ? dice_.pick({2, 2, -1}) : 1;
    const std::string position = is_unsigned_ ? "(long)" + i_ : i_;
    const std::string index =
        (row == "0" ? "" : row + " + ") + (scale == 1 ? "" : std::to_string(scale) + " * ") +
        (scale == 1 && row == "0" && dice_.one_in(2) ? "(ptrdiff_t)" + i_ : position);
    if (dice_.one_in(2)) {
      streams_.push_back({buffer, index, scale, is_output});
      return;
    }
    const std::string pointer = shared_.fresh("p");
    start_ +=
        fill("$0* $1 = $2 + ($3);\n", {Dialect(element_, 0).scalar_type, pointer, buffer, index});
    streams_.push_back({pointer, "0", scale, is_output});
    bumped_.push_back({pointer, buffer, scale, is_output});
  }

  // Moves the counter and the pointers, as one expression.
  [[nodiscard]] std::string advance(int elements) const {
    std::string text = fill("$0 += $1", {i_, std::to_string(elements)});
    for (const Stream& stream : bumped_)
      text += fill(", $0 += $1", {stream.pointer, std::to_string(stream.scale * elements)});
    return text;
  }

  // $0 is the counter, $1 the count, $2 the step, $3 the advance, $4 the body and $5 a new name.
  std::string loop(const Dialect& dialect, int copies) {
    const int step = copies * dialect.width;
    std::vector<std::string> forms = {
        "for (; $0 + $2 <= $1; $3) {\n$4}\n",
        "for (; (long)$0 < n - ($2 - 1); $3) {\n$4}\n",
        "for (; $0 < $1; $3) {\n$4}\n",
        "for (int $5 = n - (int)$0; $5 >= $2; $5 -= $2, $3) {\n$4}\n",
        "for (int $5 = 0, blocks = (n - (int)$0) / $2; $5 < blocks; ++$5, $3) {\n$4}\n",
        "{ int $5 = (n - (int)$0) / $2;\nwhile ($5-- > 0) {\n$4$3;\n} }\n",
        "if ($0 + $2 <= $1) {\nsize_t $5 = ($1 - $0) / $2;\ndo {\n$4$3;\n} while (--$5);\n}\n",
        "while (1) {\nif ($0 + $2 > $1) break;\n$4$3;\n}\n"};
    if (!bumped_.empty() && bumped_[0].scale == 1) {
      const std::string& pointer = bumped_[0].pointer;
      const std::string end =
          "const " + dialect.scalar_type + "* $5 = " + pointer + " + (n - (int)$0) / $2 * $2; ";
      forms.push_back("for (" + end + pointer + " < $5; $3) {\n$4}\n");
      forms.push_back("if ($0 < $1) for (" + end + pointer + " != $5; $3) {\n$4}\n");
    }
    if (is_backward_)
      forms = {"while ($0 >= $2) {\n$3;\n$4}\n", "for (; $0 - $2 >= 0; $3) {\n$4}\n",
               "for (; $0 > 0; $3) {\n$4}\n"};
    const std::string form = dice_.pick(forms);
    const Jumps jumps =
        form.find("$3)") != std::string::npos ? Jumps::BreakAndContinue : Jumps::Break;
    const std::string body = Body(shared_, scope_, dialect, streams_).statements(copies, i_, jumps);
    return fill(form, {i_, count_, std::to_string(step), advance(is_backward_ ? -step : step), body,
                       shared_.fresh("k")});
  }

  // $0 says that there is room for a step, $1 counts such steps and $2 is the advance. $3 and $4
  // are bodies, $5 is a new name, $6 a condition and $7 an ordinary loop.
  std::string entered_midway(const Dialect& dialect) {
    if (dice_.one_in(3)) return tangle(dialect);
    const auto [form, jumps] = dice_.pick<std::pair<std::string, Jumps>>(
        {{"{ int $5 = $1;\nif ($5 > 0) switch ($5 % 2) {\ncase 0: do {\n$3$2, --$5;\n"
          "case 1:;\n$4$2;\n} while (--$5 > 0);\n} }\n",
          Jumps::Break},
         {"switch ($6) { for (;;) {\ncase 0: if (!($0)) break;\n$3$2;\n"
          "case 1: if (!($0)) break;\n$4$2;\n} }\n",
          Jumps::Break},
         {"switch ($6) { for (;;) {\ncase 0:;\n$7default: if (!($0)) break;\n$4$2;\n} }\n",
          Jumps::Break},
         {"if ($6 && $0) goto $5;\nfor (; $0; $2) {\n$3$5:;\n$4}\n", Jumps::BreakAndContinue},
         {"goto $5;\ndo {\n$3$2;\n$5:;\n} while ($0);\n", Jumps::Break},
         {"if ($6) goto $5;\nwhile ($0) {\n$3$2;\nfor (int left = 3; left > 0 && $0; --left) {\n"
          "$4$2;\n$5: left = s;\n} }\n",
          Jumps::Break},
         {"if ($0) {\n$5:;\n$3$2;\n}\nif ($0) goto $5;\n", Jumps::None},
         {"while ($0 && $6) {\n$3$5: $2;\n}\nif ($0) {\n$4goto $5;\n}\n", Jumps::None},
         {"if ($6 && $0) goto $5_middle;\n$5: if ($0) {\n$3}\n$5_middle: if ($0) {\n$4$2;\n"
          "goto $5;\n}\n",
          Jumps::None}});
    const auto body = [&, jumps = jumps](const char* place) {
      if (form.find(place) == std::string::npos) return std::string();
      return Body(shared_, scope_, dialect, streams_).statements(1, i_, jumps);
    };
    const std::string width = std::to_string(dialect.width);
    return fill(
        form, {fill("$0 + $1 <= $2", {i_, width, count_}), fill("(n - (int)$0) / $1", {i_, width}),
               advance(dialect.width), body("$3"), body("$4"), shared_.fresh("k"),
               dice_.pick({"(s & 1)", "(g->count & 1)", "(AT(b[1]) > 2)"}),
               form.find("$7") == std::string::npos ? "" : loop(dialect, 2)});
  }

  // Three labels, anywhere in nested statements, and jumps among them. Each jump follows a step.
  std::string tangle(const Dialect& dialect) {
    const std::string room = fill("$0 + $1 <= $2", {i_, std::to_string(dialect.width), count_});
    const std::vector labels = {shared_.fresh("k"), shared_.fresh("k"), shared_.fresh("k")};
    const auto condition = [&] {
      return fill(dice_.pick({"s > 1", "$0 < 40", "$0 % 3 == 0", "AT(b[1]) > 2", "1"}), {i_});
    };
    std::string text = fill("if ($0) goto $1;\n", {condition(), dice_.pick(labels)});
    for (const std::string& label : labels) {
      const std::string step = fill(
          "$0: if ($1) {\n$2$3;\nif ($4) goto $5;\n}\n",
          {label, room, Body(shared_, scope_, dialect, streams_).statements(1, i_, Jumps::None),
           advance(dialect.width), dice_.one_in(2) ? "0" : condition(), dice_.pick(labels)});
      text = fill(dice_.pick({"$0$1", "$0while ($2) {\n$1}\n", "do {\n$0$1} while ($2);\n",
                              "$0if ($3) {\n$1}\n", "if ($3) {\n$0} else {\n$1}\n",
                              "switch (s) {\ncase 1: $0break;\ndefault: $1}\n"}),
                  {text, step, room, condition()});
    }
    return text;
  }

  Shared& shared_;
  Dice& dice_;
  Scope& scope_;
  Element element_;
  std::string i_;
  bool is_unsigned_ = false;
  bool is_backward_ = false;
  std::string count_;
  std::string start_;
  std::vector<Stream> streams_;
  std::vector<Stream> bumped_;  // Their index is the buffer they started in.
};

}  // namespace

std::string one_pass(Shared& shared, Scope& scope, Element element, const Rows& rows) {
  return Pass(shared, scope, element, rows).text();
}

}  // namespace avx2cuda::random_kernels
