#include "schedule/footprint.h"

#include <algorithm>
#include <utility>

#include "schedule/form.h"
#include "schedule/machine.h"

namespace avx2cuda::detail {
namespace {

// A step is first recorded with few splits, and bounds in place of what would need more. Only if
// those bounds do harm is it recorded again, with many.
constexpr std::int64_t kQuickSplits = 64;
constexpr std::int64_t kThoroughSplits = std::int64_t{1} << 16;

// An offset known no better than this is as good as unknown.
constexpr Wide kMaxSlack = (Wide{1} << 32) - 2;

// How many earlier accesses a new one may be merged with.
constexpr std::size_t kMergeWindow = 16;

constexpr Setback kUnknownAddress{"its addresses cannot be worked out"};

bool is_moderate(Wide number) { return -kMaxOffset <= number && number <= kMaxOffset; }

// Widens `piece` to hold `other`, if they are alike and leave no gap.
bool try_merge(Piece& piece, const Piece& other) {
  if (piece.root != other.root || piece.write != other.write || piece.maybe != other.maybe ||
      other.offset > piece.offset + piece.width || piece.offset > other.offset + other.width ||
      !std::ranges::equal(piece.dimensions, other.dimensions, {}, &Dimension::stride,
                          &Dimension::stride)) {
    return false;
  }
  const std::int64_t end = std::max(piece.offset + piece.width, other.offset + other.width);
  piece.offset = std::min(piece.offset, other.offset);
  piece.width = end - piece.offset;
  return true;
}

}  // namespace

void Footprint::reset(const std::vector<Root>& roots, Machine& machine) {
  roots_ = &roots;
  machine_ = &machine;
  postponed_ends_.clear();
  roll_back({});
  doubts_ = 0;
  where_ = nullptr;
  in_step_ = false;
  counters() = {};
  counters().splits_left = kThoroughSplits;
}

void Footprint::record_step(const Code& code) {
  Counters& loops = counters();
  const Mark start{0, 0, findings()};
  promise_ = code.promise;
  guards_reads_ = code.guards_reads;
  where_ = code.where;
  in_step_ = true;
  stores_address_ = false;
  for (const std::int64_t splits : {kQuickSplits, kThoroughSplits}) {
    roll_back(start);
    loops = {};
    loops.splits_left = splits;
    loop(code.count, code.body, code.promise != Promise::InOrder);
    const bool harmed =
        findings_.verdict != start.findings.verdict || findings_.outer_conflict || !strays_.empty();
    if (!loops.approximated || !harmed) break;
  }
  where_ = nullptr;
  in_step_ = false;
}

void Footprint::spoil(Verdict verdict, Setback setback) {
  if (verdict <= findings_.verdict) return;
  if (setback.where == nullptr) setback.where = where_;
  findings_.verdict = verdict;
  findings_.setback = setback;
}

void Footprint::roll_back(const Mark& mark) {
  accesses_.resize(mark.accesses);
  strays_.resize(mark.strays);
  findings_ = mark.findings;
}

void Footprint::access(const Pointer& at, const Index& bytes, bool write, Certainty certainty) {
  const Counters& loops = counters();
  Wide width = bytes.constant;
  bool exact = is_constant(bytes);
  if (!exact) {
    const Form size = to_form(bytes);
    if (is_nonnegative(size + -1) == false) return;
    enumerate(bytes);
    width = bounds(size).high;
  }
  if (width <= 0) return;
  if (at.root < 0 || !in_step_) return spoil(Verdict::Untrusted, kUnknownAddress);

  const Form offset = to_form(at.offset);
  if (loops.split) return;
  const Bounds range = bounds(offset);
  const auto base = static_cast<std::int64_t>(at.caller_base);
  if (offset.slack > kMaxSlack || !is_moderate(range.low) || !is_moderate(range.high + width) ||
      !is_moderate(base)) {
    return access_anywhere(at, write);
  }
  exact = exact && offset.slack == 0 && doubts_ == 0;

  Access access{{}, first_, base, loops.depth > 1 ? second_count_ : 0};
  Piece& piece = access.piece;
  piece.root = static_cast<int>(at.root);
  piece.write = write;
  piece.maybe = certainty == Maybe || !exact;
  piece.rank = loops.depth;
  piece.offset = static_cast<std::int64_t>(offset.constant);
  piece.width = static_cast<std::int64_t>(width + offset.slack);
  piece.first_iteration = first_[0];
  for (int d = 0; d < loops.depth; ++d) {
    piece.dimensions[d] = {static_cast<std::int64_t>(offset.coefficients[d]), loops.counts[d]};
  }
  append(access);
}

// An unrolled loop's accesses become one. Outside loops their order is kept, since a read there may
// be served by an earlier write.
void Footprint::append(const Access& access) {
  const Piece& piece = access.piece;
  // Each such read may be the start of a table, whose first pointer is checked.
  const bool may_start_table = piece.maybe && (*roots_)[piece.root].holds_pointers;
  if (!may_start_table && (piece.rank > 1 || piece.dimensions[0].count > 1)) {
    const std::size_t window = std::min(accesses_.size() - mergeable_from_, kMergeWindow);
    for (Access& earlier : std::span(accesses_).last(window)) {
      if (try_merge(earlier.piece, piece)) return;
    }
  }
  accesses_.push_back(access);
}

void Footprint::access_anywhere(const Pointer& root, bool write) {
  if (root.root < 0 || !in_step_) return spoil(Verdict::Untrusted, kUnknownAddress);
  add_stray(static_cast<int>(root.root), write);
}

void Footprint::add_stray(int root, bool write) {
  StrayAccess& stray = strays_.emplace_back(StrayAccess{root, write});
  const Counters& loops = counters();
  for (int d = 0; d < loops.depth; ++d) {
    if (loops.counts[d] == 1) stray.only_iteration[d] = first_[d];
  }
}

void Footprint::loop(const Index& count, LoopBody body, bool independent) {
  Counters& loops = counters();
  std::int64_t most = count.constant;
  const bool exact = is_constant(count);
  if (!exact) {
    const Form form = to_form(count);
    if (is_nonnegative(form + -1) == false) return;
    enumerate(count);
    most = static_cast<std::int64_t>(bounds(form).high);
  }
  if (most <= 0 || loops.split) return;

  const Mark start = mark();
  const int outer_doubts = doubts_;
  if (loops.depth < kMaxRank) {
    if (!exact) ++doubts_;
    if (loops.depth == 1) second_count_ = independent ? most : 0;
    run_ranges(most, body);
    if (independent && most > 1 && !loops.split) check_independence(start, loops.depth);
  } else {
    ++doubts_;
    body(to_index(Form::between(0, most - 1)));
    if (independent && most > 1) spoil(Verdict::Dependent, {"its loops nest too deeply"});
  }
  doubts_ = outer_doubts;
}

void Footprint::apart(int sides, LoopBody body) {
  const std::size_t first = accesses_.size();
  loop(sides, body, true);
  for (std::size_t k = first; k < accesses_.size(); ++k) accesses_[k].is_only_checked = true;
}

// Runs the body over [0, count), in as many ranges as its arithmetic asks for.
void Footprint::run_ranges(std::int64_t count, LoopBody body) {
  Counters& loops = counters();
  const int level = loops.depth++;
  const std::size_t outer_ends = postponed_ends_.size();
  postponed_ends_.push_back(count);
  for (std::int64_t begin = 0; postponed_ends_.size() > outer_ends;) {
    const std::int64_t end = postponed_ends_.back();
    const Mark start = mark();
    mergeable_from_ = accesses_.size();
    first_[level] = begin;
    loops.counts[level] = end - begin;
    Index counter = begin;
    counter.coefficients[level] = end - begin > 1 ? 1 : 0;
    body(counter);

    if (!loops.split) {
      if (std::exchange(loops.lost_value, false)) spoil(Verdict::Untrusted, kUnknownAddress);
      begin = end;
      postponed_ends_.pop_back();
    } else if (loops.split->level == level) {
      roll_back(start);
      postponed_ends_.push_back(begin + loops.split->count);
      loops.split.reset();
    } else {
      postponed_ends_.resize(outer_ends);
    }
  }
  mergeable_from_ = accesses_.size();
  --loops.depth;
}

void Footprint::check_independence(const Mark& start, int level) {
  if (where_ == nullptr || findings_.verdict != Verdict::Parallel) return;
  const auto inside = std::span(accesses_).subspan(start.accesses);
  Conflict conflict = find_stray_conflict(start, level);
  if (!conflict) conflict = dependence_.find_conflict(inside, level, false);
  if (conflict && promise_ == Promise::Given) {
    conflict = dependence_.find_conflict(inside, level, true);
    findings_.rests_on_promise |= !conflict;
  }
  if (level == 0) {
    findings_.outer_conflict = conflict;
  } else if (conflict) {
    spoil(Verdict::Dependent, {.roots = *conflict});
  }
}

bool Footprint::is_guarded(const StrayAccess& stray) const {
  return guards_reads_ && !stray.write && stray.root >= 0 &&
         is_plain(*machine_, (*roots_)[stray.root]);
}

bool Footprint::may_share_memory(const StrayAccess& a, const StrayAccess& b) const {
  if (a.root == b.root || a.root == kLoadedPointer || b.root == kLoadedPointer) return true;
  const auto start = static_cast<std::int64_t>((*roots_)[b.root].address);
  return may_stray_into(*machine_, (*roots_)[a.root], {start, start + 1});
}

// Those of one iteration keep their order.
Conflict Footprint::find_stray_conflict(const Mark& start, int level) const {
  const auto strays = std::span(strays_).subspan(start.strays);
  for (const StrayAccess& writer : strays) {
    const std::optional<std::int64_t> own = writer.only_iteration[level];
    for (const StrayAccess& other : writer.write ? strays : strays.first(0)) {
      if ((!own || own != other.only_iteration[level]) && may_share_memory(writer, other))
        return {{writer.root, own ? other.root : writer.root}};
    }
  }
  std::pair cleared{kNoRoot, kNoRoot};
  for (const StrayAccess& stray : strays) {
    if (is_guarded(stray)) continue;
    for (const Access& access : std::span(accesses_).subspan(start.accesses)) {
      const bool is_own = access.piece.dimensions[level].count == 1 &&
                          stray.only_iteration[level] == access.first[level];
      if (is_own || (!access.piece.write && !stray.write) ||
          cleared == std::pair(stray.root, access.piece.root))
        continue;
      if (stray.root == kLoadedPointer) return {{stray.root, stray.root}};
      if (stray.root == access.piece.root ||
          may_stray_into(*machine_, (*roots_)[stray.root], access.addresses())) {
        return {{access.piece.root, stray.root}};
      }
      // Two roots in different allocations stay apart in all their accesses.
      cleared = {stray.root, access.piece.root};
    }
  }
  return std::nullopt;
}

std::optional<int> Footprint::stray_into(Range addresses, bool only_writes) const {
  for (const StrayAccess& stray : strays_) {
    if (addresses.empty() || (only_writes && !stray.write) || is_guarded(stray)) continue;
    if (stray.root == kLoadedPointer || may_stray_into(*machine_, (*roots_)[stray.root], addresses))
      return stray.root;
  }
  return std::nullopt;
}

void Footprint::when(const Index& condition, FunctionRef<void()> body) {
  const std::optional<bool> truth = is_nonzero(condition);
  if (truth == false || counters().split) return;
  const int outer_doubts = doubts_;
  if (!truth) ++doubts_;
  body();
  doubts_ = outer_doubts;
}

void Footprint::require(const Index& condition, bool only_for_parallel, const Setback& setback) {
  if (is_nonzero(condition) != true) {
    spoil(only_for_parallel ? Verdict::Dependent : Verdict::Untrusted, setback);
  }
}

}  // namespace avx2cuda::detail
