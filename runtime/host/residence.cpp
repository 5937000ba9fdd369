#include "host/residence.h"

#include <utility>

#include "host/process.h"

namespace avx2cuda::detail {
namespace {

// Host memory that is used in place might have a copy too, and a mirror has one already.
bool prevents_residence(const RootPlacement& place) {
  if (place.kind == MemoryKind::Mirrored) return place.staged;
  return place.used && !place.staged && place.kind != MemoryKind::Device;
}

// Rounds that alternate between parts of a buffer soon hold all of them. Rounds that move through
// it leave the rest behind.
Range widened(Range wanted, Range held) {
  constexpr std::int64_t kGrowth = 4;
  const Range both = covering(wanted, held);
  return wanted.empty() || both.size() / kGrowth <= wanted.size() ? both : wanted;
}

}  // namespace

bool Residence::launch(const Call& call, LaunchRequest request, Station& station,
                       bool may_move_in) {
  if (!is_held_ && !may_move_in) return false;
  measure(call);
  if (!holds(call)) {
    if (is_held_) widen();
    move_out(station);
    if (!may_move_in || !call.placement.stages || !move_in(call, station)) return false;
  }
  request.addresses = station.stage.addresses();
  call.backend.launch(call.port, call.arguments, call.queue, request);
  return true;
}

void Residence::measure(const Call& call) {
  wanted_.assign(call.queue.roots.size(), {});
  for (std::size_t root = 0; root < wanted_.size(); ++root) {
    const RootPlacement& place = call.placement.roots[root];
    if (place.used && place.is_mirror()) {
      const Range host = place.mirror.host;
      wanted_[root] = {.touched = host, .written = {}, .sure = {host.begin, host.begin + 1}};
    }
    if (!place.staged) continue;
    wanted_[root].touched = place.touched();
    if (!place.exact.empty()) wanted_[root].sure = {place.exact.begin, place.exact.begin + 1};
  }
  for (const Piece& piece : call.queue.pieces) {
    Hull& wanted = wanted_[piece.root];
    const Range bytes = shifted(hull(piece), address_of(call.queue.roots[piece.root]));
    if (piece.write && call.placement.roots[piece.root].staged)
      wanted.written = covering(wanted.written, common(bytes, wanted.touched));
  }
}

// A new pointer has no patch.
bool Residence::holds(const Call& call) const {
  if (!is_held_ || held_.size() != wanted_.size() || call.queue.unknown_pointers) return false;
  for (std::size_t root = 0; root < held_.size(); ++root) {
    const RootPlacement& place = call.placement.roots[root];
    if (!held_[root].touched.holds(wanted_[root].touched) ||
        !held_[root].written.holds(wanted_[root].written) || prevents_residence(place) ||
        (place.used && place.distance() != placement_.roots[root].distance())) {
      return false;
    }
  }
  std::vector<bool> is_patched(held_.size());
  for (const Peek& peek : queue_.peeks) is_patched[peek.new_root] = true;
  return std::ranges::all_of(call.queue.peeks, [&](const Peek& peek) {
    return peek.new_root < 0 || !peek.readable || is_patched[peek.new_root];
  });
}

void Residence::widen() {
  for (std::size_t root = 0; root < held_.size(); ++root) {
    Hull& wanted = wanted_[root];
    wanted.touched = widened(wanted.touched, held_[root].touched);
    wanted.written = covering(wanted.written, common(held_[root].written, wanted.touched));
    if (wanted.sure.empty()) wanted.sure = common(held_[root].sure, wanted.touched);
  }
}

bool Residence::move_in(const Call& call, Station& station) {
  if (call.queue.unknown_pointers) return false;
  queue_.roots = call.queue.roots;
  queue_.peeks = call.queue.peeks;
  std::erase_if(queue_.peeks, [](const Peek& peek) { return peek.new_root < 0 || !peek.readable; });
  queue_.pieces.clear();
  held_ = wanted_;
  for (int root = 0; root < std::ssize(held_); ++root) {
    const auto add = [&](Range bytes, bool write, bool maybe) {
      if (bytes.empty()) return;
      queue_.pieces.push_back({.root = root,
                               .write = write,
                               .maybe = maybe,
                               .offset = bytes.begin - address_of(queue_.roots[root]),
                               .width = bytes.size()});
    };
    const RootPlacement& place = call.placement.roots[root];
    if (prevents_residence(place)) return false;
    add(held_[root].sure, false, false);
    add(held_[root].touched, false, true);
    add(held_[root].written, true, true);
  }
  place_call(call.backend, queue_, placement_);
  for (std::size_t root = 0; root < held_.size(); ++root) {
    const RootPlacement& place = placement_.roots[root];
    const RootPlacement& wanted = call.placement.roots[root];
    if (wanted.used && wanted.distance() != place.distance()) return false;
    if (!held_[root].touched.empty() &&
        (prevents_residence(place) || !(place.staged || place.is_mirror())))
      return false;
  }

  const Call held = held_call(call);
  Stage& stage = station.stage;
  stage.layout().arrange(held, {});
  const std::size_t limit = process().memory_limit();
  if (placement_.clipped ||
      (limit != 0 && static_cast<std::size_t>(stage.layout().data_bytes()) > limit) ||
      !stage.try_reserve(stage.layout().buffer_bytes())) {
    return false;
  }
  call.backend.wait_for_earlier_work();
  stage.prepare(held);
  for (const Transfer& transfer : stage.layout().uploads()) station.channel.upload(stage, transfer);
  return is_held_ = true;
}

bool Residence::has_changed(Range addresses) const {
  return is_held_ && std::ranges::any_of(
                         held_, [&](const Hull& held) { return held.written.overlaps(addresses); });
}

void Residence::move_out(Station& station) {
  if (!std::exchange(is_held_, false)) return;
  for (const Transfer& transfer : station.stage.layout().downloads())
    station.channel.download(station.stage, transfer);
  station.channel.finish();
}

}  // namespace avx2cuda::detail
