#include "host/undo_log.h"

#include <cstring>

namespace avx2cuda::detail {

void UndoLog::save(Range bytes) {
  if (!is_open_ || bytes.empty()) return;
  const std::scoped_lock lock(mutex_);
  for (Address first = round_down(bytes.begin, kPageBytes); first < bytes.end;
       first += kPageBytes) {
    const Range part = common(bytes, {first, first + kPageBytes});
    Page& page = pages_[first];
    if (part.size() == kPageBytes && page.is_saved.none()) {
      std::memcpy(page.bytes.data(), bytes_at(first), kPageBytes);
      page.is_saved.set();
    }
    if (page.is_saved.all()) continue;
    for (Address at = part.begin; at < part.end; ++at) {
      if (!page.is_saved[at - first]) page.bytes[at - first] = *bytes_at(at);
      page.is_saved[at - first] = true;
    }
  }
}

void UndoLog::save_changes(Range bytes, const std::byte* now, const std::byte* before) {
  const std::int64_t size = is_open_ ? bytes.size() : 0;
  for (std::int64_t at = 0; at < size;) {
    const std::int64_t first = std::mismatch(now + at, now + size, before + at).first - now;
    for (at = first; at < size && now[at] != before[at];) ++at;
    save(shifted({first, at}, bytes.begin));
  }
}

void UndoLog::undo() {
  for (const auto& [first, page] : pages_) {
    for (std::int64_t at = 0; at < kPageBytes; ++at) {
      if (page.is_saved[at]) *bytes_at(first + at) = page.bytes[at];
    }
  }
  pages_.clear();
}

}  // namespace avx2cuda::detail
