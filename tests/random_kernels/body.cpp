#include "random_kernels/body.h"

namespace avx2cuda::random_kernels {

using std::to_string;

std::string Body::statements(int copies, const std::string& position, Jumps jumps) {
  position_ = position;
  jumps_ = jumps;
  std::string text;
  const int count = 1 + dice_.below(copies == 1 ? 3 : 1);
  for (int copy = 0; copy < copies; ++copy) {
    first_element_ = copy * dialect_.width;
    for (int i = 0; i < count; ++i) text += statement(1) + "\n";
  }
  return text + at_end_;
}

std::string Body::masked_tail(const std::string& count) {
  const std::string mask = fill(dialect_.first_elements, {"(int)(" + count + ")"});
  const Stream from = some_stream(false);
  const Stream to = some_stream(true);
  const std::string loaded = fill(dialect_.masked_load, {from.pointer, place(from), mask});
  return fill(dialect_.masked_store,
              {to.pointer, place(to), mask, fill(dice_.pick(dialect_.unary), {loaded})});
}

// Declared before the loop. The caller mostly sees its last value.
std::string Body::variable(const std::string& stem) {
  std::string name = shared_.fresh(stem);
  const bool from_memory = dice_.one_in(8) && dialect_.element != Element::Float;
  const std::string start = from_memory
                                ? fill(dialect_.load, {dice_.pick({"a", "c"}), "0"})
                                : fill(dialect_.splat, {dice_.pick({"0", "1", "s", "-3", "100"})});
  scope_.before += fill("$0 $1 = $2;\n", {dialect_.type, name, start});
  if (!dice_.one_in(8)) {
    const std::string last = dice_.one_in(4) ? fill(dice_.pick(dialect_.unary), {name}) : name;
    scope_.after +=
        fill(dialect_.store, {scope_.results, to_string(scope_.elements_used), last}) + "\n";
    scope_.elements_used += dialect_.width;
  }
  return name;
}

std::string Body::place(const Stream& stream) {
  const int width = dialect_.width;
  const bool is_shifted = dice_.one_in(stream.is_output ? 8 : 4);
  const int shift = stream.scale * first_element_ +
                    (is_shifted ? dice_.pick({-1, 1, 3, -width, width, width - 1}) : 0);
  const std::string at_run_time =
      is_shifted && dice_.one_in(3) ? dice_.pick({" + s", " + pitch", " - pitch"}) : "";
  return stream.index + (shift == 0 ? "" : " + " + to_string(shift)) + at_run_time;
}

// Now and then an input is written, or an output read.
Stream Body::some_stream(bool for_output) {
  const bool is_output = for_output != dice_.one_in(for_output ? 12 : 6);
  for (;;) {
    Stream stream = dice_.pick(streams_);
    if (stream.is_output == is_output) return stream;
  }
}

std::string Body::load() {
  const Stream stream = some_stream(false);
  return fill(dialect_.load, {stream.pointer, place(stream)});
}

std::string Body::store(const std::string& value) {
  const Stream stream = some_stream(true);
  if (!dialect_.masked_store.empty() && dice_.one_in(12)) {
    return fill(dialect_.masked_store, {stream.pointer, place(stream),
                                        fill(dialect_.mask_as_integers, {comparison()}), value});
  }
  return fill(dialect_.store, {stream.pointer, place(stream), value});
}

std::string Body::leaf() {
  switch (dice_.below(24)) {
    case 0:
      return fill(dialect_.splat, {"s"});
    case 1:
      return fill(dialect_.splat, {position_});
    case 2:
      return variable("invariant");
    case 3:
      return fill(dialect_.load,
                  {dice_.pick({"a", "b", "b", "c"}), dice_.pick({"0", "s", "n - 1"})});
    case 4: {
      std::string counter = variable("counter");
      at_end_ += fill(
          "$0 = $1;\n",
          {counter, fill(dialect_.add,
                         {counter, fill(dialect_.splat, {dice_.pick({"1", "8", "s", "-7"})})})});
      return counter;
    }
    case 5:
      return dialect_.gather.empty() ? load() : fill(dialect_.gather, {"b", load()});
    case 6:
    case 7:
    case 8:
      return readable_.empty() ? load() : dice_.pick(readable_);
    default:
      return load();
  }
}

std::string Body::value(int depth) {
  if (depth == 0 || dice_.one_in(3)) return leaf();
  if (dice_.one_in(4)) return fill(dice_.pick(dialect_.unary), {value(depth - 1)});
  if (dice_.one_in(10)) return fill(dialect_.select, {comparison(), leaf(), leaf()});
  return fill(dice_.pick(dialect_.binary), {value(depth - 1), value(depth - 1)});
}

std::string Body::comparison() {
  return fill(dice_.pick(dialect_.comparisons),
              {load(), dice_.one_in(2) ? load() : fill(dialect_.splat, {"s"})});
}

std::string Body::condition() {
  if (dice_.one_in(2)) return fill(dialect_.any, {comparison()});
  return fill(dice_.pick({"s > 2", "($0) % 3 == 0", "($0) > 20", "($0) < 3 * s", "($0) == 32",
                          "($0) + 9 < n"}),
              {"(long)(" + position_ + ")"});
}

std::string Body::accumulate(const std::string& total, const std::string& term) {
  const int kind = dice_.below(dialect_.folds.empty() ? 2 : 3);
  const std::string operation =
      kind == 0 ? dialect_.add : dice_.pick(kind == 1 ? dialect_.extremes : dialect_.folds);
  const std::string operand =
      dialect_.element == Element::Float && kind == 0 ? fill(dialect_.summand, {term}) : term;
  return dice_.one_in(3) ? fill(operation, {operand, total}) : fill(operation, {total, operand});
}

std::string Body::statement(int depth) {
  if (shared_.hazard_odds != 0 && dice_.one_in(shared_.hazard_odds)) return hazard();
  switch (dice_.below(depth > 0 ? 16 : 14)) {
    case 0:
    case 1:
    case 2:
      return reduction();
    case 3:
      return position_of_extreme();
    case 4:
      return inner_loop();
    case 5: {  // Private to an iteration, though declared outside.
      const std::string name = variable("last");
      const std::string text = fill("$0 = $1;\n", {name, value()});
      readable_.push_back(name);
      return text + store(value(1));
    }
    case 6: {  // Through a local array, which every lane has a copy of.
      const std::string width = to_string(dialect_.width);
      return fill("{ $0 spill[2 * $1];\n$2\n$3\n$4 }",
                  {dialect_.scalar_type, width, fill(dialect_.store, {"spill", "0", value(1)}),
                   fill(dialect_.store, {"spill", width, leaf()}),
                   store(fill(dialect_.load, {"spill", "1"}))});
    }
    case 14:
      return fill("if ($0) {\n$1\n}", {condition(), statement(depth - 1)});
    case 15:
      return fill("if ($0) {\n$1\n} else {\n$2\n}",
                  {condition(), statement(depth - 1), statement(depth - 1)});
    default:
      return store(value());
  }
}

// A total that two statements share may meet two different operations. For floats, a sum would then
// no longer be exact.
std::string Body::reduction() {
  const bool is_shared = !totals_.empty() && dialect_.element != Element::Float && dice_.one_in(2);
  if (!is_shared) totals_.push_back(variable("total"));
  const std::string total = totals_.back();
  return fill("$0 = $1;", {total, accumulate(total, value())});
}

std::string Body::position_of_extreme() {
  const std::string best = variable("best");
  const std::string where = variable("where");
  std::string here = fill(dialect_.add, {fill(dialect_.splat, {position_}), dialect_.ramp});
  if (dice_.one_in(2)) {
    here = variable("index");
    at_end_ +=
        fill("$0 = $1;\n",
             {here, fill(dialect_.add, {here, fill(dialect_.splat, {to_string(dialect_.width)})})});
  }
  const std::string head = fill("{ const $0 x = $1;\nconst $2 better = $3;\n",
                                {dialect_.type, value(1), dialect_.mask_type,
                                 fill(dice_.pick(dialect_.comparisons), {"x", best})});
  if (!dialect_.is_vector && !dice_.one_in(3))
    return head + fill("if (better) { $0 = x; $1 = $2; } }", {best, where, here});
  const std::string kept = dice_.one_in(2)   ? fill(dialect_.select, {"better", "x", best})
                           : dice_.one_in(2) ? fill(dice_.pick(dialect_.extremes), {"x", best})
                                             : fill(dice_.pick(dialect_.extremes), {best, "x"});
  return head + fill("$0 = $1;\n$2 = $3; }",
                     {where, fill(dialect_.select, {"better", here, where}), best, kept});
}

std::string Body::inner_loop() {
  const Stream stream = some_stream(false);
  const std::string term =
      fill(dialect_.load,
           {stream.pointer, place(stream) + dice_.pick({" + j", " + j * pitch", " - 2 * j"})});
  const std::string exit =
      dice_.one_in(4)
          ? "if (" +
                fill(dialect_.any,
                     {fill(dialect_.comparisons[0], {"t", fill(dialect_.splat, {"s"})})}) +
                ") break;\n"
          : "";
  const std::string start =
      dice_.one_in(2) ? fill(dialect_.splat, {"0"}) : fill(dialect_.summand, {leaf()});
  return fill("{ $0 t = $1;\nfor (int j = 0; $2; ++j) {\nt = $3;\n$4}\n$5 }",
              {dialect_.type, start, dice_.pick({"j < m", "j < 3", "j <= s"}),
               accumulate("t", term), exit, store("t")});
}

// What a careless translator would run in parallel, and wrongly.
std::string Body::hazard() {
  switch (dice_.below(10)) {
    case 0: {
      const std::string previous = variable("previous");
      return fill("$0\n$1 = $2;",
                  {store(fill(dialect_.add, {previous, load()})), previous, load()});
    }
    case 1: {
      const std::string running = variable("running");
      return fill("$0 = $1;\n$2", {running, accumulate(running, value(1)), store(running)});
    }
    case 2:
      return fill("if ($0) $1 = $2;", {condition(), variable("seen"), value(1)});
    case 3:
      return jumps_ != Jumps::None ? fill("if ($0) break;", {condition()}) : store(value());
    case 4:
      return fill("if ($0) return 7;", {condition()});
    case 5:
      return jumps_ == Jumps::BreakAndContinue ? fill("if ($0) continue;", {condition()})
                                               : store(value());
    case 6: {  // Stream compaction.
      const std::string kept = shared_.fresh("kept");
      scope_.before += fill("int $0 = 0;\n", {kept});
      scope_.after += fill("result = result * 31 + $0;\n", {kept});
      return fill("if ($0) {\n$1\n$2 += $3;\n}",
                  {condition(), fill(dialect_.store, {"c", kept, value(1)}), kept,
                   to_string(dialect_.width)});
    }
    case 7: {  // A total in memory, or a histogram.
      const bool has_bins = !dialect_.is_vector && dialect_.element != Element::Float;
      const std::string bin =
          has_bins && dice_.one_in(2) ? "(" + load() + " & 7)" : dice_.pick({"0", "s"});
      // --reassociate may reorder a float sum or product, which would then differ.
      const std::string operation =
          dice_.pick(dialect_.element == Element::Float ? dialect_.extremes : dialect_.binary);
      return fill(dialect_.store,
                  {"c", bin, fill(operation, {fill(dialect_.load, {"c", bin}), load()})});
    }
    case 8: {  // An index that wraps around.
      const std::string ring = shared_.fresh("ring");
      scope_.before += fill("uint8_t $0 = (uint8_t)s;\n", {ring});
      return fill("$0\n$1 += $2;",
                  {fill(dialect_.store, {"c", ring, value(1)}), ring, to_string(dialect_.width)});
    }
    default: {  // A stride that only the call knows, which may be too short.
      const std::string index = fill("(long)($0) / $1 * s", {position_, to_string(dialect_.width)});
      return fill(dialect_.store, {"c", index, value(1)});
    }
  }
}

}  // namespace avx2cuda::random_kernels
