#include "reuse/windows.h"

#include <llvm/ADT/STLExtras.h>

#include <numeric>

#include "dataflow/affine.h"
#include "reuse/separations.h"

namespace avx2cuda::reuse {
namespace {

// Bytes between two that are read lie in the same pages, and mostly in the same sectors.
constexpr std::int64_t kWidestGap = 32;
constexpr std::int64_t kLargestFactor = std::int64_t{1} << 40;

// A term as a number times one whose coefficients have no common factor, and begin above zero.
struct Multiple {
  std::int64_t factor = 0;
  const Term* unit = nullptr;
};

Multiple as_multiple(Terms& terms, const Term* term) {
  if (term->is_constant()) return {term->value, terms.constant(1)};
  if (!term->is(TermKind::Sum)) return {1, term};
  std::int64_t factor = term->value;
  for (const std::int64_t number : term->numbers) factor = std::gcd(factor, number);
  const Term* unit = terms.divide_exactly(term, factor);
  return term->numbers[0] > 0 ? Multiple{factor, unit} : Multiple{-factor, terms.scale(unit, -1)};
}

// A window of one row, whose counters have no axes yet.
struct Row {
  Window window{};
  TermList strides{};
  bool is_taken = false;

  [[nodiscard]] bool moves_with(const Row& other) const {
    return window.loops == other.window.loops && window.writes == other.window.writes &&
           window.start->operands[0] == other.window.start->operands[0] && strides == other.strides;
  }
  [[nodiscard]] const Term* distance_to(Terms& terms, const Row& other) const {
    return terms.subtract(other.window.start->operands[1], window.start->operands[1]);
  }
  [[nodiscard]] bool runs_along(const Term* stride) const {
    const std::int64_t most = window.bytes + (window.writes ? 0 : kWidestGap);
    return stride->is_constant() && stride->range.within({-most, most});
  }
};

// False if they are too far from each other.
bool absorb(Terms& terms, Row& row, Row other) {
  if (!row.moves_with(other)) return false;
  const Term* gap = row.distance_to(terms, other);
  const std::int64_t slack = row.window.writes ? 0 : kWidestGap;
  if (!gap->is_constant() ||
      !gap->range.within({-other.window.bytes - slack, row.window.bytes + slack})) {
    return false;
  }
  if (gap->value < 0) std::swap(row, other);
  const std::int64_t offset = std::abs(gap->value);
  row.window.bytes = std::max(row.window.bytes, offset + other.window.bytes);
  for (Window::Member member : other.window.members) {
    member.byte += offset;
    row.window.members.push_back(member);
  }
  return true;
}

std::vector<Row> find_rows(Terms& terms, const Dataflow& flow) {
  std::vector<Row> rows;
  for (const auto& [node, around] : accesses_in(flow.body)) {
    const Nodes loops = dataflow::without_laps(around);
    if (!node->is_plain_access() || node->condition != nullptr) continue;
    const auto form =
        dataflow::affine_in_plane(terms, node->term, flow.rank + loops.size(), flow.rank);
    const auto is_sane = [&](const Term* stride) {
      const std::int64_t factor = as_multiple(terms, stride).factor;
      return factor > -kLargestFactor && factor < kLargestFactor;
    };
    if (!form || !llvm::all_of(form->strides, is_sane)) continue;
    Row row{{.loops = loops,
             .writes = node->is(Node::Kind::Store),
             .start = form->start,
             .bytes = node->bytes(),
             .members = {{node}}},
            form->strides};
    std::erase_if(rows, [&](const Row& earlier) { return absorb(terms, row, earlier); });
    rows.push_back(row);
  }
  return rows;
}

// Adds the rows that lie one after another with it, along the counter's axis.
void stack_rows(Terms& terms, std::vector<Row>& rows, Row& first, const Multiple& stride) {
  std::map<std::int64_t, Row*> stack = {{0, &first}};
  std::int64_t unit = stride.factor;
  for (Row& row : rows) {
    if (row.is_taken || !row.moves_with(first) || row.window.bytes != first.window.bytes) continue;
    const Multiple gap = as_multiple(terms, first.distance_to(terms, row));
    if (gap.unit != stride.unit || std::abs(gap.factor) >= kLargestFactor) continue;
    stack[gap.factor] = &row;
    unit = std::gcd(unit, gap.factor);
  }
  const std::int64_t lowest = stack.begin()->first;
  const auto count = std::ssize(stack);
  if (count == 1 || stack.rbegin()->first - lowest != (count - 1) * unit ||
      std::abs(stride.factor) > count * unit) {
    return;
  }
  Window whole = stack[lowest]->window;
  whole.members.clear();
  whole.axes = {{terms.scale(stride.unit, unit), Numbers(first.strides.size()), count}};
  for (const auto& [offset, row] : stack) {
    row->is_taken = true;
    for (const Window::Member& member : row->window.members)
      whole.members.push_back({member.node, (offset - lowest) / unit, member.byte});
  }
  first.window = whole;
}

// Counters share an axis where no row could lie between theirs.
void add_to_axis(Terms& terms, Window& window, std::size_t depth, const Multiple& stride) {
  for (Window::Axis& axis : window.axes) {
    const Multiple pitch = as_multiple(terms, axis.pitch);
    if (pitch.unit == stride.unit && stride.factor % pitch.factor == 0 &&
        std::abs(stride.factor) <= axis.rows * pitch.factor) {
      axis.steps[depth] = stride.factor / pitch.factor;
      return;
    }
  }
  Window::Axis axis{terms.scale(stride.unit, std::abs(stride.factor)),
                    Numbers(window.steps.size())};
  axis.steps[depth] = stride.factor > 0 ? 1 : -1;
  window.axes.insert(window.axes.begin(), axis);
}

}  // namespace

std::vector<Window> find_windows(Terms& terms, const Dataflow& flow) {
  std::vector<Row> rows = find_rows(terms, flow);
  std::vector<Window> windows;
  for (Row& row : rows) {
    if (std::exchange(row.is_taken, true)) continue;
    for (const Term* stride : llvm::reverse(row.strides)) {
      if (!row.runs_along(stride) && row.window.axes.empty())
        stack_rows(terms, rows, row, as_multiple(terms, stride));
    }
    Window& window = row.window;
    window.steps.resize(row.strides.size());
    for (std::size_t depth = row.strides.size(); depth-- > 0;) {
      if (row.runs_along(row.strides[depth])) {
        window.steps[depth] = row.strides[depth]->value;
      } else {
        add_to_axis(terms, window, depth, as_multiple(terms, row.strides[depth]));
      }
    }
    if (window.axes.empty()) window.axes = {{terms.constant(0), Numbers(row.strides.size())}};
    windows.push_back(window);
  }
  return windows;
}

std::int64_t fixed_offset(const Window& window) {
  const Term* offset = window.start->operands[1];
  return offset->is(TermKind::Sum) ? offset->value : 0;
}

bool is_skewed(const Window& window) { return fixed_offset(window) % 16 != 0; }

bool is_fully_written(const Window& window) {
  std::int64_t bytes = 0;
  for (const Window::Member& member : window.members) bytes += member.node->bytes();
  const auto tiles = [](const Numbers& steps, std::int64_t size) {
    const auto moving = std::ssize(steps) - llvm::count(steps, 0);
    return moving == 0 ||
           (moving == 1 && (llvm::is_contained(steps, size) || llvm::is_contained(steps, -size)));
  };
  return bytes == window.bytes * window.axes.back().rows && tiles(window.steps, window.bytes) &&
         llvm::all_of(window.axes,
                      [&](const Window::Axis& axis) { return tiles(axis.steps, axis.rows); });
}

}  // namespace avx2cuda::reuse
