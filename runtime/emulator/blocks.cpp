#include "blocks.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "scrambled.h"

namespace avx2cuda::emulator {
namespace {

constexpr int kWarpThreads = 32;

std::vector<int> scrambled(int count, bool reversed) {
  std::vector<int> order;
  for_each_scrambled(count, [&](std::uint64_t n) { order.push_back(static_cast<int>(n)); });
  if (reversed) std::ranges::reverse(order);
  return order;
}

bool is_same(const Blocks::Stop& a, const Blocks::Stop& b) {
  return a.meeting == b.meeting && a.exchange.count == b.exchange.count &&
         a.site.line == b.site.line && std::string_view(a.site.file) == b.site.file;
}

std::string describe_stop(const Blocks::Stop& stop) {
  if (stop.meeting == Meeting::Exit) return "exits";
  return (stop.meeting == Meeting::Barrier ? "waits at " : "shuffles at ") + describe(stop.site);
}

}  // namespace

Blocks::Blocks(const BlockLaunch& launch, Lanes*& running)
    : launch_(launch),
      running_(running),
      shared_(launch.shared_bytes, launch.shared_alignment),
      groups_(launch.threads / launch.width),
      stops_(launch.threads),
      copies_(launch.threads) {}

void Blocks::run_block(std::uint32_t block) {
  block_ = block;
  shared_.begin_block(block);
  for (Copies& copies : copies_) copies.started.clear();
  warp_order_ = scrambled(launch_.threads / kWarpThreads, block % 2 == 1);
  group_orders_.assign(warp_order_.size(), scrambled(kWarpThreads / launch_.width, block % 2 == 1));
  for (bool starts = true;; starts = false) {
    for (const int warp : warp_order_) run_warp(warp, starts);
    if (unwritten_read_) fault(*unwritten_read_);
    const std::optional<int> waiting = find_stop(Meeting::Barrier, 0, launch_.threads);
    if (!waiting) return;
    require_same_stop(*waiting, 0, launch_.threads);
    std::ranges::reverse(warp_order_);
    last_votes_ = std::exchange(votes_, false);
    shared_.begin_phase();
  }
}

void Blocks::run_warp(int warp, bool starts) {
  const int first = warp * kWarpThreads;
  warp_is_stuck_ = false;
  for (;; starts = false) {
    for (const int in_warp : group_orders_[warp]) {
      group_ = first / launch_.width + in_warp;
      running_ = &groups_[group_];
      if (starts) running_->prepare_in_block(block_, launch_.width, group_, thread_main, this);
      running_->resume();
    }
    std::ranges::reverse(group_orders_[warp]);
    const std::optional<int> exchanging = find_stop(Meeting::Exchange, first, kWarpThreads);
    if (warp_is_stuck_ || !exchanging) return;
    require_same_stop(*exchanging, first, kWarpThreads);
    deliver_exchange(warp);
  }
}

void Blocks::deliver_exchange(int warp) {
  const int first = warp * kWarpThreads;
  for (int thread = first; thread < first + kWarpThreads; ++thread) {
    const Exchange& own = stops_[thread].exchange;
    const Exchange& source = stops_[first + own.from_lane % kWarpThreads].exchange;
    std::copy_n(source.sent, own.count, own.received);
  }
}

std::optional<int> Blocks::find_stop(Meeting meeting, int first, int threads) const {
  for (int thread = first; thread < first + threads; ++thread) {
    if (stops_[thread].meeting == meeting) return thread;
  }
  return std::nullopt;
}

void Blocks::require_same_stop(int leader, int first, int threads) const {
  const Stop& stop = stops_[leader];
  for (int thread = first; thread < first + threads; ++thread) {
    if (is_same(stops_[thread], stop)) continue;
    const int group = leader / launch_.width;
    const int other = thread / launch_.width;
    fault(std::string(stop.meeting == Meeting::Barrier
                          ? "not all groups reach a barrier"
                          : "not all groups of a warp reach a shuffle") +
          ": group " + std::to_string(group) + " " + describe_stop(stop) + ", but " +
          (other == group ? "one of its lanes" : "group " + std::to_string(other)) + " " +
          describe_stop(stops_[thread]));
  }
}

void Blocks::thread_main(void* self, std::uint64_t /*group*/) {
  auto& blocks = *static_cast<Blocks*>(self);
  blocks.launch_.run(blocks.launch_.body, blocks.block_, blocks.shared_.data());
  blocks.stops_[blocks.thread()] = {};
}

void Blocks::wait(const Stop& stop, int threads, int width) {
  Lanes& lanes = groups_[group_];
  if (threads != launch_.threads || width != launch_.width) {
    lanes.fault("the code at " + describe(stop.site) + " is for another block than the launch");
  }
  stops_[thread()] = stop;
  lanes.meet(stop.meeting, lanes.group_mask(), 0);
}

bool Blocks::barrier(bool vote, int threads, int width, Site site) {
  votes_ |= vote;
  wait({Meeting::Barrier, site}, threads, width);
  return last_votes_;
}

// It counts as a write both now and when it is finished, and leaves garbage in between.
void Blocks::start_copy(Copy copy) {
  access(copy.to, copy.bytes, true, copy.site);
  std::fill_n(copy.to, copy.bytes, 0xd5);
  copy.batch = copies_[thread()].batches;
  copies_[thread()].started.push_back(copy);
}

void Blocks::finish_copies(int pending) {
  Copies& copies = copies_[thread()];
  const auto is_due = [&](const Copy& copy) { return copy.batch < copies.batches - pending; };
  for (const Copy& copy : copies.started) {
    if (!is_due(copy)) break;
    access(copy.to, copy.bytes, true, copy.site);
    std::copy_n(copy.from, copy.bytes, copy.to);
  }
  std::erase_if(copies.started, is_due);
}

void Blocks::access(const void* address, std::size_t bytes, bool writes, Site site) {
  if (const auto problem = shared_.access(address, bytes, writes, group_, site)) {
    if (!problem->is_unwritten) groups_[group_].fault(problem->message);
    if (!unwritten_read_) unwritten_read_ = problem->message;
  } else {
    return;
  }
  // The group goes no further with garbage, so its stack must own nothing. The others finish the
  // phase, which shows whether the cause is a missing barrier.
  warp_is_stuck_ = true;
  groups_[group_].suspend();
}

void Blocks::fault(const std::string& cause) const {
  throw Fault(cause + " (block " + std::to_string(block_) + ")");
}

}  // namespace avx2cuda::emulator
