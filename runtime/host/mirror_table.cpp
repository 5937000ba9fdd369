#include "host/mirror_table.h"

namespace avx2cuda::detail {

void RangeSet::add(Range range) {
  if (range.empty()) return;
  auto run = begins_.lower_bound(range.begin);
  if (run != begins_.end() && run->second <= range.begin && range.end <= run->first) return;
  for (; run != begins_.end() && run->second <= range.end; run = begins_.erase(run))
    range = covering(range, {run->second, run->first});
  begins_[range.end] = range.begin;
}

void RangeSet::remove(Range range) {
  Range cut = range;
  for (auto run = begins_.upper_bound(range.begin); run != begins_.end() && run->second < range.end;
       run = begins_.erase(run))
    cut = covering(cut, {run->second, run->first});
  add({cut.begin, range.begin});
  add({range.end, cut.end});
}

Range RangeSet::first_in(Range window) const {
  const auto run = begins_.upper_bound(window.begin);
  return run == begins_.end() ? Range{} : common({run->second, run->first}, window);
}

bool MirrorTable::add(const Mirror& mirror) {
  const std::lock_guard lock(mutex_);
  const auto next = mirrors_.upper_bound(mirror.host.begin);
  if (next != mirrors_.end() && next->second.host.overlaps(mirror.host)) return false;
  mirrors_[mirror.host.end] = mirror;
  is_empty_ = false;
  return true;
}

void MirrorTable::remove(const Mirror& mirror) {
  const std::lock_guard lock(mutex_);
  mirrors_.erase(mirror.host.end);
  written_.remove(mirror.host);
  written_by_graphs_.remove(mirror.host);
  is_empty_ = mirrors_.empty();
}

Mirror MirrorTable::first_ending_after(Address address) {
  if (is_empty_) return {};
  const std::lock_guard lock(mutex_);
  const auto next = mirrors_.upper_bound(address);
  return next == mirrors_.end() ? Mirror{} : next->second;
}

void MirrorTable::note_write(Range bytes, bool may_repeat) {
  const std::lock_guard lock(mutex_);
  written_.add(bytes);
  if (may_repeat) written_by_graphs_.add(bytes);
}

void MirrorTable::note_agreement(Range bytes) {
  const std::lock_guard lock(mutex_);
  written_.remove(bytes);
  written_by_graphs_.for_each_in(bytes, [&](Range run) { written_.add(run); });
}

Range MirrorTable::first_written_in(Range window) {
  const std::lock_guard lock(mutex_);
  return written_.first_in(window);
}

}  // namespace avx2cuda::detail
