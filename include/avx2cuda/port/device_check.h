// The checks of a step, where a schedule runs on the device. They are a short form of those in the
// host runtime: whatever they cannot rule out counts as a meeting.
#pragma once

#include <avx2cuda/port/estimate.h>
#include <avx2cuda/port/recorder.h>

namespace avx2cuda::detail {
inline namespace AVX2CUDA_BACKEND {

// One thread of a block uses it. It has no constructor, so that it can lie in shared memory.
class DeviceCheck {
 public:
  using Estimate = indexing::Estimate;
  using Pointer = indexing::DevicePointer<Estimate>;

  // An address whose value the schedule may still use.
  struct Peek {
    std::int64_t address;
    int bytes;
    int root;
  };
  static constexpr int kMostPeeks = 64;

  AVX2CUDA_DEVICE void begin_step(const KnownAllocations& allocations, int peek_count) {
    allocations_ = &allocations;
    peek_count_ = peek_count;
    count_ = depth_ = 0;
    has_met_ = may_overwrite_peek_ = false;
  }

  AVX2CUDA_DEVICE int mark() const { return count_; }
  AVX2CUDA_DEVICE bool has_met() const { return has_met_; }
  AVX2CUDA_DEVICE bool may_overwrite_peek() const { return may_overwrite_peek_; }

  // With no bound on its offset, it may reach all of its root's allocation.
  AVX2CUDA_DEVICE_CALL void access(Pointer at, Estimate bytes, bool writes) {
    if (bytes.high() <= 0) return;
    Box& box = boxes_[count_ == kMostBoxes ? count_ - 1 : count_++];
    box.root = at.root;
    box.writes = writes;
    box.is_stray = at.root < 0 || at.offset.is_anything() || bytes.is_anything();
    box.begin = at.base + (box.is_stray ? 0 : at.offset.start);
    box.width = box.is_stray ? 0 : at.offset.slack + bytes.high();
    for (int d = 0; d < Estimate::kRank; ++d) {
      box.strides[d] = at.offset.strides[d];
      box.last[d] = d < depth_ ? Estimate::last_counters()[d] : 0;
    }
    // The translator has accounted for writes through a peek's own root.
    for (int k = 0; k < peek_count_ && writes; ++k) {
      const Box peek{peeks[k].address, peeks[k].bytes, {}, {}, peeks[k].root, false, false};
      if (box.root != peek.root && may_meet(box, peek, 0, 0)) may_overwrite_peek_ = true;
    }
  }

  // Gives the counter of a loop of at least one iteration.
  AVX2CUDA_DEVICE_CALL Estimate enter_loop(std::int64_t count) {
    const int level = depth_++;
    if (level >= Estimate::kRank) return Estimate::between(0, count - 1);
    Estimate::last_counters()[level] = plain_indexing::minimum(count - 1, Estimate::kFar);
    if (count >= Estimate::kFar) return Estimate::anything();
    Estimate counter;
    counter.strides[level] = count > 1 ? 1 : 0;
    return counter;
  }

  // The loop's accesses are those from `first` on.
  AVX2CUDA_DEVICE_CALL void leave_loop(int first, bool is_independent, Promise promise) {
    const int level = --depth_;
    if (!is_independent || (level < Estimate::kRank && Estimate::last_counters()[level] == 0))
      return;
    has_met_ = has_met_ || level >= Estimate::kRank || count_ == kMostBoxes;
    for (int a = first; a < count_; ++a) {
      for (int b = a; b < count_ && !has_met_; ++b) {
        const bool is_vouched_for =
            promise == Promise::Given &&
            (boxes_[a].root == boxes_[b].root || boxes_[a].is_stray || boxes_[b].is_stray);
        has_met_ = !is_vouched_for && (may_meet(boxes_[a], boxes_[b], level, 1) ||
                                       may_meet(boxes_[b], boxes_[a], level, 1));
      }
    }
  }

  // Those from `later` on must miss those between `first` and them.
  AVX2CUDA_DEVICE_CALL void keep_apart(int first, int later) {
    has_met_ = has_met_ || count_ == kMostBoxes;
    for (int a = first; a < later; ++a) {
      for (int b = later; b < count_ && !has_met_; ++b)
        has_met_ = may_meet(boxes_[a], boxes_[b], depth_, 0);
    }
  }

  // Of the step's one loop: in how many iterations no access can fault.
  AVX2CUDA_DEVICE_CALL std::int64_t readable_iterations(std::int64_t most) const {
    std::int64_t count = count_ == kMostBoxes ? 0 : plain_indexing::maximum(most, 0);
    for (int k = 0; k < count_; ++k) {
      const Box& box = boxes_[k];
      if (box.is_stray || box.root >= KnownAllocations::kMost) return 0;
      std::int64_t begin = box.begin;
      std::int64_t end = box.begin + box.width;
      for (int d = 1; d < Estimate::kRank; ++d)
        (box.strides[d] < 0 ? begin : end) += box.strides[d] * box.last[d];
      count = plain_indexing::minimum(
          count, iterations_within(allocations_->mapped_begin[box.root],
                                   allocations_->mapped_end[box.root], begin, end, box.strides[0]));
    }
    return count;
  }

  Peek peeks[kMostPeeks];

 private:
  static constexpr int kMostBoxes = 160;

  struct Box {
    std::int64_t begin;
    std::int64_t width;
    std::int64_t strides[Estimate::kRank];
    std::int64_t last[Estimate::kRank];
    int root;
    bool writes;
    bool is_stray;
  };

  // stride * k, for some k from low to high.
  struct Term {
    std::int64_t stride, low, high;
  };

  AVX2CUDA_DEVICE bool lies_outside(const Box& box, const Box& other) const {
    if (box.root < 0 || other.root < 0 || other.root >= KnownAllocations::kMost) return false;
    const std::int64_t begin = allocations_->begin[other.root];
    const std::int64_t end = allocations_->end[other.root];
    return begin < end && (box.begin < begin || box.begin > end);
  }

  // The counters outside `level` are equal. If `lead` is 1, that of `level` is greater for `a`.
  AVX2CUDA_DEVICE_CALL bool may_meet(const Box& a, const Box& b, int level, int lead) const {
    if (!a.writes && !b.writes) return false;
    if (a.is_stray || b.is_stray) return !lies_outside(a, b) && !lies_outside(b, a);
    Term terms[2 * Estimate::kRank];
    int count = 0;
    const auto add = [&](std::int64_t stride, std::int64_t low, std::int64_t high) {
      if (stride != 0)
        terms[count++] = stride > 0 ? Term{stride, low, high} : Term{-stride, -high, -low};
    };
    for (int d = 0; d < Estimate::kRank; ++d) {
      const bool leads = d == level && lead != 0;
      if (d < level) {
        add(a.strides[d] - b.strides[d], 0, a.last[d]);
      } else if (a.strides[d] == b.strides[d]) {
        add(a.strides[d], leads ? 1 : -b.last[d], a.last[d]);
      } else {
        add(a.strides[d], leads ? 1 : 0, a.last[d]);
        add(-b.strides[d], 0, b.last[d]);
      }
    }
    return may_sum_to(terms, count, b.begin - a.begin - a.width + 1,
                      b.begin - a.begin + b.width - 1);
  }

  // Takes the longest stride first, and goes on for as long as that leaves one choice.
  static AVX2CUDA_DEVICE bool may_sum_to(Term* terms, int count, std::int64_t low,
                                         std::int64_t high) {
    const auto rounded_down = [](std::int64_t a, std::int64_t b) {
      return a / b - (a % b < 0 ? 1 : 0);
    };
    while (count > 0) {
      int longest = 0;
      for (int k = 1; k < count; ++k)
        longest = terms[k].stride > terms[longest].stride ? k : longest;
      const Term term = terms[longest];
      terms[longest] = terms[--count];
      std::int64_t least = low;
      std::int64_t most = high;
      for (int k = 0; k < count; ++k) {
        least -= terms[k].stride * terms[k].high;
        most -= terms[k].stride * terms[k].low;
      }
      const std::int64_t first =
          plain_indexing::maximum(-rounded_down(-least, term.stride), term.low);
      const std::int64_t last = plain_indexing::minimum(rounded_down(most, term.stride), term.high);
      if (first != last) return first < last;
      low -= term.stride * first;
      high -= term.stride * first;
    }
    return low <= 0 && high >= 0;
  }

  const KnownAllocations* allocations_;
  Box boxes_[kMostBoxes];
  int count_;
  int depth_;
  int peek_count_;
  bool has_met_;
  bool may_overwrite_peek_;
};

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda::detail
