#include "host/stage.h"

#include <cstring>

#include "host/bulk_copy.h"
#include "host/failure.h"
#include "host/mirrors.h"
#include "host/safe_read.h"
#include "host/undo_log.h"

namespace avx2cuda::detail {
namespace {

// Stores to `to` only those bytes of `now` that differ from `before`.
void store_changes(std::byte* to, const std::byte* now, const std::byte* before,
                   std::int64_t bytes) {
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  std::byte discarded{};
  const auto store_bytes = [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t at = begin; at < end; ++at) {
      std::byte* const places[] = {&discarded, to + at};  // a branch here would be unpredictable
      *places[now[at] != before[at] ? 1 : 0] = now[at];
    }
  };
  std::int64_t at = 0;
  for (; at + 8 <= bytes; at += 8) {
    std::uint64_t word = 0;
    std::uint64_t old_word = 0;
    std::memcpy(&word, now + at, 8);
    std::memcpy(&old_word, before + at, 8);
    const std::uint64_t changed = word ^ old_word;
    const bool some_byte_is_kept = ((changed - kOnes) & ~changed & (kOnes << 7)) != 0;
    if (!some_byte_is_kept) {
      std::memcpy(to + at, &word, 8);
    } else if (changed != 0) {
      store_bytes(at, at + 8);
    }
  }
  store_bytes(at, bytes);
}

// The byte of a little-endian pointer that lies `offset` bytes into it.
const std::byte* part_of(const std::uintptr_t& pointer, std::int64_t offset) {
  return reinterpret_cast<const std::byte*>(&pointer) + offset;
}

}  // namespace

bool Stage::try_reserve(std::int64_t bytes) {
  if (bytes > device_.capacity()) guard_pages_.clear();
  return device_.try_reserve(bytes);
}

void Stage::release() {
  guard_pages_.clear();
  device_.release();
  sent_.release();
}

void Stage::prepare(const Call& call) {
  if (!try_reserve(layout_.buffer_bytes())) throw out_of_memory("device", layout_.buffer_bytes());
  layout_.plan_transfers(call);
  undo_log_ = call.undo_log;
  tally_ = call.tally;
  if (call.tally != nullptr) {
    for (const Transfer& each : layout_.uploads()) call.tally->bytes_to_device += each.host.size();
    for (const Transfer& each : layout_.downloads()) call.tally->bytes_to_host += each.host.size();
  }
  if (!layout_.maybe_written().empty() && sent_.capacity() < layout_.buffer_bytes()) {
    sent_.reserve(device_.capacity());
  }
  if (backend_.is_hostile()) set_traps();

  addresses_.clear();
  for (int index = 0; const Root& root : call.queue.roots) {
    const RootPlacement& place = call.placement.roots[index];
    const Region* region = layout_.region_of(index++);
    const std::int64_t distance =
        region == nullptr ? place.distance()
                          : address_of(device_.data()) + region->offset - region->host.begin;
    addresses_.push_back(root.address + (root.tag != 0 ? root.tag : distance));
  }
  patches_.clear();
  for (const Peek& peek : call.queue.peeks) {
    if (peek.new_root < 0 || !peek.readable) continue;
    patches_.push_back({bytes_of(peek, call.queue), call.queue.roots[peek.new_root].address,
                        addresses_[peek.new_root]});
  }
  std::ranges::sort(patches_, {}, [](const Patch& patch) { return patch.bytes.begin; });
}

void Stage::set_traps() {
  const auto guard_page = [](const Region& region) {
    return round_up(region.offset + region.host.size(), kPageBytes);
  };
  if (!std::ranges::equal(guard_pages_, layout_.regions(), {}, {}, guard_page)) {
    if (!guard_pages_.empty() &&
        mprotect(device_.data(), device_.capacity(), PROT_READ | PROT_WRITE) != 0) {
      throw out_of_memory("device", device_.capacity());
    }
    guard_pages_.clear();
    for (const Region& region : layout_.regions()) {
      guard_pages_.push_back(guard_page(region));
      mprotect(device_.data() + guard_pages_.back(), kPageBytes, PROT_NONE);
    }
  }
  for (const Region& region : layout_.regions()) {
    const std::int64_t begin = round_down(region.offset, kPageBytes);
    poison(device_.data() + begin, guard_page(region) - begin);
  }
}

// One that the function has overwritten stays as it is.
void Stage::replace_pointers(Range host, std::byte* bounce, Form from, Form to) const {
  auto patch = std::ranges::upper_bound(patches_, host.begin, {},
                                        [](const Patch& each) { return each.bytes.end; });
  for (; patch != patches_.end() && patch->bytes.begin < host.end; ++patch) {
    const Range part = common(patch->bytes, host);
    const std::int64_t offset = part.begin - patch->bytes.begin;
    std::byte* place = bounce + (part.begin - host.begin);
    if (std::memcmp(place, part_of((*patch).*from, offset), part.size()) == 0)
      std::memcpy(place, part_of((*patch).*to, offset), part.size());
  }
}

void Stage::gather(const Transfer& transfer, std::byte* bounce) const {
  const Range host = transfer.host;
  const auto place_of = [&](Range bytes) { return bounce + (bytes.begin - host.begin); };
  if (backend_.is_hostile()) poison(bounce, host.size());
  if (const Range maybe = layout_.maybe_touched().bounds(host); !maybe.empty()) {
    safe_read(place_of(maybe), maybe);
  }
  layout_.reads().for_each_run(
      host, [&](Range run) { copy_into_cache(place_of(run), bytes_at(run.begin), run.size()); });
  overlay_mirrors(backend_, bounce, host, tally_);
  if (!layout_.maybe_written().bounds(host).empty()) {
    std::memcpy(sent_.data() + transfer.offset, bounce, host.size());
  }
  replace_pointers(host, bounce, &Patch::original, &Patch::staged);
}

void Stage::scatter(const Transfer& transfer, std::byte* bounce) const {
  const Range host = transfer.host;
  replace_pointers(host, bounce, &Patch::staged, &Patch::original);
  const bool compares = !layout_.maybe_written().bounds(host).empty();
  const auto now = [&](Address at) { return bounce + (at - host.begin); };
  const auto sent = [&](Address at) {
    return compares ? sent_.data() + transfer.offset + (at - host.begin) : nullptr;
  };
  Address done = host.begin;
  for_each_mirror(host, [&](const Mirror& mirror, Range part) {
    scatter_plain({done, part.begin}, now(done), sent(done));
    scatter_mirrored(mirror, part, now(part.begin), sent(part.begin));
    done = part.end;
  });
  scatter_plain({done, host.end}, now(done), sent(done));
}

void Stage::scatter_plain(Range host, const std::byte* now, const std::byte* sent) const {
  if (host.empty()) return;
  if (const Range maybe = layout_.maybe_written().bounds(host); !maybe.empty()) {
    const std::int64_t skipped = maybe.begin - host.begin;
    if (undo_log_ != nullptr) undo_log_->save_changes(maybe, now + skipped, sent + skipped);
    store_changes(bytes_at(maybe.begin), now + skipped, sent + skipped, maybe.size());
  }
  layout_.writes().for_each_run(host, [&](Range run) {
    if (undo_log_ != nullptr) undo_log_->save(run);
    copy_past_cache(bytes_at(run.begin), now + (run.begin - host.begin), run.size());
  });
}

void Stage::scatter_mirrored(const Mirror& mirror, Range host, const std::byte* now,
                             const std::byte* sent) const {
  const auto write = [&](Range run) {
    write_mirror(backend_, mirror, run, now + (run.begin - host.begin), tally_);
  };
  const auto has_changed = [&](Address at) {
    return now[at - host.begin] != sent[at - host.begin];
  };
  const Range maybe = layout_.maybe_written().bounds(host);
  for (Address at = maybe.begin; at < maybe.end; ++at) {
    const Address first = at;
    while (at < maybe.end && has_changed(at)) ++at;
    if (at > first) write({first, at});
  }
  layout_.writes().for_each_run(host, write);
}

std::optional<Address> Stage::to_host(const Call& call, Address result) const {
  for (std::size_t root = 0; root < addresses_.size(); ++root) {
    if (static_cast<Address>(addresses_[root]) == result) {
      return address_of(call.queue.roots[root]);
    }
  }
  for (const Region& region : layout_.regions()) {
    const Address begin = address_of(device_.data()) + region.offset;
    if (result >= begin - kResultMargin && result <= begin + region.host.size() + kResultMargin) {
      return region.host.begin + (result - begin);
    }
  }
  return std::nullopt;
}

bool Stage::holds(Address on_device) const {
  const Range buffer = shifted({0, device_.capacity()}, address_of(device_.data()));
  return on_device >= buffer.begin && on_device <= buffer.end;
}

}  // namespace avx2cuda::detail
