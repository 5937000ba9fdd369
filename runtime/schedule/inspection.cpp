#include "schedule/inspection.h"

#include <algorithm>
#include <cstring>

namespace avx2cuda::detail {
namespace {

constexpr int kPageBits = 12;

struct Stop {
  Inspection::Outcome outcome;
};

Range bytes_at(Place at, std::int64_t bytes) {
  if (at.root < 0 || bytes > kMaxOffset || at.address < -kMaxOffset || at.address > kMaxOffset)
    throw Stop{Inspection::Outcome::Failed};
  return {at.address, at.address + bytes};
}

}  // namespace

Inspection::Inspection(Queue& queue, PeekedRoots& peeked_roots, Machine& machine,
                       const Inspect& inspect, bool is_parallel)
    : queue_(queue),
      peeked_roots_(peeked_roots),
      machine_(machine),
      inspect_(inspect),
      is_parallel_(is_parallel) {}

bool Inspection::run_on_device(std::int64_t count) {
  // For fewer, copying the tables is quicker than the launches.
  constexpr std::int64_t kFewestIterations = 256;
  const auto is_ready = [&](const Place& table) {
    const Range allocation =
        is_in_frame(table.address) ? Range{} : machine_.allocation(table.address);
    return !allocation.empty() &&
           (machine_.is_on_device(table.address) || !machine_.mirror(table.address).empty()) &&
           !may_write(queue_, machine_, allocation);
  };
  DeviceInspection::Findings found;
  if (inspect_.on_device == nullptr || count < kFewestIterations ||
      !std::ranges::all_of(inspect_.tables, is_ready) ||
      !machine_.inspect_on_device(inspect_, count, found)) {
    return false;
  }
  const auto range_of = [](const DeviceInspection::Hull& hull) {
    return hull.begin < hull.end ? Range{hull.begin, hull.end} : Range{};
  };
  for (int root = 0; root < DeviceInspection::kMostRoots; ++root) {
    const Use use{root, range_of(found.read[root]), range_of(found.written[root]),
                  range_of(found.loaded[root])};
    if (!use.read.empty() || !use.written.empty() || !use.loaded.empty()) uses_.push_back(use);
  }
  bytes_touched_ = static_cast<double>(found.bytes_touched);
  if (found.meeting_root >= 0) conflict_ = {found.writing_root, found.meeting_root};
  return true;
}

Inspection::Outcome Inspection::run(std::int64_t count) {
  if (run_on_device(count)) return Outcome::Done;
  try {
    inspect_.on_host(inspect_.code, *this);
  } catch (const Stop& stop) {
    return stop.outcome;
  }
  const auto is_early = [&](const Use& use) { return may_write(queue_, machine_, use.loaded); };
  if (std::ranges::any_of(uses_, is_early)) return Outcome::Early;
  for (const Use& use : uses_) {
    if (!is_parallel_ && !use.written.empty()) writes_.push_back({use.written, 0, use.root});
  }
  join_writes();
  return Outcome::Done;
}

Inspection::Use& Inspection::use_of(Place at) {
  if (at.root >= std::ssize(use_numbers_)) use_numbers_.resize(at.root + 1, -1);
  int& number = use_numbers_[at.root];
  if (number < 0) {
    number = static_cast<int>(uses_.size());
    uses_.push_back({static_cast<int>(at.root), {}, {}, {}});
  }
  return uses_[number];
}

const Machine::View& Inspection::view_of(Range bytes) {
  const std::int64_t page = bytes.begin >> kPageBits;
  Machine::View& recent = recent_views_[static_cast<std::uint64_t>(page) % recent_views_.size()];
  if (recent.addresses.holds({bytes.begin, bytes.begin + 1})) return recent;
  Machine::View& view = views_[page];
  if (!view.addresses.holds({bytes.begin, bytes.begin + 1})) {
    // What has not been written yet could send the inspector anywhere.
    if (may_write(queue_, machine_, bytes)) throw Stop{Outcome::Early};
    view = machine_.view(bytes.begin);
    if (!view.addresses.holds({bytes.begin, bytes.begin + 1})) throw Stop{Outcome::Failed};
  }
  return recent = view;
}

std::uint64_t Inspection::load_bytes(Place at, int bytes) {
  const Range whole = bytes_at(at, bytes);
  Use& use = use_of(at);
  use.loaded = covering(use.loaded, whole);
  std::uint64_t value = 0;
  for (Range rest = whole; !rest.empty();) {
    const Machine::View& view = view_of(rest);
    const Range part = common(rest, view.addresses);
    std::memcpy(reinterpret_cast<std::byte*>(&value) + (part.begin - whole.begin),
                view.bytes + (part.begin - view.addresses.begin), part.size());
    rest.begin = part.end;
  }
  return value;
}

Place Inspection::load_pointer(const char* name, Place at) {
  const std::uint64_t address = load_bytes(at, sizeof(void*));
  const int root = peeked_roots_.find_or_add(queue_.roots, name,
                                             {at.address, Root::Origin::kInspector}, address);
  if (root >= std::ssize(is_peeked_)) is_peeked_.resize(root + 1);
  if (!is_peeked_[root]) {
    is_peeked_[root] = true;
    peeks_.push_back(
        {.root = static_cast<int>(at.root),
         .offset = at.address - static_cast<std::int64_t>(queue_.roots[at.root].address),
         .bytes = sizeof(void*),
         .value = address,
         .readable = true,
         .new_root = root});
  }
  Place place;
  place.root = root;
  place.address = static_cast<std::int64_t>(address);
  return place;
}

void Inspection::read(Place at, std::int64_t bytes) {
  if (bytes <= 0) return;
  const Range range = bytes_at(at, bytes);
  Use& use = use_of(at);
  use.read = covering(use.read, range);
  bytes_touched_ += static_cast<double>(bytes);
  if (!checks_reads_) return;
  for (auto write = first_write_after(range.begin);
       write != writes_.end() && write->bytes.begin < range.end; ++write) {
    if (write->iteration == iteration_) continue;
    conflict_ = {write->root, use.root};
    throw Stop{Outcome::Done};
  }
}

void Inspection::write(Place at, std::int64_t bytes) {
  if (bytes <= 0 || checks_reads_) return;
  const Range range = bytes_at(at, bytes);
  Use& use = use_of(at);
  use.written = covering(use.written, range);
  bytes_touched_ += static_cast<double>(bytes);
  if (!is_parallel_) return;
  if (!writes_.empty()) {
    Write& last = writes_.back();
    if (last.iteration == iteration_ && range.begin <= last.bytes.end &&
        last.bytes.begin <= range.end) {
      last.bytes = covering(last.bytes, range);
      return;
    }
  }
  writes_.push_back({range, iteration_, use.root});
}

void Inspection::spans(Place a, Place b) {
  const std::optional<Range> between = span_between(a.address, b.address);
  require(between.has_value());
  if (between->empty()) return;
  for (const Place end : {a, b}) {
    require(end.root >= 0);
    Use& use = use_of(end);
    use.spanned = covering(use.spanned, *between);
  }
}

void Inspection::require(bool condition) {
  if (!condition) throw Stop{Outcome::Failed};
}

// Leaves them ascending and apart. Rows that come in order need no sorting.
void Inspection::join_writes() {
  const auto begin_of = [](const Write& write) { return write.bytes.begin; };
  if (!std::ranges::is_sorted(writes_, {}, begin_of)) std::ranges::sort(writes_, {}, begin_of);
  std::size_t kept = 0;
  for (const Write& write : writes_) {
    if (kept == 0 || !writes_[kept - 1].bytes.overlaps(write.bytes)) {
      writes_[kept++] = write;
      continue;
    }
    Write& last = writes_[kept - 1];
    if (last.iteration != write.iteration && !conflict_) conflict_ = {last.root, write.root};
    last.bytes = covering(last.bytes, write.bytes);
  }
  writes_.resize(kept);
}

std::vector<Inspection::Write>::const_iterator Inspection::first_write_after(
    std::int64_t address) const {
  return std::ranges::upper_bound(writes_, address, {},
                                  [](const Write& write) { return write.bytes.end; });
}

bool Inspection::is_written(Range bytes) const {
  const auto write = first_write_after(bytes.begin);
  return write != writes_.end() && write->bytes.overlaps(bytes);
}

bool Inspection::steers_itself(std::span<const Access> others) const {
  return std::ranges::any_of(uses_, [&](const Use& use) {
    return is_written(use.loaded) || std::ranges::any_of(others, [&](const Access& other) {
             return other.piece.write && may_touch(other, use.loaded);
           });
  });
}

Conflict Inspection::find_conflict(std::span<const Access> others) {
  if (conflict_) return conflict_;
  for (const Use& use : uses_) {
    for (const Access& other : others) {
      if (may_touch(other, use.written)) return {{use.root, other.piece.root}};
      if (other.piece.write && may_touch(other, use.read)) return {{other.piece.root, use.root}};
    }
  }
  if (std::ranges::any_of(uses_, [&](const Use& use) { return is_written(use.read); })) {
    checks_reads_ = true;
    try {
      inspect_.on_host(inspect_.code, *this);
    } catch (const Stop&) {
      return conflict_;
    }
  }
  return std::nullopt;
}

}  // namespace avx2cuda::detail
